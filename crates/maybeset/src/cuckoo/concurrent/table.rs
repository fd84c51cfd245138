//! A shared cuckoo table: the slots, their overflow, and the count of keys.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{PoisonError, RwLock};

use super::protocol::{Shared, SharedSpill};
use super::writers::{Writers, Writing, read, write};
use crate::container::native::Stored;
use crate::container::{Sink, Source};
use crate::cuckoo::fixed::Fixed;
use crate::cuckoo::query::{each_bucket, each_pair, pair_at};
use crate::cuckoo::{Counts, Cuckoo, CuckooHeader, Entry, Scheme};
use crate::error::{BatchError, Error, Result};
use crate::key::Hashing;
use crate::raw::batch::Done;
use crate::raw::overflow::{Overflow, Spill};
use crate::raw::simd::{dispatch, prefetch, prefetch_to_write};
use crate::raw::{Buffer, Hashes, Part, SharedBuffer};
use crate::sizing::{KindInfo, Plan};
use crate::traits::table::{Allocated, Inner, Loaded, Lookup, Removes, Saved, Table};

/// The widths whose slots never straddle a word, so that one compare-and-swap changes any of them.
const FINGERPRINT_BITS: [u32; 3] = [8, 16, 32];

/// Version counters: enough that writers seldom disturb a reader, and few enough to stay cached.
const STRIPES: u64 = 1024;

/// The table of [`ConcurrentCuckooFilter`](crate::ConcurrentCuckooFilter).
pub struct ConcurrentCuckoo {
    scheme: Fixed,
    plan: Plan,
    bytes: SharedBuffer,
    versions: SharedBuffer,
    overflow: SharedOverflow,
    marked: AtomicBool,
    writers: Writers,
}

struct SharedOverflow {
    /// Lets everyone skip the lock while the overflow is empty.
    entries: AtomicUsize,
    counts: RwLock<Overflow>,
    /// For its memory limit.
    plan: Plan,
}

impl SharedOverflow {
    #[cold]
    fn edit<R>(&self, edit: impl FnOnce(&mut Overflow) -> R) -> R {
        let mut counts = write(&self.counts);
        let outcome = edit(&mut counts);
        self.entries.store(counts.len(), Release);
        outcome
    }

    #[cold]
    fn look_up(&self, entry: Entry) -> u64 {
        read(&self.counts).copies(entry)
    }
}

impl SharedSpill for SharedOverflow {
    #[inline(always)]
    fn entries(&self) -> usize {
        self.entries.load(Acquire)
    }

    #[inline(always)]
    fn copies(&self, entry: Entry) -> u64 {
        if self.entries() > 0 { self.look_up(entry) } else { 0 }
    }

    fn add(&self, entry: Entry) -> Result<()> {
        self.edit(|counts| counts.add_within(entry, 1, self.plan.room_beside()))
            .map(drop)
            .map_err(|cause| self.plan.blame_limit(cause))
    }

    #[inline(always)]
    fn take(&self, entry: Entry) -> bool {
        self.copies(entry) > 0
            && self.edit(|counts| {
                let held = counts.copies(entry) > 0;
                if held && counts.take(entry) {
                    counts.prune(entry);
                }
                held
            })
    }
}

/// Calls a closure with the table's buckets at their width.
macro_rules! with_shared {
    ($table:expr, |$shared:ident| $body:expr) => {
        match $table.fingerprint_bits() {
            8 => with_shared!($table.shared::<1, 8>(), $shared, $body),
            16 => with_shared!($table.shared::<1, 16>(), $shared, $body),
            _ => with_shared!($table.shared::<2, 32>(), $shared, $body),
        }
    };
    ($buckets:expr, $shared:ident, $body:expr) => {{
        let $shared = $buckets;
        $body
    }};
}

impl<const N: usize, const WIDTH: u32> Shared<'_, AtomicU64, SharedOverflow, N, WIDTH> {
    /// Calls `visit` with the index and the entries of each key of a batch, until it fails. If it
    /// `WRITES`, their buckets are fetched for that.
    #[inline(always)]
    fn each<const WRITES: bool, E>(
        &self,
        hashes: &dyn Hashes,
        visit: impl FnMut(usize, [Entry; 2]) -> Result<(), E>,
    ) -> Result<(), E> {
        dispatch!(|_| each_pair(
            self.scheme,
            hashes,
            // Lines that another core has written are far away, however small the table is.
            usize::MAX,
            #[inline(always)]
            |chunk, index| for home in pair_at::<Fixed>(chunk, index) {
                if WRITES { prefetch_to_write(self.address(home)) } else { prefetch(self.address(home)) }
            },
            visit,
        ))
    }
}

impl ConcurrentCuckoo {
    /// Checks that a table can be shared, and allocates what [`share`](Self::share) needs.
    pub(crate) fn versions_for(plain: &Cuckoo<Fixed>) -> Result<Buffer> {
        let packing = plain.scheme.packing();
        if packing.semi_sorted() || !FINGERPRINT_BITS.contains(&packing.value_bits()) {
            return Err(Error::Unsupported("a concurrent cuckoo filter needs plain fingerprints of 8, 16 or 32 bits"));
        }
        Buffer::zeroed(8 * STRIPES.min(plain.scheme.buckets().next_power_of_two()))
    }

