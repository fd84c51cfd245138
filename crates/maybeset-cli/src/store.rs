//! Filter files: opening one to read, and holding one to change it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use maybeset::{AnyFilter, Error, Load};
use same_file::Handle;

use crate::output;

/// Larger filters are mapped. Smaller ones are read, since our own memory gets huge pages and is quicker to probe.
const MAP_FROM_BYTES: u64 = 256 << 20;

/// The arguments that name a filter to be asked.
#[derive(clap::Args)]
pub struct Source {
    /// The filter, in maybeset's format or PSC1, Parquet, Guava, Spark or DCSO; or a Parquet file
    pub filter: PathBuf,

    /// The column of a Parquet file whose filters to use, where several have them
    #[arg(long, value_name = "NAME")]
    parquet_column: Option<String>,
}

impl Source {
    pub fn open(&self) -> Result<AnyFilter> {
        match &self.parquet_column {
            Some(column) => Load::new().open_column(&self.filter, column).map_err(|cause| named(cause, &self.filter)),
            None => open(&self.filter).map_err(|error| match error.downcast_ref() {
                Some(Error::Column(_)) => anyhow!("{error:#}; --parquet-column chooses a column"),
                _ => error,
            }),
        }
    }
}

/// Opens a filter that is only to be read. Saves are renames, so this needs no lock.
pub fn open(path: &Path) -> Result<AnyFilter> {
    let large = fs::metadata(path).is_ok_and(|file| file.len() > MAP_FROM_BYTES);
    if large { AnyFilter::map(path) } else { AnyFilter::load(path) }.map_err(|cause| named(cause, path))
}

fn named(cause: Error, path: &Path) -> anyhow::Error {
    anyhow::Error::new(cause).context(path.display().to_string())
}

/// The place where a filter will be saved. While this lives, no other run can change the file.
pub struct Target {
    path: PathBuf,
    lock: Option<Lock>,
}

impl Target {
    /// Takes the file, waiting for any other run that has it. `-` is standard output.
    pub fn claim(path: &Path) -> Result<Self> {
        let is_stdout = path == "-";
        ensure!(!(is_stdout && io::stdout().is_terminal()), "a filter is binary: name a file, or redirect the output");
        ensure!(!path.is_dir(), "{}: it is a directory", path.display());
        let is_stream = is_stdout || fs::metadata(path).is_ok_and(|file| !file.is_file());
        let lock = (!is_stream).then(|| Lock::beside(path)).transpose();
        Ok(Self { path: path.into(), lock: lock.with_context(|| format!("{}: cannot write there", path.display()))? })
    }

    /// Takes a file that is to be read and then replaced, and gives the filter in it, if it exists.
    pub fn update(path: &Path) -> Result<(Self, Option<AnyFilter>)> {
        let target = Self::claim(path)?;
        ensure!(target.lock.is_some(), "{}: only a regular file can be updated", path.display());
        match AnyFilter::load(path) {
            Err(Error::Io(cause)) if cause.kind() == ErrorKind::NotFound => Ok((target, None)),
            loaded => Ok((target, Some(loaded.map_err(|cause| named(cause, path))?))),
        }
    }

    /// A folder for scratch files: the filter's own, as the system's may be held in memory.
    pub fn folder(&self) -> PathBuf {
        self.lock.as_ref().and_then(|lock| lock.path.parent()).map_or_else(std::env::temp_dir, Path::to_owned)
    }

    /// Replaces the file with `filter`, or leaves it as it was.
    pub fn save(&self, filter: &AnyFilter) -> Result<()> {
        if self.path != Path::new("-") {
            return filter.save(&self.path).with_context(|| format!("{}: cannot save", self.path.display()));
        }
        filter.write_to(io::stdout().lock()).map_err(|error| match error {
            Error::Io(cause) => output::failure(cause),
            other => other.into(),
        })
    }
}

/// A lock on a file beside the filter. The filter itself cannot carry one, as it may not exist yet
/// and every save puts another file in its place.
struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    fn beside(filter: &Path) -> io::Result<Self> {
        // Every symbolic link to one filter has to lead to one lock.
        let real = fs::canonicalize(filter).or_else(|_| std::path::absolute(filter))?;
        let mut name = std::ffi::OsString::from(".");
        name.extend([real.file_name().unwrap_or_default(), ".maybeset-lock".as_ref()]);
        let path = real.with_file_name(name);
        let mut announced = false;
        loop {
            let file = File::options().append(true).read(true).create(true).open(&path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::Error(cause)) => return Err(cause),
                Err(TryLockError::WouldBlock) => {
                    if !std::mem::replace(&mut announced, true) {
                        output::note(format_args!("{}: waiting for another run to finish with it", filter.display()));
                    }
                    file.lock()?;
                }
            }
            // The last holder deletes the file as it leaves, and a lock on a deleted file keeps nobody out.
            let held = Handle::from_file(file)?;
            match Handle::from_path(&path) {
                Ok(current) if current == held => return Ok(Self { path, _held: held }),
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}
