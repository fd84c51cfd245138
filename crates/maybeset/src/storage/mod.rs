//! Where a table's bytes live. The kinds see only `&[u8]` and `&mut [u8]`, at any alignment.

#[cfg(feature = "alloc")]
mod buffer;

#[cfg(feature = "alloc")]
pub use buffer::Buffer;
#[cfg(feature = "std")]
pub(crate) use buffer::SharedBuffer;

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
pub(crate) fn reserve<T>(vector: &mut alloc::vec::Vec<T>, more: usize) -> crate::Result<()> {
    let bytes = (vector.len() as u64).saturating_add(more as u64).saturating_mul(size_of::<T>() as u64);
    vector.try_reserve(more).map_err(|_| crate::Error::OutOfMemory { bytes })
}