    pub(crate) fn share(plain: Cuckoo<Fixed>, versions: Buffer) -> Self {
        Self {
            scheme: plain.scheme,
            plan: plain.plan,
            versions: SharedBuffer::new(versions),
            bytes: SharedBuffer::new(plain.bytes),
            overflow: SharedOverflow {
                entries: AtomicUsize::new(plain.overflow.len()),
                counts: RwLock::new(plain.overflow),
                plan: plain.plan,
            },
            marked: AtomicBool::new(plain.counts.marked),
            writers: Writers::new(plain.plan.capacity, plain.counts.len),
        }
    }

    #[inline]
    pub(crate) fn into_plain(self) -> Cuckoo<Fixed> {
        let overflow = self.overflow.counts.into_inner().unwrap_or_else(PoisonError::into_inner);
        recount(self.scheme, self.plan, self.bytes.into_inner(), overflow, self.marked.into_inner())
    }

    #[inline]
    pub(crate) fn snapshot(&self) -> Result<Cuckoo<Fixed>> {
        let _alone = self.writers.alone();
        let overflow = Overflow::collect(read(&self.overflow.counts).iter())?;
        Ok(recount(self.scheme, self.plan, self.bytes.snapshot()?, overflow, self.marked.load(Relaxed)))
    }

    #[inline(always)]
    fn fingerprint_bits(&self) -> u32 {
        self.scheme.packing().value_bits()
    }

    #[inline(always)]
    fn shared<const N: usize, const WIDTH: u32>(&self) -> Shared<'_, AtomicU64, SharedOverflow, N, WIDTH> {
        Shared {
            scheme: self.scheme,
            words: self.bytes.words(),
            versions: self.versions.words(),
            overflow: &self.overflow,
        }
    }

    #[inline(always)]
    fn pair(&self, hash: u64) -> [Entry; 2] {
        self.scheme.pair(self.scheme.locate(hash))
    }

    pub(crate) fn len(&self) -> u64 {
        self.writers.len()
    }

    /// How many more keys fit just now.
    pub(crate) fn vacancies(&self) -> u64 {
        self.plan.capacity.saturating_sub(self.len())
    }

    fn full(&self) -> Error {
        Error::Full { capacity: self.plan.capacity }
    }

    #[inline]
    pub(crate) fn add(&self, hash: u64) -> Result<()> {
        let pair = self.pair(hash);
        // The buckets are on their way while the locks are taken.
        with_shared!(self, |shared| pair.into_iter().for_each(|home| prefetch_to_write(shared.address(home))));
        self.insert_pair(&self.writers.enter(), pair)
    }

    #[inline]
    fn insert_pair(&self, writing: &Writing<'_>, pair: [Entry; 2]) -> Result<()> {
        let mut claim = writing.claim(1);
        if claim.unused == 0 {
            return Err(self.full());
        }
        with_shared!(self, |shared| shared.place(pair, self.plan.eviction_limit)).map(|()| claim.unused = 0)
    }

    #[inline]
    pub(crate) fn add_many(&self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        let writing = self.writers.enter();
        let mut claim = writing.claim(hashes.count());
        let claimed = claim.unused;
        with_shared!(self, |shared| shared.each::<true, _>(
            &Part(hashes, 0..claimed),
            #[inline(always)]
            |index, pair| {
                let placed = shared.place(pair, self.plan.eviction_limit);
                placed.map(|()| claim.unused -= 1).map_err(|cause| cause.after(index))
            },
        ))?;
        if claimed < hashes.count() { Err(self.full().after(claimed)) } else { Ok(()) }
    }

    /// Waits for other writers' removals, and stops them for good, before any key can be skipped.
    fn mark(&self) -> Writing<'_> {
        // A `clear` may come between marking and entering.
        loop {
            let writing = self.writers.enter();
            if self.marked.load(Relaxed) {
                return writing;
            }
            drop(writing);
            let _alone = self.writers.alone();
            self.marked.store(true, Relaxed);
        }
    }

    #[inline]
    pub(crate) fn add_absent(&self, hash: u64) -> Result<bool> {
        let (writing, pair) = (self.mark(), self.pair(hash));
        let present = with_shared!(self, |shared| shared.contains(pair));
        if present { Ok(false) } else { self.insert_pair(&writing, pair).map(|()| true) }
    }

    #[inline]
    pub(crate) fn add_absent_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        if hashes.count() == 0 {
            return Ok(());
        }
        let writing = self.mark();
        with_shared!(self, |shared| shared.each::<false, _>(
            hashes,
            #[inline(always)]
            |index, pair| -> Result<(), BatchError> {
                answers[index] = !shared.contains(pair);
                if answers[index] {
                    self.insert_pair(&writing, pair).map_err(|cause| cause.after(index))
                } else {
                    Ok(())
                }
            }
        ))
    }

    fn begin_removal(&self) -> Result<Writing<'_>> {
        let writing = self.writers.enter();
        if self.marked.load(Relaxed) { Err(Error::RemovalUnsound) } else { Ok(writing) }
    }

    #[inline]
    pub(crate) fn take(&self, hash: u64) -> Result<bool> {
        let writing = self.begin_removal()?;
        let removed = with_shared!(self, |shared| shared.take(self.pair(hash), true));
        writing.release(removed.into());
        Ok(removed)
    }

    #[inline]
    pub(crate) fn take_many(&self, hashes: &dyn Hashes) -> Result<usize> {
        let writing = self.begin_removal()?;
        let mut freed = writing.claim(0);
        let Ok(()) = with_shared!(self, |shared| shared.each::<true, _>(
            hashes,
            #[inline(always)]
            |_, pair| -> Done {
                freed.unused += usize::from(shared.take(pair, true));
                Ok(())
            }
        ));
        Ok(freed.unused)
    }

    pub(crate) fn erase(&self) {
        let _alone = self.writers.alone();
        self.bytes.words().iter().for_each(|word| word.store(0, Release));
        self.overflow.edit(|counts| *counts = Overflow::default());
        self.writers.reset();
        self.marked.store(false, Relaxed);
    }
}

