//! From files to batches of hashed keys.
//!
//! `source` opens a file as text, and `reader` takes it a block at a time. `lines` or `table` finds the records in a
//! block and the values in each, `records` turns those values into keys, and `stream` runs all that beside the command.

mod batch;
mod fault;
mod layout;
mod lines;
mod reader;
mod records;
mod source;
mod stream;
mod table;
mod tally;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use same_file::Handle;

pub use batch::{Batch, Record};
pub use layout::Layout;
pub use reader::Reader;
pub use records::Purpose;
pub use source::decode;
pub(crate) use source::is_native_filter;
pub(crate) use stream::Stream;

/// The arguments of every command that reads keys.
#[derive(clap::Args)]
pub(crate) struct Input {
    /// Files of keys: plain, gzip, zstd, bzip2 or xz. With none, or with -, standard input is read
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    pub layout: Layout,
}

impl Input {
    /// Fails if one of the files is the filter that is about to be written.
    pub fn check_apart_from(&self, output: &Path) -> Result<()> {
        self.check_apart(output.is_file().then(|| Handle::from_path(output).ok()).flatten())
    }

    /// Fails if one of the files is where standard output goes, as we would read our own lines for ever.
    pub fn check_apart_from_stdout(&self) -> Result<()> {
        let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|file| file.is_file());
        self.check_apart(Handle::stdout().ok().filter(is_file))
    }

    fn check_apart(&self, output: Option<Handle>) -> Result<()> {
        let Some(output) = output else { return Ok(()) };
        // Opening a named pipe here would cut off its writer.
        for path in self.files.iter().filter(|path| source::is_stdin(path) || path.is_file()) {
            let input = if source::is_stdin(path) { Handle::stdin() } else { Handle::from_path(path) };
            ensure!(!input.is_ok_and(|input| input == output), "{}: the input is also the output", source::name(path));
        }
        Ok(())
    }
}
