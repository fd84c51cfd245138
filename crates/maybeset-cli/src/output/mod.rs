//! Standard output and standard error.

mod delivery;
mod printer;

use std::fmt::{self, Display};
use std::io::{self, ErrorKind, Write};

use anyhow::{Error, Result};

pub use delivery::{await_delivery, is_unread};
pub use printer::{Labels, Printer};

/// Whoever was reading our output has stopped, as `head` does. It ends the run without a message.
#[derive(Debug)]
pub struct Closed;

impl Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the output was closed")
    }
}

impl std::error::Error for Closed {}

/// The error for a failed write to standard output.
pub fn failure(cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::BrokenPipe => Closed.into(),
        _ => Error::new(cause).context("cannot write to standard output"),
    }
}

/// Writes to standard output, and holds nothing back.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()).map_err(failure)
}

/// Enlarges the pipe that we write to, if it is one. With less room than a batch, we and the reader take turns to wait.
pub fn widen_pipe() {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(io::stdout(), 1 << 20);
}

/// An error and its causes on one line. The library's errors already quote their source, which is said once.
pub fn explain(error: &Error) -> String {
    let mut causes = Vec::from_iter(error.chain().map(|cause| cause.to_string()));
    causes.dedup_by(|cause, earlier| earlier.contains(cause.as_str()));
    causes.join(": ")
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(message: impl Display) {
    _ = writeln!(io::stderr(), "maybeset: {message}");
}

/// The start of the message for a full filter, which each command follows with its own advice.
pub fn full(capacity: u64) -> String {
    format!("the filter is full: it was built for {capacity} keys")
}
