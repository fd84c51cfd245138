//! Working out a table's delimiter, header and key column from its first rows.
//!
//! The rows above a header are dropped as titles. So a row is taken for the header only if none of them could be one.

mod reading;

use std::cmp::Reverse;

use super::cells::{Cell, DELIMITERS, Dialect};
use super::rows::{Row, Rows};
use super::shape::{Place, Shape};
use super::{Column, unclosed_quote};
use crate::input::fault::{Fault, quoted};
use crate::input::layout::TableOptions;
use crate::input::lines::starts_json;
use reading::{HEAD_ROWS, Reading, line_of, title_or_header};

/// The most columns that a message lists.
const LISTED: usize = 100;

/// The search for a table's shape, which ends as soon as enough rows have come.
pub(super) struct Search {
    /// The columns of the key, and the one by which the header is found: the first that has a name, or else the furthest.
    columns: Vec<Column>,
    column: Column,
    options: TableOptions,
    comment: Option<u8>,
    /// The lines above the one that `--header=LINE` gave, and how many of them are still to come.
    above: (Rows, u64),
    /// One for each possible delimiter, once those lines have passed.
    readings: Vec<Reading>,
}

impl Search {
    /// None if there are no columns to look for.
    pub fn new(columns: &[Column], options: TableOptions, comment: Option<u8>) -> Option<Self> {
        let named = columns.iter().find(|column| column.index.is_none());
        let column = named.or(columns.iter().max_by_key(|column| column.index))?.clone();
        let above = (Rows::lines(), options.header.flatten().map_or(0, |line| line - 1));
        Some(Self { columns: columns.into(), column, options, comment, above, readings: Vec::new() })
    }

    /// The shape, or none if that takes more text.
    pub fn shape(&mut self, text: &[u8], last: bool) -> Result<Option<Shape>, Fault> {
        if self.readings.is_empty() && !self.pass_lines_above(text) {
            let ended = Fault { offset: 0, cause: "the table ends before the line that --header gives".into() };
            return if last && !text.is_empty() { Err(ended) } else { Ok(None) };
        }
        let seen = |readings: &[Reading]| readings.iter().map(|reading| reading.rows.len()).max().unwrap_or(0);
        let (before, name) = (seen(&self.readings), self.column.index.is_none().then_some(&*self.column.name));
        let fresh: usize = self.readings.iter_mut().map(|reading| reading.extend(text, name)).sum();
        if fresh == 0 && !last {
            return Ok(None);
        }
        let Some(first) = self.readings.iter().filter_map(|it| Some(it.rows.first()?.span.start)).min() else {
            let start = self.readings.iter().map(|reading| reading.parser.position()).min().unwrap_or(0);
            return if start < text.len() { Err(unclosed_quote(start)) } else { Ok(None) };
        };
        if before == 0 {
            check_is_table(text, first)?;
        }
        let complete = last || seen(&self.readings) == HEAD_ROWS;
        match self.column.index {
            Some(index) => self.by_number(index, text, complete),
            None => self.by_name(text, complete),
        }
    }

    /// Starts the readings if the lines above the header have all come, and says whether they have.
    fn pass_lines_above(&mut self, text: &[u8]) -> bool {
        let (lines, left) = &mut self.above;
        while *left > 0 && lines.next(text).is_some() {
            *left -= 1;
        }
        if *left == 0 {
            let dialect = Dialect { delimiter: None, quotes: !self.options.no_quotes, comment: self.comment };
            let reading =
                |&delimiter| Reading::new(Dialect { delimiter: Some(delimiter), ..dialect }, lines.position());
            let usual = DELIMITERS.into_iter().filter(|&delimiter| Some(delimiter) != self.comment);
            let delimiters: Vec<u8> = self.options.delimiter.map_or_else(|| usual.collect(), |given| vec![given]);
            self.readings = delimiters.iter().map(reading).collect();
        }
        *left == 0
    }

    fn knows_header_line(&self) -> bool {
        self.options.header.flatten().is_some()
    }

