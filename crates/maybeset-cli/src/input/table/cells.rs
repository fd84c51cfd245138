//! The cells of delimited text, as RFC 4180 has them.
//!
//! CSV libraries repair a stray quote in silence, and take a quote after padding for text. Either loses keys, so this
//! scanner reports where a cell's quotes are, and leaves the judgement to its caller. It copies nothing.

use std::borrow::Cow;
use std::ops::Range;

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
    /// What lies between its quotes, if it has them.
    pub quoted: Option<Range<usize>>,
    /// Where its row's line end is, if it is the last cell.
    pub line_end: Option<usize>,
}

/// A scanner that can be given the same row again once more of it has come, and carries on where it was.
pub(super) struct Cells {
    dialect: Dialect,
    /// Whether each byte ends an unquoted cell.
    stops: [bool; 256],
    state: State,
    /// Where the cell under way starts, and how far it has been scanned.
    span: Range<usize>,
    quoted: Option<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// In the blanks that may stand before an opening quote.
    Padding,
    /// Within the quotes, whose text starts at this offset.
    Quoted(usize),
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
        matches!(self.state, State::Quoted(_))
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
                self.state = State::Quoted(self.span.end);
            }
        }
        while let State::Quoted(start) = self.state {
            self.span.end = memchr::memchr(b'"', &row[self.span.end..]).map_or(row.len(), |at| self.span.end + at);
            // The byte after a quote tells a doubled quote from a closing one.
            if *row.get(self.span.end + 1)? == b'"' {
                self.span.end += 2;
            } else {
                (self.quoted, self.state) = (Some(start..self.span.end), State::Bare);
                self.span.end += 1;
            }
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
        &row[self.quoted.clone().unwrap_or(self.span.clone())]
    }

    /// What it holds.
    #[inline(always)]
    pub fn value<'a>(&self, row: &'a [u8]) -> Cow<'a, [u8]> {
        let raw = self.raw(row);
        if self.quoted.is_none() || !raw.contains(&b'"') {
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
        self.quoted.as_ref().is_some_and(|quoted| !row[quoted.end + 1..self.span.end].trim_ascii().is_empty())
    }

    /// Whether it starts with a blank.
    pub fn is_padded(&self, row: &[u8]) -> bool {
        row[self.span.clone()].starts_with(b" ")
    }
}
