//! Reading one input, a batch at a time.

use std::io::{ErrorKind, Read};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::fault::Fault;
use super::table::Table;
use super::{Batch, Layout};

/// The most to read at once: small enough to stay in the cache until it is hashed.
const BLOCK_BYTES: usize = 256 << 10;
const MAX_RECORD_BYTES: usize = 256 << 20;
/// An input that has a CR but no LF in this many bytes has the line ends of the classic Mac.
const MAC_TRIAL_BYTES: usize = 1 << 20;

/// Cuts decoded text into batches.
pub struct Reader<R> {
    text: R,
    name: Arc<str>,
    /// None where the records are lines.
    table: Option<Table>,
    terminator: u8,
    /// Whether lines end in CR, once that is known.
    mac: Option<bool>,
    /// The start of a record that the last batch did not finish.
    carried: Vec<u8>,
    lines: u64,
    /// Whether the first line is still being searched for a NUL.
    on_trial: bool,
}

impl<R: Read> Reader<R> {
    /// A reader of `text`, which its errors call `name`.
    pub fn new(text: R, name: &str, layout: &Layout) -> Self {
        Self {
            text,
            name: name.into(),
            table: Table::new(&layout.column, layout.table, layout.comment),
            terminator: layout.terminator(),
            mac: layout.null.then_some(false),
            carried: Vec::new(),
            lines: 0,
            on_trial: !layout.null,
        }
    }

    /// Refills `batch`, and says whether more may follow. It returns as soon as a record is whole,
    /// so a slow pipe is never held up. After an error, the batch has the records before the fault.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        let more = self.read(batch)?;
        batch.split_lines().map(|()| more)
    }

    /// [`fill`](Self::fill), less the splitting of lines, which any thread can do.
    pub(super) fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.reset();
        (batch.source, batch.lines_before) = (self.name.clone(), self.lines);
        let mut len = self.carried.len();
        room(&mut batch.text, 0, len)?.copy_from_slice(&self.carried);
        loop {
            // Stopping at the limit makes it exact, however the input arrives.
            let wanted = BLOCK_BYTES.min((MAX_RECORD_BYTES + 1).saturating_sub(len));
            if wanted == 0 {
                let advice = if self.table.is_some() { ": if a stray quote runs on, give --no-quotes" } else { "" };
                let cause = format!("this line or row is longer than the limit of 256 MiB{advice}");
                return Err(batch.locate(&Fault { offset: 0, cause }));
            }
            let fresh =
                room(&mut batch.text, len, wanted).with_context(|| format!("{}:{}", self.name, self.lines + 1))?;
            let read = match self.text.read(fresh) {
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                read => read.with_context(|| self.name.to_string())?,
            };
            self.check_is_text(&batch.text[len..len + read])?;
            let (start, last) = (len, read == 0);
            len += read;
            let used = self.split(batch, start, &mut len, last)?;
            if used > 0 || last {
                self.lines = batch.line_numbers()(used) - 1;
                self.carried.clear();
                room(&mut self.carried, 0, len - used)?.copy_from_slice(&batch.text[used..len]);
                batch.ends_source = last;
                return Ok(!last);
            }
        }
    }

    /// Finds the whole records in the first `len` bytes of the batch, which are new from `start`, and returns their
    /// length. The `last` line is given a line end if it lacks one.
    fn split(&mut self, batch: &mut Batch, mut start: usize, len: &mut usize, last: bool) -> Result<usize> {
        let text = &mut batch.text;
        if self.mac.is_none() {
            self.mac = ends_lines_in_cr(&text[..*len], start, last);
            start = if self.mac == Some(true) { 0 } else { start };
        }
        // A table's rows are printed with the line ends that they have, and its cells may hold others.
        let in_cr = self.mac == Some(true);
        batch.line_end = if in_cr && self.table.is_some() { b'\r' } else { self.terminator };
        if in_cr && self.table.is_none() {
            text[start..*len].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        if last && text[..*len].last().is_some_and(|&end| end != self.terminator) {
            text[*len] = self.terminator;
            *len += 1;
        }
        match &mut self.table {
            // Lines cannot be counted until their ends are known.
            Some(_) if self.mac.is_none() => Ok(0),
            Some(table) => table.split(&text[..*len], last, &mut batch.records).map_err(|fault| batch.locate(&fault)),
            None => {
                // Only the new bytes can hold a line end, so a long line is searched once.
                batch.unsplit = memchr::memrchr(self.terminator, &text[start..*len]).map_or(0, |at| start + at + 1);
                Ok(batch.unsplit)
            }
        }
    }

    /// Refuses a NUL in the first line. Taking such a file for lines would give keys that nobody meant.
    fn check_is_text(&mut self, fresh: &[u8]) -> Result<()> {
        let Some(at) = self.on_trial.then(|| memchr::memchr2(0, b'\n', fresh)).flatten() else { return Ok(()) };
        self.on_trial = false;
        if fresh[at] == 0 {
            bail!(
                "{}:1: this is not text, as it has NUL bytes: use -z for keys that end in NUL, \
                 save UTF-16 with a byte-order mark, and save a spreadsheet as CSV",
                self.name
            );
        }
        Ok(())
    }
}

/// Whether an input's lines end in CR, if its first bytes tell. There is no LF before `start`.
fn ends_lines_in_cr(text: &[u8], start: usize, last: bool) -> Option<bool> {
    let trial = &text[..text.len().min(MAC_TRIAL_BYTES)];
    if memchr::memchr(b'\n', &trial[start..]).is_some() {
        return Some(false);
    }
    (last || trial.len() == MAC_TRIAL_BYTES).then(|| trial.contains(&b'\r'))
}

/// `len` bytes of `buffer` from `start`, which it is lengthened to have.
fn room(buffer: &mut Vec<u8>, start: usize, len: usize) -> Result<&mut [u8]> {
    let end = start + len;
    if end > buffer.capacity() {
        // Growing by a quarter keeps a long line's memory near its size.
        buffer.try_reserve_exact(end + start / 4 - buffer.len()).context("not enough memory for a line")?;
    }
    buffer.resize(end.max(buffer.len()), 0);
    Ok(&mut buffer[start..end])
}
