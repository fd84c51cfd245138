//! Opening a file as text.

mod formats;
mod gzip;

use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::compression::Compression;
pub(crate) use formats::is_native_filter;

/// U+FEFF, in UTF-8.
pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const BUFFER_BYTES: usize = 64 << 10;
/// The window of `zstd --long=31`, the largest that zstd writes, where addresses have the bits for it.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };

type Bytes<'a> = Box<dyn Read + Send + 'a>;

pub(super) fn is_stdin(path: &Path) -> bool {
    path == "-"
}

/// What messages call an input.
pub(super) fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

pub(super) fn open(path: &Path) -> io::Result<Bytes<'static>> {
    Ok(if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Decompresses, and turns UTF-16 into UTF-8. Other text passes as it is, and a known format that is not text is an
/// error. The lines of the text end in `terminator`.
pub fn decode<'a>(raw: impl Read + Send + 'a, terminator: u8) -> Result<Bytes<'a>> {
    let (mut head, mut bytes) = peek(Box::new(raw))?;
    if let Some(compression) = formats::compression(&head) {
        (head, bytes) = peek(decompress(bytes, compression)?)?;
    }
    if let Some(format) = formats::binary_format(&head, terminator) {
        bail!("this is {format}, not text");
    }
    // The decoder waits for three bytes, which would hold back a short first line from a slow pipe.
    if head.len() < BYTE_ORDER_MARK.len() {
        return Ok(bytes);
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

/// Whether text goes on with the start of a file that [`decode`] would have decoded, as `cat` can make it.
pub(super) fn starts_another_file(text: &[u8]) -> bool {
    formats::compression(text).is_some() || matches!(text, [0xFF, 0xFE, _, 0, ..] | [0xFE, 0xFF, 0, ..])
}

/// The first bytes of an input, and the whole input again. It waits for a signature's worth, but not past a line end.
fn peek(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let (mut head, mut len) = (vec![0; BUFFER_BYTES], 0);
    while len < formats::SIGNATURE_BYTES && memchr::memchr2(b'\n', 0, &head[..len]).is_none() {
        match bytes.read(&mut head[len..]) {
            // A terminal would wait for more if it were read again.
            Ok(0) => {
                bytes = Box::new(io::empty());
                break;
            }
            Ok(read) => len += read,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    head.truncate(len);
    Ok((head.clone(), Box::new(Cursor::new(head).chain(bytes))))
}

fn decompress(bytes: Bytes<'_>, compression: Compression) -> io::Result<Bytes<'_>> {
    let bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
    Ok(match compression {
        Compression::Gzip => Box::new(gzip::Members::new(bytes)),
        Compression::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(bytes)),
        Compression::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(bytes)),
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(bytes)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
    })
}
