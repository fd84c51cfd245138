//! Working out a table's delimiter, header and key column from its first rows.

use std::cmp::Reverse;
use std::ops::Range;

use super::rows::{Row, Rows};
use super::{Column, unclosed_quote};
use crate::input::batch::{Fault, quoted};

const DELIMITERS: [u8; 3] = *b"\t;,";
/// The header has to be among this many rows that are not blank.
const HEAD_ROWS: usize = 50;
/// The most columns that a message lists.
const LISTED: usize = 100;

/// How to read a table.
pub(super) struct Shape {
    /// None if it has one column.
    pub delimiter: Option<u8>,
    pub header: Option<Range<usize>>,
    /// The place of the key column, from 0.
    pub index: usize,
    /// The cells in the header, which no row may pass.
    pub width: usize,
    /// Whether blanks stand around the column's name, and so around its cells.
    pub padded: bool,
}

/// The first rows, as one delimiter would cut them.
struct Reading {
    delimiter: u8,
    parser: Rows,
    rows: Vec<Row<'static>>,
}

/// The search for a table's shape, which ends as soon as enough rows have come.
pub(super) struct Search {
    column: Column,
    has_header: bool,
    given: Option<u8>,
    readings: Vec<Reading>,
}

impl Search {
    pub fn new(column: Column, given: Option<u8>, has_header: bool) -> Self {
        let reading = |&delimiter: &u8| Reading { delimiter, parser: Rows::new(Some(delimiter)), rows: Vec::new() };
        let readings = given.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref).iter().map(reading).collect();
        Self { has_header: has_header || column.index.is_none(), column, given, readings }
    }

    /// The shape, or none if that takes more text.
    pub fn shape(&mut self, text: &[u8], last: bool) -> Result<Option<Shape>, Fault> {
        let fresh: usize = self.readings.iter_mut().map(|reading| reading.extend(text)).sum();
        if fresh == 0 && !last {
            return Ok(None);
        }
        let seen = self.readings.iter().map(|reading| reading.rows.len()).max().unwrap_or(0);
        let complete = last || seen == HEAD_ROWS;
        if seen == 0 {
            let start = self.readings[0].parser.row_start(text);
            return if start < text.len() { Err(unclosed_quote(start)) } else { Ok(None) };
        }
        let named = if self.has_header { self.by_name(complete)? } else { None };
        match (named, self.column.index) {
            (Some(shape), _) => Ok(Some(shape)),
            (None, Some(index)) => self.by_number(index, complete),
            (None, None) if complete => Err(self.unknown_column()),
            (None, None) => Ok(None),
        }
    }

    /// The shape if a row names the column: the first such row, cut by the delimiter that gives it the most cells.
    fn by_name(&self, complete: bool) -> Result<Option<Shape>, Fault> {
        let mut found = Vec::new();
        for reading in &self.readings {
            // A number could be a value in any row, so it is a name only in the row that looks like the header.
            let rows = match self.column.index {
                Some(_) => reading.likely_header().into_iter().collect(),
                None => Vec::from_iter(&reading.rows),
            };
            let naming = rows.into_iter().filter(|row| !places_of(&self.column.name, row).is_empty());
            found.extend(naming.map(|row| (reading, row)));
        }
        found.sort_by_key(|(_, row)| (row.span.start, Reverse(row.width())));
        let Some(&(mut reading, mut header)) = found.first() else { return Ok(None) };
        if !header.fills(2) {
            // The name alone on a row is a title if the next row has it among others.
            let next = reading.rows.iter().map(|row| row.span.start).find(|&start| start > header.span.start);
            if next.is_none() && !complete {
                return Ok(None);
            }
            if let Some(&below) = found.iter().find(|(_, row)| Some(row.span.start) == next && row.fills(2)) {
                (reading, header) = below;
            }
        }
        match places_of(&self.column.name, header)[..] {
            [first, second, ..] => {
                let (first, second, name) = (first + 1, second + 1, &self.column.name);
                let cause = format!(
                    "columns {first} and {second} are both named {name:?}: give --column a number, with --header"
                );
                Err(Fault { offset: header.span.start, cause })
            }
            ref only => {
                let delimiter = self.given.or((header.width() > 1).then_some(reading.delimiter));
                Ok(only.first().map(|&index| Shape::new(delimiter, Some(header), index)))
            }
        }
    }

    fn by_number(&self, index: usize, complete: bool) -> Result<Option<Shape>, Fault> {
        let reading = self.likeliest();
        let evenness = reading.evenness();
        // Rows of one cell may be titles, with the real table still to come.
        if evenness == 0 && !complete && (self.has_header || (self.given.is_none() && reading.rows.len() < 2)) {
            return Ok(None);
        }
        let doubt = |cause: &str| Err(Fault { offset: 0, cause: format!("{cause}: choose with --delimiter") });
        // Tabs are rare inside cells, but a comma or a semicolon could be either.
        let rival = self.readings.iter().find(|it| it.delimiter != reading.delimiter && it.evenness() == evenness);
        if evenness > 0 && reading.delimiter != b'\t' && rival.is_some() {
            return doubt("both commas and semicolons could separate the columns");
        }
        let single = reading.rows.iter().filter(|row| row.width() == 1).count();
        if self.given.is_none() && index == 0 && evenness > 0 && 2 * single > reading.rows.len() {
            return doubt(&format!(
                "only some rows have {:?}, so it may not separate columns",
                char::from(reading.delimiter)
            ));
        }
        let header = reading.likely_header().filter(|_| self.has_header);
        if header.is_some_and(|header| index >= header.width()) {
            return Err(self.unknown_column());
        }
        Ok(Some(Shape::new(self.given.or((evenness > 0).then_some(reading.delimiter)), header, index)))
    }

    /// The reading that looks most like a table: the first of them, where several do.
    fn likeliest(&self) -> &Reading {
        let best = self.readings.iter().rev().max_by_key(|reading| (reading.evenness(), !reading.rows.is_empty()));
        best.unwrap_or(&self.readings[0])
    }

    fn unknown_column(&self) -> Fault {
        let header = self.likeliest().likely_header();
        let cells = header.into_iter().flat_map(|header| header.filled(0));
        let names: Vec<_> = cells.take(LISTED).map(|(_, name)| quoted(name.trim_ascii())).collect();
        let advice = if names.len() == 1 { "; if that is several, give --delimiter" } else { "" };
        let cause = format!("no column {:?}: the columns are {}{advice}", self.column.name, names.join(", "));
        Fault { offset: header.map_or(0, |header| header.span.start), cause }
    }
}

