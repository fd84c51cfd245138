//! The scheme of a cuckoo filter that doubles without its keys. It adapts InfiniFilter and the
//! Aleph filter (Dayan and others, 2023 and 2024) to cuckoo hashing.
//!
//! A key's hash is a long address, whose leading bits are its bucket.
//!
//! ```text
//! slot:  | 8-bit tag | the address bits after the bucket's | 1 | 0 ... 0 |
//! ```
//!
//! The lone 1 is the marker, which shows how many address bits the entry still has. A slot matches
//! every key of its tag whose address goes on with those bits. The other bucket belongs to the address
//! XOR an offset that the tag picks, so a move changes the stored bits too.
//!
//! **Doubling.** Each entry uses its first stored bit to choose a half of its bucket, and its marker
//! moves up. One that has no bits left is *void*, and is copied to both halves. New entries always get
//! the full length. Here is key A, with four stored bits and the address `101 1011 1...`:
//!
//! ```text
//! buckets   bucket                   slot
//! 8         101                      tag 1011 1
//! 16        1011                     tag 011 1 0
//! 32        10110                    tag 11 1 00
//! 64        101101                   tag 1 1 000
//! 128       1011011                  tag 1 0000     void
//! 256       10110110 and 10110111    tag 1 0000     in both
//! ```
//!
//! **Removal.** At 16 buckets, let key B arrive with the same tag and the address `1011 0110...`:
//!
//! ```text
//! bucket 1011:   tag 011 1 0    A's, which matches 0110 and 0111
//!                tag 0110 1     B's, which matches only 0110
//! ```
//!
//! Both slots match B. If removing B took A's entry, A (whose next bits are 0111) would be lost. So a
//! removal takes the longest match. That is safe even when the entry is another key's: its owner is
//! still covered by the shorter one, which stays.
//!
//! **Halving** is the reverse: an entry takes back its bucket's last bit, and drops its own last one if its slot is full.
//!
//! **The rate.** An entry that knows `t` bits of its address adds `2^-t / 128` to the rate, and doubling keeps
//! that sum. Each doubling then makes room for new entries that add half of a fresh table's rate,
//! so the slot width is budgeted for every doubling up to the limit.

#[cfg(feature = "alloc")]
mod census;
#[cfg(feature = "alloc")]
mod doubling;
#[cfg(feature = "alloc")]
mod filter;
#[cfg(feature = "alloc")]
mod resize;

#[cfg(feature = "alloc")]
pub use filter::GrowingCuckooFilter;

use super::codec::Packing;
use super::{Entry, SLOTS, Scheme, above_marker, evicting};
use crate::error::{Error, Result};
use crate::key::hash::mix;
use crate::sizing::{DEFAULT_RATE, KindInfo, Plan, Settings, hash_floor, too_low};

const TOO_LARGE: Error = Error::TooLarge { limit: "2^31 buckets, about 7 billion keys" };

/// A tag is never used up, so it alone can pick the other bucket. With 256 offsets, tables fill past 90%.
const TAG_BITS: u32 = 8;
/// Narrower slots would fill up with copied entries, whatever the rate asked for.
const SLOT_BITS: core::ops::RangeInclusive<u32> = 16..=56;
/// The bits in a bucket's number: from a table of under 1 KiB to one of 7 billion keys.
const BUCKET_BITS: core::ops::RangeInclusive<u32> = 5..=31;

/// Each tag's offset. Its top bit puts the two buckets in different halves at every size. Its
/// bit 7 keeps addresses so long that they reach into the tag from matching in the other bucket.
static OFFSETS: [u64; 256] = {
    let (mut offsets, mut tag) = ([0; 256], 0);
    while tag < 256 {
        offsets[tag] = mix(tag as u64) | (1 << 63) | (1 << 7);
        tag += 1;
    }
    offsets
};

/// The scheme of [`GrowingCuckooFilter`](crate::GrowingCuckooFilter).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Growing {
    bucket_bits: u32,
    /// The address bits in a new entry.
    stored_bits: u32,
    packing: Packing,
}

