//! The kinds that threads share: every call takes `&self`.

use super::{BloomFilter, CuckooFilter, Filter, check_answers};
use crate::batch::FEW;
use crate::kinds::bloom::atomic::AtomicBloom;
use crate::kinds::cuckoo::concurrent::ConcurrentCuckoo;
use crate::{AsKey, BatchError, Builder, Key, Kind, Plan, Result, ShareError};

/// A [`BloomFilter`] that threads share. Readers take no lock, and a key is found by every thread
/// once its insert has returned.
///
/// It converts to and from the plain kind without copying, which is also how it is saved and loaded.
///
/// ```
/// use maybeset::{AtomicBloomFilter, BloomFilter};
///
/// let seen = AtomicBloomFilter::<u64>::new(1000, 0.01)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| seen.insert(&1));
///     scope.spawn(|| seen.insert(&2));
/// });
/// assert!(BloomFilter::from(seen).contains(&2));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type AtomicBloomFilter<K> = Filter<K, AtomicBloom>;

/// A [`CuckooFilter`] that threads share, with fingerprints of 8, 16 or 32 bits.
///
/// Readers take no lock, unless the overflow is in use, and never miss a key whose insert has
/// returned, even while it is being moved. Writers wait for `clear`, `snapshot` and the first
/// insert-if-absent, and now and then take a short lock to count their keys. Where the entries end up
/// depends on how the threads interleave, so the bytes are not reproducible.
///
/// It converts to and from the plain kind without copying, which is also how it is saved and loaded.
pub type ConcurrentCuckooFilter<K> = Filter<K, ConcurrentCuckoo>;

impl<K: ?Sized> AtomicBloomFilter<K> {
    /// The smallest atomic filter that holds `capacity` keys at the false-positive `rate`. For other
    /// settings, build a [`BloomFilter`] and convert it.
    pub fn new(capacity: u64, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Ok(BloomFilter::new(capacity, rate)?.try_into()?)
    }

    /// Adds a key, and says whether it was new. If threads race to add one new key, at least one of
    /// them is told so, and more than one may be.
    #[inline]
    pub fn insert<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> bool {
        self.table.insert(self.hash(key))
    }

    /// Adds every key.
    pub fn insert_many<Q: AsKey<K>>(&self, keys: &[Q]) {
        if keys.len() < FEW {
            keys.iter().for_each(|key| _ = self.insert(key));
        } else {
            self.table.insert_many(&self.hashes(keys), |_, _| ());
        }
    }

    /// Adds the keys in order, and sets `answers[i]` to what [`insert`](Self::insert) would have said.
    /// It stops with [`Error::Full`](crate::Error::Full) where the filter would pass twice its rate.
    pub fn first_seen<Q: AsKey<K>>(&self, keys: &[Q], answers: &mut [bool]) -> Result<(), BatchError> {
        check_answers(keys.len(), answers).and_then(|()| self.table.try_insert_many(&self.hashes(keys), answers))
    }

    /// Adds every key that was in `other` when the call began.
    pub fn union(&self, other: &Self) -> Result<()> {
        self.check_same_keys(other).and_then(|()| self.table.combine(&other.table, |ours, theirs| ours | theirs))
    }

    /// Keeps only the bits that `other` has too, which is an upper bound on the keys of both. A key
    /// added meanwhile may or may not stay.
    pub fn intersect(&self, other: &Self) -> Result<()> {
        self.check_same_keys(other).and_then(|()| self.table.combine(&other.table, |ours, theirs| ours & theirs))
    }

    /// Removes every key. One added meanwhile may or may not stay.
    pub fn clear(&self) {
        self.table.clear();
    }

    /// The filter's geometry, capacity and promise.
    pub fn plan(&self) -> Plan {
        self.table.plan()
    }

    /// An estimate of the distinct keys, from the bits. It is infinite once every bit is set.
    pub fn estimated_keys(&self) -> f64 {
        self.table.estimated_keys()
    }

    /// The false-positive rate as things stand.
    pub fn current_rate(&self) -> f64 {
        self.table.current_rate()
    }

    /// A plain copy, with every key whose insert had returned when the call began.
    pub fn snapshot(&self) -> Result<BloomFilter<K>> {
        Ok(self.with(self.table.snapshot()?))
    }
}

/// Fails only if there is no memory for the writers' locks, which take 64 KiB at most.
impl<K: ?Sized> TryFrom<BloomFilter<K>> for AtomicBloomFilter<K> {
    type Error = ShareError<BloomFilter<K>>;

    fn try_from(plain: BloomFilter<K>) -> Result<Self, Self::Error> {
        match AtomicBloom::locks_for(&plain.table) {
            Ok(locks) => Ok(Self::of(AtomicBloom::share(plain.table, locks), plain.hasher, plain.encoding)),
            Err(cause) => Err(ShareError { filter: plain, cause }),
        }
    }
}

