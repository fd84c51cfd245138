//! Noticing a second header, as tables have after `cat`. Its columns may be in another order.

use regex::bytes::Regex;

use super::cells::{DELIMITERS, Dialect};
use super::rows::Row;
use super::shape::Shape;
use crate::input::fault::{Fault, quoted};

/// The columns that are compared. A second header that agrees on none of them goes unnoticed.
const COMPARED: usize = 100;

/// The names in a table's header.
pub(super) struct Names {
    /// Finds a key column's name in any letter case.
    key: Regex,
    /// In lower case.
    all: Vec<Vec<u8>>,
    /// If so, a repeat of the header cannot be told from a key.
    is_one_column: bool,
    dialect: Dialect,
    /// The columns of the key.
    indexes: Vec<usize>,
}

impl Names {
    /// None unless the table has a header that names the column of the keys.
    pub fn of(shape: &Shape, text: &[u8]) -> Option<Self> {
        let header = shape.header.as_ref()?;
        let all = values(shape.dialect, header.text(text));
        let is_named = |&index: &usize| all.get(index).is_some_and(|name| !name.is_empty());
        let indexes = Vec::from_iter(shape.places.iter().map(|place| place.index).filter(is_named));
        let name = &all[*indexes.first()?];
        let key = Regex::new(&name.iter().fold("(?i-u)".into(), |text: String, byte| text + &format!(r"\x{byte:02x}")))
            .ok()?;
        Some(Self { key, all, is_one_column: header.reach == 1, dialect: shape.dialect, indexes })
    }

    /// Where the key column's name next stands as a word, from `start` on. Only such a row needs a closer look.
    pub fn next_mention(&self, text: &[u8], start: usize) -> usize {
        let is_edge = |byte: Option<&u8>| {
            let is_delimiter = |byte| DELIMITERS.contains(&byte) || Some(byte) == self.dialect.delimiter;
            byte.is_none_or(|&byte| byte == b'"' || !byte.is_ascii_graphic() || is_delimiter(byte))
        };
        let is_word = |word: &std::ops::Range<usize>| {
            is_edge(text[..start + word.start].last()) && is_edge(text.get(start + word.end))
        };
        self.key
            .find_iter(&text[start..])
            .map(|word| word.range())
            .find(is_word)
            .map_or(usize::MAX, |word| start + word.start)
    }

    /// Whether a row repeats the header. It is an error if it is a header that has the keys in another column, or
    /// that has another delimiter.
    #[cold]
    pub fn is_repeated_by(&self, row: &Row, text: &[u8]) -> Result<bool, Fault> {
        let refuse = |what: String| {
            let cause = format!(
                "this looks like another header, with {what}: give each table as a separate file; \
                 if the row is data, give --column a number and leave out --header"
            );
            Err(Fault { offset: row.span.start, cause })
        };
        let cells = values(self.dialect, row.text(text));
        for (index, name) in self.indexes.iter().map(|&index| (index, &self.all[index])) {
            if let Some(place) = self.place_in_header(name, &cells)
                && cells.get(index).is_none_or(|cell| cell != name)
            {
                return refuse(format!("{} in column {}", quoted(name), place + 1));
            }
            for delimiter in DELIMITERS.into_iter().filter(|_| row.width == 1) {
                let cells = values(Dialect { delimiter: Some(delimiter), ..self.dialect }, row.text(text));
                if self.place_in_header(name, &cells).is_some() {
                    return refuse(format!("{:?} between its columns", char::from(delimiter)));
                }
            }
        }
        Ok(!self.is_one_column && cells == self.all)
    }

    /// Where `name` is among some cells, if they look like a header.
    fn place_in_header(&self, name: &[u8], cells: &[Vec<u8>]) -> Option<usize> {
        // One name alone may be a value, such as `email` in a column of ways to make contact.
        let is_another =
            |cell: &Vec<u8>| cell != name && !cell.is_empty() && (self.is_one_column || self.all.contains(cell));
        cells.iter().position(|cell| cell == name).filter(|_| cells.iter().any(is_another))
    }
}

fn values(dialect: Dialect, row: &[u8]) -> Vec<Vec<u8>> {
    dialect.cells(row).take(COMPARED).map(|cell| cell.value(row).trim_ascii().to_ascii_lowercase()).collect()
}
