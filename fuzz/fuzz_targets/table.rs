//! `--column`, against the `csv` crate.
#![no_main]

use std::sync::LazyLock;

use maybeset_cli::input::Layout;
use maybeset_fuzz::text::{keys, layout};

/// No blanks, which the `csv` crate does not allow around quotes.
const LETTERS: &[u8] = b"abc,,\"\r\n";

static LAYOUTS: LazyLock<[Layout; 3]> = LazyLock::new(|| {
    ["", "--quotes", "--no-quotes"].map(|quotes| layout(&format!("--column 2 --delimiter , {quotes}")).unwrap())
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let &[piece, ref bytes @ ..] = data else { return };
    let text: Vec<u8> = bytes.iter().map(|&byte| LETTERS[usize::from(byte) % LETTERS.len()]).collect();
    for layout in &*LAYOUTS {
        let Some(ours) = keys(&text, usize::from(piece) + 1, layout) else { continue };
        let mut builder = csv::ReaderBuilder::new();
        let mut theirs = builder.has_headers(false).flexible(true).quoting(!layout.table.no_quotes).from_reader(&*text);
        let cells = theirs.byte_records().filter_map(|row| Some(row.unwrap().get(1)?.to_vec()));
        assert_eq!(ours, Vec::from_iter(cells.filter(|cell| !cell.trim_ascii().is_empty())));
    }
});
