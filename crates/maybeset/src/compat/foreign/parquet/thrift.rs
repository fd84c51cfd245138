//! As much of Thrift's compact protocol as it takes to pick fields out of a struct.
//!
//! Values borrow their bytes and nothing is allocated, so no length in the input has to be trusted.

/// Parquet's own structs nest eight deep.
const MAX_DEPTH: u32 = 32;

const TRUE: u8 = 1;
const FALSE: u8 = 2;
/// A field holds a boolean in its type, as either of the two above.
pub(super) const BOOL: u8 = TRUE;
const BYTE: u8 = 3;
const I16: u8 = 4;
pub(super) const I32: u8 = 5;
pub(super) const I64: u8 = 6;
const DOUBLE: u8 = 7;
pub(super) const BINARY: u8 = 8;
pub(super) const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
pub(super) const STRUCT: u8 = 12;
const UUID: u8 = 13;

#[derive(Clone, Copy, Debug)]
pub(super) enum Flaw {
    Short,
    Malformed,
}

pub(super) type Result<T> = core::result::Result<T, Flaw>;

/// One value, whose bytes are known to be well formed.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    tag: u8,
    pub bytes: &'a [u8],
}

impl<'a> Value<'a> {
    /// The struct at the start of `bytes`.
    pub(super) fn leading_struct(bytes: &'a [u8]) -> Result<Self> {
        Cursor(bytes).value(STRUCT, 0)
    }

    fn open(self, tags: core::ops::RangeInclusive<u8>) -> Result<Cursor<'a>> {
        if tags.contains(&self.tag) { Ok(Cursor(self.bytes)) } else { Err(Flaw::Malformed) }
    }

    pub(super) fn int(self) -> Result<i64> {
        self.open(I16..=I64)?.zigzag()
    }

    pub(super) fn binary(self) -> Result<&'a [u8]> {
        self.open(BINARY..=BINARY)?.binary()
    }

    pub(super) fn is_true(self) -> bool {
        self.tag == TRUE
    }

    /// The fields of a struct that have these numbers and types. As in Thrift's own readers, a field
    /// of another type is skipped: some writers have put their own data under numbers that were then free.
    pub(super) fn fields<const N: usize>(self, wanted: [(i64, u8); N]) -> Result<[Option<Self>; N]> {
        let mut found = [None; N];
        self.open(STRUCT..=STRUCT)?.fields(0, |id, value| {
            let tag = if value.tag == FALSE { BOOL } else { value.tag };
            if let Some(index) = wanted.iter().position(|&field| field == (id, tag)) {
                found[index] = Some(value);
            }
        })?;
        Ok(found)
    }

    /// The number and the value of a union's member.
    pub(super) fn member(self) -> Result<(i64, Self)> {
        let mut member = None;
        self.open(STRUCT..=STRUCT)?.fields(0, |id, value| member = Some((id, value)))?;
        member.ok_or(Flaw::Malformed)
    }

    pub(super) fn items(self) -> Result<impl Iterator<Item = Result<Self>>> {
        let mut cursor = self.open(LIST..=LIST)?;
        let (tag, len) = cursor.list_header()?;
        Ok((0..len).map(move |_| cursor.item(tag, 0)))
    }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        self.0.split_off(..usize::try_from(len).map_err(|_| Flaw::Malformed)?).ok_or(Flaw::Short)
    }

    fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or(Flaw::Short)
    }

    fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Flaw::Malformed)
    }

    fn zigzag(&mut self) -> Result<i64> {
        self.varint().map(|value| ((value >> 1) ^ (value & 1).wrapping_neg()).cast_signed())
    }

    fn binary(&mut self) -> Result<&'a [u8]> {
        self.varint().and_then(|len| self.take(len))
    }

    fn list_header(&mut self) -> Result<(u8, u64)> {
        let byte = self.byte()?;
        Ok((byte & 15, if byte >> 4 == 15 { self.varint()? } else { (byte >> 4).into() }))
    }

    fn fields(&mut self, depth: u32, mut visit: impl FnMut(i64, Value<'a>)) -> Result<()> {
        let mut id = 0i64;
        loop {
            let byte = self.byte()?;
            id = match byte {
                0 => return Ok(()),
                1..16 => self.zigzag()?,
                _ => id.saturating_add((byte >> 4).into()),
            };
            visit(id, self.value(byte & 15, depth + 1)?);
        }
    }

    /// An element of a collection. Unlike a field it is never empty, so a false count runs out of bytes.
    fn item(&mut self, tag: u8, depth: u32) -> Result<Value<'a>> {
        self.value(if matches!(tag, TRUE | FALSE) { BYTE } else { tag }, depth + 1)
    }

    fn value(&mut self, tag: u8, depth: u32) -> Result<Value<'a>> {
        let start = self.0;
        match tag {
            _ if depth > MAX_DEPTH => return Err(Flaw::Malformed),
            TRUE | FALSE => {}
            BYTE => _ = self.byte()?,
            I16..=I64 => _ = self.varint()?,
            DOUBLE => _ = self.take(8)?,
            UUID => _ = self.take(16)?,
            BINARY => _ = self.binary()?,
            LIST | SET => {
                let (tag, len) = self.list_header()?;
                (0..len).try_for_each(|_| self.item(tag, depth).map(drop))?;
            }
            MAP => {
                let len = self.varint()?;
                let tags = if len == 0 { 0 } else { self.byte()? };
                (0..len).try_for_each(|_| {
                    self.item(tags >> 4, depth).and_then(|_| self.item(tags & 15, depth)).map(drop)
                })?;
            }
            STRUCT => self.fields(depth, |_, _| ())?,
            _ => return Err(Flaw::Malformed),
        }
        Ok(Value { tag, bytes: &start[..start.len() - self.0.len()] })
    }
}
