//! Reading one input, a batch at a time.

use std::io::{ErrorKind, Read};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::batch::{Batch, Fault};
use super::table::{Column, Table};

/// The most to read at once: small enough to stay in the cache until it is hashed.
const BLOCK_BYTES: usize = 256 << 10;
const MAX_RECORD_BYTES: usize = 256 << 20;

/// Where the keys are in an input.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Layout {
    /// Read CSV or TSV, and take keys from the column with this name, or this number from 1
    #[arg(long, value_name = "NAME|NUMBER")]
    pub column: Option<Column>,

    /// The character between columns [default: whichever of comma, semicolon and tab the table uses]
    #[arg(long, value_name = "CHAR", requires = "column", value_parser = parse_delimiter)]
    pub delimiter: Option<u8>,

    /// The table has a header row. A column's name implies this, and its number does not
    #[arg(long, requires = "column")]
    pub header: bool,

    /// Keys end in NUL, not in a newline
    #[arg(short = 'z', long, conflicts_with = "column")]
    pub null: bool,
}

fn parse_delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => bail!("expected `tab`, or one ASCII character other than a quote or a line end"),
    }
}

/// Cuts decoded text into batches.
pub struct Reader<R> {
    text: R,
    name: Arc<str>,
    /// None where the records are lines.
    table: Option<Table>,
    terminator: u8,
    /// The start of a record that the last batch did not finish.
    carried: Vec<u8>,
    lines: u64,
    /// Whether the first line is still being searched for a NUL.
    on_trial: bool,
}

impl<R: Read> Reader<R> {
    /// A reader of `text`, which its errors call `name`.
    pub fn new(text: R, name: &str, layout: &Layout) -> Self {
        let terminator = if layout.null { 0 } else { b'\n' };
        let table = layout.column.clone().map(|column| Table::new(column, layout.delimiter, layout.header));
        Self { text, name: name.into(), table, terminator, carried: Vec::new(), lines: 0, on_trial: !layout.null }
    }

    /// Refills `batch`, and says whether more may follow. It returns as soon as a record is whole,
    /// so a slow pipe is never held up. After an error, the batch has the records before the fault.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        let more = self.read(batch)?;
        batch.split_lines().map(|()| more)
    }

    /// [`fill`](Self::fill), less the splitting of lines, which any thread can do.
    pub(super) fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.records.clear();
        (batch.source, batch.lines_before, batch.terminator) = (self.name.clone(), self.lines, self.terminator);
        let mut len = self.carried.len();
        room(&mut batch.text, 0, len)?.copy_from_slice(&self.carried);
        loop {
            // Stopping at the limit makes it exact, however the input arrives.
            let wanted = BLOCK_BYTES.min((MAX_RECORD_BYTES + 1).saturating_sub(len));
            if wanted == 0 {
                let cause = "this line or row is longer than the limit of 256 MiB".into();
                return Err(batch.locate(Fault { offset: 0, cause }));
            }
            let read = match self.text.read(room(&mut batch.text, len, wanted)?) {
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                read => read.with_context(|| self.name.to_string())?,
            };
            self.check_is_text(&batch.text[len..len + read])?;
            let (start, last) = (len, read == 0);
            len = if last { self.end_last_line(&mut batch.text, len) } else { len + read };
            let used = if let Some(table) = &mut self.table {
                table.split(&batch.text[..len], last, &mut batch.records).map_err(|fault| batch.locate(fault))?
            } else {
                // Only the new bytes can hold a line end, so a long line is searched once.
                let line_end = memchr::memrchr(self.terminator, &batch.text[start..len]);
                batch.unsplit = if last { len } else { line_end.map_or(0, |at| start + at + 1) };
                batch.unsplit
            };
            if used > 0 || last {
                self.lines = batch.lines_to(used);
                self.carried.clear();
                self.carried.extend_from_slice(&batch.text[used..len]);
                return Ok(!last);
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

    /// Gives the text a final line end if it lacks one, and returns its new length.
    fn end_last_line(&self, text: &mut [u8], len: usize) -> usize {
        // An input without a single line feed has the line ends of the classic Mac, if it has any.
        if self.table.is_none() && self.lines == 0 && self.terminator == b'\n' {
            text[..len].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        text[len] = self.terminator;
        len + usize::from(text[..len].last().is_some_and(|&last| last != self.terminator))
    }
}

/// `len` bytes of `buffer` from `start`, which it is lengthened to have.
fn room(buffer: &mut Vec<u8>, start: usize, len: usize) -> Result<&mut [u8]> {
    if let Some(missing) = (start + len).checked_sub(buffer.len()) {
        buffer.try_reserve(missing).context("not enough memory for a line")?;
        buffer.resize(start + len, 0);
    }
    Ok(&mut buffer[start..start + len])
}
