//! A block of text, the records in it, and the hashes of their keys.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use maybeset::KeyBatch;

use super::fault::Fault;
use super::lines::Lines;
use super::records::Records;
use super::{Layout, Purpose};

/// Consecutive records of one input. Blank lines and comments are not records.
#[derive(Clone)]
pub struct Batch {
    /// The text, followed by spare room.
    pub(super) text: Vec<u8>,
    /// The length of the whole lines in the text, until they have been split and hashed.
    pub(super) unsplit: usize,
    lines: Lines,
    pub(super) records: Records,
    pub(super) source: Arc<str>,
    pub(super) ends_source: bool,
    /// The lines of the input that came before this text.
    pub(super) lines_before: u64,
    /// The byte by which lines are counted.
    pub(super) line_end: u8,
}

/// A line, or a row of a table.
pub struct Record {
    /// Its place in the batch's [`text`](Batch::text), line end included.
    pub span: Range<usize>,
    /// The places of its keys, if it has any, among the batch's [`keys`](Batch::keys).
    pub keys: Range<usize>,
}

impl Batch {
    /// An empty batch that finds keys by `layout`, and hashes them as `keys` does.
    pub fn new(keys: KeyBatch, purpose: Purpose, layout: &Layout) -> Self {
        Self {
            text: Vec::new(),
            unsplit: 0,
            lines: Lines::new(layout),
            records: Records::new(keys, purpose, layout),
            source: "".into(),
            ends_source: false,
            lines_before: 0,
            line_end: layout.terminator(),
        }
    }

    /// The keys of all the records, in order.
    pub fn keys(&self) -> &KeyBatch {
        &self.records.keys
    }

    /// The text of a key, if the batch was made for [`Purpose::AskAndShow`].
    pub fn spelling(&self, key: usize) -> Option<&[u8]> {
        self.records.found.spellings.as_ref().map(|spellings| spellings.get(key))
    }

    /// The records, in order.
    pub fn records(&self) -> impl Iterator<Item = Record> {
        let mut keys_start = 0;
        self.records.entries.iter().map(move |entry| {
            let keys = std::mem::replace(&mut keys_start, entry.keys_end as usize)..entry.keys_end as usize;
            Record { span: entry.start as usize..entry.end as usize, keys }
        })
    }

    /// Turns an answer for each key into one for each record: whether any of its keys has the answer `true`.
    pub fn any_per_record(&self, answers: &[bool], verdicts: &mut Vec<bool>) {
        verdicts.clear();
        if self.records.one_key_each {
            verdicts.extend_from_slice(answers);
        } else {
            verdicts.extend(self.records().map_while(|record| Some(answers.get(record.keys)?.contains(&true))));
        }
    }

    /// A piece of the text, as it was read.
    pub fn text(&self, span: Range<usize>) -> &[u8] {
        &self.text[span]
    }

    /// The place of the header row, in the first batch of a table that has one.
    pub fn header(&self) -> Option<Range<usize>> {
        self.records.header.clone()
    }

    /// The name of the input.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether this is the last batch of its input.
    pub fn ends_source(&self) -> bool {
        self.ends_source
    }

    /// A function from offsets in the text, given in rising order, to their line numbers.
    pub fn line_numbers(&self) -> impl FnMut(usize) -> u64 {
        let (mut counted, mut line) = (0, self.lines_before + 1);
        move |offset| {
            line += memchr::memchr_iter(self.line_end, &self.text[counted..offset]).count() as u64;
            counted = offset;
            line
        }
    }

    /// An error that names the file and the line of a key.
    pub fn error_at(&self, key: usize, cause: impl Display) -> Error {
        let offset = self.records().find(|record| record.keys.contains(&key)).map_or(0, |record| record.span.start);
        self.locate(&Fault { offset, cause: cause.to_string() })
    }

    /// Forgets the records, and gives back the memory that a long line took.
    pub(super) fn reset(&mut self) {
        const KEPT_BYTES: usize = 4 << 20;
        self.records.clear();
        self.ends_source = false;
        self.text.truncate(KEPT_BYTES);
        self.text.shrink_to(KEPT_BYTES);
    }

    /// Splits and hashes the lines, unless that is done. After an error, it has the records before the fault.
    pub(super) fn split_lines(&mut self) -> Result<()> {
        let text = &self.text[..std::mem::take(&mut self.unsplit)];
        self.lines.split(text, &mut self.records).map_err(|fault| self.locate(&fault))
    }

    pub(super) fn locate(&self, fault: &Fault) -> Error {
        anyhow!("{}:{}: {}", self.source, self.line_numbers()(fault.offset), fault.cause)
    }
}
