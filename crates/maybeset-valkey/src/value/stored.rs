//! A value in snapshots, in append-only files and in copies.
//!
//! A snapshot has these strings:
//!
//! ```text
//! | notes | the file, in pieces | (empty) | state |
//! ```
//!
//! The state of a whole filter is a little-endian word: the published time if it expires, and otherwise 0.
//! Any other is `loading` or `lost`.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use maybeset::AnyFilter;

use super::dump::CHUNK_BYTES;
use super::items::set_clock;
use super::limits::limited;
use super::upload::Upload;
use super::{Held, NOTES, Notes, Value};
use crate::clock;
use crate::error::{Error, Result};
use crate::server::{Log, Role, Snapshot, Stored, is_loading};

const LOADING: &[u8] = b"loading";
const LOST: &[u8] = b"lost";

/// Hands on each piece that is written to it.
struct Pieces<F>(F);

impl<F: FnMut(&[u8])> Write for Pieces<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(CHUNK_BYTES)];
        self.0(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Value {
    /// Hands over as much of the file as there is, in pieces that are not empty.
    fn each_piece(&mut self, take: impl FnMut(&[u8])) -> Result<()> {
        let mut pieces = BufWriter::new(Pieces(take));
        let written = match &self.held {
            Held::Loading(upload) => pieces.write_all(upload.bytes()),
            // An append-only file then makes a key that is being loaded, and so gives no answers either.
            Held::Lost => pieces.write_all(&AnyFilter::SIGNATURE[..1]),
            _ => return self.inspect(|filter| Ok(filter.write_to(pieces)?)),
        };
        Ok(written.and_then(|()| pieces.flush()).map_err(maybeset::Error::from)?)
    }
}

impl Stored for Value {
    fn save(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        snapshot.write(&self.notes.encode());
        let written = self.each_piece(|piece| snapshot.write(piece));
        snapshot.write(&[]);
        // Not the present time: the writes that follow a fork may be from before it.
        let time = self.inspect(|filter| Ok(filter.clock().map_or(0, |_| clock::published().as_nanos() as u64)));
        match self.held {
            Held::Loading(_) => snapshot.write(LOADING),
            _ => match time.ok().filter(|_| written.is_ok()) {
                Some(time) => snapshot.write(&time.to_le_bytes()),
                None => snapshot.write(LOST),
            },
        }
        written
    }

    fn load(snapshot: &mut Snapshot) -> Result<Self> {
        const DAMAGED: Error = Error::of("ERR the value is damaged");
        let (notes, role) = (snapshot.read(Notes::decode)?, Role::of_server());
        let (mut upload, mut pushed) = (Upload::default(), Ok(None));
        while snapshot.read(|piece| {
            if !piece.is_empty() && pushed.is_ok() {
                pushed = upload.push(piece, notes.family, role);
            }
            Ok(!piece.is_empty())
        })? {}
        let filter = match pushed {
            Ok(filter) => filter,
            // A snapshot can be loaded again, but a replica gets a `RESTORE` only once.
            Err(cause) if is_loading() => return Err(cause),
            Err(cause) => return snapshot.read(|_| Self::made(Err(cause), notes.family, role)),
        };
        let held = snapshot.read(|state| match (state, filter) {
            (LOST, _) => Ok(Held::Lost),
            (LOADING, None) if !upload.bytes().is_empty() => Ok(Held::Loading(upload)),
            (time, Some(mut filter)) => {
                let time = Duration::from_nanos(u64::from_le_bytes(time.try_into().or(Err(DAMAGED))?));
                if let Some(tick) = filter.clock().and(filter.tick()) {
                    set_clock(&mut filter, clock::start_of_tick(time, tick))?;
                }
                Ok(Held::of(filter))
            }
            _ => Err(DAMAGED),
        })?;
        Ok(Self::new(held, notes))
    }

    fn rewrite(&mut self, log: &mut Log) -> Result<()> {
        let (family, mut end) = (self.notes.family, 0);
        self.each_piece(|piece| {
            end += piece.len() as u64;
            log.emit(family.loadchunk(), end.to_string().as_bytes(), Some(piece));
        })?;
        log.emit(NOTES, &self.notes.encode(), None);
        if let Ok(Some(tick)) = self.inspect(|filter| Ok(filter.clock().and(filter.tick()))) {
            let time = clock::start_of_tick(clock::published(), tick);
            log.emit(clock::ADVANCE, time.as_nanos().to_string().as_bytes(), None);
        }
        Ok(())
    }

    fn copy(&mut self) -> Result<Self> {
        let role = Role::of_server();
        let held = match &self.held {
            Held::Lost => Ok(Held::Lost),
            Held::Loading(upload) => {
                let mut copy = Upload::default();
                copy.push(upload.bytes(), self.notes.family, role).map(|_| Held::Loading(copy))
            }
            _ => self.inspect(|filter| limited(role, None, || filter.try_clone())).map(Held::of),
        };
        Self::made(held.map(|held| Self::new(held, self.notes)), self.notes.family, role)
    }

    fn memory(&mut self) -> usize {
        size_of::<Self>() + self.held.memory()
    }
}
