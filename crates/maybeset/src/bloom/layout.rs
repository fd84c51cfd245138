//! Where a key's cells lie, and the calls that follow from that alone.

use super::fill::Fill;
use super::guard::Promise;
use crate::error::{Error, Result};
use crate::raw::sift::Survivors;
use crate::raw::simd::dispatch;
use crate::raw::{Hashes, batch, words};
use crate::sizing::{KindInfo, Plan, Shape, too_low};

/// Tables from this size on are taken to be in main memory. There, sifting strangers out repays its
/// extra pass unless nearly every key is a member.
const SIFT_FROM_BYTES: usize = 64 << 20;
/// With this many probes it pays even in the caches.
const SIFT_FROM_PROBES: u32 = 12;
/// Keys that are sifted together. The survivors must still be enough to keep the prefetcher busy.
const SLAB: usize = 2048;

/// Where a key's cells lie in a table, and how to read and set them.
///
/// A key makes [`probes`](Self::probes) probes. Each is decided by a 64-bit state, of which the
/// first is the key's hash, and stays within the one unit of the table that the state reduces to.
pub trait Layout: Fill + PartialEq + Send + Sync {
    /// The kind that has this layout.
    const KIND: &'static KindInfo;
    /// The bits in a unit.
    const UNIT_BITS: u64;
    /// The cells that one probe sets.
    const CELLS_PER_PROBE: u64;
    /// The cells in a unit.
    const UNIT_CELLS: u64 = Self::UNIT_BITS;

    /// The layout of so many units and probes, if the kind allows it.
    fn of(units: u64, probes: u32) -> Option<Self>;

    /// The units in the table.
    fn units(self) -> u64;

    /// The probes per key.
    fn probes(self) -> u32;

    /// The same table, probed this many times.
    fn with_probes(self, probes: u32) -> Self;

    /// The state of the probe after this one.
    fn next(self, state: u64) -> u64;

    /// The places of a key's cells, as [`occupied`](Self::occupied) numbers them.
    fn cells_of(self, hash: u64) -> impl Iterator<Item = u64> + Clone;

    /// Asks for the cache lines of a key.
    fn prefetch(self, table: *const u8, hash: u64);

    /// Whether all the key's cells are set.
    fn test<S: fearless_simd::Simd>(self, simd: S, table: &[u8], hash: u64) -> bool;

    /// [`test`](Self::test) at the current SIMD level.
    #[inline]
    fn contains(self, table: &[u8], hash: u64) -> bool {
        dispatch!(|simd| self.test(simd, table, hash))
    }

    /// Answers for a batch.
    fn contains_many(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        // Three cells stop seven strangers in eight.
        let early = 3u64.div_ceil(Self::CELLS_PER_PROBE) as u32;
        let worthwhile = table.len() >= SIFT_FROM_BYTES || self.probes() >= SIFT_FROM_PROBES;
        if worthwhile && self.probes() >= 2 * early && answers.len() >= 4 * batch::CHUNK {
            sift(self, early, table, hashes, answers);
        } else {
            self.probe_many(table, hashes, answers);
        }
    }

    /// Answers for a batch by making every probe.
    fn probe_many(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        contains_each(self, table, hashes, answers);
    }

    /// The table as one bit for each cell: whether it is set.
    #[inline(always)]
    fn occupied(table: &[u8]) -> impl Iterator<Item = u64> {
        words(table)
    }

    /// Whether one cell is set.
    fn is_set(table: &[u8], cell: u64) -> bool {
        table[(cell / 8) as usize] >> (cell % 8) & 1 != 0
    }

    /// How many of a key's cells are clear. Two of its probes may share a cell, which counts once.
    fn clear_cells(self, table: &[u8], hash: u64) -> u64 {
        let is_first = |index, cell| !self.cells_of(hash).take(index).any(|earlier| earlier == cell);
        let cells = self.cells_of(hash).enumerate();
        cells.filter(|&(index, cell)| !Self::is_set(table, cell) && is_first(index, cell)).count() as u64
    }

    /// The bytes in the table, which are whole words.
    fn bytes(self) -> u64 {
        (self.units() * Self::UNIT_BITS).div_ceil(64) * 8
    }

    /// The plan of a table of this layout.
    fn plan(self, Promise { capacity, rate }: Promise) -> Plan {
        let shape = Shape::Cells { cells: self.cells(), per_key: self.cells_per_key() as u32 };
        Plan { kind: Self::KIND, shape, bytes: self.bytes(), capacity, rate, eviction_limit: 0, memory_limit: None }
    }

