//! A [blocked](super::blocked) Bloom filter that is sized at compile time, and holds its bytes in itself.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use super::blocked::{Blocked, Line};
use super::guard::{Guard, Promise};
use super::methods::{bit_methods, bloom_methods};
use super::{Bits, Bloom};
use crate::key::{AsKey, Hashing, Key};
use crate::sizing::hash_floor;
use crate::traits::methods::*;
use crate::traits::table::{Inner, Sealed, TypedFilter};
use crate::traits::{Ask, Insert, Merge};
#[cfg(feature = "alloc")]
use {
    super::Layout,
    crate::container::{Source, Store},
    crate::error::{Error, Result, Setting},
    crate::raw::Buffer,
    crate::sizing::KindInfo,
    crate::traits::table::Loaded,
};

/// A [`BloomFilter`](crate::BloomFilter) that is sized at compile time and needs no allocator. It has
/// the same bytes and the same files.
///
/// Name it by [`static_bloom_filter!`](crate::static_bloom_filter), which fills in its parameters.
/// `RATE` is the rate's bit pattern, since a float cannot be a const parameter.
pub struct StaticBloomFilter<K: ?Sized, const BLOCKS: usize, const CAPACITY: u64, const RATE: u64>(
    Inner<Table<BLOCKS, CAPACITY, RATE>>,
    PhantomData<fn(&K)>,
);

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
        $crate::StaticBloomFilter<
            $key,
            { $crate::static_blocks($capacity, $rate) },
            { $capacity },
            { f64::to_bits($rate) },
        >
    };
}

type Table<const BLOCKS: usize, const CAPACITY: u64, const RATE: u64> =
    Bloom<Bits<Blocked, Inline<BLOCKS, CAPACITY, RATE>>>;

/// The bytes of a static filter.
#[derive(Clone)]
#[repr(align(64))]
pub struct Inline<const BLOCKS: usize, const CAPACITY: u64, const RATE: u64>([Line; BLOCKS]);

/// Panics on bad parameters, which in a constant fails the build.
const fn layout(capacity: u64, rate: f64) -> Blocked {
    assert!(rate > 0.0 && rate < 1.0, "the rate must be above 0 and below 1");
    assert!(rate > hash_floor(capacity), "the rate is too low for a 64-bit hash");
    Blocked::sized(if capacity == 0 { 1 } else { capacity }, rate, hash_floor(capacity))
        .expect("the filter would be too large")
}

/// The number of blocks that `static_bloom_filter!` puts in the type.
#[doc(hidden)]
pub const fn static_blocks(capacity: u64, rate: f64) -> usize {
    layout(capacity, rate).blocks() as usize
}

impl<const BLOCKS: usize, const CAPACITY: u64, const RATE: u64> Table<BLOCKS, CAPACITY, RATE> {
    const fn zeroed() -> Self {
        let layout = const {
            let layout = layout(CAPACITY, f64::from_bits(RATE));
            assert!(layout.blocks() as usize == BLOCKS, "name this type with `static_bloom_filter!`");
            layout
        };
        let promise = Promise { capacity: if CAPACITY == 0 { 1 } else { CAPACITY }, rate: f64::from_bits(RATE) };
        Self { cells: Bits { layout, bytes: Inline([[0; 64]; BLOCKS]) }, guard: Guard::new(promise) }
    }
}

impl<K: ?Sized, const BLOCKS: usize, const CAPACITY: u64, const RATE: u64>
    StaticBloomFilter<K, BLOCKS, CAPACITY, RATE>
{
    /// An empty filter.
    pub const fn new() -> Self
    where
        K: Key,
    {
        Self::with_seed(0)
    }

    /// An empty filter with a seed other than 0.
    pub const fn with_seed(seed: u64) -> Self
    where
        K: Key,
    {
        Self(Inner { hashing: Hashing::new(seed, K::ENCODING), table: Table::zeroed() }, PhantomData)
    }

    shared_methods!(
        K,
        "let mut filter = <maybeset::static_bloom_filter!(u64, 1000, 0.01)>::new();\nfilter.extend([3, 5, 8]);",
        [ask_methods, bloom_methods, bit_methods, first_seen_methods, size_methods]
    );

    #[cfg(feature = "alloc")]
    store_methods!(K, "let mut filter = <maybeset::static_bloom_filter!(u64, 1000, 0.01)>::new();\nfilter.insert(&5);");
}

