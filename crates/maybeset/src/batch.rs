//! The loop under every batch call: prepare a chunk of keys with vectors, prefetch the cache lines
//! that it needs, and meanwhile work on the chunk before it.

use core::marker::PhantomData;
use core::ops::Range;

use crate::simd::dispatch;
use crate::{AsKey, KeyHasher};

/// Keys per chunk, which is also how far ahead we prefetch.
pub(crate) const CHUNK: usize = 64;

/// Batches shorter than this go key by key, which costs less than setting up the chunks.
pub(crate) const FEW: usize = 12;

/// Tables up to this size stay in the nearest caches, where prefetching only adds work.
const NEAR_BYTES: usize = 256 << 10;

/// `W` words for each key of a chunk, by column, so that filling them vectorises.
pub(crate) type Chunk<const W: usize> = [[u64; CHUNK]; W];

/// The hashes of a batch, made on demand. Kernels take this as a trait object, so each is compiled
/// once, whatever the key type.
pub trait Hashes {
    /// The number of keys.
    fn count(&self) -> usize;

    /// Writes the hashes of the keys from `start` on, filling `out`.
    fn fill(&self, start: usize, out: &mut [u64]);
}

impl Hashes for &[u64] {
    fn count(&self) -> usize {
        self.len()
    }

    fn fill(&self, start: usize, out: &mut [u64]) {
        out.copy_from_slice(&self[start..][..out.len()]);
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
        dispatch!(_ => hash_into(keys, hasher, out));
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
}

/// Prefetches for the next chunk, one key at a time, so that loads overlap the work.
pub(crate) struct Ahead<'a, const W: usize, P> {
    next: Option<&'a Chunk<W>>,
    prefetch: &'a P,
}

impl<const W: usize, P: Fn(&Chunk<W>, usize)> Ahead<'_, W, P> {
    #[inline(always)]
    pub(crate) fn fetch(&self, index: usize) {
        if let Some(next) = self.next {
            (self.prefetch)(next, index);
        }
    }

    /// Calls `visit` for each of the current chunk's `len` keys. It is for the shortest visits,
    /// which would notice the test in [`fetch`](Self::fetch).
    #[inline(always)]
    pub(crate) fn each(&self, len: usize, mut visit: impl FnMut(usize)) {
        match self.next {
            Some(next) if len == CHUNK => {
                for index in 0..CHUNK {
                    (self.prefetch)(next, index);
                    visit(index);
                }
            }
            _ => {
                for index in 0..len.min(CHUNK) {
                    visit(index);
                }
            }
        }
    }
}

/// Runs `work` over `len` keys, a chunk at a time and in order, until it fails.
///
/// `prepare` fills a chunk for a range of keys, and `prefetch` asks for the lines of one of its keys.
/// Past the end of a short chunk it is given stale words, which it must bear.
#[inline(always)]
pub(crate) fn pipeline<const W: usize, E, P: Fn(&Chunk<W>, usize)>(
    len: usize,
    table_bytes: usize,
    mut prepare: impl FnMut(Range<usize>, &mut Chunk<W>),
    prefetch: P,
    mut work: impl FnMut(Range<usize>, &Chunk<W>, Ahead<'_, W, P>) -> Result<(), E>,
) -> Result<(), E> {
    #[repr(align(64))]
    struct Aligned<const W: usize>([Chunk<W>; 2]);

    let far = table_bytes > NEAR_BYTES;
    let mut chunks = Aligned([[[0; CHUNK]; W]; 2]);
    let [current, next] = &mut chunks.0;
    let (mut current, mut next) = (current, next);
    let mut range = 0..0;
    loop {
        let following = range.end..len.min(range.end + CHUNK);
        if !following.is_empty() {
            prepare(following.clone(), next);
        }
        if !range.is_empty() {
            let next = (far && !following.is_empty()).then_some(&*next);
            work(range, current, Ahead { next, prefetch: &prefetch })?;
        } else if far {
            for index in 0..following.len().min(CHUNK) {
                prefetch(next, index);
            }
        }
        if following.is_empty() {
            return Ok(());
        }
        core::mem::swap(&mut current, &mut next);
        range = following;
    }
}

/// Calls `visit` with the index and hash of each key in order, until it fails, having called
/// `prefetch` with that hash a chunk earlier.
#[inline(always)]
pub(crate) fn try_each<E>(
    hashes: &dyn Hashes,
    table_bytes: usize,
    prefetch: impl Fn(u64),
    mut visit: impl FnMut(usize, u64) -> Result<(), E>,
) -> Result<(), E> {
    pipeline(
        hashes.count(),
        table_bytes,
        #[inline(always)]
        |range, [column]| hashes.fill(range.start, &mut column[..range.len()]),
        #[inline(always)]
        |[column], index| prefetch(column[index]),
        #[inline(always)]
        |range, [column], ahead| {
            for (index, &hash) in column[..range.len()].iter().enumerate() {
                ahead.fetch(index);
                visit(range.start + index, hash)?;
            }
            Ok(())
        },
    )
}

/// [`try_each`] for a visit that cannot fail.
#[inline(always)]
pub(crate) fn each(hashes: &dyn Hashes, table_bytes: usize, prefetch: impl Fn(u64), mut visit: impl FnMut(usize, u64)) {
    let Ok(()) = try_each(
        hashes,
        table_bytes,
        prefetch,
        #[inline(always)]
        |index, hash| -> Done {
            visit(index, hash);
            Ok(())
        },
    );
}

/// The result of work that cannot fail.
pub(crate) type Done = Result<(), core::convert::Infallible>;
