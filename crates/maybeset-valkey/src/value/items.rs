//! Adding, asking and deleting items.

use std::time::Duration;

use maybeset::{AnyFilter, AnyKey, BatchError, Encoding, KeyBatch, Kind};

use super::limits::{limited, within};
use super::{Held, Value};
use crate::clock;
use crate::error::{Error, Result};
use crate::server::{Arg, Role};

/// What adding does with an item that seems present.
#[derive(Clone, Copy, PartialEq)]
pub enum Adding {
    /// Skips it, or renews it if it would expire.
    IfNew,
    /// Stores another copy.
    Always,
}

/// The outcome of adding some items.
pub struct Added {
    /// For each of the leading items that were accepted, whether it counts as added.
    pub answers: Vec<bool>,
    /// Why the next one was refused.
    pub refusal: Option<Error>,
    /// Whether that was for being full, and not for memory.
    pub is_full: bool,
    /// Whether replicas need the accepted items.
    pub has_changed: bool,
    /// The time that the filter's clock moved to first. Replicas need that in any case.
    pub advanced_to: Option<Duration>,
}

/// An item is read as the shell reads a key, except that 16 bytes are also a UUID.
#[inline(always)]
fn key(encoding: Encoding, item: &Arg) -> AnyKey<'_> {
    let bytes = item.bytes();
    if matches!(encoding, Encoding::Uuid) && bytes.len() == 16 { AnyKey::Bytes(bytes) } else { AnyKey::Typed(bytes) }
}

fn hash(filter: &AnyFilter, items: &[Arg]) -> Result<KeyBatch> {
    let (mut keys, encoding) = (filter.batch(), filter.encoding());
    keys.reserve(items.len())?;
    items.iter().try_for_each(|item| keys.push(key(encoding, item)))?;
    Ok(keys)
}

/// Says which keys are new: absent, and not earlier in the batch.
fn find_new(filter: &AnyFilter, keys: &KeyBatch, new: &mut [bool]) -> Result<()> {
    filter.contains_many(keys, new)?;
    let mut absent: Vec<(u64, usize)> = keys.hashes().iter().copied().zip(0..).filter(|&(_, at)| !new[at]).collect();
    absent.sort_unstable();
    absent.dedup_by_key(|&mut (hash, _)| hash);
    new.fill(false);
    absent.into_iter().for_each(|(_, at)| new[at] = true);
    Ok(())
}

/// Inserts the keys, and sets the answers. The inner error counts the leading keys that were accepted.
fn insert(
    filter: &mut AnyFilter,
    keys: &KeyBatch,
    answers: &mut [bool],
    adding: Adding,
    role: Role,
) -> Result<Result<(), (BatchError, Option<Error>)>> {
    let (kind, holds) = (filter.kind(), Some(filter.memory_bytes()));
    // A counting filter that is refused memory gives up a count in silence, which no replica would repeat.
    let role = if kind == Kind::Counting { Role::Replays } else { role };
    Ok(match adding {
        Adding::Always => within(role, holds, || filter.insert_many(keys)),
        Adding::IfNew if kind.expires() => {
            find_new(filter, keys, answers)?;
            within(role, holds, || filter.insert_many(keys))
        }
        // `first_seen` would mark the filter, which then refuses to remove.
        Adding::IfNew if kind.removes() => {
            find_new(filter, keys, answers)?;
            let places: Vec<usize> = (0..keys.len()).filter(|&at| answers[at]).collect();
            let mut new = KeyBatch::new(keys.encoding(), filter.seed());
            new.extend_from_hashes(&places.iter().map(|&at| keys.hashes()[at]).collect::<Vec<_>>())?;
            let restated = |stop: BatchError| BatchError { inserted: places[stop.inserted], ..stop };
            within(role, holds, || filter.insert_many(&new).map_err(restated))
        }
        Adding::IfNew => within(role, holds, || filter.first_seen(keys, answers)),
    })
}

/// Moves an expiring filter to the start of the present tick, if it is not there yet.
fn advance(filter: &mut AnyFilter) -> Result<Option<Duration>> {
    let start = filter.tick().map(|tick| clock::start_of_tick(clock::now(), tick));
    let start = start.filter(|&start| Some(start) > filter.clock());
    start.map(|start| set_clock(filter, start).map(|()| start)).transpose()
}