impl Growing {
    pub(crate) fn new(buckets: u64, slot_bits: u32) -> Option<Self> {
        let bucket_bits = buckets.trailing_zeros();
        (buckets.is_power_of_two() && BUCKET_BITS.contains(&bucket_bits) && SLOT_BITS.contains(&slot_bits)).then(|| {
            Self { bucket_bits, stored_bits: slot_bits - TAG_BITS - 1, packing: Packing::new(slot_bits, false) }
        })
    }

    /// The smallest table that takes `keys` without doubling.
    pub(crate) fn sized(keys: u64, slot_bits: u32) -> Option<Self> {
        BUCKET_BITS.filter_map(|bits| Self::new(1 << bits, slot_bits)).find(|scheme| scheme.capacity() >= keys)
    }

    fn size(settings: &Settings, capacity: u64, rate: Option<f64>) -> Result<Plan> {
        let rate = rate.unwrap_or(DEFAULT_RATE);
        let scheme = Self::sized(capacity, Self::width_for(rate)?).ok_or(TOO_LARGE)?;
        Ok(evicting(scheme.plan(scheme.capacity(), rate), settings))
    }

    /// The narrowest slots that can promise this rate.
    pub(crate) fn width_for(rate: f64) -> Result<u32> {
        let width = SLOT_BITS.into_iter().find(|&bits| Self::promise(bits) <= rate);
        width.ok_or_else(|| too_low(Self::promise(*SLOT_BITS.end())))
    }

    /// The entries at which it doubles: 90% of its slots. Beyond that, inserts slow down steeply.
    #[inline(always)]
    pub(crate) fn capacity(self) -> u64 {
        self.buckets() * SLOTS as u64 * 9 / 10
    }

    /// The lowest rate that slots of this width can promise: what a filter reaches by growing from
    /// the smallest size to the largest, twice over, so that any two such filters can merge.
    pub(crate) fn promise(slot_bits: u32) -> f64 {
        Self::sized(0, slot_bits).map_or(1.0, |smallest| 2.0 * smallest.rate_to_come(0))
    }

    /// The next size, if there is one.
    pub(crate) fn doubled(self) -> Option<Self> {
        Self::new(2 * self.buckets(), self.packing.value_bits())
    }

    /// What one entry adds to the rate, if it is `lost` bits short of the full length.
    pub(crate) fn weight(self, lost: u32) -> f64 {
        libm::scalbn(2.0, lost as i32 - (TAG_BITS + self.bucket_bits + self.stored_bits) as i32)
    }

    /// The most that the rate can still rise, in a table that holds this many entries.
    pub(crate) fn rate_to_come(self, entries: u64) -> f64 {
        let doublings = f64::from(BUCKET_BITS.end() - self.bucket_bits);
        // The room that is left now, and then the 45% of each new table that a doubling frees.
        let slots = (self.buckets() * SLOTS as u64) as f64;
        self.weight(0) * (self.capacity().saturating_sub(entries) as f64 + 0.9 * slots * doublings / 2.0)
    }

    pub(crate) fn slot_bits(self) -> u32 {
        self.packing.value_bits()
    }

    /// The address bits in a new entry, which is also the position of the marker in one that has none.
    pub(crate) fn stored_bits(self) -> u32 {
        self.stored_bits
    }

    /// What a slot's value becomes in each of its bucket's two halves: 0 where it does not go.
    #[inline(always)]
    pub(crate) fn split(self, value: u64) -> [u64; 2] {
        self.split_word(value, 1).0
    }

    /// [`split`](Self::split) for all the slots of a word at once, where `lows` has the lowest bit of each. It also
    /// counts the void entries, which go to both halves.
    #[inline(always)]
    pub(crate) fn split_word(self, word: u64, lows: u64) -> ([u64; 2], u32) {
        // The bit just below each tag: the first address bit, or the marker of a void entry.
        let firsts = lows << self.stored_bits;
        // Every bit of each slot in which one of those is set.
        let slots_of = |firsts: u64| (firsts << (TAG_BITS + 1)).wrapping_sub(firsts >> self.stored_bits);
        let tags = word & slots_of(firsts) & !((firsts << 1) - lows);
        // The later address bits and the marker. They move up into the place of the first.
        let rest = word & (firsts - lows);
        // Adding all ones to them carries into the first bit, unless they are all zero.
        let has_rest = (rest + (firsts - lows)) & firsts;
        let shorter = (tags | (rest << 1)) & slots_of(has_rest);
        let (upper, void) = (slots_of(word & firsts), word & firsts & !has_rest);
        let copies = word & slots_of(void);
        ([(shorter & !upper) | copies, (shorter & upper) | copies], void.count_ones())
    }

