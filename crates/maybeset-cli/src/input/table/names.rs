//! Noticing a second header, as tables have after `cat`. Its columns may be in another order.

use regex::bytes::Regex;

use super::cells::Dialect;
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
    dialect: Dialect,
    /// The columns of the key.
    indexes: Vec<usize>,
}

impl Names {
    /// None unless the table has a header of several columns, which names that of the keys.
    pub fn of(shape: &Shape, text: &[u8]) -> Option<Self> {
        let header = shape.header.as_ref().filter(|header| header.reach > 1)?;
        let all = values(shape.dialect, header.text(text));
        let is_named = |&index: &usize| all.get(index).is_some_and(|name| !name.is_empty());
        let indexes = Vec::from_iter(shape.places.iter().map(|place| place.index).filter(is_named));
        let name = &all[*indexes.first()?];
        let key = Regex::new(&name.iter().fold("(?i-u)".into(), |text: String, byte| text + &format!(r"\x{byte:02x}")))
            .ok()?;
        Some(Self { key, all, dialect: shape.dialect, indexes })
    }

    /// Where the key column's name next stands as a word, from `start` on. Only such a row needs a closer look.
    pub fn next_mention(&self, text: &[u8], start: usize) -> usize {
        let is_edge = |byte: Option<&u8>| {
            byte.is_none_or(|&byte| byte == b'"' || !byte.is_ascii_graphic() || Some(byte) == self.dialect.delimiter)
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

    /// Whether a row repeats the header. It is an error if it is a header that has the keys in another column.
    #[cold]
    pub fn is_repeated_by(&self, row: &Row, text: &[u8]) -> Result<bool, Fault> {
        let cells = values(self.dialect, row.text(text));
        for (index, name) in self.indexes.iter().map(|&index| (index, &self.all[index])) {
            // One name alone may be a value, such as `email` in a column of ways to make contact.
            let has_another = cells.iter().any(|cell| cell != name && !cell.is_empty() && self.all.contains(cell));
            if let Some(place) = cells.iter().position(|cell| cell == name)
                && has_another
                && cells.get(index).is_none_or(|cell| cell != name)
            {
                let (name, number) = (quoted(name), place + 1);
                let cause = format!(
                    "this looks like another header, with {name} in column {number}: give each table as a separate file; \
                     if the row is data, give --column a number and leave out --header"
                );
                return Err(Fault { offset: row.span.start, cause });
            }
        }
        Ok(cells == self.all)
    }
}

fn values(dialect: Dialect, row: &[u8]) -> Vec<Vec<u8>> {
    dialect.cells(row).take(COMPARED).map(|cell| cell.value(row).trim_ascii().to_ascii_lowercase()).collect()
}
