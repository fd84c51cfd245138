//! The settings of a new filter, one call for each.

use core::fmt;
use core::marker::PhantomData;
use core::time::Duration;

use super::{KindInfo, Plan, Settings};
use crate::encoding::Encoding;
use crate::error::Result;

/// Settings for a new filter of type `F`.
///
/// Give two of capacity, rate and memory, and the third follows. The rate defaults to 1%. Mistakes,
/// such as a setting that the kind does not have, are reported by `build` or [`plan`](Self::plan).
///
/// ```
/// use maybeset::CuckooFilter;
///
/// let builder = CuckooFilter::<str>::builder().capacity(1_000_000).memory(2 << 20).seed(7);
/// assert_eq!(builder.plan()?.fingerprint_bits(), Some(15));
/// let filter = builder.build()?;
/// # Ok::<(), maybeset::Error>(())
/// ```
#[must_use]
pub struct Builder<F> {
    pub(crate) settings: Settings,
    filter: PhantomData<fn() -> F>,
}

impl<F> Builder<F> {
    pub(crate) fn new(kind: &'static KindInfo, encoding: Encoding) -> Self {
        Self { settings: Settings::new(kind, encoding), filter: PhantomData }
    }

    /// The number of keys to hold; 0 counts as 1. For a kind that grows, the size to start at.
    pub fn capacity(mut self, keys: u64) -> Self {
        self.settings.capacity = Some(keys.max(1));
        self
    }

    /// The false-positive rate to keep at full capacity, above 0 and below 1.
    pub fn rate(mut self, rate: f64) -> Self {
        self.settings.rate = Some(rate);
        self
    }

    /// A budget. With a capacity it buys the best rate, and otherwise the most keys. It is also a
    /// [`memory_limit`](Self::memory_limit).
    pub fn memory(mut self, bytes: u64) -> Self {
        self.settings.memory = Some(bytes);
        self
    }

    /// The seed of the hash, 0 by default. Filters merge only if their seeds are equal.
    pub fn seed(mut self, seed: u64) -> Self {
        (self.settings.seed, self.settings.lacks_seed) = (seed, false);
        self
    }

    /// A seed from the operating system, so that false positives cannot be worked out in advance.
    /// The hash is still not cryptographic.
    #[cfg(feature = "std")]
    pub fn random_seed(self) -> Self {
        // The standard library asks once for each thread, so forked children would all get the same.
        #[cfg(any(unix, windows, target_os = "wasi"))]
        if let Ok(seed) = getrandom::u64() {
            return self.seed(seed);
        }
        Self { settings: Settings { lacks_seed: true, ..self.settings }, ..self }
    }

    /// Classic kind: the table's bits, `m`, in place of a rate. An even number leaves its last bit unused.
    pub fn bits(mut self, bits: u64) -> Self {
        self.settings.bits = Some(bits);
        self
    }

    /// Classic kind: the bits that a key sets, `k`, from 1 to 64.
    pub fn hashes(mut self, hashes: u32) -> Self {
        self.settings.hashes = Some(hashes);
        self
    }

    /// Cuckoo kind: the width of a fingerprint, from 8 to 32 bits, in place of a rate.
    pub fn fingerprint_bits(mut self, bits: u32) -> Self {
        self.settings.fingerprint_bits = Some(bits);
        self
    }

    /// Cuckoo kind: saves one bit per slot, at a cost in time that `docs/benchmarks/README.md` gives.
    pub fn semi_sorted(mut self, semi_sorted: bool) -> Self {
        self.settings.semi_sorted = semi_sorted;
        self
    }

    /// Cuckoo and growing kinds: how many moves an insert may consider before it counts its key in
    /// the overflow instead. The default is 4,000 and the most is 100,000. Once repeats have made the
    /// overflow large, searches are cut to 48 moves.
    pub fn eviction_limit(mut self, moves: u32) -> Self {
        self.settings.eviction_limit = Some(moves);
        self
    }

    /// Expiring kind: how long a key is certain to be remembered, from a millisecond to a hundred years.
    pub fn window(mut self, window: Duration) -> Self {
        self.settings.window = Some(window);
        self
    }

    /// The kinds that remove or grow: the most bytes that the tables may come to, counting the old
    /// one while a table doubles. A key that needs more is refused, except by a counting filter. That
    /// takes it, but a counter that it has no room to follow past 14 stays set for good.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.settings.memory_limit = Some(bytes);
        self
    }

    /// The size and promise that these settings lead to.
    pub fn plan(&self) -> Result<Plan> {
        self.settings.plan()
    }
}

impl<F> Clone for Builder<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Builder<F> {}

impl<F> fmt::Debug for Builder<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(f)
    }
}
