//! Making room in a full pair of buckets.
//!
//! The search finds a whole chain of moves before it makes any, so giving up changes nothing. It
//! deepens one step at a time, which finds a shortest chain and needs no queue. The moves are then
//! made from the far end, so every entry is in the table at every moment.

use super::{Entry, SLOTS};

/// A table as the search sees it.
pub(super) trait Buckets {
    fn values(&self, bucket: u64) -> [u64; SLOTS];

    fn other(&self, entry: Entry) -> Entry;

    fn has_room(&self, bucket: u64) -> bool;

    /// Asks for buckets that are about to be read.
    #[inline(always)]
    fn prefetch(&self, _buckets: &[u64]) {}

    /// Moves an entry to its other bucket. It fails only if another thread got there first.
    fn shift(&mut self, from: Entry, to: Entry) -> bool;
}

/// The moves to consider in a jammed table: two steps from the key's own buckets take 40.
const JAMMED_LIMIT: u32 = 48;

/// The moves that are worth considering, at most `limit`. Only repeats make an overflow large, and
/// they jam parts of the table, where a long search takes microseconds and then fails.
#[inline(always)]
pub(super) fn search_limit(limit: u32, buckets: u64, overflow_entries: usize) -> u32 {
    // Bad luck alone leaves a few entries in a small table, and next to none in a large one.
    let is_jammed = overflow_entries as u64 > 16 + buckets / 1024;
    if is_jammed { limit.min(JAMMED_LIMIT) } else { limit }
}

/// Frees a slot for one of the pair and returns that one, having considered about `limit` moves at most.
#[inline(always)]
pub(super) fn vacate(buckets: &mut impl Buckets, pair: [Entry; 2], limit: u32) -> Option<Entry> {
    if limit == 0 {
        return None;
    }
    // Nearly every search ends one move away, so look at those eight buckets together.
    let moves = Moves::<{ 2 * SLOTS }>::out_of(buckets, &pair.map(|home| home.bucket));
    if let Some(slot) = moves.first_open(buckets)
        && moves.make(slot, buckets)
    {
        return Some(pair[slot / SLOTS]);
    }
    let mut search = Search { buckets, budget: limit.saturating_sub(2 * SLOTS as u32), reached_depth: true };
    let mut depth = 0;
    while core::mem::take(&mut search.reached_depth) && search.budget > 0 {
        if let Some(slot) = search.extend(&moves, pair[1].bucket, depth) {
            return Some(pair[slot / SLOTS]);
        }
        depth += 1;
    }
    None
}

/// Where each entry of some buckets could go, by column, so that working it out vectorises.
struct Moves<const M: usize> {
    from_buckets: [u64; M],
    from_values: [u64; M],
    to_buckets: [u64; M],
    to_values: [u64; M],
}

impl<const M: usize> Moves<M> {
    #[inline(always)]
    fn out_of(buckets: &impl Buckets, homes: &[u64]) -> Self {
        let mut moves = Self { from_buckets: [0; M], from_values: [0; M], to_buckets: [0; M], to_values: [0; M] };
        for (index, &home) in homes.iter().enumerate() {
            moves.from_buckets[index * SLOTS..][..SLOTS].fill(home);
            moves.from_values[index * SLOTS..][..SLOTS].copy_from_slice(&buckets.values(home));
        }
        for slot in 0..M {
            let to = buckets.other(Entry { bucket: moves.from_buckets[slot], value: moves.from_values[slot] });
            (moves.to_buckets[slot], moves.to_values[slot]) = (to.bucket, to.value);
        }
        moves
    }

    /// The first move whose bucket has room.
    #[inline(always)]
    fn first_open(&self, buckets: &impl Buckets) -> Option<usize> {
        buckets.prefetch(&self.to_buckets);
        let mut open = 0u32;
        for &bucket in self.to_buckets.iter().rev() {
            open = 2 * open + u32::from(buckets.has_room(bucket));
        }
        (open != 0).then_some(open.trailing_zeros() as usize % M)
    }

    #[inline(always)]
    fn make(&self, slot: usize, buckets: &mut impl Buckets) -> bool {
        let from = Entry { bucket: self.from_buckets[slot], value: self.from_values[slot] };
        buckets.shift(from, Entry { bucket: self.to_buckets[slot], value: self.to_values[slot] })
    }
}

struct Search<'a, B> {
    buckets: &'a mut B,
    budget: u32,
    /// Whether this round got as deep as it was allowed. If not, no later one will find more.
    reached_depth: bool,
}

impl<B: Buckets> Search<'_, B> {
    /// Makes one of `moves`, after a chain of `depth + 1` others that makes room for it.
    fn extend<const M: usize>(&mut self, moves: &Moves<M>, came_from: u64, depth: u32) -> Option<usize> {
        for (slot, &bucket) in moves.to_buckets.iter().enumerate() {
            // Copies of one key would otherwise multiply the work without reaching anything new.
            if bucket == came_from || bucket == moves.from_buckets[0] || moves.to_buckets[..slot].contains(&bucket) {
                continue;
            }
            self.budget = self.budget.checked_sub(1)?.saturating_sub(SLOTS as u32 - 1);
            let next = Moves::<SLOTS>::out_of(self.buckets, &[bucket]);
            let cleared = if depth == 0 {
                self.reached_depth = true;
                next.first_open(self.buckets).is_some_and(|open| next.make(open, self.buckets))
            } else {
                self.extend(&next, moves.from_buckets[slot], depth - 1).is_some()
            };
            if cleared {
                return moves.make(slot, self.buckets).then_some(slot);
            }
        }
        None
    }
}
