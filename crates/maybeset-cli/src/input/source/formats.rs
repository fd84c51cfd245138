//! Telling a file's format from its first bytes.

use infer::archive;

use crate::compression::Compression;

/// The length of bzip2's signature, the longest of the compressed formats'.
pub(super) const SIGNATURE_BYTES: usize = 10;

/// Whether a file starts as a filter in our own format does.
pub(crate) fn is_native_filter(head: &[u8]) -> bool {
    // A pipe is read only as far as its first line end, and the signature has one.
    head.starts_with(&maybeset::AnyFilter::SIGNATURE[..6])
}

pub(super) fn compression(head: &[u8]) -> Option<Compression> {
    // Text can start with "BZh" too, so look for the magic number of bzip2's first block, or of its end.
    let bzip2 = archive::is_bz2(head) && matches!(head.get(4..SIGNATURE_BYTES), Some(b"1AY&SY" | b"\x17rE8P\x90"));
    [
        (archive::is_gz(head), Compression::Gzip),
        (archive::is_zst(head), Compression::Zstd),
        (archive::is_xz(head), Compression::Xz),
        (bzip2, Compression::Bzip2),
    ]
    .into_iter()
    .find_map(|(is_it, compression)| is_it.then_some(compression))
}

/// What to call a file, if it has a known format other than text.
pub(super) fn binary_format(head: &[u8], terminator: u8) -> Option<String> {
    if is_native_filter(head) {
        return Some("a maybeset filter (`maybeset merge` joins filters)".into());
    }
    // Some signatures are ordinary words: a list that starts with "BMW" is not a bitmap. So a file has to hold
    // control characters as well. A PDF need not, but no list starts as one does.
    let is_control = |&byte: &u8| matches!(byte, 0..=6 | 0x0E..=0x19) && byte != terminator;
    let extension = match head {
        [b'%', b'P', b'D', b'F', b'-', ..] => "pdf",
        _ if !head.iter().any(is_control) => return None,
        [b'P', b'A', b'R', b'1', ..] => "parquet",
        _ => infer::get(head).filter(|known| known.matcher_type() != infer::MatcherType::Text)?.extension(),
    };
    Some(format!("a .{extension} file"))
}
