//! Running the command line's readers over text in memory.

use std::io::{self, Read};

use clap::{Args, Command, FromArgMatches};
use maybeset::{Encoding, KeyBatch};
use maybeset_cli::input::{Batch, Layout, Purpose, Reader};

/// A record as it would be printed, and its keys' hashes and text.
#[derive(Debug, PartialEq)]
pub struct Found {
    pub text: Vec<u8>,
    pub hashes: Vec<u64>,
    pub keys: Vec<Vec<u8>>,
}

/// Text that arrives in pieces of this many bytes.
struct Pieces<'a>(&'a [u8], usize);

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..self.1])
    }
}

/// The layout that these options give, if they go together.
pub fn layout(options: &str) -> Option<Layout> {
    let command = Layout::augment_args(Command::new("maybeset").no_binary_name(true));
    Layout::from_arg_matches(&command.try_get_matches_from(options.split_whitespace()).ok()?).ok()
}

/// The records of `text`, which arrives `piece` bytes at a time, unless it is refused.
pub fn read(text: &[u8], piece: usize, layout: &Layout, encoding: Encoding, purpose: Purpose) -> Option<Vec<Found>> {
    let mut reader = Reader::new(Pieces(text, piece), "input", layout);
    let (mut batch, mut found) = (Batch::new(KeyBatch::new(encoding, 0), purpose, layout), Vec::new());
    loop {
        let more = reader.fill(&mut batch).ok()?;
        assert_eq!(batch.records().last().map_or(0, |record| record.keys.end), batch.keys().len());
        found.extend(batch.records().map(|record| Found {
            text: batch.text(record.span).to_vec(),
            hashes: batch.keys().hashes()[record.keys.clone()].to_vec(),
            keys: record.keys.filter_map(|key| Some(batch.spelling(key)?.to_vec())).collect(),
        }));
        if !more {
            return Some(found);
        }
    }
}

/// The text of every key, unless the input is refused.
pub fn keys(text: &[u8], piece: usize, layout: &Layout) -> Option<Vec<Vec<u8>>> {
    let records = read(text, piece, layout, Encoding::Bytes, Purpose::AskAndShow)?;
    Some(records.into_iter().flat_map(|record| record.keys).collect())
}