    /// The layout that made this plan.
    fn of_plan(plan: &Plan) -> Self {
        let shape = plan.cells().zip(plan.hashes());
        let layout =
            shape.and_then(|(cells, hashes)| Self::of(cells / Self::UNIT_CELLS, hashes / Self::CELLS_PER_PROBE as u32));
        layout.expect("a kind is given only its own plans")
    }

    /// Fails unless keys have the same cells in both layouts.
    fn check_same(self, other: Self) -> Result<()> {
        Error::unless_same("size in bits", self.units() * Self::UNIT_BITS, other.units() * Self::UNIT_BITS)?;
        Error::unless_same("number of hashes per key", self.cells_per_key(), other.cells_per_key())
    }
}

/// A layout whose cells are single bits, so that setting one twice changes nothing.
pub trait BitLayout: Layout {
    /// Sets the key's cells, and says whether any was clear.
    fn set<S: fearless_simd::Simd>(self, simd: S, table: &mut [u8], hash: u64) -> bool;

    /// [`set`](Self::set) at the current SIMD level.
    fn insert(self, table: &mut [u8], hash: u64) -> bool;

    /// Makes one probe for each state, in the part of the table that starts at unit `first`.
    fn apply(self, region: &mut [u8], first: u64, states: &[u64]);

    /// Inserts a batch.
    fn insert_many(self, table: &mut [u8], hashes: &dyn Hashes) {
        insert_each(self, table, hashes, |_, _| ());
    }

    /// Inserts a batch in order, and answers whether each key was new.
    fn insert_and_answer(self, table: &mut [u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        insert_each(self, table, hashes, |index, new| answers[index] = new);
    }
}

/// The plan of the layout that `sized` finds, given that the hash itself takes `floor` of the rate.
pub(super) fn plan_above<L: Layout>(floor: f64, promise: Promise, sized: impl FnOnce() -> Option<L>) -> Result<Plan> {
    // A floor of 1e-7 takes more keys than any table holds, and then that is the thing to say.
    if promise.rate <= floor && floor < 1e-7 {
        return Err(too_low(floor));
    }
    (promise.rate > floor).then(sized).flatten().map(|layout| layout.plan(promise)).ok_or(TOO_LARGE)
}

pub(super) const TOO_LARGE: Error =
    Error::TooLarge { limit: "2^41 bits or counters, about 200 billion keys at 1%, or half that if split" };

/// The states of a key's probes.
#[inline(always)]
pub(super) fn states<L: Layout>(layout: L, mut hash: u64) -> impl Iterator<Item = u64> + Clone {
    (0..layout.probes()).map(
        #[inline(always)]
        move |_| {
            let next = layout.next(hash);
            core::mem::replace(&mut hash, next)
        },
    )
}

pub(super) fn contains_each<L: Layout>(layout: L, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
    dispatch!(|simd| batch::each(
        hashes,
        table.len(),
        #[inline(always)]
        |hash| layout.prefetch(table.as_ptr(), hash),
        #[inline(always)]
        |index, hash| answers[index] = layout.test(simd, table, hash),
    ));
}

pub(super) fn insert_each<L: BitLayout>(
    layout: L,
    table: &mut [u8],
    hashes: &dyn Hashes,
    mut answer: impl FnMut(usize, bool),
) {
    let start = table.as_ptr();
    dispatch!(|simd| batch::each(
        hashes,
        table.len(),
        #[inline(always)]
        |hash| layout.prefetch(start, hash),
        #[inline(always)]
        |index, hash| answer(index, layout.set(simd, table, hash)),
    ));
}

/// Answers for a batch in two rounds: `early` probes for every key, and the rest for those that passed.
#[inline(never)]
fn sift<L: Layout>(layout: L, early: u32, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
    let (first, rest) = (layout.with_probes(early), layout.with_probes(layout.probes() - early));
    let (mut survivors, mut late) = (Survivors::<u64, SLAB>::new(), [false; SLAB]);
    for (start, answers) in (0..).step_by(SLAB).zip(answers.chunks_mut(SLAB)) {
        hashes.fill(start, survivors.start(answers.len()));
        first.probe_many(table, &&*survivors.states(), answers);
        survivors.retain(|index| answers[index]);
        let states = survivors.states();
        for _ in 0..early {
            states.iter_mut().for_each(|state| *state = layout.next(*state));
        }
        rest.probe_many(table, &&*states, &mut late[..states.len()]);
        survivors.places().zip(&late).for_each(|(place, &answer)| answers[place] = answer);
    }
}
