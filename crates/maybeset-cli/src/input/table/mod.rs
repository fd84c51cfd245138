//! Records that are the rows of a CSV or TSV table.

mod cells;
mod fields;
mod head;
mod names;
mod rows;
mod shape;

use std::str::FromStr;

use anyhow::{Error, Result, ensure};

use super::fault::Fault;
use super::layout::TableOptions;
use super::records::Records;
use fields::Fields;
use names::Names;
use rows::Rows;
use shape::Shape;

/// A column that holds the keys, or one of their fields, as the user named it.
#[derive(Clone)]
pub struct Column {
    name: String,
    /// Its place from 0, if the name is a number.
    index: Option<usize>,
}

impl FromStr for Column {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, number) = (text.trim(), text.trim().parse::<usize>().ok());
        ensure!(!name.is_empty() && number != Some(0), "expected a column's name, or its number from 1");
        Ok(Self { name: name.into(), index: number.map(|number| number - 1) })
    }
}

/// Finds the rows of one input.
pub(super) struct Table {
    head: head::Search,
    body: Option<(Shape, Rows, Option<Names>)>,
    /// None unless a key has several.
    fields: Option<Fields>,
    trusts_quotes: bool,
}

impl Table {
    /// None if there are no columns to read.
    pub fn new(columns: &[Column], options: TableOptions, comment: Option<u8>) -> Option<Self> {
        let head = head::Search::new(columns, options, comment)?;
        Some(Self { head, body: None, fields: None, trusts_quotes: options.quotes })
    }

    /// Takes in the whole rows at the start of `text`, and returns their length. `last` says that no more is coming.
    pub fn split(&mut self, text: &[u8], last: bool, records: &mut Records) -> Result<usize, Fault> {
        let (shape, rows, names) = match &mut self.body {
            Some(body) => body,
            None => {
                let Some(shape) = self.head.shape(text, last)? else { return Ok(0) };
                if let Some(header) = &shape.header {
                    shape.check_row_ends(header, text, self.trusts_quotes)?;
                }
                records.header = shape.header.as_ref().map(|header| header.span.clone());
                let rows = Rows::new(shape.dialect, shape.index, records.header.as_ref().map_or(0, |span| span.end));
                self.fields = (shape.places.len() > 1).then(|| Fields::new(shape.dialect));
                let names = Names::of(&shape, text);
                self.body.insert((shape, rows, names))
            }
        };
        let next_mention = |start| names.as_ref().map_or(usize::MAX, |names| names.next_mention(text, start));
        let (mut is_first, mut mention, padded) = (true, usize::MAX, shape.places[0].padded);
        while let Some(row) = rows.next(text) {
            // Waiting for a whole row keeps a long one from being searched again each time that it grows.
            if std::mem::take(&mut is_first) {
                records.prepare(text, b'\n');
                mention = next_mention(row.span.start);
            }
            shape.check_row_ends(&row, text, self.trusts_quotes)?;
            if let Some(names) = names.as_ref().filter(|_| mention < row.span.end) {
                mention = next_mention(row.span.end);
                if names.is_repeated_by(&row, text)? {
                    continue;
                }
            }
            if row.reach == 0 {
                continue;
            }
            if let Some(fields) = &mut self.fields {
                records.push_found(row.span.clone(), |found| fields.find_key(shape, &row, text, found))?;
                continue;
            }
            match shape.value(&row, text) {
                Ok(value) if value.trim_ascii_start().is_empty() => records.push_keyless(row.span),
                Ok(value) => records.push(row.span, if padded { value.trim_ascii() } else { &value })?,
                Err(cause) => records.reject(row.span, cause)?,
            }
        }
        let used = rows.drain();
        if last && used < text.len() { Err(unclosed_quote(used)) } else { Ok(used) }
    }
}

fn unclosed_quote(offset: usize) -> Fault {
    Fault { offset, cause: format!("a quote opens in this row and never closes: {}", shape::NO_QUOTES) }
}