    /// The header is the first row that names the column, cut by the delimiter that gives it the most cells.
    fn by_name(&self, text: &[u8], complete: bool) -> Result<Option<Shape>, Fault> {
        let mut found = Vec::new();
        for reading in &self.readings {
            found.extend(reading.naming.iter().map(|&at| (reading, at, &reading.rows[at])));
        }
        found.sort_by_key(|(.., row)| (row.span.start, Reverse(row.width)));
        let Some(&(mut reading, mut at, named)) = found.first() else {
            return if complete { Err(self.unknown_column(self.likeliest(), text, "")) } else { Ok(None) };
        };
        if named.reach == 1 && !self.knows_header_line() {
            // The name alone on a row is a title if the next row has it among others.
            let next = reading.rows.get(at + 1).map(|row| row.span.start);
            if next.is_none() && !complete {
                return Ok(None);
            }
            if let Some(&below) = found.iter().find(|(.., row)| Some(row.span.start) == next && row.reach > 1) {
                (reading, at, _) = below;
            }
        }
        // Under a row that reaches as far as it does, a row is data, and the name is just a value in it.
        let reach = reading.rows[at].reach;
        if reading.rows[..at].iter().any(|above| above.reach >= reach || self.knows_header_line()) {
            let line = line_of(text, self.wider_rival(reading, at, text).unwrap_or(&reading.rows[at]).span.start);
            let advice = format!("; if the header is on line {line}, give --header={line}");
            return Err(self.unknown_column(reading, text, &advice));
        }
        let header = &reading.rows[at];
        // A spreadsheet pads its titles with empty cells, and a title such as `Date,2024,` may have the name too.
        if reach < header.width && !self.knows_header_line() {
            if let Some(rival) = self.wider_rival(reading, at, text) {
                return Err(title_or_header(header, rival, text));
            } else if !complete && reading.rows[at..].iter().all(|row| row.reach <= reach) {
                return Ok(None);
            }
        }
        let mark = reading.dialect.cells(header.text(text)).next().map(|cell| cell.raw(header.text(text)));
        if mark.is_some_and(|mark| mark.eq_ignore_ascii_case(b"#fields") || mark.eq_ignore_ascii_case(b"#fields:")) {
            let cause = "the header starts with a marker that the rows lack, as in Zeek's logs: \
                         give --comment '#', and give --column the column's number in the data rows";
            return Err(Fault { offset: header.span.start, cause: cause.into() });
        }
        self.under_header(reading, at, text).map(Some)
    }

