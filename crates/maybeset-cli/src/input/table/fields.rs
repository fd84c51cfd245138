//! Keys that are made of several cells of a row.

use maybeset::FieldTypes;

use super::cells::{Cells, Dialect};
use super::rows::Row;
use super::shape::Shape;
use crate::input::records::Found;

/// Goes over a whole row again for the cells of its key, since a [`Row`] keeps only one.
pub(super) struct Fields(Cells);

impl Fields {
    pub fn new(dialect: Dialect) -> Self {
        Self(Cells::new(dialect))
    }

    /// Gives `found` the row's key, or says why the row is a bad one.
    pub fn find_key(&mut self, shape: &Shape, row: &Row, text: &[u8], found: &mut Found) -> Result<(), String> {
        shape.value(row, text)?;
        let (line, mut values) = (row.text(text), [const { None }; FieldTypes::MAX]);
        for index in 0..row.width {
            let cell = self.0.next(line).expect("a whole row has all its cells");
            for (value, place) in values.iter_mut().zip(&shape.places).filter(|(_, place)| place.index == index) {
                let raw = if place.padded { cell.raw(line).trim_ascii() } else { cell.raw(line) };
                // Databases write a null as nothing, and the empty string as a pair of quotes.
                *value = (cell.quoted.is_some() || !raw.is_empty()).then(|| cell.value(line));
            }
        }
        found.take_fields(
            values.iter().zip(&shape.places).map(|(value, place)| {
                value.as_deref().map(|value| if place.padded { value.trim_ascii() } else { value })
            }),
        )
    }
}
