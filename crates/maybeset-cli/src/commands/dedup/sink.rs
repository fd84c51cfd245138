//! Where `dedup` prints, and how its state is kept from running ahead of that.

use std::io::{self, Write};

use anyhow::{Context, Error, Result};
use maybeset::{AnyFilter, Draft};

use crate::compression::{Compression, Encoder};
use crate::output;
use crate::store::Target;

/// Standard output, or a file that appears only when it is whole.
pub enum Sink<'a> {
    Stdout(io::Stdout),
    File(&'a Target, Box<Encoder<Draft<'a>>>),
}

impl<'a> Sink<'a> {
    pub fn open(file: Option<&'a Target>) -> Result<Self> {
        let Some(file) = file else {
            output::widen_pipe();
            return Ok(Self::Stdout(io::stdout()));
        };
        let encoder = Encoder::new(file.draft()?, Compression::of_name(file.path()));
        Ok(Self::File(file, Box::new(encoder.with_context(|| file.cannot_save())?)))
    }

    /// Makes the output safe, and then saves the `state`. A crash between the two repeats lines, and never loses one.
    pub fn commit(self, state: Option<&Target>, filter: &AnyFilter) -> Result<()> {
        let Self::File(file, encoder) = self else { return state.map_or(Ok(()), |state| record(state, filter)) };
        let lines = encoder.finish().with_context(|| file.cannot_save())?;
        // Both are on the disk before either is put in place, so a full disk changes neither.
        lines.sync().with_context(|| file.cannot_save())?;
        let prepared = state.map(|state| state.prepare(filter).map(|draft| (state, draft))).transpose()?;
        for (target, draft) in [(file, lines)].into_iter().chain(prepared) {
            draft.commit().with_context(|| target.cannot_save())?;
        }
        Ok(())
    }
}

/// Saves the state, once the lines that it holds have arrived on standard output.
pub fn record(state: &Target, filter: &AnyFilter) -> Result<()> {
    output::await_delivery()?;
    state.save(filter)
}

/// The error for a failed write to `file`, or without one, to standard output.
pub fn failure(file: Option<&Target>, cause: io::Error) -> Error {
    match file {
        Some(file) => Error::new(cause).context(file.cannot_save()),
        None => output::failure(cause),
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout(stdout) => stdout.write(bytes),
            Self::File(_, encoder) => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout(stdout) => stdout.flush(),
            Self::File(_, encoder) => encoder.flush(),
        }
    }
}
