//! The public type of this kind.

use core::marker::PhantomData;

use super::Split;
use crate::bloom::methods::{bit_methods, bloom_methods};
use crate::bloom::{Bits, Bloom};
use crate::error::Result;
use crate::key::{AsKey, Key};
use crate::raw::Buffer;
use crate::traits::methods::*;
use crate::traits::table::Inner;

/// The fastest kind: a Bloom filter in which a key touches 32 bytes for every three digits of its
/// rate. It takes 10.6 bits per key at 1%, where [`BloomFilter`](crate::BloomFilter) takes 10.1.
///
/// The same keys give the same bytes, in any order. Past its capacity it keeps every key, and its
/// rate rises.
///
/// ```
/// use maybeset::SplitBloomFilter;
///
/// let mut colours = SplitBloomFilter::<str>::new(1000, 0.01)?;
/// colours.insert_many(&["red", "green"]);
/// assert!(colours.contains("red"));
///
/// let words = SplitBloomFilter::<str>::from_keys("sized for these very words".split(' '), 0.01)?;
/// assert!(words.capacity() == 5 && words.contains("very"));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct SplitBloomFilter<K: ?Sized>(pub(crate) Inner<Bloom<Bits<Split, Buffer>>>, PhantomData<fn(&K)>);

plain_filter_type!(SplitBloomFilter, Bloom<Bits<Split, Buffer>>);

impl<K: ?Sized> SplitBloomFilter<K> {
    /// The smallest such filter that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::SplitBloomFilter::<u64>::builder().capacity(1000).build_from([3, 5, 8])?;",
        [build_methods, ask_methods, bloom_methods, bit_methods, first_seen_methods, size_methods, store_methods]
    );
}

impl<K: ?Sized, Q: AsKey<K>> Extend<Q> for SplitBloomFilter<K> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}
