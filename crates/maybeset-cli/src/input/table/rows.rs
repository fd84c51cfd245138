//! The rows of delimited text.

use std::ops::Range;

use super::cells::{Cell, Cells, Dialect};
use crate::input::source::BYTE_ORDER_MARK;

/// A parser that can be given the same text again once it has grown, and carries on where it was.
pub(super) struct Rows {
    cells: Cells,
    /// The place of the cell to keep from each row.
    wanted: usize,
    /// What is known of the row under way.
    row: Row,
}

/// The outline of a row, which is the same size however many cells the row has.
#[derive(Clone, Default)]
pub(super) struct Row {
    /// Its place in the text, line end included.
    pub span: Range<usize>,
    /// The number of its cells.
    pub width: usize,
    /// The number of its cells up to the last that is not blank.
    pub reach: usize,
    /// The wanted cell, if it has that many.
    pub cell: Option<Cell>,
    /// Whether a quoted cell holds a line end.
    pub spans_lines: bool,
    pub has_doubled_quote: bool,
    pub has_text_after_quote: bool,
}

impl Rows {
    /// A parser of the text from `start` on.
    pub fn new(dialect: Dialect, wanted: usize, start: usize) -> Self {
        Self { cells: Cells::new(dialect), wanted, row: Row::at(start) }
    }

    /// A parser for which every line is a row of one cell.
    pub fn lines() -> Self {
        Self::new(Dialect { delimiter: None, quotes: false, comment: None }, 0, 0)
    }

    /// The next whole row of `text`, blank or not.
    #[inline(always)]
    pub fn next(&mut self, text: &[u8]) -> Option<Row> {
        // A final CR may be the start of a longer line end.
        let settled = text.strip_suffix(b"\r\r").or(text.strip_suffix(b"\r")).unwrap_or(text);
        let mut rest = settled.get(self.row.span.start..)?;
        // Files that were joined have a mark where each began. Half of one must not be scanned as a cell.
        while let Some(unmarked) = rest.strip_prefix(BYTE_ORDER_MARK) {
            rest = unmarked;
            self.row.span.start += BYTE_ORDER_MARK.len();
        }
        if BYTE_ORDER_MARK.starts_with(rest) {
            return None;
        }
        let row = &mut self.row;
        let line_end = loop {
            let cell = self.cells.next(rest)?;
            row.width += 1;
            if !cell.raw(rest).trim_ascii_start().is_empty() {
                row.reach = row.width;
            }
            if let Some(quoted) = &cell.quoted {
                row.spans_lines |= quoted.has_line_end;
                row.has_doubled_quote |= quoted.has_doubled_quote;
                if cell.has_text_after_quote(rest) {
                    (row.has_text_after_quote, row.reach) = (true, row.width);
                }
            }
            let line_end = cell.line_end;
            if row.width - 1 == self.wanted {
                row.cell = Some(cell);
            }
            if let Some(line_end) = line_end {
                break line_end;
            }
        };
        let line_end_len = match rest[line_end..] {
            [b'\r', b'\r', b'\n', ..] => 3,
            [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        let end = row.span.start + line_end + line_end_len;
        row.span.end = end;
        Some(std::mem::replace(row, Row::at(end)))
    }

    /// Where the row under way starts.
    pub fn position(&self) -> usize {
        self.row.span.start
    }

    /// Whether the row under way has passed a delimiter, and then opened a quote that has not closed.
    pub fn is_open_after_delimiter(&self) -> bool {
        self.row.width > 0 && self.cells.is_within_quotes()
    }

    /// Forgets the text before the row under way, and returns its length.
    pub fn drain(&mut self) -> usize {
        std::mem::take(&mut self.row.span.start)
    }
}

impl Row {
    fn at(start: usize) -> Self {
        Self { span: start..start, ..Self::default() }
    }

    /// Its text, to which the places of its cells refer.
    pub fn text<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.span.clone()]
    }
}
