//! NumPy's fixed-width strings, which are padded with zeros.
//!
//! NumPy cannot tell the padding from zeros that end an item, and drops both. Text has none, but
//! one digest in 256 does, and would become another key. So `bytes_` is taken only as text.

use maybeset::Error;
use simdutf8::basic::from_utf8;

/// The error for a `bytes_` item that is not text.
pub const NOT_TEXT: Error = Error::InvalidKey(
    "this NumPy bytes_ item is not text, and NumPy drops the zero bytes that end one: pass binary keys \
     as a void array, such as array.view(f\"V{array.itemsize}\"), or as a list of bytes",
);

/// [`are_text`] for one item.
#[inline]
pub fn is_text(item: &[u8]) -> bool {
    let text = bytes(item);
    let is_printable = |chunk: &[u8; 16]| chunk.iter().fold(true, |all, byte| all & (b' '..0x80).contains(byte));
    // Whole vectors, of which the last overlaps, settle most items without the slow tail of a loop.
    (text.last_chunk().is_some_and(is_printable) && text.as_chunks().0.iter().all(is_printable))
        || are_text(text, text.len())
}

/// Whether each item of `width` bytes is UTF-8 with no control character but white space, and then padding.
///
/// UTF-8 alone would not do: small integers, and half of all bytes, are valid as they stand.
pub fn are_text(items: &[u8], width: usize) -> bool {
    let Some(&first) = items.first() else { return true };
    let is_control = |byte: u8| (byte.wrapping_sub(1) < 0x1f) & (byte.wrapping_sub(b'\t') > b'\r' - b'\t');
    // One pass over all the items, with no early exit, vectorises at any width. A byte that follows
    // a zero must start an item, so those are counted here, and the starts are counted off below.
    let (mut control, mut all_bits, mut after_zero) = (is_control(first), first, 0);
    // A chunk is short enough for its count to fit the byte-wide lanes.
    for (bytes, previous) in items[1..].chunks(224).zip(items.chunks(224)) {
        let mut count = 0u8;
        for (&byte, &previous) in bytes.iter().zip(previous) {
            control |= is_control(byte);
            all_bits |= byte;
            count = count.wrapping_add(u8::from((previous == 0) & (byte != 0)));
        }
        after_zero += usize::from(count);
    }
    let starts = || (width..items.len()).step_by(width);
    !control
        && after_zero == starts().filter(|&start| (items[start - 1] == 0) & (items[start] != 0)).count()
        && (all_bits.is_ascii() || from_utf8(items).is_ok_and(|text| starts().all(|at| text.is_char_boundary(at))))
}

/// A `str_` item without its padding.
#[inline(always)]
pub fn code_points(mut item: &[u32]) -> &[u32] {
    // One long item pads all the others, so most of a row can be zeros.
    while let Some((rest, last)) = item.split_last_chunk::<8>()
        && last.iter().fold(true, |zeros, &point| zeros & (point == 0))
    {
        item = rest;
    }
    &item[..item.iter().rposition(|&point| point != 0).map_or(0, |last| last + 1)]
}

/// A `bytes_` item without its padding.
#[inline(always)]
pub fn bytes(item: &[u8]) -> &[u8] {
    let mut rest = item;
    while let Some((before, &last)) = rest.split_last_chunk() {
        // Read as a little-endian word, the last bytes are the highest.
        match u64::from_le_bytes(last) {
            0 => rest = before,
            word => return &rest[..rest.len() - word.leading_zeros() as usize / 8],
        }
    }
    &rest[..rest.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
