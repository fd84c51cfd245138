//! Saving and loading, written once for every type that has a file.

use alloc::vec::Vec;
#[cfg(feature = "std")]
use std::{fs::File, io, path::Path};

#[cfg(feature = "std")]
use super::source::Origin;
use super::{Load, Sink, Source};
use crate::error::Result;
use crate::raw::reserve;

/// A filter that can be saved.
pub trait Encode {
    /// The length of its file.
    fn encoded_len(&self) -> u64;

    /// Hands its file to `sink`.
    fn encode(&self, sink: Sink<'_>) -> Result<()>;
}

/// A filter that can be loaded.
pub trait Decode: Sized {
    /// Checks a whole file, and makes a filter of it.
    fn decode(source: &mut Source<'_>) -> Result<Self>;
}

/// A filter that is saved and loaded: every kind, and [`AnyFilter`](crate::AnyFilter).
///
/// A file of another kind or key type is an [`Error::Mismatch`](crate::Error::Mismatch). [`Load`] has more
/// choices for loading.
///
/// ```
/// use maybeset::{CuckooFilter, Store};
///
/// fn round_trip<F: Store>(filter: &F) -> maybeset::Result<F> {
///     F::from_bytes(&filter.to_bytes()?)
/// }
///
/// assert!(round_trip(&CuckooFilter::<str>::from_keys(["ann"], 0.01)?)?.contains("ann"));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter that can be saved and loaded",
    note = "name a kind and its key type, such as `BloomFilter<str>`, or use `AnyFilter`"
)]
pub trait Store: Encode + Decode {
    /// The length of the filter's file, before any gzip.
    fn file_bytes(&self) -> u64 {
        self.encoded_len()
    }

    /// The bytes of the filter's file.
    fn to_bytes(&self) -> Result<Vec<u8>> {
        to_bytes(self)
    }

    /// Verifies the bytes of a file, and copies the filter out of them.
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Load::new().from_bytes(bytes)
    }

    /// Writes the filter's file to `writer`, and flushes it.
    #[cfg(feature = "std")]
    fn write_to(&self, writer: impl io::Write) -> Result<()> {
        write(self, writer)
    }

    /// Reads and verifies one filter, and leaves `reader` just after it.
    #[cfg(feature = "std")]
    fn read_from(reader: impl io::Read) -> Result<Self> {
        Load::new().read_from(reader)
    }

    /// Saves the filter atomically: whatever happens, `path` holds the old file or the whole new one.
    #[cfg(feature = "std")]
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        super::save(self, path.as_ref())
    }

    /// Reads and verifies a file.
    #[cfg(feature = "std")]
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        Load::new().open(path)
    }

    /// Loads a file, runs `change` and saves the result, while every other writer waits. If `change`
    /// fails, the file stays as it was.
    #[cfg(feature = "std")]
    fn edit<R>(path: impl AsRef<Path>, change: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let file = super::LockedFile::acquire(path)?;
        let mut filter = file.load()?;
        let outcome = change(&mut filter)?;
        file.save(&filter).map(|()| outcome)
    }
}

impl Load {
    /// Copies a filter out of the bytes of its file.
    pub fn from_bytes<F: Store>(self, bytes: &[u8]) -> Result<F> {
        F::decode(&mut Source::of_bytes(bytes, self))
    }

    /// Loads a file.
    #[cfg(feature = "std")]
    pub fn open<F: Store>(self, path: impl AsRef<Path>) -> Result<F> {
        self.open_with(path.as_ref(), F::decode)
    }

    /// Reads one filter, and leaves `reader` just after it. A DCSO filter runs to the end of its input.
    #[cfg(feature = "std")]
    pub fn read_from<F: Store>(self, mut reader: impl io::Read) -> Result<F> {
        F::decode(&mut Source::new(Origin::Stream(&mut reader), self))
    }

    #[cfg(feature = "std")]
    pub(crate) fn open_with<F>(self, path: &Path, decode: impl FnOnce(&mut Source<'_>) -> Result<F>) -> Result<F> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            return decode(&mut Source::new(Origin::File(&file, metadata.len()), self));
        }
        let mut source = Source::new(Origin::Stream(&mut file), self);
        let (filter, len) = (decode(&mut source)?, source.expected());
        // One more byte shows whether a pipe ends where its filter does.
        super::check_length(len, len + io::copy(&mut io::Read::take(file, 1), &mut io::sink())?)?;
        Ok(filter)
    }
}

pub(crate) fn to_bytes(filter: &impl Encode) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reserve(&mut bytes, usize::try_from(filter.encoded_len()).unwrap_or(usize::MAX))?;
    filter.encode(&mut |piece| reserve(&mut bytes, piece.len()).map(|()| bytes.extend_from_slice(piece)))?;
    Ok(bytes)
}

#[cfg(feature = "std")]
pub(crate) fn write(filter: &impl Encode, mut writer: impl io::Write) -> Result<()> {
    filter.encode(&mut |piece| Ok(writer.write_all(piece)?))?;
    Ok(writer.flush()?)
}

#[cfg(feature = "serde")]
pub(crate) fn serialize<S: serde::Serializer>(filter: &impl Encode, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(&to_bytes(filter).map_err(serde::ser::Error::custom)?)
}

#[cfg(feature = "serde")]
pub(crate) fn deserialize<'de, F: Store, D: serde::Deserializer<'de>>(deserializer: D) -> Result<F, D::Error> {
    let bytes: serde_bytes::ByteBuf = serde::Deserialize::deserialize(deserializer)?;
    F::from_bytes(&bytes).map_err(serde::de::Error::custom)
}
