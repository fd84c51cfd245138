//! The types of a key's fields, packed into the one word that a header has for them.

use core::fmt;

use super::Encoding;

/// The digits around the fields of a nested tuple. They are the two that no plain encoding has for its code.
const OPEN: u64 = 6;
const CLOSE: u64 = 15;

/// The types of the fields of one key, in order.
///
/// ```
/// use maybeset::{Encoding, FieldTypes, Key};
///
/// let pair = FieldTypes::new(&[Encoding::Bytes, Encoding::Integer]).unwrap();
/// assert_eq!(Encoding::Fields(pair), <(String, u64)>::ENCODING);
/// assert_eq!(pair.to_string(), "text,int");
/// ```
// Each hex digit is a field's code, with the first field in the lowest.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FieldTypes(u64);

impl FieldTypes {
    /// The most fields in a key. A nested tuple counts as its own fields and two more.
    pub const MAX: usize = 16;

    /// These types, if there are from 2 to [`MAX`](Self::MAX) of them, and none is a struct or a foreign format's.
    pub const fn new(mut fields: &[Encoding]) -> Option<Self> {
        if fields.len() < 2 {
            return None;
        }
        let mut packed = 0;
        while let [field, rest @ ..] = fields {
            let next = match (field, field.code()) {
                (_, Some(code)) => code as u128,
                (&Encoding::Fields(Self(inner)), _) => {
                    let inner = inner as u128;
                    (inner | (CLOSE as u128) << bits_of(inner)) << 4 | OPEN as u128
                }
                _ => return None,
            };
            if bits_of(packed) + bits_of(next) > u64::BITS {
                return None;
            }
            (packed, fields) = (packed | next << bits_of(packed), rest);
        }
        Some(Self(packed as u64))
    }

    /// The types, in order.
    pub fn iter(mut self) -> impl Iterator<Item = Encoding> {
        core::iter::from_fn(move || self.take_first())
    }

    /// Takes out the first type, unless the digits have ended or are malformed.
    pub(crate) const fn take_first(&mut self) -> Option<Encoding> {
        let digits = self.0;
        self.0 >>= 4;
        if digits & 15 != OPEN {
            return Encoding::from_code(digits as u8 & 15);
        }
        let (mut depth, mut bits) = (1, 0);
        while depth > 0 {
            match self.0 & 15 {
                0 => return None,
                OPEN => depth += 1,
                CLOSE => depth -= 1,
                _ => {}
            }
            (self.0, bits) = (self.0 >> 4, bits + 4);
        }
        Some(Encoding::Fields(Self(digits >> 4 & ((1 << (bits - 4)) - 1))))
    }

    pub(crate) const fn to_word(self) -> u64 {
        self.0
    }

    /// The types in a header's word, if it is well formed.
    pub(crate) fn from_word(word: u64) -> Option<Self> {
        let checked = Self(word).iter().map(|field| match field {
            Encoding::Fields(inner) => Self::from_word(inner.0).map(Encoding::Fields),
            plain => Some(plain),
        });
        Self::collect(checked).filter(|fields| fields.0 == word)
    }

    /// The types in a list such as `text,(int,int)`.
    pub(super) fn from_names(list: &str) -> Option<Self> {
        // This bounds the recursion.
        if list.matches('(').count() > Self::MAX {
            return None;
        }
        let mut depth = 0;
        let names = list.split(|letter| {
            depth += isize::from(letter == '(') - isize::from(letter == ')');
            letter == ',' && depth == 0
        });
        Self::collect(names.map(str::trim).map(|name| match name.strip_prefix('(') {
            Some(nested) => Self::from_names(nested.strip_suffix(')')?).map(Encoding::Fields),
            None => Encoding::NAMED.into_iter().find(|encoding| encoding.name() == name),
        }))
    }

    /// [`new`](Self::new), unless one of the types is missing.
    pub(crate) fn collect(fields: impl Iterator<Item = Option<Encoding>>) -> Option<Self> {
        let (mut all, mut len) = ([Encoding::Undecided; Self::MAX], 0);
        for field in fields {
            *all.get_mut(len)? = field?;
            len += 1;
        }
        Self::new(&all[..len])
    }
}

/// The bits that a number's hex digits take.
const fn bits_of(digits: u128) -> u32 {
    (u128::BITS - digits.leading_zeros()).next_multiple_of(4)
}

impl fmt::Display for FieldTypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(index, field)| {
            let comma = if index == 0 { "" } else { "," };
            match field {
                Encoding::Fields(nested) => write!(f, "{comma}({nested})"),
                plain => write!(f, "{comma}{plain}"),
            }
        })
    }
}

impl fmt::Debug for FieldTypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
