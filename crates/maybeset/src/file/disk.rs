//! Files, readers and writers.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::vec::Vec;

use super::{Decode, Encode, Load, Source, check_length, header, native, psc1};
use crate::Result;
use crate::storage::Buffer;

impl Load {
    /// Loads a file.
    pub fn open<F: Decode>(self, path: impl AsRef<Path>) -> Result<F> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        let (mut bytes, len) = self.read_head(&mut file, metadata.is_file().then_some(metadata.len()))?;
        if !metadata.is_file() {
            // One byte more than the filter needs shows whether the pipe ends where it should.
            file.take(len + 1 - bytes.len() as u64).read_to_end(&mut bytes)?;
            return self.from_bytes(&bytes);
        }
        #[cfg(feature = "mmap")]
        if self.mapped {
            return F::decode(Source::Owned(Buffer::map(&file)?), self);
        }
        let mut buffer = Buffer::zeroed(len)?;
        file.rewind()?;
        file.read_exact(&mut buffer)?;
        F::decode(Source::Owned(buffer), self)
    }

    /// Reads one filter, and leaves `reader` just after it.
    pub fn read_from<F: Decode>(self, mut reader: impl Read) -> Result<F> {
        // A reader has no length to check the header against, so memory grows only as bytes arrive.
        let (mut bytes, len) = self.read_head(&mut reader, None)?;
        reader.take(len - bytes.len() as u64).read_to_end(&mut bytes)?;
        self.from_bytes(&bytes)
    }

    /// Reads a header, and returns it with the length of its file, which must be `real_len` if that is known.
    fn read_head(self, reader: &mut impl Read, real_len: Option<u64>) -> Result<(Vec<u8>, u64)> {
        let mut head = Vec::new();
        reader.take(psc1::HEADER_BYTES as u64).read_to_end(&mut head)?;
        let check = |len| check_length(len, real_len.unwrap_or(len)).map(|()| len);
        let len = if psc1::recognises(&head) {
            let header = psc1::Header::decode(&head)?;
            let len = check(header.file_len())?;
            header.check_limit(self).map(|()| len)?
        } else {
            if head.starts_with(&header::MAGIC) {
                reader.take((header::HEADER_BYTES - head.len()) as u64).read_to_end(&mut head)?;
            }
            check(native::admit(&head, self)?.file_len())?
        };
        Ok((head, len))
    }
}

pub(crate) fn write(filter: &impl Encode, mut writer: impl Write) -> Result<()> {
    filter.encode(&mut |piece| Ok(writer.write_all(piece)?))?;
    Ok(writer.flush()?)
}

/// Writes a temporary file beside the target, syncs it, and renames it into place.
pub(crate) fn save(filter: &impl Encode, path: &Path) -> Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe has to be written to, and must never be replaced.
        return write(filter, File::options().write(true).open(path)?);
    }
    // Saving through a symbolic link updates the file behind it.
    let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = target.parent().unwrap_or(&target);
    // Opened by hand, it gets the permissions of any new file, and errors do not name it.
    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().prefix(".maybeset-").suffix(".tmp").make_in(folder, create)?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    write(filter, temporary.as_file())?;
    temporary.as_file().sync_all()?;
    temporary.persist(&target).map_err(|failure| failure.error)?;
    // This makes the rename itself durable. The file is already in place, and not every system can do it.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
