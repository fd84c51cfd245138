//! Printing the records, or the keys, that a command has selected.

use std::io::{self, BufWriter, Write};

use crate::input::Batch;

/// Enough for a whole batch of ordinary lines to go out in one write.
const BUFFER_BYTES: usize = 512 << 10;

/// What to put before each line, as grep does.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Labels {
    /// Prefix each line with its line number
    #[arg(short = 'n', long)]
    pub line_number: bool,

    /// Prefix each line with its file's name. With --count, count each file separately
    #[arg(short = 'H', long)]
    pub with_filename: bool,
}

/// Prints a batch at a time, and holds nothing back between batches.
pub struct Printer<W: Write> {
    out: BufWriter<W>,
    labels: Labels,
    /// The last header printed.
    header: Vec<u8>,
}

impl<W: Write> Printer<W> {
    pub fn new(out: W, labels: Labels) -> Self {
        Self { out: BufWriter::with_capacity(BUFFER_BYTES, out), labels, header: Vec::new() }
    }

    /// Prints the records whose verdict is `wanted` as they were read, under their table's header if that is new.
    pub fn print_records(&mut self, batch: &Batch, verdicts: &[bool], wanted: bool) -> io::Result<()> {
        let header = batch.header().filter(|span| batch.text(span.clone()).trim_ascii_end() != self.header);
        if let Some(span) = header.clone() {
            self.header = batch.text(span).trim_ascii_end().to_vec();
        }
        let selected = batch.records().zip(verdicts).filter(|&(_, &verdict)| verdict == wanted);
        let mut line_numbers = batch.line_numbers();
        header.into_iter().chain(selected.map(|(record, _)| record.span)).try_for_each(|span| {
            self.label(batch, || line_numbers(span.start))?;
            self.out.write_all(batch.text(span))
        })?;
        self.out.flush()
    }

    /// Prints the keys whose answer is `wanted`, each followed by `terminator`.
    pub fn print_keys(&mut self, batch: &Batch, answers: &[bool], wanted: bool, terminator: u8) -> io::Result<()> {
        let mut line_numbers = batch.line_numbers();
        for record in batch.records() {
            for key in record.keys.filter(|&key| answers[key] == wanted).filter_map(|key| batch.spelling(key)) {
                self.label(batch, || line_numbers(record.span.start))?;
                self.out.write_all(key)?;
                self.out.write_all(&[terminator])?;
            }
        }
        self.out.flush()
    }

    #[inline(always)]
    fn label(&mut self, batch: &Batch, line_number: impl FnOnce() -> u64) -> io::Result<()> {
        if self.labels.with_filename {
            write!(self.out, "{}:", batch.source())?;
        }
        if self.labels.line_number {
            write!(self.out, "{}:", line_number())?;
        }
        Ok(())
    }
}