    /// The same entry in a smaller table.
    pub(crate) fn folded(self, Entry { bucket, value }: Entry, into: Self) -> Entry {
        let (halvings, below_tag) = (self.bucket_bits - into.bucket_bits, (2 << self.stored_bits) - 1);
        let longer = (u128::from(bucket % (1 << halvings)) << (self.stored_bits + 1)) | u128::from(value & below_tag);
        // If the marker has dropped off the end, the last bit becomes one.
        let bits = (longer >> halvings) as u64 | u64::from(value.trailing_zeros() < halvings);
        Entry { bucket: bucket >> halvings, value: (value & !below_tag) | bits }
    }

    /// The plan of this size, with another's promise and limits.
    pub(crate) fn plan_like(self, other: &Plan) -> Plan {
        Plan {
            eviction_limit: other.eviction_limit,
            memory_limit: other.memory_limit,
            ..self.plan(self.capacity(), other.rate)
        }
    }

    /// An address as a bucket, and the stored bits above a clear marker bit.
    #[inline(always)]
    fn cut(self, address: u64) -> (u64, u64) {
        (address >> (64 - self.bucket_bits), ((address << self.bucket_bits) >> (64 - self.stored_bits)) << 1)
    }
}

impl Scheme for Growing {
    const KIND: &'static KindInfo = &KindInfo {
        code: 5,
        removes: true,
        grows: true,
        evicts: true,
        size: Self::size,
        expected_rate: |plan| Self::of_plan(plan).weight(0) * plan.capacity as f64 + hash_floor(plan.capacity),
        ..KindInfo::named("growing")
    };
    const NESTED: bool = true;

    fn of(buckets: u64, slot_bits: u32, semi_sorted: bool) -> Option<Self> {
        Self::new(buckets, slot_bits).filter(|_| !semi_sorted)
    }

    /// Repeats share an entry, so there is no bound on the keys.
    fn most_keys(self, capacity: u64) -> Option<u64> {
        (capacity == self.capacity()).then_some(u64::MAX)
    }

    #[inline(always)]
    fn buckets(self) -> u64 {
        1 << self.bucket_bits
    }

    #[inline(always)]
    fn packing(self) -> Packing {
        self.packing
    }

    #[inline(always)]
    fn is_value(self, value: u64) -> bool {
        (value >> self.packing.value_bits() == 0) & (value & ((2 << self.stored_bits) - 1) != 0)
    }

    /// Only an entry with no address bits left is copied, and its marker is just below the tag.
    #[inline(always)]
    fn is_sole(self, value: u64) -> bool {
        value & ((1 << self.stored_bits) - 1) != 0
    }

    fn most_void_copies(self, rate: f64) -> u64 {
        // Each doubling uses up one stored bit, and together the void entries cannot pass the promise.
        let has_copied = self.bucket_bits - BUCKET_BITS.start() > self.stored_bits;
        if has_copied { (rate / self.weight(self.stored_bits)) as u64 + 1 } else { 0 }
    }

    #[inline(always)]
    fn locate(self, hash: u64) -> Entry {
        let (bucket, stored) = self.cut(hash);
        Entry { bucket, value: ((hash & 0xFF) << (self.stored_bits + 1)) | stored | 1 }
    }

    #[inline(always)]
    fn other(self, Entry { bucket, value }: Entry) -> Entry {
        // The offset is cut as an address is. Of its stored bits, only those that the entry still has apply.
        let (flip, stored) = self.cut(OFFSETS[usize::from((value >> (self.stored_bits + 1)) as u8)]);
        Entry { bucket: bucket ^ flip, value: value ^ (stored & above_marker(value)) }
    }
}
