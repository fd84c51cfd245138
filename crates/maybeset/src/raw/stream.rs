//! Batches from an iterator: a stretch of keys at a time is gathered, and goes to the same kernels as a slice.

use core::marker::PhantomData;

use super::hashes::{Hashes, Keyed};
use crate::error::BatchError;
use crate::key::{AsKey, KeyHasher};

/// Keys per stretch. Prefetching starts afresh with each, which costs one wait for memory. A target
/// without `std` may have little stack, and has no caches to fill.
const STRETCH: usize = if cfg!(feature = "std") { 2048 } else { 64 };

/// Keys per stretch where the keys themselves are held too, and may be large.
const HELD: usize = STRETCH / 4;

/// A stretch of keys of type `K`, each as a word.
struct Stretch<K: ?Sized> {
    words: [u64; STRETCH],
    len: usize,
    hasher: KeyHasher,
    /// Whether the words are integers that are still to be hashed, which the kernels do in vectors.
    unhashed: bool,
    keys: PhantomData<fn(&K)>,
}

impl<K: ?Sized> Stretch<K> {
    #[inline(always)]
    fn new(hasher: KeyHasher) -> Self {
        Self { words: [0; STRETCH], len: 0, hasher, unhashed: false, keys: PhantomData }
    }

    /// Takes the next keys, up to `most`, and hands each on to `keep`. Says whether more may follow.
    #[inline(always)]
    fn refill<Q: AsKey<K>>(
        &mut self,
        keys: impl Iterator<Item = Q>,
        most: usize,
        mut keep: impl FnMut(usize, Q),
    ) -> bool {
        let (hasher, mut len, mut unhashed) = (self.hasher, 0, false);
        keys.take(most.min(STRETCH)).for_each(|key| {
            unhashed = key.as_integer().is_some();
            self.words[len % STRETCH] = key.as_integer().unwrap_or_else(|| key.hash_as_key(hasher));
            keep(len, key);
            len += 1;
        });
        (self.len, self.unhashed) = (len, unhashed);
        len == most.min(STRETCH)
    }

    #[inline(always)]
    fn with_hashes<R>(&self, work: impl FnOnce(&dyn Hashes) -> R) -> R {
        let words = &self.words[..self.len];
        let integers = Keyed::<u64, u64>::new(words, self.hasher);
        work(if self.unhashed { &integers } else { &words })
    }
}

/// Hands `work` all the keys, a stretch at a time, until it fails. It is called once at least.
pub(crate) fn try_each<K: ?Sized, E>(
    keys: impl IntoIterator<Item: AsKey<K>>,
    hasher: KeyHasher,
    mut work: impl FnMut(&dyn Hashes) -> Result<(), E>,
) -> Result<(), E> {
    let (mut keys, mut stretch) = (keys.into_iter(), Stretch::<K>::new(hasher));
    loop {
        let more = stretch.refill(&mut keys, STRETCH, |_, _| ());
        stretch.with_hashes(&mut work)?;
        if !more {
            return Ok(());
        }
    }
}

/// The hashes of all the keys. If the iterator does not know its length, a twentieth more is allocated at most.
#[cfg(feature = "alloc")]
pub(crate) fn collect<K: ?Sized>(
    keys: impl IntoIterator<Item: AsKey<K>>,
    hasher: KeyHasher,
) -> crate::error::Result<alloc::vec::Vec<u64>> {
    let (keys, mut all) = (keys.into_iter(), alloc::vec::Vec::new());
    super::reserve_exactly(&mut all, keys.size_hint().0)?;
    super::buffer::ask_for_huge_pages(&mut all);
    try_each(keys, hasher, |hashes| {
        let (start, end) = (all.len(), all.len() + hashes.count());
        if end > all.capacity() {
            super::reserve_exactly(&mut all, end + end / 20)?;
        }
        all.resize(end, 0);
        hashes.fill(0, &mut all[start..]);
        Ok(())
    })
    .map(|()| all)
}

/// [`try_each`] for work that cannot fail.
pub(crate) fn each<K: ?Sized>(
    keys: impl IntoIterator<Item: AsKey<K>>,
    hasher: KeyHasher,
    mut work: impl FnMut(&dyn Hashes),
) {
    let Ok(()) = try_each(keys, hasher, |hashes| -> super::batch::Done {
        work(hashes);
        Ok(())
    });
}

