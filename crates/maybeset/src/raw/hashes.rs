//! A batch of keys as the kernels see it.

use core::marker::PhantomData;
use core::ops::Range;

use super::batch::CHUNK;
use super::simd::dispatch;
use crate::key::{AsKey, KeyHasher};

/// The hashes of a batch, made on demand. Kernels take this as a trait object, so each is compiled
/// once, whatever the key type.
pub trait Hashes {
    /// The number of keys.
    fn count(&self) -> usize;

    /// Writes the hashes of the keys from `start` on, filling `out`.
    fn fill(&self, start: usize, out: &mut [u64]);

    /// The keys themselves, if they lie in memory as words.
    fn in_place(&self) -> Option<Words<'_>>;
}

/// Integer keys with the hasher that they still need, or else finished hashes.
pub type Words<'a> = (&'a [u64], Option<KeyHasher>);

impl dyn Hashes + '_ {
    /// Some groups of `N` keys from `start` on: in place if they can be, and otherwise hashed into
    /// `spare`. The batch's last group is filled up with stale words.
    #[inline(always)]
    pub(crate) fn groups<'a, const N: usize>(
        &'a self,
        start: usize,
        spare: &'a mut [u64; CHUNK],
    ) -> (&'a [[u64; N]], Option<KeyHasher>) {
        if let Some((words, hasher)) = self.in_place()
            && let groups @ [_, ..] = words[start..].as_chunks().0
        {
            return (groups, hasher);
        }
        let len = CHUNK.min(self.count() - start);
        self.fill(start, &mut spare[..len]);
        (&spare.as_chunks().0[..len.div_ceil(N)], None)
    }
}

impl Hashes for &[u64] {
    fn count(&self) -> usize {
        self.len()
    }

    fn fill(&self, start: usize, out: &mut [u64]) {
        out.copy_from_slice(&self[start..][..out.len()]);
    }

    fn in_place(&self) -> Option<Words<'_>> {
        Some((self, None))
    }
}

/// The hashes of a slice of keys.
pub(crate) struct Keyed<'a, K: ?Sized, Q>(&'a [Q], KeyHasher, PhantomData<fn(&K)>);

impl<'a, K: ?Sized, Q> Keyed<'a, K, Q> {
    pub(crate) fn new(keys: &'a [Q], hasher: KeyHasher) -> Self {
        Self(keys, hasher, PhantomData)
    }
}

impl<K: ?Sized, Q: AsKey<K>> Hashes for Keyed<'_, K, Q> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn fill(&self, start: usize, out: &mut [u64]) {
        let (keys, hasher) = (&self.0[start..][..out.len()], self.1);
        dispatch!(|_| hash_into(keys, hasher, out));
    }

    fn in_place(&self) -> Option<Words<'_>> {
        Q::as_integers(self.0).map(|integers| (integers, Some(self.1)))
    }
}

#[inline(always)]
fn hash_into<K: ?Sized, Q: AsKey<K>>(keys: &[Q], hasher: KeyHasher, out: &mut [u64]) {
    for (hash, key) in out.iter_mut().zip(keys) {
        *hash = key.hash_as_key(hasher);
    }
}

/// A stretch of another batch.
pub(crate) struct Part<'a>(pub &'a dyn Hashes, pub Range<usize>);

impl Hashes for Part<'_> {
    fn count(&self) -> usize {
        self.1.len()
    }

    fn fill(&self, start: usize, out: &mut [u64]) {
        self.0.fill(self.1.start + start, out);
    }

    fn in_place(&self) -> Option<Words<'_>> {
        self.0.in_place().map(|(words, hasher)| (&words[self.1.clone()], hasher))
    }
}
