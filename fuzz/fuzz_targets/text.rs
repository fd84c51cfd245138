//! The command line's readers of numbers, lines and tables.
#![no_main]

use std::io::{self, Read};

use maybeset::{Encoding, KeyBatch};
use maybeset_cli::input::{Batch, Layout, Reader, decode};
use maybeset_cli::numbers::{parse_count, parse_rate, parse_size};

/// Text that arrives in pieces of this many bytes.
struct Pieces<R>(R, usize);

impl<R: Read> Read for Pieces<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..self.1])
    }
}

/// The records and their hashes, unless the text is refused.
fn read(bytes: &[u8], piece: usize, layout: &Layout, encoding: Encoding) -> Option<(Vec<Vec<u8>>, Vec<u64>)> {
    let mut text = Vec::new();
    io::BufReader::new(decode(bytes).ok()?).take(1 << 16).read_to_end(&mut text).ok()?;
    let mut reader = Reader::new(Pieces(&text[..], piece), "input", layout);
    let (mut batch, mut records, mut hashes) = (Batch::new(KeyBatch::new(encoding, 0)), Vec::new(), Vec::new());
    loop {
        let more = reader.fill(&mut batch).ok()?;
        records.extend(batch.records().map(<[u8]>::to_vec));
        hashes.extend_from_slice(batch.keys().hashes());
        assert_eq!(records.len(), hashes.len());
        if !more {
            return Some((records, hashes));
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let &[options, piece, ref bytes @ ..] = data else { return };
    if let Ok(text) = str::from_utf8(bytes) {
        _ = (parse_count(text), parse_size(text), parse_rate(text));
    }
    let column = [None, Some("k"), Some("1"), Some("2")][usize::from(options & 3)];
    let layout = Layout {
        column: column.map(|name| name.parse().unwrap()),
        delimiter: (options & 4 != 0).then_some(b','),
        header: options & 8 != 0,
        null: options & 16 != 0 && column.is_none(),
    };
    let encoding = [Encoding::Bytes, Encoding::Integer, Encoding::Hex, Encoding::Loose][usize::from(options >> 6)];
    let [whole, in_pieces] = [1 << 16, usize::from(piece) + 1].map(|piece| read(bytes, piece, &layout, encoding));
    // A table's shape is settled from the rows that have come, so only these cannot depend on the pieces.
    if column.is_none() || (layout.delimiter.is_some() && (column == Some("k") || !layout.header)) {
        assert_eq!(whole, in_pieces);
    }
});
