//! The library's lock on a file, in a form that Python can hold across a `with` block.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use maybeset::{AnyFilter, Error, LockedFile};
use pyo3::prelude::*;

use crate::classes::Queries;
use crate::error::raise_for_file;
use crate::open::loader;
use crate::progress::{Signals, after_whole};
use crate::raw::fork;
use crate::shared::Shared;

/// The wait between tries for a lock. A busy writer leaves only brief gaps, which a longer one would miss.
const RETRY_AFTER: Duration = Duration::from_micros(500);

/// A file that is locked from `acquire` to `release`.
#[pyclass(frozen, module = "maybeset._native")]
pub struct FileLock {
    /// As the caller gave it, for errors.
    path: PathBuf,
    held: Mutex<Option<LockedFile>>,
}

#[pymethods]
impl FileLock {
    #[new]
    fn new(path: PathBuf) -> Self {
        Self { path, held: Mutex::new(None) }
    }

    /// Waits for the lock. It polls, since Ctrl-C could not stop the library's own wait.
    fn acquire(&self, py: Python<'_>) -> PyResult<()> {
        let mut signals = Signals::default();
        let try_acquire = |held: &mut Option<LockedFile>| {
            *held = LockedFile::try_acquire(&self.path)?;
            Ok(held.is_some())
        };
        py.detach(|| {
            while !self.with_held(try_acquire).map_err(|cause| self.raise(cause))? {
                std::thread::sleep(RETRY_AFTER);
                signals.check(None)?;
            }
            Ok(())
        })
    }

    /// Gives up the lock, if it is held. In a forked child this only closes a copy of the parent's.
    fn release(&self, py: Python<'_>) {
        py.detach(|| self.with_held(|held| *held = None));
    }

    fn load(&self, py: Python<'_>, limit: Option<Bound<'_, PyAny>>) -> PyResult<Shared> {
        let load = loader(limit)?;
        let filter = py.detach(|| self.with_file(|file| file.load_with::<AnyFilter>(load)));
        filter.map(Shared::loaded).map_err(|cause| self.raise(cause))
    }

    fn save(&self, py: Python<'_>, filter: &Queries) -> PyResult<()> {
        let outcome = filter.0.scan(py, |filter| self.with_file(|file| file.save(filter)));
        after_whole(py, outcome.map_err(|cause| self.raise(cause)), "save")
    }
}

impl FileLock {
    /// No fork happens during `work`, so a child finds any open lock file in `held`, and can close it.
    fn with_held<T>(&self, work: impl FnOnce(&mut Option<LockedFile>) -> T) -> T {
        fork::postponed(|| work(&mut self.held.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    fn with_file<T>(&self, work: impl FnOnce(&LockedFile) -> Result<T, Error>) -> Result<T, Error> {
        let forked = Error::InvalidArgument("only the process that began an edit can save it, not a forked child");
        self.with_held(|held| work(held.as_ref().ok_or(forked)?))
    }

    fn raise(&self, cause: Error) -> PyErr {
        raise_for_file(&self.path, cause)
    }
}
