//! The cells of delimited text, as RFC 4180 has them.
//!
//! CSV libraries repair a stray quote in silence, and take a quote after padding for text. Either loses keys, so this
//! scanner reports where a cell's quotes are, and leaves the judgement to its caller. It copies nothing.

use std::borrow::Cow;
use std::ops::Range;

/// The delimiters that a table may have without saying so.
pub(super) const DELIMITERS: [u8; 3] = *b"\t;,";

/// The characters that mean something in a table.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// None if the table has one column.
    pub delimiter: Option<u8>,
    pub quotes: bool,
    pub comment: Option<u8>,
}

/// A cell's place in its row.
#[derive(Clone)]
pub(super) struct Cell {
    /// All that lies between its delimiters.
    span: Range<usize>,
    pub quoted: Option<Quoted>,
    /// Where its row's line end is, if it is the last cell.
    pub line_end: Option<usize>,
}

/// What lies between a cell's quotes.
#[derive(Clone)]
pub(super) struct Quoted {
    span: Range<usize>,
    pub has_line_end: bool,
    pub has_doubled_quote: bool,
}

/// A scanner that can be given the same row again once more of it has come, and carries on where it was.
pub(super) struct Cells {
    dialect: Dialect,
    /// Whether each byte ends an unquoted cell.
    stops: [bool; 256],
    state: State,
    /// Where the cell under way starts, and how far it has been scanned.
    span: Range<usize>,
    quoted: Option<Quoted>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// In the blanks that may stand before an opening quote.
    Padding,
    /// Within the quotes.
    Quoted,
    /// In an unquoted cell, or past the closing quote.
    Bare,
    /// In the comment that starts at this offset.
    Comment(usize),
}

impl Dialect {
    /// The cells of a whole row, which ends in a line end.
    pub fn cells(self, row: &[u8]) -> impl Iterator<Item = Cell> {
        let (mut cells, mut ended) = (Cells::new(self), false);
        std::iter::from_fn(move || {
            let cell = if ended { None } else { cells.next(row) }?;
            ended = cell.line_end.is_some();
            Some(cell)
        })
    }
}

impl Cells {
    pub fn new(dialect: Dialect) -> Self {
        let mut stops = [false; 256];
        for byte in [Some(b'\n'), Some(b'\r'), dialect.delimiter, dialect.comment].into_iter().flatten() {
            stops[usize::from(byte)] = true;
        }
        Self { dialect, stops, state: State::Padding, span: 0..0, quoted: None }
    }

    pub fn is_within_quotes(&self) -> bool {
        self.state == State::Quoted
    }

    /// The next whole cell of the row at the start of `row`. After the last, the scanner is ready for another row.
    #[inline(always)]
    pub fn next(&mut self, row: &[u8]) -> Option<Cell> {
        if self.state == State::Padding {
            let delimiter = self.dialect.delimiter;
            let first = self.scan(row, |byte| !matches!(byte, b' ' | b'\t') || Some(byte) == delimiter)?;
            self.state = State::Bare;
            if first == b'"' && self.dialect.quotes {
                self.span.end += 1;
                let span = self.span.end..self.span.end;
                self.quoted = Some(Quoted { span, has_line_end: false, has_doubled_quote: false });
                self.state = State::Quoted;
            }
        }
        while let (State::Quoted, Some(quoted)) = (self.state, &mut self.quoted) {
            let rest = &row[self.span.end..];
            self.span.end += memchr::memchr3(b'"', b'\n', b'\r', rest).unwrap_or(rest.len());
            match row[self.span.end..] {
                // It takes the byte after a quote to tell a doubled quote from a closing one.
                [] | [b'"'] => return None,
                [b'"', b'"', ..] => {
                    quoted.has_doubled_quote = true;
                    self.span.end += 1;
                }
                [b'"', ..] => (quoted.span.end, self.state) = (self.span.end, State::Bare),
                _ => quoted.has_line_end = true,
            }
            self.span.end += 1;
        }
        if self.state == State::Bare {
            let rest = &row[self.span.end..];
            self.span.end += rest.iter().position(|&byte| self.stops[usize::from(byte)]).unwrap_or(rest.len());
            match *row.get(self.span.end)? {
                b'\n' | b'\r' => return Some(self.finish(self.span.end, true)),
                stop if Some(stop) == self.dialect.delimiter => return Some(self.finish(self.span.end, false)),
                _ => self.state = State::Comment(self.span.end),
            }
        }
        let State::Comment(start) = self.state else { return None };
        self.scan(row, |byte| matches!(byte, b'\n' | b'\r'))?;
        Some(self.finish(self.span.start + row[self.span.start..start].trim_ascii_end().len(), true))
    }

    /// Moves on to the first byte that is `wanted`, if there is one yet.
    #[inline(always)]
    fn scan(&mut self, row: &[u8], wanted: impl Fn(u8) -> bool) -> Option<u8> {
        self.span.end += row[self.span.end..].iter().take_while(|&&byte| !wanted(byte)).count();
        row.get(self.span.end).copied()
    }

    #[inline(always)]
    fn finish(&mut self, end: usize, last: bool) -> Cell {
        let cell =
            Cell { span: self.span.start..end, quoted: self.quoted.take(), line_end: last.then_some(self.span.end) };
        let next = if last { 0 } else { self.span.end + 1 };
        (self.span, self.state) = (next..next, State::Padding);
        cell
    }
}

impl Cell {
    /// Its text within any quotes, in which quotes are still doubled.
    #[inline(always)]
    pub fn raw<'a>(&self, row: &'a [u8]) -> &'a [u8] {
        &row[self.quoted.as_ref().map_or(&self.span, |quoted| &quoted.span).clone()]
    }

    /// What it holds.
    #[inline(always)]
    pub fn value<'a>(&self, row: &'a [u8]) -> Cow<'a, [u8]> {
        let raw = self.raw(row);
        if !self.quoted.as_ref().is_some_and(|quoted| quoted.has_doubled_quote) {
            return raw.into();
        }
        let mut second = true;
        let keep = |&byte: &u8| {
            second ^= byte == b'"';
            byte != b'"' || second
        };
        raw.iter().copied().filter(keep).collect()
    }

    /// Whether anything but blanks follows its closing quote.
    #[inline(always)]
    pub fn has_text_after_quote(&self, row: &[u8]) -> bool {
        self.quoted.as_ref().is_some_and(|quoted| !row[quoted.span.end + 1..self.span.end].trim_ascii().is_empty())
    }

    /// Whether it starts with a blank.
    pub fn is_padded(&self, row: &[u8]) -> bool {
        row[self.span.clone()].starts_with(b" ")
    }
}
