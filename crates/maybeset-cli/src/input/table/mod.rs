//! Records that are the rows of a CSV or TSV table.

mod head;
mod rows;

use std::str::FromStr;

use anyhow::{Error, Result, ensure};

use super::batch::{Fault, Records};
use head::Shape;
use rows::Rows;

/// The column that holds the keys, as the user named it.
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
    body: Option<(Shape, Rows)>,
}

impl Table {
    pub fn new(column: Column, delimiter: Option<u8>, has_header: bool) -> Self {
        Self { head: head::Search::new(column, delimiter, has_header), body: None }
    }

    /// Takes in the whole rows at the start of `text`, and returns their length. `last` says that no more is coming.
    pub fn split(&mut self, text: &[u8], last: bool, records: &mut Records) -> Result<usize, Fault> {
        let (shape, rows) = match &mut self.body {
            Some(body) => body,
            None => {
                let Some(shape) = self.head.shape(text, last)? else { return Ok(0) };
                let mut rows = Rows::new(shape.delimiter);
                rows.skip_to(shape.header.as_ref().map_or(0, |header| header.end));
                records.header = shape.header.clone();
                self.body.insert((shape, rows))
            }
        };
        while let Some(row) = rows.next(text) {
            if !row.fills(1) {
                continue;
            }
            let fault = |cause| Fault { offset: row.span.start, cause };
            let cell = row.cell(shape.index).ok_or_else(|| fault(too_short(shape, row.width())))?;
            if row.filled(shape.width).next().is_some() {
                let (cells, width) = (row.width(), shape.width);
                return Err(fault(format!(
                    "this row has {cells} cells and the header has {width}: a cell that holds the delimiter needs quotes"
                )));
            }
            records.push(row.span.clone(), if shape.padded { cell.trim_ascii() } else { cell })?;
        }
        let used = rows.drain(text);
        if last && used < text.len() { Err(unclosed_quote(used)) } else { Ok(used) }
    }
}

fn too_short(shape: &Shape, cells: usize) -> String {
    let advice = match shape.header {
        Some(_) => "",
        None => ": give --header if it is a title above a header, or --delimiter if the table has another",
    };
    format!("this row ends at column {cells}, and the keys are in column {}{advice}", shape.index + 1)
}

fn unclosed_quote(offset: usize) -> Fault {
    Fault { offset, cause: "a quote opens in this row and never closes".into() }
}