impl<K: ?Sized> From<AtomicBloomFilter<K>> for BloomFilter<K> {
    fn from(shared: AtomicBloomFilter<K>) -> Self {
        Self::of(shared.table.into_plain(), shared.hasher, shared.encoding)
    }
}

impl<K: ?Sized, Q: AsKey<K>> Extend<Q> for &AtomicBloomFilter<K> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        keys.into_iter().for_each(|key| _ = self.insert(&key));
    }
}

impl<K: Key + ?Sized> ConcurrentCuckooFilter<K> {
    /// The smallest concurrent filter that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self> {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    /// A builder, which rounds fingerprints up to 8, 16 or 32 bits.
    pub fn builder() -> Builder<Self> {
        let mut builder = Builder::for_keys(Kind::Cuckoo, K::ENCODING);
        builder.settings.widths = Some(&ConcurrentCuckoo::FINGERPRINT_BITS);
        builder
    }
}

impl<K: ?Sized> Builder<ConcurrentCuckooFilter<K>> {
    /// Allocates the concurrent filter.
    pub fn build(self) -> Result<ConcurrentCuckooFilter<K>> {
        Ok(CuckooFilter::allocate(self)?.try_into()?)
    }
}

impl<K: ?Sized> ConcurrentCuckooFilter<K> {
    /// Stores one copy of a key, or fails at the capacity.
    #[inline]
    pub fn insert<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> Result<()> {
        self.table.insert(self.hash(key))
    }

    /// [`insert`](Self::insert) for each key in order, only faster. The error says how many went in.
    pub fn insert_many<Q: AsKey<K>>(&self, keys: &[Q]) -> Result<(), BatchError> {
        self.table.insert_many(&self.hashes(keys))
    }

    /// Inserts the key unless it seems present, and says whether it did. If threads race to add one
    /// new key, at least one of them is told so, and more than one may be. Removals are then refused
    /// until the filter is cleared.
    pub fn insert_if_absent<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> Result<bool> {
        self.table.insert_if_absent(self.hash(key))
    }

    /// [`insert_if_absent`](Self::insert_if_absent) for each key in order, with its result in `answers`.
    pub fn first_seen<Q: AsKey<K>>(&self, keys: &[Q], answers: &mut [bool]) -> Result<(), BatchError> {
        check_answers(keys.len(), answers).and_then(|()| self.table.first_seen(&self.hashes(keys), answers))
    }

    /// Takes out one copy of a key, and says whether there was one. Remove only a copy whose insert has returned.
    #[inline]
    pub fn remove<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> Result<bool> {
        self.table.remove(self.hash(key))
    }

    /// [`remove`](Self::remove) for each key in order. Returns the number of copies taken out.
    pub fn remove_many<Q: AsKey<K>>(&self, keys: &[Q]) -> Result<usize> {
        self.table.remove_many(&self.hashes(keys))
    }

    /// An upper bound on the copies of a key.
    pub fn count<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> u64 {
        self.table.count(self.hash(key))
    }

    /// The copies inserted and not removed, counting calls that are under way. It takes a short lock.
    pub fn len(&self) -> u64 {
        self.table.len()
    }

    /// Whether it holds no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes every key, once the writes that are under way have ended.
    pub fn clear(&self) {
        self.table.clear();
    }

    /// The filter's geometry, capacity and promise.
    pub fn plan(&self) -> Plan {
        self.table.plan()
    }

    /// A close bound on the false-positive rate as things stand.
    pub fn current_rate(&self) -> f64 {
        self.table.current_rate()
    }

    /// A plain copy of one moment. Writers wait while it is made, and readers do not.
    pub fn snapshot(&self) -> Result<CuckooFilter<K>> {
        Ok(self.with(self.table.snapshot()?))
    }
}

/// Fails unless the fingerprints have 8, 16 or 32 bits and the buckets are not semi-sorted.
impl<K: ?Sized> TryFrom<CuckooFilter<K>> for ConcurrentCuckooFilter<K> {
    type Error = ShareError<CuckooFilter<K>>;

    fn try_from(plain: CuckooFilter<K>) -> Result<Self, Self::Error> {
        match ConcurrentCuckoo::versions_for(&plain.table) {
            Ok(versions) => Ok(Self::of(ConcurrentCuckoo::share(plain.table, versions), plain.hasher, plain.encoding)),
            Err(cause) => Err(ShareError { filter: plain, cause }),
        }
    }
}

impl<K: ?Sized> From<ConcurrentCuckooFilter<K>> for CuckooFilter<K> {
    fn from(shared: ConcurrentCuckooFilter<K>) -> Self {
        Self::of(shared.table.into_plain(), shared.hasher, shared.encoding)
    }
}
