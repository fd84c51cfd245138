//! Filter files: opening one to read, and holding one to change it.

use std::fs;
use std::io::{self, ErrorKind, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use maybeset::{AnyFilter, Draft, Error, ForeignFilter, Load, LockedFile};

use crate::input::is_native_filter;
use crate::mapping::Watch;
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
    pub fn open(&self) -> Result<(AnyFilter, Watch)> {
        match &self.parquet_column {
            Some(column) => {
                let filter =
                    Load::new().open_column(&self.filter, column).map_err(|cause| named(cause, &self.filter))?;
                Ok((filter, Watch::default()))
            }
            None => open(&self.filter).map_err(|error| match error.downcast_ref() {
                Some(Error::Column(_)) => anyhow!("{}; --parquet-column chooses a column", output::explain(&error)),
                _ => error,
            }),
        }
    }
}

/// Opens a filter that is only to be read. Saves are renames, so this needs no lock. Whatever is
/// learnt from the filter holds only once the watch has been checked.
pub fn open(path: &Path) -> Result<(AnyFilter, Watch)> {
    if fs::metadata(path).is_ok_and(|file| file.len() > MAP_FROM_BYTES) {
        Watch::map(path).map_err(|cause| named(cause, path))
    } else {
        Ok((read(path)?, Watch::default()))
    }
}

/// Reads a filter into memory of our own.
pub fn read(path: &Path) -> Result<AnyFilter> {
    AnyFilter::load(path).map_err(|cause| named(cause, path))
}

/// Whether `path` is a regular file with something in it.
pub fn has_contents(path: &Path) -> bool {
    path != "-" && fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// Fails if saving a filter at `path` would destroy anything but a filter, as `-o *.txt` would.
pub fn check_holds_no_data(path: &Path) -> Result<()> {
    if !has_contents(path) {
        return Ok(());
    }
    // Our own signature is proof enough, even on a damaged file. Most others have none, so they have to load.
    let mut head = Vec::new();
    fs::File::open(path).and_then(|file| file.take(8).read_to_end(&mut head)).context(path.display().to_string())?;
    let is_table = |filter: &AnyFilter| filter.foreign().and_then(ForeignFilter::column).is_some();
    let is_filter = is_native_filter(&head) || open(path).is_ok_and(|(filter, _)| !is_table(&filter));
    ensure!(is_filter, "{}: it exists and is not a filter: give --force to replace it", path.display());
    Ok(())
}

fn named(cause: Error, path: &Path) -> anyhow::Error {
    anyhow::Error::new(cause).context(path.display().to_string())
}

/// Where a filter, or the output of `dedup`, will be saved. While this lives, nobody else can change the file.
pub struct Target {
    path: PathBuf,
    /// None for standard output, a pipe or a device.
    file: Option<LockedFile>,
}

impl Target {
    /// Takes the file, waiting for any other writer that has it. `-` is standard output.
    pub fn claim(path: &Path) -> Result<Self> {
        let is_stdout = path == "-";
        ensure!(!(is_stdout && io::stdout().is_terminal()), "a filter is binary: name a file, or redirect the output");
        ensure!(!path.is_dir(), "{}: it is a directory", path.display());
        let is_stream = is_stdout || fs::metadata(path).is_ok_and(|file| !file.is_file());
        let file = (!is_stream).then(|| lock(path)).transpose();
        Ok(Self { path: path.into(), file: file.with_context(|| format!("{}: cannot write there", path.display()))? })
    }

    /// Takes a file that is to be read and then replaced, and gives the filter in it, if it exists.
    pub fn update(path: &Path) -> Result<(Self, Option<AnyFilter>)> {
        let target = Self::claim(path)?;
        match target.regular_file()?.load() {
            Err(Error::Io(cause)) if cause.kind() == ErrorKind::NotFound => Ok((target, None)),
            loaded => Ok((target, Some(loaded.map_err(|cause| named(cause, path))?))),
        }
    }

    /// Fails if `input` is this very file, and other writers cannot be kept from changing it meanwhile.
    pub fn check_may_read(&self, input: &Path) -> Result<()> {
        let same = self.file.as_ref().filter(|file| fs::canonicalize(input).is_ok_and(|input| input == file.path()));
        same.map_or(Ok(()), LockedFile::check_exclusive).map_err(|cause| named(cause, input))
    }

    /// A folder for scratch files: the filter's own, as the system's may be held in memory.
    pub fn folder(&self) -> PathBuf {
        self.file.as_ref().and_then(|file| file.path().parent()).map_or_else(std::env::temp_dir, Path::to_owned)
    }

    /// The path that was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The start of the message for a save that failed.
    pub fn cannot_save(&self) -> String {
        format!("{}: cannot save", self.path.display())
    }

    fn regular_file(&self) -> Result<&LockedFile> {
        self.file.as_ref().with_context(|| format!("{}: only a regular file can be updated", self.path.display()))
    }

    /// Starts the file's next contents, which replace it only if they are committed.
    pub fn draft(&self) -> Result<Draft<'_>> {
        self.regular_file()?.draft().with_context(|| self.cannot_save())
    }

    /// Does all of a save that a full disk could stop, and leaves only the commit.
    pub fn prepare(&self, filter: &AnyFilter) -> Result<Draft<'_>> {
        let mut draft = self.draft()?;
        filter.write_to(&mut draft).and_then(|()| draft.sync()).with_context(|| self.cannot_save())?;
        Ok(draft)
    }

    /// Replaces the file with `filter`, or leaves it as it was.
    pub fn save(&self, filter: &AnyFilter) -> Result<()> {
        if self.path != Path::new("-") {
            let saved = self.file.as_ref().map_or_else(|| filter.save(&self.path), |file| file.save(filter));
            return saved.with_context(|| self.cannot_save());
        }
        filter.write_to(io::stdout().lock()).map_err(|error| match error {
            Error::Io(cause) => output::failure(cause),
            other => other.into(),
        })
    }
}

/// Locks a file, and says so if that means waiting.
fn lock(path: &Path) -> maybeset::Result<LockedFile> {
    if let Some(file) = LockedFile::try_acquire(path)? {
        return Ok(file);
    }
    output::note(format_args!("{}: waiting for another run to finish with it", path.display()));
    LockedFile::acquire(path)
}