impl Shape {
    fn new(delimiter: Option<u8>, header: Option<&Row<'_>>, index: usize) -> Self {
        Self {
            delimiter,
            header: header.map(|header| header.span.clone()),
            index,
            width: header.map_or(usize::MAX, |header| header.width()),
            padded: header.and_then(|header| header.cell(index)).is_some_and(|name| name.trim_ascii() != name),
        }
    }
}

impl Reading {
    /// Takes in the rows that `text` has gained, and returns their number.
    fn extend(&mut self, text: &[u8]) -> usize {
        let before = self.rows.len();
        while self.rows.len() < HEAD_ROWS
            && let Some(row) = self.parser.next(text)
        {
            // A row of other delimiters alone is as blank to this reading as it is to theirs.
            if row.filled(0).any(|(_, cell)| !cell.iter().all(|byte| DELIMITERS.contains(byte))) {
                self.rows.push(row.into_owned());
            }
        }
        self.rows.len() - before
    }

    /// The most common number of cells, among rows that have several, and how many rows have it.
    fn usual_width(&self) -> Option<(usize, usize)> {
        let rows_of = |width| self.rows.iter().filter(|row| row.width() == width).count();
        let widths = self.rows.iter().map(|row| row.width()).filter(|&width| width > 1);
        widths.map(|width| (width, rows_of(width))).max_by_key(|&(width, rows)| (rows, width))
    }

    fn evenness(&self) -> usize {
        self.usual_width().map_or(0, |(_, rows)| rows)
    }

    /// The first row as wide as the table with more than a title in it, or else the first row.
    fn likely_header(&self) -> Option<&Row<'_>> {
        let width = self.usual_width().map_or(0, |(width, _)| width);
        self.rows.iter().find(|row| row.width() >= width && row.fills(2)).or(self.rows.first())
    }
}

/// The places of the cells that are `name` exactly, or failing that, in another letter case.
fn places_of(name: &str, row: &Row<'_>) -> Vec<usize> {
    let places = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
        row.filled(0).filter(|(_, cell)| is_it(String::from_utf8_lossy(cell).trim())).map(|(index, _)| index).collect()
    };
    let (exact, lower) = (places(&|cell| cell == name), name.to_lowercase());
    if exact.is_empty() { places(&|cell| cell.to_lowercase() == lower) } else { exact }
}
