//! Opening a file as text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER_BYTES: usize = 64 << 10;

pub(super) fn is_stdin(path: &Path) -> bool {
    path == "-"
}

/// What messages call an input.
pub(super) fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Decompresses gzip and zstd, drops a byte-order mark, and turns UTF-16 into UTF-8. Other bytes pass as they are.
pub fn decode<'a>(raw: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
    let mut raw = BufReader::with_capacity(BUFFER_BYTES, raw);
    let plain: Box<dyn Read + Send> = match raw.fill_buf()? {
        [] => return Ok(Box::new(io::empty())),
        // The decoder waits for three bytes, which would hold back a short first line from a slow pipe.
        [b'\n', ..] | [_, b'\n', ..] => return Ok(Box::new(raw)),
        head if infer::archive::is_gz(head) => Box::new(flate2::bufread::MultiGzDecoder::new(raw)),
        head if infer::archive::is_zst(head) => Box::new(zstd::Decoder::with_buffer(raw)?),
        _ => Box::new(raw),
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain)))
}
