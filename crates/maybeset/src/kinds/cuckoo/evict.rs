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

    fn prefetch(&self, bucket: u64);

    /// Moves an entry to its other bucket. It fails only if another thread got there first.
    fn shift(&mut self, from: Entry, to: Entry) -> bool;
}

/// Frees a slot for one of the pair and returns that one, having considered about `limit` moves at most.
#[inline]
pub(super) fn vacate(buckets: &mut impl Buckets, pair: [Entry; 2], limit: u32) -> Option<Entry> {
    let mut search = Search { buckets, budget: limit, reached_depth: true };
    // Nearly every search ends one move away, so wait for those eight buckets together.
    for home in pair {
        search.moves(home.bucket).into_iter().for_each(|(_, to)| search.buckets.prefetch(to.bucket));
    }
    let mut depth = 0;
    while core::mem::take(&mut search.reached_depth) && search.budget > 0 {
        for (home, twin) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            if search.clear(home.bucket, twin.bucket, depth) {
                return Some(home);
            }
        }
        depth += 1;
    }
    None
}

struct Search<'a, B> {
    buckets: &'a mut B,
    budget: u32,
    /// Whether this round got as deep as it was allowed. If not, no later one will find more.
    reached_depth: bool,
}

impl<B: Buckets> Search<'_, B> {
    #[inline(always)]
    fn moves(&self, bucket: u64) -> [(Entry, Entry); SLOTS] {
        self.buckets.values(bucket).map(
            #[inline(always)]
            |value| (Entry { bucket, value }, self.buckets.other(Entry { bucket, value })),
        )
    }

    /// Frees a slot in `bucket` by a chain of `depth + 1` moves.
    fn clear(&mut self, bucket: u64, came_from: u64, depth: u32) -> bool {
        if self.budget == 0 {
            return false;
        }
        self.budget = self.budget.saturating_sub(SLOTS as u32);
        let moves = self.moves(bucket);
        if depth == 0 {
            self.reached_depth = true;
            let open = moves
                .iter()
                .rev()
                .fold(0u32, |open, (_, to)| (open << 1) | u32::from(self.buckets.has_room(to.bucket)));
            return moves.get(open.trailing_zeros() as usize).is_some_and(|&(from, to)| self.buckets.shift(from, to));
        }
        for (slot, &(from, to)) in moves.iter().enumerate() {
            // Copies of one key would otherwise multiply the work without reaching anything new.
            let seen = to.bucket == came_from
                || to.bucket == bucket
                || moves[..slot].iter().any(|(_, earlier)| earlier.bucket == to.bucket);
            if !seen && self.clear(to.bucket, bucket, depth - 1) {
                return self.buckets.shift(from, to);
            }
        }
        false
    }
}
