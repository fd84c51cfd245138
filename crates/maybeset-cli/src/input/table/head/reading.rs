//! A table's first rows, as one delimiter would cut them.

use crate::input::fault::Fault;
use crate::input::table::cells::{DELIMITERS, Dialect};
use crate::input::table::rows::{Row, Rows};

/// The header has to be among this many rows that are not blank.
pub(super) const HEAD_ROWS: usize = 50;

/// The rows that one dialect finds.
pub(super) struct Reading {
    pub dialect: Dialect,
    pub parser: Rows,
    /// The rows that are not blank.
    pub rows: Vec<Row>,
    /// The places in `rows` of the first two that have the column's name.
    pub naming: Vec<usize>,
}

impl Reading {
    /// A reading of the text from `start` on.
    pub fn new(dialect: Dialect, start: usize) -> Self {
        Self { dialect, parser: Rows::new(dialect, 0, start), rows: Vec::new(), naming: Vec::new() }
    }

    /// Takes in the rows that `text` has gained, looks for `name` in them, and returns their number.
    pub fn extend(&mut self, text: &[u8], name: Option<&str>) -> usize {
        let before = self.rows.len();
        while self.rows.len() < HEAD_ROWS
            && let Some(row) = self.parser.next(text)
        {
            // A row of other delimiters alone is as blank to this reading as it is to theirs.
            if row.reach == 0
                || row.text(text).iter().all(|byte| DELIMITERS.contains(byte) || byte.is_ascii_whitespace())
            {
                continue;
            }
            if let Some(name) = name.filter(|_| self.naming.len() < 2)
                && !self.places_of(name, &row, text).is_empty()
            {
                self.naming.push(self.rows.len());
            }
            self.rows.push(row);
        }
        self.rows.len() - before
    }

    /// The first two cells of a row that are `name` exactly, or failing that, in another letter case.
    pub fn places_of(&self, name: &str, row: &Row, text: &[u8]) -> Vec<usize> {
        let places = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let text = row.text(text);
            let cells = self.dialect.cells(text).take(row.reach).enumerate();
            let named = cells.filter(|(_, cell)| is_it(String::from_utf8_lossy(&cell.value(text)).trim()));
            named.map(|(index, _)| index).take(2).collect()
        };
        let (exact, lower) = (places(&|cell| cell == name), name.to_lowercase());
        let same_letters = |cell: &str| cell.chars().flat_map(char::to_lowercase).eq(lower.chars());
        if exact.is_empty() { places(&same_letters) } else { exact }
    }

    /// The most common value of `measure` above 1, and how many rows have it. The larger value wins a tie.
    fn usual(&self, measure: fn(&Row) -> usize) -> Option<(usize, usize)> {
        let rows_of = |value| self.rows.iter().filter(|row| measure(row) == value).count();
        let values = self.rows.iter().map(measure).filter(|&value| value > 1);
        values.map(|value| (value, rows_of(value))).max_by_key(|&(value, rows)| (rows, value))
    }

    /// The number of cells that most rows have.
    pub fn usual_width(&self) -> usize {
        self.usual(|row| row.width).map_or(1, |(width, _)| width)
    }

    /// How many rows agree that this is a table of several columns.
    pub fn evenness(&self) -> usize {
        // A stray quote hides the rows after it from the right delimiter alone, which must not lose by that.
        self.usual(|row| row.width).map_or(usize::from(self.parser.is_open_after_delimiter()), |(_, rows)| rows)
    }

    /// The place of the first row that reaches as far as most do.
    pub fn first_full_row(&self) -> usize {
        let reach = self.usual(|row| row.reach).map_or(1, |(reach, _)| reach);
        self.rows.iter().position(|row| row.reach >= reach).unwrap_or(0)
    }

    /// The place of the header, if the rows above the first full one can only be titles. Keys are in column `index`.
    pub fn header_by_width(&self, index: usize, text: &[u8]) -> Result<usize, Fault> {
        let at = self.first_full_row();
        let follows_gap = |at: usize| self.rows.get(at).is_some_and(|row| self.rows[at - 1].span.end < row.span.start);
        // A row with a delimiter may be a header with unnamed columns, and any row may name the first column.
        let rival = self.rows[..at].iter().find(|row| row.width > 1 || index == 0);
        match rival {
            // An empty row sets titles apart, unless the whole table is spaced out so.
            Some(rival) if !follows_gap(at) || follows_gap(at + 1) => Err(title_or_header(rival, &self.rows[at], text)),
            _ => Ok(at),
        }
    }
}

/// The fault of a table in which either of two rows could be the header.
pub(super) fn title_or_header(upper: &Row, lower: &Row, text: &[u8]) -> Fault {
    let [first, second] = [upper, lower].map(|row| line_of(text, row.span.start));
    let cause = format!("this row may be a title or the header: give --header={first} or --header={second}");
    Fault { offset: upper.span.start, cause }
}

/// The number of the line that starts at `offset`.
pub(super) fn line_of(text: &[u8], offset: usize) -> usize {
    let mut lines = Rows::lines();
    1 + std::iter::from_fn(|| lines.next(text)).take_while(|line| line.span.end <= offset).count()
}
