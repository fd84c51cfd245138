//! The Bloom kinds' names, and the calls that only they have.

use core::ops::DerefMut;

use super::Filter;
use crate::batch::FEW;
use crate::kinds::Table;
use crate::kinds::bloom::{BitLayout, Bits, Bloom, Cells, blocked::Blocked, inline::Inline};
#[cfg(feature = "alloc")]
use crate::kinds::bloom::{classic::Classic, counters::Counters};
#[cfg(feature = "alloc")]
use crate::storage::Buffer;
use crate::{AsKey, BatchError, Key, KeyHasher, Result};

/// The fastest kind: a Bloom filter in which a key touches one cache line for every three digits of
/// its rate. It takes 10.1 bits per key at 1%.
///
/// The same keys give the same bytes, in any order. Past its capacity it keeps every key, and its
/// rate rises.
///
/// ```
/// let mut words = maybeset::BloomFilter::<str>::new(1000, 0.01)?;
/// words.insert_many(&["red", "green"]);
/// assert!(words.contains("red"));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[cfg(feature = "alloc")]
pub type BloomFilter<K> = Filter<K, Bloom<Bits<Blocked, Buffer>>>;

/// The textbook Bloom filter: 9.6 bits per key at 1%, with each of a key's bits in another cache line.
///
/// ```
/// let filter = maybeset::ClassicBloomFilter::<u64>::builder().bits(9600).hashes(7).build()?;
/// assert_eq!(filter.memory_bytes(), 1200);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[cfg(feature = "alloc")]
pub type ClassicBloomFilter<K> = Filter<K, Bloom<Bits<Classic, Buffer>>>;

/// A [`BloomFilter`] with a 4-bit counter for each bit, so that it can remove keys at four times the size.
///
/// Counts beyond 14 are kept exactly, beside the table, so any number of copies comes out again.
///
/// ```
/// let mut cached = maybeset::CountingBloomFilter::<str>::new(1000, 0.01)?;
/// cached.insert_many(&["a", "b"]);
/// cached.remove("a")?;
/// let to_ship = cached.to_bloom()?;
/// assert!(to_ship.contains("b") && !to_ship.contains("a"));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[cfg(feature = "alloc")]
pub type CountingBloomFilter<K> = Filter<K, Bloom<Counters>>;

/// A [`BloomFilter`] that is sized at compile time and needs no allocator.
/// [`static_bloom_filter!`](crate::static_bloom_filter) fills in its parameters.
pub type StaticBloomFilter<K, const BLOCKS: usize, const CAPACITY: u64, const RATE: u64> =
    Filter<K, Bloom<Bits<Blocked, Inline<BLOCKS, CAPACITY, RATE>>>>;

/// The [`StaticBloomFilter`] type for a key type, a capacity and a rate.
///
/// ```
/// use std::sync::Mutex;
///
/// type Seen = maybeset::static_bloom_filter!(u32, 1000, 0.01);
/// static SEEN: Mutex<Seen> = Mutex::new(Seen::new());
///
/// assert!(SEEN.lock().unwrap().insert(&7));
/// assert_eq!(Seen::new().memory_bytes(), 1280);
/// ```
///
/// Bad parameters fail the build:
///
/// ```compile_fail,E0080
/// let seen = <maybeset::static_bloom_filter!(u32, 1000, 1.5)>::new();
/// ```
#[macro_export]
macro_rules! static_bloom_filter {
    ($key:ty, $capacity:expr, $rate:expr $(,)?) => {
        $crate::StaticBloomFilter<$key, { $crate::static_blocks($capacity, $rate) }, { $capacity }, { f64::to_bits($rate) }>
    };
}

impl<K: Key + ?Sized, const BLOCKS: usize, const CAPACITY: u64, const RATE: u64>
    StaticBloomFilter<K, BLOCKS, CAPACITY, RATE>
{
    /// An empty filter.
    pub const fn new() -> Self {
        Self::with_seed(0)
    }

    /// An empty filter with a seed other than 0.
    pub const fn with_seed(seed: u64) -> Self {
        Self::of(Bloom::empty(), KeyHasher::new(seed), K::ENCODING)
    }
}

