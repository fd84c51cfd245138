//! Building a frozen filter from more keys than memory holds.
//!
//! Hashes go to one of several files by their leading bits. Each file is then small enough to be sorted and rid
//! of repeats, which gives the count, and read once more to be solved.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result};
use maybeset::{AnyFilter, Builder, KeyBatch};

use super::recent::Recent;
use crate::input::Stream;

/// The hashes kept in memory, which come to 256 MiB. With any more, all go to disk.
const IN_MEMORY: usize = 32 << 20;
/// A billion keys then make files of 120 MiB, and no system's limit on open files is near.
const PART_BITS: u32 = 6;
/// The hashes read from disk at once.
const PIECE: usize = 1 << 20;

/// A frozen filter of the stream's keys, which `model` is like. Hashes wait in `folder` if they are many.
pub fn build(builder: Builder<AnyFilter>, model: &AnyFilter, stream: &mut Stream, folder: &Path) -> Result<AnyFilter> {
    let (mut held, mut recent) = (model.batch(), Recent::new(model.batch()));
    while held.len() <= IN_MEMORY {
        let Some(batch) = stream.next()? else { return Ok(builder.freeze(held)?) };
        held.extend_from_hashes(recent.without_repeats(batch.keys())?.hashes())?;
    }
    let in_folder = || format!("{}: cannot set hashes aside there", folder.display());
    let mut parts = Parts::new(folder).with_context(in_folder)?;
    parts.extend(held.hashes()).with_context(in_folder)?;
    drop(held);
    while let Some(batch) = stream.next()? {
        parts.extend(recent.without_repeats(batch.keys())?.hashes()).with_context(in_folder)?;
    }
    parts
        .freeze(builder, &model.batch())
        .map_err(|error| if error.is::<maybeset::Error>() { error } else { error.context(in_folder()) })
}

/// Files that have no names, so they vanish however the run ends.
struct Parts(Vec<BufWriter<File>>);

impl Parts {
    fn new(folder: &Path) -> io::Result<Self> {
        let part = |_| tempfile::tempfile_in(folder).map(|file| BufWriter::with_capacity(64 << 10, file));
        (0..1 << PART_BITS).map(part).collect::<io::Result<_>>().map(Self)
    }

    fn extend(&mut self, hashes: &[u64]) -> io::Result<()> {
        hashes.iter().try_for_each(|hash| self.0[(hash >> (64 - PART_BITS)) as usize].write_all(&hash.to_ne_bytes()))
    }

    fn freeze(self, builder: Builder<AnyFilter>, model: &KeyBatch) -> Result<AnyFilter> {
        let mut files = self.0.into_iter().map(BufWriter::into_inner).collect::<Result<Vec<_>, _>>()?;
        let distinct = files.iter_mut().map(keep_distinct).sum::<Result<u64>>()?;
        let mut freezer = builder.freezer(model, distinct)?;
        files.into_iter().try_for_each(|mut file| each_piece(&mut file, |piece| Ok(freezer.extend(piece)?)))?;
        Ok(freezer.finish()?)
    }
}

/// Sorts a file's hashes, drops the repeats, and counts the rest. Memory follows those, and not the repeats.
fn keep_distinct(file: &mut File) -> Result<u64> {
    let (mut hashes, mut distinct) = (Vec::new(), 0);
    let tidy = |hashes: &mut Vec<u64>| {
        hashes.sort_unstable();
        hashes.dedup();
        hashes.len()
    };
    each_piece(file, |piece| {
        hashes.extend_from_slice(piece);
        if hashes.len() > IN_MEMORY.max(2 * distinct) {
            distinct = tidy(&mut hashes);
        }
        Ok(())
    })?;
    distinct = tidy(&mut hashes);
    file.rewind()?;
    file.write_all(bytemuck::cast_slice(&hashes))?;
    file.set_len(8 * distinct as u64)?;
    Ok(distinct as u64)
}

fn each_piece(file: &mut File, mut take: impl FnMut(&[u64]) -> Result<()>) -> Result<()> {
    let (len, mut buffer) = (file.metadata()?.len() / 8, vec![0u64; PIECE]);
    file.rewind()?;
    for start in (0..len).step_by(PIECE) {
        let piece = &mut buffer[..(len - start).min(PIECE as u64) as usize];
        file.read_exact(bytemuck::cast_slice_mut(piece))?;
        take(piece)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use maybeset::{Encoding, Kind};

    use super::*;

    #[test]
    fn hashes_on_disk_give_the_file_of_those_in_memory() {
        let builder = AnyFilter::builder(Kind::Frozen, Encoding::Integer).rate(1e-4).seed(3);
        let (model, folder) = (KeyBatch::new(Encoding::Integer, 3), tempfile::tempdir().unwrap());
        for count in [0, 5, 2_200_000] {
            let (mut keys, mut parts) = (model.clone(), Parts::new(folder.path()).unwrap());
            keys.extend(&Vec::from_iter((0..count).chain(0..count / 2))).unwrap();
            parts.extend(keys.hashes()).unwrap();
            assert!(parts.freeze(builder, &model).unwrap() == builder.freeze(keys).unwrap());
        }
    }
}
