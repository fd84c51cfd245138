//! Keys that were hashed by something else.

use core::convert::Infallible;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::{AsKey, Fields, Key, KeyHasher};
use crate::encoding::Encoding;

/// A key for callers who already hold a 64-bit hash.
///
/// It is still mixed with the seed, which takes under a nanosecond, so a hash with weak or unused
/// bits cannot spoil the rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Prehashed(pub u64);

impl Key for Prehashed {
    const ENCODING: Encoding = Encoding::Prehashed;

    #[inline(always)]
    fn hash_key(&self, hasher: KeyHasher) -> u64 {
        hasher.integer(self.0)
    }
}

/// The key type of a filter that takes any `T: Hash`. `Hash` is not portable, so such a filter
/// refuses to be saved.
///
/// ```
/// use std::path::Path;
/// use maybeset::{BloomFilter, Hashed};
///
/// let mut seen = BloomFilter::<Hashed<Path>>::new(1000, 0.01)?;
/// seen.insert(Path::new("/etc"));
/// assert!(seen.contains(Path::new("/etc/")));
/// assert!(seen.to_bytes().is_err());
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct Hashed<T: ?Sized>(Infallible, PhantomData<T>);

impl<T: ?Sized> Key for Hashed<T> {
    const ENCODING: Encoding = Encoding::InMemory;

    fn hash_key(&self, _: KeyHasher) -> u64 {
        match self.0 {}
    }
}

#[diagnostic::do_not_recommend]
impl<T: Hash + ?Sized> AsKey<Hashed<T>> for T {
    #[inline]
    fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
        let mut adapter = FieldHasher(hasher.fields());
        self.hash(&mut adapter);
        adapter.finish()
    }
}

/// Takes each write of a `Hash` implementation as one field.
struct FieldHasher(Fields);

impl Hasher for FieldHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = self.0.field(bytes);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0.finish()
    }
}
