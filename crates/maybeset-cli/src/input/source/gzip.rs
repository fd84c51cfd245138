//! gzip as the `gzip` command reads it.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// What every member starts with.
const FIRST_BYTE: u8 = 0x1F;

/// The members of a gzip file, end to end. Unlike flate2's `MultiGzDecoder`, it allows the zeros with which tapes,
/// `dd` and `tar` fill their last block.
pub(super) struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Members<R> {
    pub fn new(compressed: R) -> Self {
        Self(Some(GzDecoder::new(compressed)))
    }
}

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let rest = member.get_mut().fill_buf()?;
            if rest.first().is_some_and(|first| ![0, FIRST_BYTE].contains(first)) {
                return Err(io::Error::other("other data follows the gzip stream: give each file by its name"));
            }
            match (rest.len(), rest.iter().take_while(|&&byte| byte == 0).count()) {
                (0, _) => self.0 = None,
                (_, 0) => self.0 = self.0.take().map(|ended| GzDecoder::new(ended.into_inner())),
                (_, zeros) => member.get_mut().consume(zeros),
            }
        }
        Ok(0)
    }
}