/// Inserts keys by `insert`, which says how many more certainly fit, as `room` does at the start.
///
/// No more are read ahead than that. So when a filter fills, the only key lost from the iterator is
/// the one that was refused, as in a `for` loop.
pub(crate) fn insert<K: ?Sized>(
    keys: impl IntoIterator<Item: AsKey<K>>,
    hasher: KeyHasher,
    mut room: u64,
    mut insert: impl FnMut(&dyn Hashes) -> Result<u64, BatchError>,
) -> Result<(), BatchError> {
    let (mut keys, mut stretch, mut done) = (keys.into_iter(), Stretch::<K>::new(hasher), 0);
    loop {
        let more = stretch.refill(&mut keys, room.clamp(1, STRETCH as u64) as usize, |_, _| ());
        room = stretch.with_hashes(&mut insert).map_err(|stop| stop.cause.after(done + stop.inserted))?;
        done += stretch.len;
        if !more {
            return Ok(());
        }
    }
}

/// [`insert`], where `first_seen` also answers for each key, and `visit` gets each key that it took with its answer.
pub(crate) fn first_seen<K: ?Sized, Q: AsKey<K>>(
    keys: impl IntoIterator<Item = Q>,
    hasher: KeyHasher,
    room: u64,
    first_seen: impl FnMut(&dyn Hashes, &mut [bool]) -> Result<u64, BatchError>,
    visit: impl FnMut(Q, bool),
) -> Result<(), BatchError> {
    // The keys wait on the stack, which has no room for many large ones.
    if const { size_of::<Q>() <= 128 } {
        first_seen_holding::<K, Q, HELD>(keys, hasher, room, first_seen, visit)
    } else {
        first_seen_holding::<K, Q, 4>(keys, hasher, room, first_seen, visit)
    }
}

fn first_seen_holding<K: ?Sized, Q: AsKey<K>, const N: usize>(
    keys: impl IntoIterator<Item = Q>,
    hasher: KeyHasher,
    mut room: u64,
    mut first_seen: impl FnMut(&dyn Hashes, &mut [bool]) -> Result<u64, BatchError>,
    mut visit: impl FnMut(Q, bool),
) -> Result<(), BatchError> {
    let (mut keys, mut stretch, mut done) = (keys.into_iter(), Stretch::<K>::new(hasher), 0);
    let (mut held, mut answers) = ([const { None }; N], [false; N]);
    loop {
        let most = room.clamp(1, N as u64) as usize;
        let more = stretch.refill(&mut keys, most, |index, key| held[index % N] = Some(key));
        let outcome = stretch.with_hashes(|hashes| first_seen(hashes, &mut answers[..stretch.len]));
        let taken = outcome.as_ref().map_or_else(|stop| stop.inserted, |_| stretch.len);
        held[..taken].iter_mut().filter_map(Option::take).zip(&answers).for_each(|(key, &new)| visit(key, new));
        room = outcome.map_err(|stop| stop.cause.after(done + taken))?;
        done += taken;
        if !more {
            return Ok(());
        }
    }
}

/// The answers that `ask` gives for an iterator's keys.
pub(crate) struct Answers<K: ?Sized, I, F> {
    /// None once it has ended.
    keys: Option<I>,
    ask: F,
    stretch: Stretch<K>,
    answers: [bool; STRETCH],
    given: usize,
}

impl<K: ?Sized, I: Iterator<Item: AsKey<K>>, F: Fn(&dyn Hashes, &mut [bool])> Answers<K, I, F> {
    pub(crate) fn new(keys: I, hasher: KeyHasher, ask: F) -> Self {
        Self { keys: Some(keys), ask, stretch: Stretch::new(hasher), answers: [false; STRETCH], given: 0 }
    }

    /// Works out the next stretch of answers, unless there are no more.
    #[inline(never)]
    fn refill(&mut self) -> Option<()> {
        if !self.stretch.refill(self.keys.as_mut()?, STRETCH, |_, _| ()) {
            self.keys = None;
        }
        self.given = 0;
        self.stretch.with_hashes(|hashes| (self.ask)(hashes, &mut self.answers[..self.stretch.len]));
        (self.stretch.len > 0).then_some(())
    }
}

impl<K: ?Sized, I: Iterator<Item: AsKey<K>>, F: Fn(&dyn Hashes, &mut [bool])> Iterator for Answers<K, I, F> {
    type Item = bool;

    #[inline(always)]
    fn next(&mut self) -> Option<bool> {
        if self.given == self.stretch.len {
            self.refill()?;
        }
        self.given += 1;
        Some(self.answers[(self.given - 1) % STRETCH])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (ready, (least, most)) =
            (self.stretch.len - self.given, self.keys.as_ref().map_or((0, Some(0)), I::size_hint));
        (least.saturating_add(ready), most.and_then(|most| most.checked_add(ready)))
    }

    /// A loop over each stretch vectorises, where one over `next` would not.
    #[inline]
    fn fold<B, G: FnMut(B, bool) -> B>(mut self, mut total: B, mut step: G) -> B {
        loop {
            total = self.answers[self.given..self.stretch.len].iter().copied().fold(total, &mut step);
            if self.refill().is_none() {
                return total;
            }
        }
    }
}
