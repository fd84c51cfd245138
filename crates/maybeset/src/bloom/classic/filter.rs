//! The public type of this kind.

use core::marker::PhantomData;

use super::Classic;
use crate::bloom::methods::{bit_methods, bloom_methods};
use crate::bloom::{Bits, Bloom};
use crate::error::Result;
use crate::key::{AsKey, Key};
use crate::raw::Buffer;
use crate::traits::methods::*;
use crate::traits::table::Inner;

/// The textbook Bloom filter: 9.6 bits per key at 1%, with each of a key's bits in another cache line.
///
/// ```
/// let filter = maybeset::ClassicBloomFilter::<u64>::builder().bits(9600).hashes(7).build()?;
/// assert_eq!(filter.memory_bytes(), 1200);
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct ClassicBloomFilter<K: ?Sized>(pub(crate) Inner<Bloom<Bits<Classic, Buffer>>>, PhantomData<fn(&K)>);

plain_filter_type!(ClassicBloomFilter, Bloom<Bits<Classic, Buffer>>);

impl<K: ?Sized> ClassicBloomFilter<K> {
    /// The smallest such filter that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::ClassicBloomFilter::<u64>::builder().capacity(1000).build_from([3, 5, 8])?;",
        [build_methods, ask_methods, bloom_methods, bit_methods, first_seen_methods, size_methods, store_methods]
    );
}

impl<K: ?Sized, Q: AsKey<K>> Extend<Q> for ClassicBloomFilter<K> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}
