//! The lock that makes writers of one file take turns.
//!
//! It is on `.NAME.maybeset-lock`, beside the file. The file itself cannot carry it, since it may not
//! exist yet, and every save puts another in its place.

use core::cell::RefCell;
use core::time::Duration;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::vec::Vec;
use std::{format, thread};

use same_file::Handle;

use super::draft::{failed, is_unsupported};

/// Longer names are cut to a hash, so that the lock's name stays within the usual limit of 255 bytes.
const LONGEST_NAME: usize = 240;

/// How often, a millisecond apart, to try a lock file that another process may be making or deleting.
const OPEN_ATTEMPTS: u32 = 100;

std::thread_local! {
    /// The locks that this thread has taken. Waiting for one of them would never end.
    static TAKEN: RefCell<Vec<Weak<Lock>>> = const { RefCell::new(Vec::new()) };
}

/// A held lock, which is given up when it is dropped.
#[derive(Debug)]
pub(super) struct Lock {
    path: PathBuf,
    file: Handle,
    /// A forked child has a copy of this value, but the lock is still its parent's.
    process: u32,
}

/// What came of asking for a lock.
pub(super) enum Attempt {
    Taken(Arc<Lock>),
    /// Someone else has it, and the caller would not wait.
    Busy,
    /// The file system has no locks.
    Unsupported,
}

impl Lock {
    /// Locks `target`, which must have no symbolic links in it, so that one file has one lock.
    pub(super) fn take(target: &Path, wait: bool) -> io::Result<Attempt> {
        let (path, process) = (lock_path(target), std::process::id());
        let is_this = |lock: Arc<Self>| lock.path == path && lock.process == process;
        // The list is gone if the thread is ending, and a destructor's save must still go through.
        if TAKEN.try_with(|taken| taken.borrow().iter().filter_map(Weak::upgrade).any(is_this)) == Ok(true) {
            return Err(io::Error::new(ErrorKind::Deadlock, "this thread is already changing that file"));
        }
        loop {
            let (file, is_new) = open(&path)?;
            match if wait { file.lock().map_err(TryLockError::Error) } else { file.try_lock() } {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(Attempt::Busy),
                Err(TryLockError::Error(cause)) if cause.kind() == ErrorKind::Interrupted => continue,
                Err(TryLockError::Error(cause)) if is_unsupported(&cause) => {
                    // One that was there already may be held from another machine, whose mount has locks.
                    if is_new {
                        _ = fs::remove_file(&path);
                    }
                    return Ok(Attempt::Unsupported);
                }
                Err(TryLockError::Error(cause)) => return Err(failed("flock", &cause)),
            }
            // Each holder deletes the file as it leaves, and a lock on a deleted file keeps nobody out.
            let file = Handle::from_file(file)?;
            let is_current = match Handle::from_path(&path) {
                Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => false,
                current => current? == file,
            };
            if is_current {
                let lock = Arc::new(Self { path, file, process });
                _ = TAKEN.try_with(|taken| {
                    let mut taken = taken.borrow_mut();
                    taken.retain(|lock| lock.strong_count() > 0);
                    taken.push(Arc::downgrade(&lock));
                });
                return Ok(Attempt::Taken(lock));
            }
        }
    }

    /// Whether the lock is this process's, and not one that it inherited by a fork.
    pub(super) fn is_ours(&self) -> bool {
        self.process == std::process::id()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_ours() {
            _ = fs::remove_file(&self.path);
            // Closing would not be enough while a forked child has the file open too.
            _ = self.file.as_file().unlock();
        }
    }
}

fn lock_path(target: &Path) -> PathBuf {
    let (name, mut lock) = (target.file_name().unwrap_or_default(), OsString::from("."));
    if name.len() > LONGEST_NAME {
        lock.push(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(name.as_encoded_bytes())));
    } else {
        lock.push(name);
    }
    lock.push(".maybeset-lock");
    target.with_file_name(lock)
}

/// Opens the lock file, whoever left it there, or makes it. Says whether it made it.
fn open(path: &Path) -> io::Result<(File, bool)> {
    let mut attempts = 0;
    loop {
        // NFS locks only files that are open for writing. Elsewhere reading is enough.
        let cause = match File::options().read(true).write(true).open(path).or_else(|_| File::open(path)) {
            Ok(file) => return Ok((file, false)),
            Err(cause) if cause.kind() != ErrorKind::NotFound => cause,
            Err(_) => match File::create_new(path) {
                Ok(file) => return Ok((open_to_all(file), true)),
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => cause,
                Err(cause) => return Err(cause),
            },
        };
        attempts += 1;
        if attempts == OPEN_ATTEMPTS {
            return Err(failed(format_args!("opening the lock {}", path.display()), &cause));
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// A killed run leaves its lock file behind, and the next user must be able to open it. It holds no data.
fn open_to_all(file: File) -> File {
    #[cfg(unix)]
    let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    file
}
