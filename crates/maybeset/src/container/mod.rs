//! Filters as files: the frame of our own format, and the ways in and out. Nothing here knows a kind.

#[cfg(all(feature = "std", unix))]
mod access;
#[cfg(feature = "std")]
mod draft;
pub(crate) mod header;
#[cfg(feature = "std")]
mod lock;
#[cfg(feature = "std")]
mod locked;
pub(crate) mod native;
#[cfg(feature = "alloc")]
mod source;
#[cfg(feature = "alloc")]
mod store;

#[cfg(feature = "alloc")]
pub use store::Store;
#[cfg(feature = "serde")]
pub(crate) use store::{deserialize, serialize};
#[cfg(feature = "std")]
pub use {draft::Draft, locked::LockedFile};
#[cfg(feature = "std")]
pub(crate) use {locked::save, store::write};
#[cfg(feature = "alloc")]
pub(crate) use {
    source::Source,
    store::{Decode, Encode, to_bytes},
};

use crate::error::{Error, FormatError, Result};

/// Takes the pieces of a file, in order.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Choices for loading a filter, where the defaults of `load`, `from_bytes` and `read_from` will not do.
///
/// ```
/// use maybeset::{BloomFilter, Load};
///
/// let bytes = BloomFilter::<u64>::new(1_000_000, 0.01)?.to_bytes()?;
/// assert!(Load::new().limit(1 << 20).from_bytes::<BloomFilter<u64>>(&bytes).is_err());
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Load {
    verify: bool,
    #[cfg(feature = "mmap")]
    mapped: bool,
    pub(crate) limit: Option<u64>,
}

impl Default for Load {
    fn default() -> Self {
        Self::new()
    }
}

impl Load {
    /// The defaults: read the whole filter into memory, verify it, and set no limit.
    pub const fn new() -> Self {
        Self {
            verify: true,
            #[cfg(feature = "mmap")]
            mapped: false,
            limit: None,
        }
    }

    /// Skips the checksum, and with it the only pass over the table. The header is still checked.
    /// A damaged table then goes unnoticed, and can answer "no" for a key that was added.
    pub const fn unverified(self) -> Self {
        Self { verify: false, ..self }
    }

    /// Maps the file in place of reading it, so that processes share one copy. The filter can still
    /// be changed, which copies the pages touched and never alters the file. It needs the `mmap` feature.
    ///
    /// # Safety
    ///
    /// Nothing may truncate the file or rewrite it in place, as `cp` does, while the filter lives. The
    /// process would die of `SIGBUS`, or get wrong answers. Saving over it is sound, since a save
    /// puts another file in its place.
    #[cfg(feature = "mmap")]
    #[allow(unsafe_code)]
    pub const unsafe fn mapped(self) -> Self {
        Self { mapped: true, ..self }
    }

    /// Refuses, with [`Error::Limit`], a file of more than this many bytes, or a PSC1 filter that
    /// may grow past this many buckets. A gzipped file counts as what it expands to, and a Parquet
    /// file as its footer and the filters that are read. An expiring filter counts as no less than
    /// the table that its capacity calls for.
    pub const fn limit(self, limit: u64) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub(crate) fn check_bytes(self, bytes: u64) -> Result<()> {
        match self.limit {
            Some(limit) if bytes > limit => Err(Error::Limit { limit, unit: "bytes" }),
            _ => Ok(()),
        }
    }
}

pub(crate) fn check_length(expected: u64, found: u64) -> Result<(), FormatError> {
    if expected == found { Ok(()) } else { Err(FormatError::Length { expected, found }) }
}
