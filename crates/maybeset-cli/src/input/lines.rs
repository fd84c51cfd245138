//! Records that are lines, or that end in NUL.

use super::batch::{Fault, Records};

/// Takes in the lines of `text`, which ends in a `terminator`.
pub(super) fn split(text: &[u8], terminator: u8, records: &mut Records) -> Result<(), Fault> {
    let mut start = 0;
    for end in memchr::memchr_iter(terminator, text) {
        let key = match &text[start..end] {
            [key @ .., b'\r'] if terminator == b'\n' => key,
            key => key,
        };
        records.push(start..end + 1, key)?;
        start = end + 1;
    }
    Ok(())
}
