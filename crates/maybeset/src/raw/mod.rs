//! What all tables are made of: memory, vector instructions and batch loops. Nothing here knows a kind.
//!
//! A kind sees its table only as `&[u8]` or `&mut [u8]`, at any alignment, so it can be owned,
//! mapped, borrowed or inline.

pub(crate) mod batch;
#[cfg(feature = "alloc")]
mod buffer;
pub(crate) mod chain;
mod hashes;
pub(crate) mod overflow;
#[cfg(feature = "alloc")]
mod partition;
pub(crate) mod sift;
pub mod simd;
pub(crate) mod stream;

use core::ops::RangeInclusive;

#[cfg(feature = "alloc")]
pub(crate) use buffer::Buffer;
#[cfg(feature = "mmap")]
pub(crate) use buffer::PAGE_BYTES;
#[cfg(feature = "std")]
pub(crate) use buffer::SharedBuffer;
#[cfg(feature = "alloc")]
pub use buffer::set_huge_pages;
pub(crate) use hashes::{Hashes, Keyed, Part};
#[cfg(feature = "alloc")]
pub(crate) use partition::partition;

/// The little-endian word that starts at byte `at`.
#[inline(always)]
pub(crate) fn read_word(bytes: &[u8], at: usize) -> u64 {
    let mut word = [0; 8];
    word.copy_from_slice(&bytes[at..at + 8]);
    u64::from_le_bytes(word)
}

/// Writes a little-endian word at byte `at`.
#[inline(always)]
pub(crate) fn write_word(bytes: &mut [u8], at: usize, word: u64) {
    bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
}

/// The whole little-endian words of `bytes`.
#[inline(always)]
pub(crate) fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}

/// Makes room in a vector for `more` items, or says that the memory cannot be had.
#[cfg(feature = "alloc")]
pub(crate) fn reserve<T>(vector: &mut alloc::vec::Vec<T>, more: usize) -> crate::error::Result<()> {
    let bytes = (vector.len() as u64).saturating_add(more as u64).saturating_mul(size_of::<T>() as u64);
    vector.try_reserve(more).map_err(|_| crate::error::Error::OutOfMemory { bytes })
}

/// Gives a vector room for `len` items in all, and no more.
#[cfg(feature = "alloc")]
pub(crate) fn reserve_exactly<T>(vector: &mut alloc::vec::Vec<T>, len: usize) -> crate::error::Result<()> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    vector.try_reserve_exact(len.saturating_sub(vector.len())).map_err(|_| crate::error::Error::OutOfMemory { bytes })
}

/// Does what the standard collections do when `clone` cannot have so many bytes.
#[cfg(feature = "alloc")]
pub(crate) fn abort_for(bytes: u64) -> ! {
    use core::alloc::Layout;
    alloc::alloc::handle_alloc_error(Layout::array::<u8>(bytes as usize).unwrap_or(Layout::new::<u8>()))
}

/// The first number in `range` that meets a condition which, once met, stays met.
pub(crate) fn first_where(range: RangeInclusive<u64>, met: impl Fn(u64) -> bool) -> Option<u64> {
    let (mut low, mut high) = range.into_inner();
    if !met(high) {
        return None;
    }
    while low < high {
        let middle = low.midpoint(high);
        if met(middle) { high = middle } else { low = middle + 1 }
    }
    Some(high)
}

/// A small number of this thread's own, by which it picks a counter that other threads seldom use.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn thread_number() -> usize {
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    std::thread_local!(static NUMBER: usize = THREADS.fetch_add(1, Relaxed));
    NUMBER.with(|&number| number)
}
