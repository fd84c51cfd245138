//! What a table looks like, and whether each row agrees.

use std::borrow::Cow;

use super::cells::Dialect;
use super::rows::{Row, Rows};
use crate::input::fault::Fault;

pub(super) const NO_QUOTES: &str = "if quotes are ordinary characters here, give --no-quotes";

/// How to read a table.
pub(super) struct Shape {
    pub dialect: Dialect,
    pub header: Option<Row>,
    /// The columns that make a key, in the order of its fields.
    pub places: Vec<Place>,
    /// The index of the last of them, which every row must reach.
    pub index: usize,
    /// The cells in the header, or without one, in most of the first rows.
    pub width: usize,
}

/// A column that holds keys, or one of their fields.
pub(super) struct Place {
    /// Counted from 0.
    pub index: usize,
    /// Whether blanks stand around its cells only to line them up.
    pub padded: bool,
}

impl Shape {
    pub fn new(dialect: Dialect, header: Option<Row>, places: Vec<Place>, width: usize) -> Self {
        let index = places.iter().map(|place| place.index).max().unwrap_or(0);
        Self { dialect, header, places, index, width }
    }

    /// What a row has in the last key column, or why the row is a bad one.
    #[inline(always)]
    pub fn value<'a>(&self, row: &Row, text: &'a [u8]) -> Result<Cow<'a, [u8]>, String> {
        match &row.cell {
            _ if row.has_text_after_quote => Err(text_after_quote()),
            None => Err(self.too_short(row)),
            Some(_) if self.header.is_some() && row.reach > self.width => Err(format!(
                "this row has {} cells and the header has {}: a cell that holds the delimiter needs quotes",
                row.width, self.width
            )),
            Some(cell) => Ok(cell.value(row.text(text))),
        }
    }

    fn too_short(&self, row: &Row) -> String {
        let advice = match self.header {
            Some(_) => "",
            None => ": give --header if it is a title above a header, or --delimiter if the table has another",
        };
        format!("this row ends at column {}, and the keys are in column {}{advice}", row.width, self.index + 1)
    }

    /// Fails if a stray quote may have joined several rows into this one. Such a row can never be skipped, since
    /// there is no telling how many keys it hides.
    #[inline(always)]
    pub fn check_row_ends(&self, row: &Row, text: &[u8], trusts_quotes: bool) -> Result<(), Fault> {
        if !row.spans_lines {
            return Ok(());
        }
        let cause = if row.has_text_after_quote {
            text_after_quote()
        } else if !trusts_quotes && self.looks_like_rows(row, row.text(text)) {
            format!("a quoted cell here holds lines that look like rows: {NO_QUOTES}; if it is one cell, give --quotes")
        } else {
            return Ok(());
        };
        Err(Fault { offset: row.span.start, cause })
    }

    /// Whether the lines of a row would pass for rows themselves, were quotes ordinary characters.
    fn looks_like_rows(&self, row: &Row, text: &[u8]) -> bool {
        let mut parser = Rows::new(Dialect { quotes: false, ..self.dialect }, 0, 0);
        // The parser holds back a final CR, so the last line is given with an end of its own.
        let ended = if text.ends_with(b"\r") { Cow::Owned([text, b"\n"].concat()) } else { Cow::Borrowed(text) };
        let (mut lines, mut whole, mut delimiters) = (0u64, 0u64, 0);
        let (mut inner, mut tight) = (0u64, 0u64);
        while let Some(line) = parser.next(&ended) {
            if line.reach > 0 && line.span.start > 0 && line.span.end < ended.len() {
                inner += 1;
                tight += u64::from(self.is_tight(&line, line.text(&ended)));
            }
            lines += u64::from(line.reach > 0);
            whole += u64::from(line.reach > 0 && (line.width == self.width || line.width == row.width));
            delimiters += line.width - 1;
        }
        // Prose has commas, so there nearly every line has to be as wide as the table. Logs and tab-separated files
        // often have uneven rows, but seldom a cell that holds both a line end and the delimiter. A doubled quote
        // shows that such a cell was quoted on purpose.
        let hides_blank_delimiter = matches!(self.dialect.delimiter, Some(b' ' | b'\t')) && delimiters >= row.width;
        (whole >= 2 && 4 * whole > 3 * lines)
            || ((hides_blank_delimiter || 2 * tight > inner) && !row.has_doubled_quote)
    }

    /// Whether a line could be a row that leaves out its last cells. Unlike prose, it has no blank after a delimiter.
    fn is_tight(&self, line: &Row, text: &[u8]) -> bool {
        let mut cells = Dialect { quotes: false, ..self.dialect }.cells(text);
        line.width > self.index.max(1) && line.width <= self.width && !cells.any(|cell| cell.is_padded(text))
    }
}

fn text_after_quote() -> String {
    format!("a cell goes on after its closing quote: {NO_QUOTES}")
}
