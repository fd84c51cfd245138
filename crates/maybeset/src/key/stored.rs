//! How a file records the encoding of its keys.
//!
//! The tuples that the first release had are recorded by an identifier, which is a hash of their fields' types.
//! Any other tuple lists those types.

use super::hash::mix;
use super::unicode::UNICODE_VERSION;
use crate::encoding::{Encoding, FieldTypes};
use crate::error::FormatError;

/// The codes of the encodings that have more to say than their code.
const IDENTIFIED: u8 = 6;
const LISTED: u8 = 15;

/// The most fields in a tuple that has an identifier, and the plain types that they may have.
const MOST_IDENTIFIED: usize = 6;
const IDENTIFIED_TYPES: [Encoding; 5] =
    [Encoding::Bytes, Encoding::Integer, Encoding::Loose, Encoding::Hex, Encoding::Prehashed];

/// A tuple's identifier, once it has one more field.
const fn with_field(id: u64, (code, detail): (u8, u64)) -> u64 {
    mix(mix(id ^ code as u64) ^ detail)
}

impl Encoding {
    /// The encoding of a tuple, from those of its fields.
    pub(super) const fn tuple(mut fields: &[Self]) -> Self {
        if let Some(types) = FieldTypes::new(fields) {
            return Self::Fields(types);
        }
        let mut id = 0;
        while let [field, rest @ ..] = fields {
            let Some(stored) = field.to_stored() else { return Self::InMemory };
            (id, fields) = (with_field(id, stored), rest);
        }
        Self::Custom(id)
    }

    /// The header's two fields for this encoding, if it can be saved.
    pub(crate) const fn to_stored(self) -> Option<(u8, u64)> {
        Some(match (self, self.code()) {
            (Self::Loose, Some(code)) => (code, UNICODE_VERSION),
            (_, Some(code)) => (code, 0),
            (Self::Undecided, _) => (0, 0),
            (Self::Custom(id), _) => (IDENTIFIED, id),
            (Self::Fields(fields), _) => match identifier(fields) {
                Some(id) => (IDENTIFIED, id),
                None => (LISTED, fields.to_word()),
            },
            _ => return None,
        })
    }

    pub(crate) fn from_stored(code: u8, detail: u64) -> Result<Self, FormatError> {
        let encoding = match code {
            0 => Some(Self::Undecided),
            IDENTIFIED => Some(Self::Custom(detail)),
            LISTED => FieldTypes::from_word(detail).map(Self::Fields),
            _ => Self::from_code(code),
        };
        encoding.filter(|encoding| encoding.to_stored() == Some((code, detail))).ok_or(match encoding {
            Some(Self::Loose) => FormatError::Unknown { what: "Unicode version", value: detail >> 16 },
            _ => FormatError::Unknown { what: "key encoding", value: code.into() },
        })
    }

    /// The tuple that a `Custom` encoding identifies, if it is one and is not nested. There are fewer than 20,000
    /// such tuples, so this tries them all, shortest first.
    #[inline]
    pub(crate) fn identified(self) -> Option<Self> {
        let Self::Custom(wanted) = self else { return None };
        let mut fields = [Self::Undecided; MOST_IDENTIFIED];
        let len = (2..=MOST_IDENTIFIED).find(|&len| complete(&mut fields[..len], 0, wanted))?;
        Some(Self::tuple(&fields[..len]))
    }
}

/// The identifier of a tuple, if it is one of those that are recorded so.
pub(super) const fn identifier(mut fields: FieldTypes) -> Option<u64> {
    let (mut id, mut len) = (0, 0);
    while let Some(field) = fields.take_first() {
        let Some(stored @ (..=IDENTIFIED, _)) = field.to_stored() else { return None };
        (id, len) = (with_field(id, stored), len + 1);
    }
    if len <= MOST_IDENTIFIED { Some(id) } else { None }
}

/// Fills in `fields` with types that lead from the identifier `id` to `wanted`, and says whether there are any.
fn complete(fields: &mut [Encoding], id: u64, wanted: u64) -> bool {
    let [first, rest @ ..] = fields else { return id == wanted };
    IDENTIFIED_TYPES.into_iter().any(|field| {
        *first = field;
        field.to_stored().is_some_and(|stored| complete(rest, with_field(id, stored), wanted))
    })
}
