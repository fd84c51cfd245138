//! The public type of this kind.

use core::marker::PhantomData;

use super::Blocked;
use crate::bloom::methods::{bit_methods, bloom_methods};
use crate::bloom::{Bits, Bloom};
use crate::error::Result;
use crate::key::{AsKey, Key};
use crate::raw::Buffer;
use crate::traits::methods::*;
use crate::traits::table::Inner;

/// A Bloom filter in which a key touches one cache line for every three digits of its rate. It takes
/// 10.1 bits per key at 1%. [`SplitBloomFilter`](crate::SplitBloomFilter) is faster, and a little larger.
///
/// The same keys give the same bytes, in any order. Past its capacity it keeps every key, and its
/// rate rises.
///
/// ```
/// use maybeset::BloomFilter;
///
/// let mut colours = BloomFilter::<str>::new(1000, 0.01)?;
/// colours.insert_many(&["red", "green"]);
/// assert!(colours.contains("red"));
///
/// let words = BloomFilter::<str>::from_keys("sized for these very words".split(' '), 0.01)?;
/// assert!(words.capacity() == 5 && words.contains("very"));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct BloomFilter<K: ?Sized>(pub(crate) Inner<Bloom<Bits<Blocked, Buffer>>>, PhantomData<fn(&K)>);

plain_filter_type!(BloomFilter, Bloom<Bits<Blocked, Buffer>>);

impl<K: ?Sized> BloomFilter<K> {
    /// The smallest such filter that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::BloomFilter::<u64>::builder().capacity(1000).build_from([3, 5, 8])?;",
        [build_methods, ask_methods, bloom_methods, bit_methods, first_seen_methods, size_methods, store_methods]
    );
}

impl<K: ?Sized, Q: AsKey<K>> Extend<Q> for BloomFilter<K> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}
