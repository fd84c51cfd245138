//! A block of text, the records in it, and the hashes of their keys.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use maybeset::{AnyKey, Encoding, KeyBatch};

use super::lines;

/// Consecutive records of one input. A record is a line, or a row of a table.
#[derive(Clone)]
pub struct Batch {
    /// The text, followed by spare room.
    pub(super) text: Vec<u8>,
    /// The length of the whole lines in the text, until they have been split and hashed.
    pub(super) unsplit: usize,
    pub(super) records: Records,
    pub(super) source: Arc<str>,
    /// The lines of the input that came before this text.
    pub(super) lines_before: u64,
    pub(super) terminator: u8,
}

/// What has been found in a batch's text.
#[derive(Clone)]
pub(super) struct Records {
    pub header: Option<Range<usize>>,
    spans: Vec<Range<u32>>,
    keys: KeyBatch,
    /// Whether a key of blanks alone counts as empty.
    trims: bool,
    /// The hash for an empty key, where that is a key.
    empty: Option<u64>,
}

/// Something wrong with the record at an offset in the text.
pub(super) struct Fault {
    pub offset: usize,
    pub cause: String,
}

impl Batch {
    /// An empty batch that hashes as `keys` does, and skips empty keys.
    pub fn new(keys: KeyBatch) -> Self {
        let trims = keys.encoding() != Encoding::Bytes;
        let records = Records { header: None, spans: Vec::new(), keys, trims, empty: None };
        Self { text: Vec::new(), unsplit: 0, records, source: "".into(), lines_before: 0, terminator: b'\n' }
    }

    /// Makes the empty key an ordinary one, even among integers and digests.
    pub fn with_empty_key(mut self, seed: u64) -> Result<Self> {
        let mut empty = KeyBatch::new(Encoding::Bytes, seed);
        empty.push(AnyKey::Bytes(b""))?;
        self.records.empty = empty.hashes().first().copied();
        Ok(self)
    }

    /// The key of each record.
    pub fn keys(&self) -> &KeyBatch {
        &self.records.keys
    }

    /// Each record as it was read, with its line end.
    pub fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.records.spans.iter().map(|span| &self.text[span.start as usize..span.end as usize])
    }

    /// The header row, in the first batch of a table that has one.
    pub fn header(&self) -> Option<&[u8]> {
        self.records.header.clone().map(|span| &self.text[span])
    }

    /// An error that names the file and the line of a record.
    pub fn error_at(&self, record: usize, cause: impl Display) -> Error {
        let offset = self.records.spans.get(record).map_or(0, |span| span.start as usize);
        self.locate(Fault { offset, cause: cause.to_string() })
    }

    /// Splits and hashes the lines, unless that is done. After an error, it has the records before the fault.
    pub(super) fn split_lines(&mut self) -> Result<()> {
        let text = &self.text[..std::mem::take(&mut self.unsplit)];
        lines::split(text, self.terminator, &mut self.records).map_err(|fault| self.locate(fault))
    }

    pub(super) fn locate(&self, fault: Fault) -> Error {
        anyhow!("{}:{}: {}", self.source, self.lines_to(fault.offset) + 1, fault.cause)
    }

    /// The lines of the input that end before an offset in the text.
    pub(super) fn lines_to(&self, offset: usize) -> u64 {
        self.lines_before + memchr::memchr_iter(self.terminator, &self.text[..offset]).count() as u64
    }
}

impl Records {
    pub fn clear(&mut self) {
        self.header = None;
        self.spans.clear();
        self.keys.clear();
    }

    /// Takes in a record and its key.
    #[inline(always)]
    pub fn push(&mut self, span: Range<usize>, key: &[u8]) -> Result<(), Fault> {
        let hashed = if key.is_empty() || (self.trims && key.trim_ascii().is_empty()) {
            let Some(hash) = self.empty else { return Ok(()) };
            self.keys.extend_from_hashes(&[hash])
        } else {
            self.keys.push(AnyKey::Typed(key))
        };
        hashed.map_err(|cause| Fault { offset: span.start, cause: format!("{}: {cause}", quoted(key)) })?;
        // The limit on a record's length keeps offsets within 32 bits.
        self.spans.push(span.start as u32..span.end as u32);
        Ok(())
    }
}

/// The start of some text from the input, safe to show on a terminal.
#[cold]
pub(super) fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&text[..text.len().min(SHOWN)]))
}
