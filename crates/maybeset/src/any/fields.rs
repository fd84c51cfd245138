//! Keys of several fields, hashed a column at a time.

use alloc::vec::Vec;
use core::ops::Range;

use super::KeyBatch;
use crate::encoding::{Encoding, FieldTypes};
use crate::error::{Error, Result, Setting};
use crate::key::dynamic::{FIELD_COUNT, UNTYPED_NULL};
use crate::raw::reserve;

/// Tables that are stored by column.
impl KeyBatch {
    /// An empty batch for each of the `count` fields of this one's keys.
    ///
    /// ```
    /// use maybeset::{AnyFilter, BloomFilter};
    ///
    /// let visits = AnyFilter::from(BloomFilter::<(&str, Option<u64>)>::from_keys([("/", None)], 1e-6)?);
    /// let mut keys = visits.batch();
    /// let mut fields = keys.fields(2)?;
    /// fields[0].extend(&["/", "/"])?;
    /// fields[1].extend(&[7])?;
    /// fields[1].push_null()?;
    /// keys.extend_from_fields(&[&fields[0], &fields[1]], 0..2)?;
    ///
    /// let mut answers = [false; 2];
    /// visits.contains_many(&keys, &mut answers)?;
    /// assert_eq!(answers, [false, true]);
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    #[inline]
    pub fn fields(&self, count: usize) -> Result<Vec<Self>> {
        let batch = |encoding| Self::new(encoding, self.hashing.seed());
        let other = |found| Error::Mismatch { what: "key encoding", expected: self.encoding().into(), found };
        match self.encoding() {
            _ if !(2..=FieldTypes::MAX).contains(&count) => Err(FIELD_COUNT),
            Encoding::Fields(types) if types.iter().count() == count => Ok(types.iter().map(batch).collect()),
            Encoding::Fields(_) => Err(other(Setting::Name("another number of fields"))),
            Encoding::Undecided | Encoding::Custom(_) => Ok(alloc::vec![batch(Encoding::Undecided); count]),
            _ => Err(other(Setting::Name("several fields"))),
        }
    }

    /// Gives the batch an encoding if it has none yet. The batch of a field needs one even if it is all nulls.
    #[inline]
    pub fn default_to(&mut self, encoding: Encoding) {
        if self.encoding() == Encoding::Undecided {
            self.hashing.encoding = encoding;
        }
    }

    /// Adds a null to the batch of a field.
    #[inline]
    pub fn push_null(&mut self) -> Result<()> {
        self.extend_from_hashes(&[self.hashing.hasher.null()])
    }

    /// Adds a key for each of these rows of the batches that [`fields`](Self::fields) gave.
    #[inline]
    pub fn extend_from_fields(&mut self, fields: &[&Self], rows: Range<usize>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let hasher = self.hashing.hasher;
        #[cfg(feature = "foreign")]
        if self.foreign.is_some() || fields.iter().any(|field| field.foreign.is_some()) {
            return Err(Error::Unsupported("a foreign filter takes only single values"));
        }
        if fields.iter().any(|field| field.hashing.hasher != hasher || field.len() < rows.end) {
            return Err(Error::InvalidArgument("a field was hashed for another filter, or has too few rows"));
        }
        if fields.iter().any(|field| field.encoding() == Encoding::Undecided) {
            return Err(UNTYPED_NULL);
        }
        let types = FieldTypes::collect(fields.iter().map(|field| Some(field.encoding()))).ok_or(FIELD_COUNT)?;
        let encoding = self.encoding().joined(Encoding::Fields(types))?;
        reserve(&mut self.hashes, rows.len())?;
        self.hashing.encoding = encoding;
        let hash_of = |row| fields.iter().fold(hasher.fields(), |hash, field| hash.hashed_field(field.hashes[row]));
        self.hashes.extend(rows.map(|row| hash_of(row).finish()));
        Ok(())
    }
}
