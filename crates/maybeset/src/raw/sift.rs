//! Batch lookups that spare most strangers their later probes, each of which costs a cache line.
//!
//! Stopping key by key would be mispredicted. So a whole slab of keys takes each round of probes
//! together, and those that pass are packed to the front for the next.

/// The keys of a slab that have passed every probe so far, each as the state of its next one.
pub(crate) struct Survivors<T, const SLAB: usize> {
    states: [T; SLAB],
    /// Where each was in the slab.
    places: [u16; SLAB],
    len: usize,
}

impl<T: Copy + Default, const SLAB: usize> Survivors<T, SLAB> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        const { assert!(SLAB.is_power_of_two() && SLAB <= 1 << 16) };
        Self { states: [T::default(); SLAB], places: [0; SLAB], len: 0 }
    }

    /// Starts a slab of `len` keys, and gives their states to be filled in.
    #[inline(always)]
    pub(crate) fn start(&mut self, len: usize) -> &mut [T] {
        self.places[..len].iter_mut().zip(0..).for_each(|(place, index)| *place = index);
        self.len = len;
        self.states()
    }

    #[inline(always)]
    pub(crate) fn states(&mut self) -> &mut [T] {
        &mut self.states[..self.len]
    }

    /// Keeps the keys whose index `passes`.
    #[inline(always)]
    pub(crate) fn retain(&mut self, passes: impl Fn(usize) -> bool) {
        let mut kept = 0;
        for index in 0..self.len.min(SLAB) {
            // Every key is copied, and only one that passes moves the end on, so nothing branches.
            // The remainder changes nothing, and spares a bounds check.
            (self.states[kept % SLAB], self.places[kept % SLAB]) = (self.states[index], self.places[index]);
            kept += usize::from(passes(index));
        }
        self.len = kept;
    }

    /// Where the survivors were in the slab.
    #[inline(always)]
    pub(crate) fn places(&self) -> impl Iterator<Item = usize> {
        self.places[..self.len].iter().map(|&place| place.into())
    }
}
