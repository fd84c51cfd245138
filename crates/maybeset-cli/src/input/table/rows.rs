//! The rows and cells of delimited text, by `csv-core`.

use std::borrow::Cow;
use std::ops::Range;

use csv_core::{ReadRecordResult, ReaderBuilder};

/// A parser that can be given the same text again once it has grown, and carries on where it was.
pub(super) struct Rows {
    parser: csv_core::Reader,
    /// Where the row under way starts in the text, and how far it has been parsed.
    span: Range<usize>,
    /// The row's unquoted cells end to end, and where each ends. Both have spare room.
    cells: Vec<u8>,
    ends: Vec<usize>,
    cells_len: usize,
    ends_len: usize,
}

/// One row.
pub(super) struct Row<'a> {
    /// Its place in the text, line end included.
    pub span: Range<usize>,
    cells: Cow<'a, [u8]>,
    ends: Cow<'a, [usize]>,
}

impl Rows {
    /// With no delimiter, every row is one cell.
    pub fn new(delimiter: Option<u8>) -> Self {
        // The parser has to have one, and text holds no NUL.
        let parser = ReaderBuilder::new().delimiter(delimiter.unwrap_or(0)).build();
        Self { parser, span: 0..0, cells: vec![0; 1024], ends: vec![0; 64], cells_len: 0, ends_len: 0 }
    }

    /// The next whole row of `text`. The parser passes over empty lines.
    pub fn next(&mut self, text: &[u8]) -> Option<Row<'_>> {
        // A final CR may be half of a CRLF, and the parser would end the row on it.
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        loop {
            // Empty input would tell the parser that the table has ended.
            let rest = text.get(self.span.end..).filter(|rest| !rest.is_empty())?;
            let (cells, ends) = (&mut self.cells[self.cells_len..], &mut self.ends[self.ends_len..]);
            let (result, read, written, ended) = self.parser.read_record(rest, cells, ends);
            self.span.end += read;
            self.cells_len += written;
            self.ends_len += ended;
            match result {
                ReadRecordResult::Record => break,
                ReadRecordResult::OutputFull => self.cells.resize(2 * self.cells.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => return None,
            }
        }
        self.span.end += usize::from(text[self.span.end - 1..].starts_with(b"\r\n"));
        let span = self.row_start(text)..self.span.end;
        self.span.start = self.span.end;
        let (cells, ends) = (std::mem::take(&mut self.cells_len), std::mem::take(&mut self.ends_len));
        Some(Row { span, cells: self.cells[..cells].into(), ends: self.ends[..ends].into() })
    }

    /// Where the row under way starts, past any empty lines.
    pub fn row_start(&mut self, text: &[u8]) -> usize {
        self.span.start += text[self.span.clone()].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        self.span.start
    }

    /// Takes the text before `offset` as dealt with.
    pub fn skip_to(&mut self, offset: usize) {
        self.span = offset..offset;
    }

    /// Forgets the text before the row under way, and returns its length.
    pub fn drain(&mut self, text: &[u8]) -> usize {
        let used = self.row_start(text);
        self.span = 0..self.span.len();
        used
    }
}

impl Row<'_> {
    pub fn into_owned(self) -> Row<'static> {
        Row { span: self.span, cells: self.cells.into_owned().into(), ends: self.ends.into_owned().into() }
    }

    pub fn width(&self) -> usize {
        self.ends.len()
    }

    pub fn cell(&self, index: usize) -> Option<&[u8]> {
        let end = *self.ends.get(index)?;
        Some(&self.cells[index.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    /// The cells from `start` on that are not blank, with their places.
    pub fn filled(&self, start: usize) -> impl Iterator<Item = (usize, &[u8])> {
        let cells = (start..self.width()).filter_map(|index| Some((index, self.cell(index)?)));
        cells.filter(|(_, cell)| !cell.trim_ascii().is_empty())
    }

    /// Whether at least `count` cells are not blank.
    pub fn fills(&self, count: usize) -> bool {
        self.filled(0).take(count).count() == count
    }
}
