//! Saving and loading, written once for every type that has a file form.

use alloc::vec::Vec;
use core::ops::{Deref, Range};

use super::Load;
use crate::Result;
use crate::storage::{Buffer, reserve};

/// Takes the pieces of a file, in order.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// The bytes of a whole file.
pub enum Source<'a> {
    Borrowed(&'a [u8]),
    /// Read or mapped for this filter alone, so its table can stay where it is.
    Owned(Buffer),
}

impl Source<'_> {
    /// A table from one part of the file, and `finish` applied to it and to the bytes of another part.
    pub(crate) fn assemble<T>(
        self,
        table: Range<usize>,
        rest: Range<usize>,
        finish: impl FnOnce(Buffer, &[u8]) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Borrowed(bytes) => finish(Buffer::copy_of(&bytes[table])?, &bytes[rest]),
            Self::Owned(buffer) => {
                let rest = Buffer::copy_of(&buffer[rest])?;
                finish(buffer.narrow(table), &rest)
            }
        }
    }
}

impl Deref for Source<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Owned(buffer) => buffer,
        }
    }
}

/// A filter that can be saved.
pub trait Encode {
    /// The length of its file.
    fn encoded_len(&self) -> u64;

    /// Hands its file to `sink`.
    fn encode(&self, sink: Sink<'_>) -> Result<()>;

    /// Its file, in memory.
    fn encode_to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        reserve(&mut bytes, usize::try_from(self.encoded_len()).unwrap_or(usize::MAX))?;
        self.encode(&mut |piece| {
            bytes.extend_from_slice(piece);
            Ok(())
        })?;
        Ok(bytes)
    }
}

/// A filter that can be loaded.
pub trait Decode: Sized {
    /// Checks a whole file, and makes a filter of it.
    fn decode(source: Source<'_>, load: Load) -> Result<Self>;

    /// Makes a filter of those inside a Parquet file, without reading the rest of it.
    #[cfg(feature = "foreign")]
    fn from_parquet(_: impl std::io::Read + std::io::Seek, _: Load) -> Result<Self> {
        Err(crate::FormatError::NotAFilter.into())
    }
}

impl Load {
    /// Copies a filter out of the bytes of its file.
    pub fn from_bytes<F: Decode>(self, bytes: &[u8]) -> Result<F> {
        F::decode(Source::Borrowed(bytes), self)
    }
}

/// The public methods of a type that has [`Encode`].
macro_rules! saving_methods {
    () => {
        /// The length of the filter's file, before any gzip.
        pub fn file_bytes(&self) -> u64 {
            $crate::file::Encode::encoded_len(self)
        }

        /// The bytes of the filter's file.
        pub fn to_bytes(&self) -> $crate::Result<alloc::vec::Vec<u8>> {
            $crate::file::Encode::encode_to_vec(self)
        }

        /// Writes the filter's file to `writer`, and flushes it.
        #[cfg(feature = "std")]
        pub fn write_to(&self, writer: impl std::io::Write) -> $crate::Result<()> {
            $crate::file::disk::write(self, writer)
        }

        /// Saves the filter atomically: whatever happens, `path` holds the old file or the whole new one.
        /// It waits for anyone who is [changing](crate::LockedFile) that file, and keeps its owner and mode.
        #[cfg(feature = "std")]
        pub fn save(&self, path: impl AsRef<std::path::Path>) -> $crate::Result<()> {
            $crate::file::locked::save(self, path.as_ref())
        }
    };
}
pub(crate) use saving_methods;

/// The public methods of a type that has [`Decode`].
macro_rules! loading_methods {
    () => {
        /// Verifies the bytes of a file, and copies the filter out of them. [`Load`](crate::Load) has more choices.
        pub fn from_bytes(bytes: &[u8]) -> $crate::Result<Self> {
            $crate::Load::new().from_bytes(bytes)
        }

        /// Reads and verifies one filter, and leaves `reader` just after it.
        #[cfg(feature = "std")]
        pub fn read_from(reader: impl std::io::Read) -> $crate::Result<Self> {
            $crate::Load::new().read_from(reader)
        }

        /// Reads and verifies a file. [`Load`](crate::Load) has more choices.
        #[cfg(feature = "std")]
        pub fn load(path: impl AsRef<std::path::Path>) -> $crate::Result<Self> {
            $crate::Load::new().open(path)
        }

        /// Maps and verifies a file without copying it.
        ///
        /// # Safety
        ///
        /// Nothing may truncate the file or rewrite it in place while the filter lives: see
        /// [`Load::mapped`](crate::Load::mapped).
        #[cfg(feature = "mmap")]
        #[allow(unsafe_code)]
        pub unsafe fn map(path: impl AsRef<std::path::Path>) -> $crate::Result<Self> {
            // SAFETY: the caller has made the same promise.
            unsafe { $crate::Load::new().mapped() }.open(path)
        }

        /// Loads a file, runs `change` and saves the result, while every other writer waits. If
        /// `change` fails, the file stays as it was. [`LockedFile`](crate::LockedFile) has more choices.
        #[cfg(feature = "std")]
        pub fn edit<R>(
            path: impl AsRef<std::path::Path>,
            change: impl FnOnce(&mut Self) -> $crate::Result<R>,
        ) -> $crate::Result<R> {
            $crate::file::locked::edit(path.as_ref(), change)
        }
    };
}
pub(crate) use loading_methods;
