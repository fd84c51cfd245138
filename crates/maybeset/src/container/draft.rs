//! Replacing a file in one step: write another beside it, sync that, and rename it into place.

use core::fmt::Display;
use core::marker::PhantomData;
use std::format;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::Result;

/// The next contents of a [`LockedFile`](crate::LockedFile). Until [`commit`](Self::commit), and for
/// good if it is dropped first, the file stays as it was.
#[derive(Debug)]
pub struct Draft<'lock> {
    file: NamedTempFile,
    target: PathBuf,
    _lock: PhantomData<&'lock ()>,
}

impl Draft<'_> {
    /// An empty draft that the same users may read as may read `target`, if that exists.
    pub(super) fn replacing(target: &Path) -> io::Result<Self> {
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        let old = fs::metadata(target).ok();
        #[cfg(unix)]
        if let Some(old) = &old {
            use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
            options.mode(old.mode() & 0o777);
        }
        // Opened by hand, a new file gets the usual permissions, and errors do not name it.
        let mut names = tempfile::Builder::new();
        let file = names.prefix(".maybeset-").suffix(".tmp").make_in(folder_of(target), |path| options.open(path))?;
        #[cfg(unix)]
        if let Some(old) = &old {
            super::access::copy(target, old, file.as_file())?;
        }
        Ok(Self { file, target: target.into(), _lock: PhantomData })
    }

    /// Waits until what was written is on the disk. To change two files together, sync both before
    /// committing either, so that a full disk changes neither.
    pub fn sync(&self) -> Result<()> {
        match self.file.as_file().sync_all() {
            // Such a file system decides for itself when to write, and refusing would save nothing at all.
            Err(cause) if !is_unsupported(&cause) => Err(failed("fsync", &cause).into()),
            _ => Ok(()),
        }
    }

    /// Syncs the draft and puts it in the file's place.
    pub fn commit(mut self) -> Result<()> {
        self.sync()?;
        fs::rename(self.file.path(), &self.target)?;
        self.file.disable_cleanup(true);
        // This makes the rename itself durable. The file is already in place, and not every system can do it.
        _ = File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Write for Draft<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// Whether a file system has answered that it lacks a call. They have several ways to say so.
pub(super) fn is_unsupported(cause: &io::Error) -> bool {
    #[cfg(unix)]
    if let Some(code) = rustix::io::Errno::from_io_error(cause) {
        use rustix::io::Errno;
        return [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::INVAL, Errno::NOLCK].contains(&code);
    }
    cause.kind() == ErrorKind::Unsupported
}

/// An error that says which call failed.
pub(super) fn failed(call: impl Display, cause: &io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("{call} failed: {cause}"))
}
