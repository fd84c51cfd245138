//! Working out a table's delimiter, header and key column from its first rows.

use std::ops::Range;

use super::rows::Rows;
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
    rows: Vec<HeadRow>,
}

struct HeadRow {
    span: Range<usize>,
    width: usize,
    /// The cells that are not blank, with their places.
    filled: Vec<(usize, Vec<u8>)>,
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
        self.readings.iter_mut().for_each(|reading| reading.extend(text));
        let seen = self.readings.iter().map(|reading| reading.rows.len()).max().unwrap_or(0);
        let complete = last || seen == HEAD_ROWS;
        if seen == 0 {
            let start = self.readings[0].parser.row_start(text);
            return if last && start < text.len() { Err(unclosed_quote(start)) } else { Ok(None) };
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
            let may_be_header = |row: &HeadRow| {
                self.column.index.is_none() || reading.likely_header().is_some_and(|header| header.span == row.span)
            };
            let rows = reading.rows.iter().filter(|row| may_be_header(row));
            found.extend(rows.map(|row| (reading, row, row.named(&self.column.name))).filter(|hit| !hit.2.is_empty()));
        }
        found.sort_by_key(|(_, row, _)| (row.span.start, std::cmp::Reverse(row.width)));
        let Some(first) = found.first() else { return Ok(None) };
        let mut best = first;
        if first.1.filled.len() == 1 {
            // The name alone on a row may be a title, if the next row has it among others.
            let Some(next) = first.0.rows.iter().find(|row| row.span.start > first.1.span.start) else {
                return if complete { self.headed_by(first.0, first.1, &first.2) } else { Ok(None) };
            };
            let below = found.iter().find(|(_, row, _)| row.span.start == next.span.start && row.filled.len() > 1);
            best = below.unwrap_or(first);
        }
        self.headed_by(best.0, best.1, &best.2)
    }

    fn headed_by(&self, reading: &Reading, header: &HeadRow, places: &[usize]) -> Result<Option<Shape>, Fault> {
        let &[index] = places else {
            let numbers: Vec<_> = places.iter().take(LISTED).map(|index| (index + 1).to_string()).collect();
            let (numbers, name) = (numbers.join(" and "), &self.column.name);
            let cause = format!("columns {numbers} are each named {name:?}: give --column a number, with --header");
            return Err(Fault { offset: header.span.start, cause });
        };
        let delimiter = self.given.or((header.width > 1).then_some(reading.delimiter));
        Ok(Some(Shape::new(delimiter, Some(header), index)))
    }

    fn by_number(&self, index: usize, complete: bool) -> Result<Option<Shape>, Fault> {
        let reading = self.likeliest();
        let evenness = reading.evenness();
        // Rows of one cell may be titles, with the real table still to come.
        if evenness == 0 && !complete && (self.has_header || (self.given.is_none() && reading.rows.len() < 2)) {
            return Ok(None);
        }
        // Tabs are rare inside cells, but a comma or a semicolon could be either.
        let rival = self.readings.iter().find(|it| it.delimiter != reading.delimiter && it.evenness() == evenness);
        if evenness > 0 && reading.delimiter != b'\t' && rival.is_some() {
            let cause = "both commas and semicolons could separate the columns: choose with --delimiter".into();
            return Err(Fault { offset: 0, cause });
        }
        let header = reading.likely_header().filter(|_| self.has_header);
        if header.is_some_and(|header| index >= header.width) {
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
        let cells = header.map_or(&[][..], |header| &header.filled);
        let names: Vec<_> = cells.iter().take(LISTED).map(|(_, name)| quoted(name.trim_ascii())).collect();
        let advice = if cells.len() == 1 { "; if that is several, give --delimiter" } else { "" };
        let cause = format!("no column {:?}: the columns are {}{advice}", self.column.name, names.join(", "));
        Fault { offset: header.map_or(0, |header| header.span.start), cause }
    }
}

impl Shape {
    fn new(delimiter: Option<u8>, header: Option<&HeadRow>, index: usize) -> Self {
        let is_padded = |(at, name): &(usize, Vec<u8>)| *at == index && name.trim_ascii().len() < name.len();
        Self {
            delimiter,
            header: header.map(|header| header.span.clone()),
            index,
            width: header.map_or(usize::MAX, |header| header.width),
            padded: header.is_some_and(|header| header.filled.iter().any(is_padded)),
        }
    }
}

impl Reading {
    fn extend(&mut self, text: &[u8]) {
        while self.rows.len() < HEAD_ROWS
            && let Some(row) = self.parser.next(text)
        {
            let cells = (0..row.len()).filter_map(|index| Some((index, row.cell(index)?)));
            let filled = cells.filter(|(_, cell)| !cell.trim_ascii().is_empty());
            let filled: Vec<_> = filled.map(|(index, cell)| (index, cell.to_vec())).collect();
            // A row of other delimiters alone is as blank to this reading as it is to theirs.
            if filled.iter().any(|(_, cell)| !cell.iter().all(|byte| DELIMITERS.contains(byte))) {
                self.rows.push(HeadRow { span: row.span.clone(), width: row.len(), filled });
            }
        }
    }

    /// The most common number of cells, among rows that have several, and how many rows have it.
    fn usual_width(&self) -> Option<(usize, usize)> {
        let rows_of = |width| self.rows.iter().filter(|row| row.width == width).count();
        let widths = self.rows.iter().map(|row| row.width).filter(|&width| width > 1);
        widths.map(|width| (width, rows_of(width))).max_by_key(|&(width, rows)| (rows, width))
    }

    fn evenness(&self) -> usize {
        self.usual_width().map_or(0, |(_, rows)| rows)
    }

    /// The first row as wide as the table with more than a title in it, or else the first row.
    fn likely_header(&self) -> Option<&HeadRow> {
        let width = self.usual_width().map_or(0, |(width, _)| width);
        self.rows.iter().find(|row| row.width >= width && row.filled.len() > 1).or(self.rows.first())
    }
}

impl HeadRow {
    /// The places of the cells that are `name` exactly, or failing that, in another letter case.
    fn named(&self, name: &str) -> Vec<usize> {
        let places = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let cells = self.filled.iter().filter(|(_, cell)| is_it(String::from_utf8_lossy(cell).trim()));
            cells.map(|&(index, _)| index).collect()
        };
        let (exact, lower) = (places(&|cell| cell == name), name.to_lowercase());
        if exact.is_empty() { places(&|cell| cell.to_lowercase() == lower) } else { exact }
    }
}
