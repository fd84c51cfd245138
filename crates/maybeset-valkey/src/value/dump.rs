//! Handing out a filter's file, a chunk at a time.

use maybeset::{RangeReader, Store};

use super::Value;
use crate::error::{Error, Result};

/// A chunk takes under a millisecond to sum and copy.
pub(super) const CHUNK_BYTES: usize = 1 << 20;

/// The dumps of a filter that may be under way. All its clients share this.
pub(super) enum Progress {
    None,
    /// There is a reader only for a file of several chunks, so that small filters stay small.
    Begun(Option<Box<RangeReader>>),
    /// The filter has changed since the last one began.
    Spoilt,
}

impl Progress {
    pub(super) fn note_change(&mut self) {
        if let Self::Begun(_) = self {
            *self = Self::Spoilt;
        }
    }
}

impl Value {
    /// The chunk of the file that starts at `offset`, which is empty at the end.
    ///
    /// The checksum is always that of the filter as it is. So if one client's dump hides a change from
    /// another's, the other still ends with a file that will not load.
    pub fn chunk(&mut self, offset: u64) -> Result<Vec<u8>> {
        const CHANGED: Error = Error::of("ERR the filter changed during the dump: start again, or dump a COPY of it");
        self.held.lend(|filter| {
            let file_bytes = Store::file_bytes(filter);
            let mut reader = match &mut self.dump {
                _ if offset == file_bytes => return Ok(Vec::new()),
                Progress::Spoilt if offset > 0 => return Err(CHANGED),
                _ if offset > file_bytes => return Err(Error::of("ERR the iterator is past the end of the dump")),
                Progress::Begun(reader) => reader.take().unwrap_or_default(),
                Progress::None | Progress::Spoilt => Box::default(),
            };
            let mut chunk = vec![0; (file_bytes - offset).min(CHUNK_BYTES as u64) as usize];
            reader.read_at(filter, offset, &mut chunk)?;
            self.dump = Progress::Begun((file_bytes > CHUNK_BYTES as u64).then_some(reader));
            Ok(chunk)
        })
    }
}
