//! What a generation knows about its table.

use super::{STAMPS, STRIDE, Stamped, first_live, stamps_of};
use crate::cuckoo::Scheme;
use crate::cuckoo::query::each_bucket;
use crate::error::FormatError;
use crate::raw::read_word;

/// A ledger as a file stores it: 24 little-endian words.
pub(super) type Record = [u8; 192];

/// A generation's size, the slices that it holds, and the state of its sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ledger {
    /// As it is during `newest`.
    pub scheme: Stamped,
    /// The slice in which it was made.
    pub born: u64,
    /// The last slice in which it took inserts.
    pub newest: u64,
    /// No slot holds an earlier slice than this, which is less than 15 before `newest`.
    pub oldest: u64,
    /// The same for the buckets before `cursor`. A sweep is under way while it is not `oldest`.
    pub swept_oldest: u64,
    pub cursor: u64,
    /// The entries of each stamp that is live during `newest`, and 0 for the others.
    pub counts: [u64; STAMPS as usize + 1],
}

/// The scheme during `slice` of a generation whose last inserts were in `newest`, which is no later.
#[inline(always)]
fn during(scheme: Stamped, newest: u64, slice: u64) -> Stamped {
    Stamped { live: stamps_of(first_live(slice), newest), ..scheme }
}

impl Ledger {
    pub(super) fn new(scheme: Stamped, slice: u64) -> Self {
        let (born, newest, oldest, swept_oldest) = (slice, slice, slice, slice);
        Self { scheme: during(scheme, newest, slice), born, newest, oldest, swept_oldest, cursor: 0, counts: [0; _] }
    }

    #[inline(always)]
    pub(super) fn scheme_during(&self, slice: u64) -> Stamped {
        if slice == self.newest { self.scheme } else { during(self.scheme, self.newest, slice) }
    }

    pub(super) fn live_entries(&self, slice: u64) -> u64 {
        let scheme = self.scheme_during(slice);
        (0..).zip(self.counts).filter(|&(stamp, _)| scheme.is_live(stamp)).map(|(_, count)| count).sum()
    }

    pub(super) fn encode(&self) -> Record {
        let Self { scheme, born, newest, oldest, swept_oldest, cursor, counts } = *self;
        let head =
            [scheme.buckets(), scheme.packing.value_bits().into(), newest, born, oldest, swept_oldest, cursor, 0];
        let mut words = [0; 24];
        words.iter_mut().zip(head.into_iter().chain(counts)).for_each(|(word, value)| *word = value.to_le());
        bytemuck::cast(words)
    }

    /// The scheme of a stored generation during `slice`, which is all that a lookup needs.
    #[inline]
    pub(super) fn stored_scheme(record: &Record, slice: u64) -> Option<Stamped> {
        let [buckets, value_bits, newest] = [0, 8, 16].map(|at| read_word(record, at));
        let scheme = Stamped::of(buckets, value_bits.try_into().ok()?, false)?;
        (newest <= slice).then(|| during(scheme, newest, slice))
    }

    /// Reads and checks the ledger of a filter whose clock is in `slice`.
    pub(super) fn decode(record: &Record, slice: u64) -> Result<Self, FormatError> {
        let [_, _, newest, born, oldest, swept_oldest, cursor, spare, counts @ ..]: [u64; 24] =
            core::array::from_fn(|index| read_word(record, 8 * index));
        let scheme = Self::stored_scheme(record, slice).ok_or(FormatError::Invalid("generation"))?;
        let scheme = during(scheme, newest, newest);
        let is_sweeping = oldest < swept_oldest && swept_oldest <= first_live(newest);
        let total = counts.into_iter().fold(0, u64::saturating_add);
        FormatError::unless_all([
            (born <= newest && oldest <= newest && newest - oldest < STAMPS && spare == 0, "generation"),
            (if is_sweeping { cursor < scheme.buckets() } else { swept_oldest == oldest && cursor == 0 }, "sweep"),
            (cursor.is_multiple_of(STRIDE), "sweep"),
            (counts[0] == 0 && total <= scheme.most_entries(), "count of keys"),
        ])?;
        Ok(Self { scheme, born, newest, oldest, swept_oldest, cursor, counts })
    }

    /// Checks that the table holds what this says.
    #[inline]
    pub(super) fn verify(&self, table: &[u8]) -> Result<(), FormatError> {
        let allowed = [self.oldest, self.swept_oldest].map(|oldest| stamps_of(oldest, self.newest));
        // One tally per slot, so that equal neighbours do not wait on each other.
        let (mut tallies, mut all_valid) = ([[0u64; STAMPS as usize + 1]; 4], true);
        each_bucket(self.scheme, table, |bucket, values| {
            let stored = Stamped { live: allowed[usize::from(bucket < self.cursor)], ..self.scheme };
            for (tally, value) in tallies.iter_mut().zip(values) {
                tally[(value & STAMPS) as usize] += 1;
                all_valid &= (value == 0) | stored.is_live(value);
            }
        });
        let live = |stamp: usize| u64::from(self.scheme.is_live(stamp as u64));
        let counts = core::array::from_fn(|stamp| live(stamp) * tallies.iter().map(|tally| tally[stamp]).sum::<u64>());
        FormatError::unless_all([(all_valid, "slot"), (self.counts == counts, "count of keys")])
    }
}
