//! Keeping hashes until their number is known and a filter can be sized.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use maybeset::KeyBatch;

/// The words kept in memory, which come to 32 MiB. The rest go to disk.
const IN_MEMORY: usize = 4 << 20;
/// The words read from disk at once.
const PIECE: usize = 32 << 10;

/// Any number of hashes.
pub struct Spool {
    held: KeyBatch,
    /// The piece that was last read from disk.
    piece: KeyBatch,
    folder: PathBuf,
    /// It has no name, so it vanishes however the run ends.
    file: Option<File>,
    /// In words, of which some formats have two to a key.
    on_disk: u64,
}

impl Spool {
    /// A spool for keys like those of the `empty` batch, which overflows into `folder`.
    pub fn new(empty: KeyBatch, folder: PathBuf) -> Self {
        Self { held: empty.clone(), piece: empty, folder, file: None, on_disk: 0 }
    }

    pub fn len(&self) -> u64 {
        self.on_disk / self.held.words_per_key() as u64 + self.held.len() as u64
    }

    pub fn extend(&mut self, keys: &KeyBatch) -> Result<()> {
        if self.file.is_none() && self.held.hashes().len() + keys.hashes().len() <= IN_MEMORY {
            return Ok(self.held.extend_from_hashes(keys.hashes())?);
        }
        self.spill(keys.hashes()).with_context(|| format!("{}: cannot set hashes aside there", self.folder.display()))
    }

    fn spill(&mut self, hashes: &[u64]) -> std::io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile_in(&self.folder)?),
        };
        self.on_disk += hashes.len() as u64;
        file.write_all(bytemuck::cast_slice(hashes))
    }

    /// Hands over every hash, in the order that they came.
    pub fn replay(&mut self, mut take: impl FnMut(&KeyBatch) -> Result<()>) -> Result<()> {
        take(&self.held)?;
        let Some(file) = &mut self.file else { return Ok(()) };
        file.rewind()?;
        let (keys, mut buffer) = (&mut self.piece, vec![0u64; PIECE]);
        for start in (0..self.on_disk).step_by(PIECE) {
            let piece = &mut buffer[..(self.on_disk - start).min(PIECE as u64) as usize];
            file.read_exact(bytemuck::cast_slice_mut(piece)).context("cannot read back the hashes set aside")?;
            keys.clear();
            keys.extend_from_hashes(piece)?;
            take(keys)?;
        }
        Ok(())
    }
}