impl<K: Key + ?Sized, const BLOCKS: usize, const CAPACITY: u64, const RATE: u64> Default
    for StaticBloomFilter<K, BLOCKS, CAPACITY, RATE>
{
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "alloc")]
impl<K: Key + ?Sized, C: Cells> Filter<K, Bloom<C>>
where
    Bloom<C>: crate::kinds::Allocated,
{
    /// The smallest Bloom filter of this kind that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self> {
        Self::builder().capacity(capacity).rate(rate).build()
    }
}

/// The Bloom kinds.
impl<K: ?Sized, C: Cells> Filter<K, Bloom<C>> {
    /// Adds a key, and says whether it was new. A false positive makes a new key look old.
    #[inline]
    pub fn insert<Q: AsKey<K> + ?Sized>(&mut self, key: &Q) -> bool {
        self.table.insert(self.hash(key))
    }

    /// Adds every key, several times faster than one by one.
    pub fn insert_many<Q: AsKey<K>>(&mut self, keys: &[Q]) {
        if keys.len() < FEW {
            keys.iter().for_each(|key| _ = self.insert(key));
        } else {
            self.table.insert_many(&self.hashes(keys));
        }
    }

    /// Like [`insert_many`](Self::insert_many), but stops with [`Error::Full`](crate::Error::Full)
    /// where the filter would pass twice its promised rate. A tiny filter is allowed a little more,
    /// since it can get there by chance.
    pub fn try_insert_many<Q: AsKey<K>>(&mut self, keys: &[Q]) -> Result<(), BatchError> {
        self.table.try_insert_many(&self.hashes(keys))
    }

    /// Whether the filter is past the point where [`try_insert_many`](Self::try_insert_many) stops.
    pub fn is_overfull(&self) -> bool {
        self.table.is_overfull()
    }

    /// [`merge`](Self::merge) by its Bloom name. It is exact: the result is the very filter that the
    /// keys of both would have made.
    pub fn union(&mut self, other: &Self) -> Result<()> {
        self.merge(other)
    }

    /// Like [`union`](Self::union), but fails with [`Error::Full`](crate::Error::Full), changing
    /// nothing, if the result would be [overfull](Self::is_overfull).
    pub fn try_union(&mut self, other: &Self) -> Result<()> {
        self.check_same_keys(other)?;
        self.table.try_merge(&other.table)?;
        self.encoding = self.encoding.joined(other.encoding)?;
        Ok(())
    }
}

impl<K: ?Sized, L: BitLayout, S: DerefMut<Target = [u8]>> Filter<K, Bloom<Bits<L, S>>> {
    /// Keeps only the bits that `other` has too. The result is an upper bound: it has every key that
    /// both hold, but more false positives and a higher estimate than a filter of those keys alone.
    ///
    /// The counting kind lacks this, since it would make removal unsound.
    pub fn intersect(&mut self, other: &Self) -> Result<()> {
        self.check_same_keys(other)?;
        self.table.intersect(&other.table)
    }
}

#[cfg(feature = "alloc")]
impl<K: ?Sized> CountingBloomFilter<K> {
    /// The plain filter of the same keys, at a quarter of the size.
    pub fn to_bloom(&self) -> Result<BloomFilter<K>> {
        Ok(self.with(self.table.flatten()?))
    }
}

impl<K: ?Sized, Q: AsKey<K>, C: Cells> Extend<Q> for Filter<K, Bloom<C>> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        let (mut keys, mut hashes) = (keys.into_iter(), [0; 512]);
        loop {
            let len = hashes.iter_mut().zip(&mut keys).map(|(hash, key)| *hash = self.hash(&key)).count();
            self.table.insert_many(&&hashes[..len]);
            if len < hashes.len() {
                return;
            }
        }
    }
}