/// A file loads only if it has the very settings that are in the type.
#[cfg(feature = "alloc")]
impl<const B: usize, const C: u64, const R: u64> Loaded for Table<B, C, R> {
    const KIND: &'static KindInfo = Blocked::KIND;

    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let (loaded, mut table) = (Bloom::<Bits<Blocked, Buffer>>::read(source)?, Self::zeroed());
        let (ours, theirs) = (table.guard.promise(), loaded.table.guard.promise());
        table.layout().check_same(loaded.table.layout())?;
        Error::unless_same("capacity", ours.capacity, theirs.capacity)?;
        Error::unless_same("rate", Setting::Rate(ours.rate), Setting::Rate(theirs.rate))?;
        table.cells.bytes.copy_from_slice(&loaded.table.cells.bytes);
        table.guard.forget();
        Ok(loaded.with(table))
    }
}

impl<const B: usize, const C: u64, const R: u64> Deref for Inline<B, C, R> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.0.as_flattened()
    }
}

impl<const B: usize, const C: u64, const R: u64> DerefMut for Inline<B, C, R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        self.0.as_flattened_mut()
    }
}

// What `filter_type!` gives the kinds that have no const parameters.

impl<K: ?Sized, const B: usize, const C: u64, const R: u64> TypedFilter for StaticBloomFilter<K, B, C, R> {
    type Key = K;
}

impl<K: ?Sized, const B: usize, const C: u64, const R: u64> Sealed for StaticBloomFilter<K, B, C, R> {
    type Table = Table<B, C, R>;

    #[inline(always)]
    fn inner(&self) -> &Inner<Self::Table> {
        &self.0
    }

    #[inline(always)]
    fn inner_mut(&mut self) -> &mut Inner<Self::Table> {
        &mut self.0
    }

    fn from_inner(inner: Inner<Self::Table>) -> Self {
        Self(inner, PhantomData)
    }
}

impl<K: ?Sized, const B: usize, const C: u64, const R: u64> Ask<K> for StaticBloomFilter<K, B, C, R> {}
impl<K: ?Sized, const B: usize, const C: u64, const R: u64> Insert<K> for StaticBloomFilter<K, B, C, R> {}
impl<K: ?Sized, const B: usize, const C: u64, const R: u64> Merge for StaticBloomFilter<K, B, C, R> {}
#[cfg(feature = "alloc")]
impl<K: Key + ?Sized, const B: usize, const C: u64, const R: u64> Store for StaticBloomFilter<K, B, C, R> {}

impl<K: Key + ?Sized, const B: usize, const C: u64, const R: u64> Default for StaticBloomFilter<K, B, C, R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: ?Sized, const B: usize, const C: u64, const R: u64> Clone for StaticBloomFilter<K, B, C, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

/// Filters are equal if their files would be.
impl<K: ?Sized, const B: usize, const C: u64, const R: u64> PartialEq for StaticBloomFilter<K, B, C, R> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<K: ?Sized, const B: usize, const C: u64, const R: u64> fmt::Debug for StaticBloomFilter<K, B, C, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe("StaticBloomFilter", f)
    }
}

impl<K: ?Sized, Q: AsKey<K>, const B: usize, const C: u64, const R: u64> Extend<Q> for StaticBloomFilter<K, B, C, R> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}

#[cfg(feature = "serde")]
impl<K: ?Sized, const B: usize, const C: u64, const R: u64> serde::Serialize for StaticBloomFilter<K, B, C, R> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        crate::container::serialize(self, serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, K: Key + ?Sized, const B: usize, const C: u64, const R: u64> serde::Deserialize<'de>
    for StaticBloomFilter<K, B, C, R>
{
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::container::deserialize(deserializer)
    }
}