/// A plain table of these parts. Sharing does not track the entries, so they are counted afresh.
#[inline]
fn recount(scheme: Fixed, plan: Plan, bytes: Buffer, overflow: Overflow, marked: bool) -> Cuckoo<Fixed> {
    let mut occupied = 0;
    each_bucket(scheme, &bytes, |_, values| occupied += values.into_iter().filter(|&value| value != 0).count() as u64);
    let len = overflow.iter().map(|(_, copies)| copies).fold(occupied, u64::saturating_add);
    let counts = Counts { len, entries: occupied + overflow.len() as u64, marked, has_surplus: false };
    Cuckoo { scheme, bytes, overflow, counts, plan }
}

impl Lookup for ConcurrentCuckoo {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        with_shared!(self, |shared| shared.contains(self.pair(hash)))
    }

    #[inline]
    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        let Ok(()) = with_shared!(self, |shared| shared.each::<false, _>(
            hashes,
            #[inline(always)]
            |index, pair| -> Done {
                answers[index] = shared.contains(pair);
                Ok(())
            }
        ));
    }
}

impl Table for ConcurrentCuckoo {
    fn plan(&self) -> Plan {
        self.plan
    }

    fn memory(&self) -> usize {
        self.bytes.len() + self.versions.len() + read(&self.overflow.counts).memory()
    }

    fn estimated_keys(&self) -> f64 {
        self.len() as f64
    }

    fn current_rate(&self) -> f64 {
        self.scheme.rate_at(self.len()).min(1.0)
    }

    fn room(&mut self) -> u64 {
        self.vacancies()
    }

    fn clear(&mut self) {
        self.erase();
    }

    #[inline]
    fn try_insert(&mut self, hash: u64) -> Result<()> {
        self.add(hash)
    }

    #[inline]
    fn try_insert_many(&mut self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        self.add_many(hashes)
    }

    #[inline]
    fn insert_if_absent(&mut self, hash: u64) -> Result<bool> {
        self.add_absent(hash)
    }

    #[inline]
    fn first_seen(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        self.add_absent_many(hashes, answers)
    }
}

impl Removes for ConcurrentCuckoo {
    #[inline]
    fn remove(&mut self, hash: u64) -> Result<bool> {
        self.take(hash)
    }

    #[inline]
    fn remove_many(&mut self, hashes: &dyn Hashes) -> Result<usize> {
        self.take_many(hashes)
    }

    #[inline]
    fn count(&self, hash: u64) -> u64 {
        with_shared!(self, |shared| shared.count(self.pair(hash)))
    }
}

impl Saved for ConcurrentCuckoo {
    fn file_len(&self) -> u64 {
        let (scheme, plan, overflow_entries) = (self.scheme, self.plan, self.overflow.entries() as u64);
        CuckooHeader { scheme, plan, counts: Counts::default(), overflow_entries, markers: 0 }.file_len()
    }

    #[inline]
    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        self.snapshot()?.write(hashing, sink)
    }

    /// The length must be the snapshot's, since other threads may change the overflow meanwhile.
    #[inline]
    fn write_file(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        self.snapshot()?.write_file(hashing, sink)
    }
}

impl Loaded for ConcurrentCuckoo {
    const KIND: &'static KindInfo = &KindInfo {
        size: |settings, capacity, rate| Fixed::size(settings, capacity, rate, |bits| FINGERPRINT_BITS.contains(&bits)),
        ..*Fixed::KIND
    };

    #[inline]
    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let plain = Cuckoo::read(source)?;
        Self::versions_for(&plain.table).map(|versions| plain.map(|table| Self::share(table, versions)))
    }
}

impl Allocated for ConcurrentCuckoo {
    fn empty(plan: Plan) -> Result<Self> {
        let plain = Cuckoo::empty(plan)?;
        Self::versions_for(&plain).map(|versions| Self::share(plain, versions))
    }
}

impl core::fmt::Debug for ConcurrentCuckoo {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("ConcurrentCuckoo").field("plan", &self.plan).field("len", &self.len()).finish()
    }
}
