//! The one way to change a file: lock, load, change, save.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::lock::{Attempt, Lock};
use super::{Draft, Encode, Load, Store, write};
use crate::error::{Error, Result};

/// The most symbolic links to follow, as in Linux.
const MAX_LINKS: u32 = 40;

/// A filter's file, which nobody else saves while this lives: no other thread, and no other process
/// that uses this library, the command line or the Python package. Readers never wait.
///
/// Every `save` takes this lock for a moment, and every `edit` holds it from load to save. Use it
/// directly to start a file that is missing, to save more than once, or to avoid waiting.
///
/// ```
/// use maybeset::{GrowingCuckooFilter, LockedFile};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("seen.mbs");
/// let file = LockedFile::acquire(&path)?;
/// let mut seen = if file.path().exists() { file.load()? } else { GrowingCuckooFilter::<str>::new(1e-6)? };
/// seen.insert("ann")?;
/// file.save(&seen)?;
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Debug)]
pub struct LockedFile {
    path: PathBuf,
    /// None where the file system has no locks.
    lock: Option<Arc<Lock>>,
}

impl LockedFile {
    /// Waits for the file, which need not exist yet. It is an error if this thread took the lock that it would
    /// wait for. So keep the value on the thread that acquired it, and not across an `await`.
    pub fn acquire(path: impl AsRef<Path>) -> Result<Self> {
        Self::take(path.as_ref(), true)?.ok_or(io::Error::from(ErrorKind::WouldBlock).into())
    }

    /// Like [`acquire`](Self::acquire), but gives `None` in place of waiting.
    pub fn try_acquire(path: impl AsRef<Path>) -> Result<Option<Self>> {
        Self::take(path.as_ref(), false)
    }

    fn take(path: &Path, wait: bool) -> Result<Option<Self>> {
        if is_special(path) {
            return Err(Error::InvalidArgument("only a regular file can be updated"));
        }
        let resolved = resolve(path)?;
        let lock = match Lock::take(&resolved, wait)? {
            Attempt::Taken(lock) => Some(lock),
            Attempt::Unsupported => None,
            Attempt::Busy => return Ok(None),
        };
        // A descriptor's link, such as `/dev/fd/3`, still leads to a deleted file, though its text names another.
        if path.exists() && !resolved.exists() {
            return Err(Error::InvalidArgument("the path leads to a file that has been deleted or replaced"));
        }
        Ok(Some(Self { path: resolved, lock }))
    }

    /// The file's absolute path, with every symbolic link followed.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if other writers cannot be kept out, because the file system has no locks. The file can
    /// then still be replaced, but reading it and writing it back could lose their keys.
    ///
    /// [`load`](Self::load) checks this. Call it before reading the file in any other way.
    pub fn check_exclusive(&self) -> Result<()> {
        let cause = "this file system does not support flock, so another writer's keys could be lost: \
                     change the filter on a local disk";
        if self.lock.is_some() { Ok(()) } else { Err(io::Error::new(ErrorKind::Unsupported, cause).into()) }
    }

    /// Reads and verifies the filter.
    pub fn load<F: Store>(&self) -> Result<F> {
        self.load_with(Load::new())
    }

    /// [`load`](Self::load) with other choices.
    pub fn load_with<F: Store>(&self, load: Load) -> Result<F> {
        self.check_exclusive()?;
        load.open(&self.path)
    }

    /// Replaces the file with `filter`, or leaves it as it was. Its owner, group and mode stay.
    pub fn save(&self, filter: &impl Store) -> Result<()> {
        self.replace(filter)
    }

    fn replace(&self, filter: &impl Encode) -> Result<()> {
        let mut draft = self.draft()?;
        write(filter, &mut draft)?;
        draft.commit()
    }

    /// Starts to replace the file with any other bytes, on the same terms as [`save`](Self::save).
    pub fn draft(&self) -> Result<Draft<'_>> {
        if self.lock.as_ref().is_some_and(|lock| !lock.is_ours()) {
            return Err(Error::InvalidArgument("the file was locked by the process that this one was forked from"));
        }
        Ok(Draft::replacing(&self.path)?)
    }
}

/// Saves a filter, taking the lock for that long.
pub(crate) fn save(filter: &impl Encode, path: &Path) -> Result<()> {
    if is_special(path) {
        // A device or a pipe has to be written to, and must never be replaced.
        return write(filter, fs::File::options().write(true).open(path)?);
    }
    LockedFile::acquire(path)?.replace(filter)
}

fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| !file.is_file())
}

/// Follows symbolic links to where the file is, or will be. `canonicalize` alone needs it to exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(ErrorKind::IsADirectory.into());
        };
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            // `file_name` drops a final slash, which says that a folder was meant.
            Err(_) if !path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()) => {
                return Err(ErrorKind::IsADirectory.into());
            }
            Err(_) => return Ok(fs::canonicalize(folder)?.join(name)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
