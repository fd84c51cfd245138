//! From files to batches of hashed keys.
//!
//! `source` opens a file as text, `reader` takes it a block at a time, `lines` or `table` finds the
//! records in a block, and `stream` runs all that beside the command.

mod batch;
mod lines;
mod reader;
mod source;
mod stream;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use same_file::Handle;

pub use batch::Batch;
pub use reader::{Layout, Reader};
pub use source::decode;
pub(crate) use stream::Stream;
pub use table::Column;

/// The arguments of every command that reads keys.
#[derive(clap::Args)]
pub(crate) struct Input {
    /// Files of keys, plain, gzip or zstd. With none, or with -, standard input is read
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    layout: Layout,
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