    /// The first row below row `at` that reaches further than it does, if that has the column's name.
    fn wider_rival<'a>(&self, reading: &'a Reading, at: usize, text: &[u8]) -> Option<&'a Row> {
        let wider = reading.rows[at..].iter().find(|row| row.reach > reading.rows[at].reach);
        wider.filter(|row| !reading.places_of(&self.column.name, row, text).is_empty())
    }

    /// The delimiter is the one that cuts the rows most evenly, and any header is found by its width.
    fn by_number(&self, index: usize, text: &[u8], complete: bool) -> Result<Option<Shape>, Fault> {
        let reading = self.likeliest();
        let (evenness, given) = (reading.evenness(), self.options.delimiter.is_some());
        let wait = match self.options.header {
            // The rows so far may all be titles, with the real table still to come.
            Some(None) => reading.rows.iter().filter(|row| row.reach > 1).count() < 2,
            _ => reading.rows.is_empty() || (evenness == 0 && !given && reading.rows.len() < 2),
        };
        if wait && !complete {
            return Ok(None);
        }
        self.check_delimiter(reading, index)?;
        let Some(first) = reading.rows.first() else { return Err(unclosed_quote(reading.parser.position())) };
        if self.options.header.is_none() {
            let dialect =
                Dialect { delimiter: reading.dialect.delimiter.filter(|_| given || evenness > 0), ..reading.dialect };
            let padded = is_padded(dialect, first, text);
            let places =
                self.columns.iter().filter_map(|column| Some(Place { index: column.index?, padded })).collect();
            return Ok(Some(Shape::new(dialect, None, places, reading.usual_width())));
        }
        let at = if self.knows_header_line() { 0 } else { reading.header_by_width(index, text)? };
        self.under_header(reading, at, text).map(Some)
    }

    /// Fails if the likeliest delimiter is in doubt.
    fn check_delimiter(&self, reading: &Reading, index: usize) -> Result<(), Fault> {
        let (evenness, None, Some(delimiter)) = (reading.evenness(), self.options.delimiter, reading.dialect.delimiter)
        else {
            return Ok(());
        };
        let doubt = |cause: &str| Err(Fault { offset: 0, cause: format!("{cause}: choose with --delimiter") });
        // Tabs are rare inside cells, but a comma or a semicolon could be either.
        let equals = self.readings.iter().filter(|other| other.evenness() == evenness).count();
        if evenness > 0 && delimiter != b'\t' && equals > 1 {
            return doubt("both commas and semicolons could separate the columns");
        }
        let single = reading.rows.iter().filter(|row| row.width == 1).count();
        if index == 0 && evenness > 0 && 2 * single > reading.rows.len() {
            return doubt(&format!("only some rows have {:?}, so it may not separate columns", char::from(delimiter)));
        }
        Ok(())
    }

    /// The shape whose header is row `at` of a reading.
    fn under_header(&self, reading: &Reading, at: usize, text: &[u8]) -> Result<Shape, Fault> {
        let header = &reading.rows[at];
        let is_cut = self.options.delimiter.is_some() || header.width > 1;
        let dialect = Dialect { delimiter: reading.dialect.delimiter.filter(|_| is_cut), ..reading.dialect };
        let row = header.text(text);
        let has_blanks = |name: Cell| name.is_padded(row) || name.raw(row).trim_ascii() != name.raw(row);
        let place = |column: &Column| {
            let index = match (&reading.places_of(&column.name, header, text)[..], column.index) {
                (&[index], _) => index,
                ([], Some(index)) if index < header.width => index,
                ([], _) => return Err(no_such_column(column, reading, header, text, "")),
                ([first, second, ..], _) => {
                    let (first, second, name) = (first + 1, second + 1, &column.name);
                    let cause = format!(
                        "columns {first} and {second} are both named {name:?}: give --column a number, with --header"
                    );
                    return Err(Fault { offset: header.span.start, cause });
                }
            };
            let padded = dialect.cells(row).nth(index).is_some_and(has_blanks) || is_padded(dialect, header, text);
            Ok(Place { index, padded })
        };
        let places = self.columns.iter().map(place).collect::<Result<_, _>>()?;
        Ok(Shape::new(dialect, Some(header.clone()), places, header.width))
    }

    /// The reading that looks most like a table: the first of them, where several do.
    fn likeliest(&self) -> &Reading {
        let best = self.readings.iter().rev().max_by_key(|reading| (reading.evenness(), !reading.rows.is_empty()));
        best.unwrap_or(&self.readings[0])
    }

    fn unknown_column(&self, reading: &Reading, text: &[u8], advice: &str) -> Fault {
        let at = if self.knows_header_line() || !advice.is_empty() { 0 } else { reading.first_full_row() };
        let Some(header) = reading.rows.get(at) else { return unclosed_quote(reading.parser.position()) };
        no_such_column(&self.column, reading, header, text, advice)
    }
}

fn no_such_column(column: &Column, reading: &Reading, header: &Row, text: &[u8], advice: &str) -> Fault {
    let row = header.text(text);
    let cells = reading.dialect.cells(row).take(header.reach.min(LISTED));
    let names: Vec<_> = cells.map(|cell| quoted(cell.value(row).trim_ascii())).collect();
    let advice = if names.len() == 1 && advice.is_empty() { "; if that is several, give --delimiter" } else { advice };
    let cause = format!("no column {:?}: the columns are {}{advice}", column.name, names.join(", "));
    Fault { offset: header.span.start, cause }
}

/// Whether a blank follows every delimiter of a row.
fn is_padded(dialect: Dialect, row: &Row, text: &[u8]) -> bool {
    row.width > 1 && dialect.cells(row.text(text)).skip(1).all(|cell| cell.is_padded(row.text(text)))
}

/// Fails if the line at `start` begins another format, which its commas would only make look like a table.
fn check_is_table(text: &[u8], start: usize) -> Result<(), Fault> {
    let line = &text[start..memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |len| start + len)];
    let cause = if starts_json(line) {
        "this is JSON, not a table: give --json in place of --column"
    } else if infer::text::is_xml(line) || infer::text::is_html(line) {
        "this is XML or HTML, not a table"
    } else {
        return Ok(());
    };
    Err(Fault { offset: start, cause: cause.into() })
}