pub(super) fn set_clock(filter: &mut AnyFilter, time: Duration) -> Result<()> {
    // It may drop a large table, which a budget frees on another thread.
    limited(Role::Replays, None, || filter.advance(time))?;
    clock::watch(filter);
    Ok(())
}

impl Value {
    pub fn contains(&mut self, items: &[Arg]) -> Result<Vec<bool>> {
        self.inspect(|filter| {
            let now = filter.clock().map_or(Duration::ZERO, |_| clock::now());
            if let [item] = items {
                return Ok(vec![filter.contains_at(key(filter.encoding(), item), now)?]);
            }
            let mut answers = vec![false; items.len()];
            filter.contains_many_at(&hash(filter, items)?, &mut answers, now)?;
            Ok(answers)
        })
    }

    pub fn count(&mut self, item: &Arg) -> Result<u64> {
        self.inspect(|filter| Ok(filter.count(key(filter.encoding(), item))?))
    }

    /// The items that it holds.
    pub fn len(&mut self) -> Result<u64> {
        let counted = self.notes.items;
        self.inspect(|filter| Ok(filter.live_keys_at(clock::now()).unwrap_or(counted)))
    }

    /// Adds items in order, until one is refused. If any is not of the filter's key type, none is added.
    pub fn add(&mut self, items: &[Arg], adding: Adding, role: Role) -> Result<Added> {
        let full = self.notes.family.pick(Error::of("ERR non scaling filter is full"), Error::of("Filter is full"));
        let (is_fixed, has_sent_clock) = (self.notes.expansion == 0, self.has_sent_clock);
        let added = self.held.change(|filter| {
            let (keys, mut answers) = (hash(filter, items)?, vec![true; items.len()]);
            let advanced_to = match role {
                Role::Decides => advance(filter)?.or(filter.clock().filter(|_| !has_sent_clock)),
                Role::Replays => None,
            };
            let (mut refusal, mut is_full) = (None, false);
            if let Err((BatchError { inserted, cause }, limit)) = insert(filter, &keys, &mut answers, adding, role)? {
                answers.truncate(inserted);
                is_full = is_fixed && matches!(cause, maybeset::Error::Full { .. } | maybeset::Error::Limit { .. });
                refusal = Some(if is_full { full } else { limit.unwrap_or_else(|| cause.into()) });
            }
            let has_changed = answers.contains(&true) || (filter.clock().is_some() && !answers.is_empty());
            Ok(Added { answers, refusal, is_full, has_changed, advanced_to })
        })?;
        self.has_sent_clock |= added.advanced_to.is_some();
        self.notes.items = self.notes.items.saturating_add(added.answers.iter().map(|&new| u64::from(new)).sum());
        if added.has_changed || added.advanced_to.is_some() {
            self.dump.note_change();
        }
        if let (Role::Replays, Some(refusal)) = (role, &added.refusal) {
            // Only accepted items are sent on, so this copy would answer "no" for some that the primary has.
            self.held = Held::out_of_step(refusal);
        }
        Ok(added)
    }

    /// Deletes one copy, and says whether there was one.
    pub fn delete(&mut self, item: &Arg) -> Result<bool> {
        // It may finish a doubling, and so drop a large table.
        let remove =
            |filter: &mut AnyFilter| limited(Role::Replays, None, || filter.remove(key(filter.encoding(), item)));
        let found = self.held.change(remove)?;
        if found {
            self.notes.items = self.notes.items.saturating_sub(1);
            self.notes.deleted = self.notes.deleted.saturating_add(1);
            self.dump.note_change();
        }
        Ok(found)
    }

    /// Moves to the smallest table that holds the items.
    pub fn compact(&mut self, role: Role) -> Result<()> {
        self.dump.note_change();
        let outcome = self.held.change(|filter| limited(role, None, || filter.shrink_to_fit()));
        if let (Role::Replays, Err(cause)) = (role, &outcome) {
            self.held = Held::out_of_step(cause);
        }
        outcome
    }

    /// Repeats a primary's move of the filter's clock.
    pub fn advance(&mut self, time: Duration) -> Result<()> {
        self.dump.note_change();
        self.held.change(|filter| set_clock(filter, time))
    }
}
