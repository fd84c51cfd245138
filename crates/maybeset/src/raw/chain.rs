//! Batches for a filter that is several tables, of which only the last takes keys.

use super::Hashes;
use super::batch::CHUNK;
use super::sift::Survivors;
use crate::error::BatchError;

/// Keys that go through the tables together, and are hashed once for all of them. A target without `std`
/// may have little stack.
const SLAB: usize = if cfg!(feature = "std") { 2048 } else { 64 };

/// Answers whether any of the `tables` has each key.
pub(crate) fn ask_any<T>(
    tables: impl Iterator<Item = T> + Clone,
    ask: impl Fn(T, &dyn Hashes, &mut [bool]),
    hashes: &dyn Hashes,
    answers: &mut [bool],
) {
    let mut few = tables.clone();
    if let (Some(only), None) = (few.next(), few.next()) {
        return ask(only, hashes, answers);
    }
    // Clearing a whole slab would take longer than a short batch does.
    if answers.len() <= CHUNK {
        ask_by_slabs::<CHUNK, T>(tables, ask, hashes, answers);
    } else {
        ask_by_slabs::<SLAB, T>(tables, ask, hashes, answers);
    }
}

#[inline(never)]
fn ask_by_slabs<const KEYS: usize, T>(
    tables: impl Iterator<Item = T> + Clone,
    ask: impl Fn(T, &dyn Hashes, &mut [bool]),
    hashes: &dyn Hashes,
    answers: &mut [bool],
) {
    let (mut slab, mut found) = ([0; KEYS], [false; KEYS]);
    for (start, answers) in (0..).step_by(KEYS).zip(answers.chunks_mut(KEYS)) {
        let (slab, found) = (&mut slab[..answers.len()], &mut found[..answers.len()]);
        hashes.fill(start, slab);
        answers.fill(false);
        for table in tables.clone() {
            ask(table, &&*slab, found);
            answers.iter_mut().zip(&*found).for_each(|(answer, found)| *answer |= found);
        }
    }
}

/// Gives `add` the keys that the `closed` tables lack, in order, until it stops. It says which of them were
/// new, and so does `answers` unless it is empty. The place at which it stopped is restated for the whole batch.
pub(crate) fn add_lacking(
    closed: impl Fn(&dyn Hashes, &mut [bool]),
    mut add: impl FnMut(&dyn Hashes, &mut [bool]) -> Result<(), BatchError>,
    hashes: &dyn Hashes,
    answers: &mut [bool],
) -> Result<(), BatchError> {
    let (mut lacking, mut replies) = (Survivors::<u64, SLAB>::new(), [false; SLAB]);
    for start in (0..hashes.count()).step_by(SLAB) {
        let len = SLAB.min(hashes.count() - start);
        hashes.fill(start, lacking.start(len));
        closed(&&*lacking.states(), &mut replies[..len]);
        lacking.retain(|index| !replies[index]);
        let new = &mut replies[..lacking.states().len()];
        let outcome = add(&&*lacking.states(), new);
        if let Some(answers) = answers.get_mut(start..start + len) {
            answers.fill(false);
            lacking.places().zip(&*new).for_each(|(place, &new)| answers[place] = new);
        }
        outcome.map_err(|stop| stop.cause.after(start + lacking.places().nth(stop.inserted).unwrap_or(len)))?;
    }
    Ok(())
}
