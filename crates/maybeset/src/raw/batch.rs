//! The loop under batch calls: prepare a chunk of keys with vectors, prefetch the cache lines that
//! it needs, and meanwhile work on the chunk before it. The blocked Bloom kernels take shorter steps.

use core::ops::Range;

use super::Hashes;

/// Keys per chunk, which is also how far ahead we prefetch. That covers the wait for main memory at a
/// few nanoseconds a key, and two chunks still take a small part of the L1 cache.
pub(crate) const CHUNK: usize = 64;

/// Batches shorter than this go key by key, which costs less than setting up the chunks.
pub(crate) const FEW: usize = 12;

/// Whether a table is beyond the nearest caches. Within them, prefetching only adds work.
/// The smallest L2 caches in use have 256 KiB.
#[inline(always)]
pub(crate) fn is_far(table_bytes: usize) -> bool {
    table_bytes > 256 << 10
}

/// `W` words for each key of a chunk, by column, so that filling them vectorises.
pub(crate) type Chunk<const W: usize> = [[u64; CHUNK]; W];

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

    let far = is_far(table_bytes);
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
