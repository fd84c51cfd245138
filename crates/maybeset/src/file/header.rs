//! The header of our own format, which `docs/file-format.md` specifies.

use crate::kinds::Counts;
use crate::kinds::bloom::{blocked::Blocked, classic::Classic, counting::Counting};
use crate::kinds::cuckoo::{SLOTS, Scheme, fixed::Fixed, growing::Growing, overflow::Record};
use crate::plan::{Geometry, MAX_EVICTION_LIMIT};
use crate::storage::read_word;
use crate::{Encoding, FormatError, Kind, Plan};

/// As in PNG: not text, and visibly changed by any transfer that treats it as text.
pub(super) const MAGIC: [u8; 8] = *b"\x89MBS\r\n\x1a\n";
pub(super) const HEADER_BYTES: usize = 128;
pub(super) const CHECKSUM_BYTES: usize = 8;

const VERSION: u16 = 1;
/// XXH3 for bytes and SplitMix64 for integers.
const HASH: u8 = 1;
const MARKED: u8 = 1;
const SEMI_SORTED: u8 = 2;
/// A counting filter that has an overflow or a memory limit, which release 0.1 does not know.
const EXACT_COUNTS: u8 = 4;

/// The byte offsets of the 64-bit fields. The bytes from `END` on are zero.
mod at {
    pub const SEED: usize = 16;
    pub const KEY_TYPE: usize = 24;
    pub const CAPACITY: usize = 32;
    pub const RATE: usize = 40;
    pub const SIZE: usize = 48;
    pub const WIDTH: usize = 56;
    pub const LEN: usize = 64;
    pub const ENTRIES: usize = 72;
    pub const OVERFLOW: usize = 80;
    pub const EVICTION_LIMIT: usize = 88;
    pub const MEMORY_LIMIT: usize = 96;
    pub const END: usize = 104;
}

/// Everything that a file says before its table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub plan: Plan,
    pub seed: u64,
    pub encoding: Encoding,
    pub counts: Counts,
    pub overflow_entries: u64,
}

impl Header {
    /// The length of the whole file. Decoding bounds every term, so this cannot wrap.
    pub(crate) fn file_len(&self) -> u64 {
        (HEADER_BYTES + CHECKSUM_BYTES) as u64 + self.plan.bytes() + self.overflow_entries * size_of::<Record>() as u64
    }

    #[cfg(feature = "alloc")]
    pub(super) fn encode(&self) -> crate::Result<[u8; HEADER_BYTES]> {
        use crate::kinds::bloom::Layout;

        let unsaveable = crate::Error::Unsupported(
            "keys hashed through std::hash::Hash are not portable, so this filter cannot be saved",
        );
        let (encoding, key_type) = self.encoding.to_stored().ok_or(unsaveable)?;
        let (kind, size, width) = match self.plan.geometry {
            Geometry::Blocked(layout) => (1, layout.units(), layout.probes()),
            Geometry::Classic(layout) => (2, layout.units(), layout.probes()),
            Geometry::Counting(layout) => (3, layout.units(), layout.probes()),
            Geometry::Fixed(scheme) => (4, scheme.buckets(), scheme.packing().value_bits()),
            Geometry::Growing(scheme) => (5, scheme.buckets(), scheme.packing().value_bits()),
        };
        let mut bytes = [0; HEADER_BYTES];
        bytes[..8].copy_from_slice(&MAGIC);
        bytes[8..10].copy_from_slice(&VERSION.to_le_bytes());
        bytes[10..14].copy_from_slice(&[kind, HASH, encoding, self.flags()]);
        for (at, word) in [
            (at::SEED, self.seed),
            (at::KEY_TYPE, key_type),
            (at::CAPACITY, self.plan.capacity),
            (at::RATE, self.plan.rate.to_bits()),
            (at::SIZE, size),
            (at::WIDTH, width.into()),
            (at::LEN, self.counts.len),
            (at::ENTRIES, self.counts.entries),
            (at::OVERFLOW, self.overflow_entries),
            (at::EVICTION_LIMIT, self.plan.eviction_limit.into()),
            (at::MEMORY_LIMIT, self.plan.memory_limit.unwrap_or(0)),
        ] {
            crate::storage::write_word(&mut bytes, at, word);
        }
        Ok(bytes)
    }

    /// Reads the header at the start of `bytes`, and checks every field.
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        if !bytes.starts_with(&MAGIC) {
            return Err(FormatError::NotAFilter);
        }
        let truncated = FormatError::Length { expected: HEADER_BYTES as u64, found: bytes.len() as u64 };
        let bytes: &[u8; HEADER_BYTES] = bytes.first_chunk().ok_or(truncated)?;
        let word = |at| read_word(bytes, at);
        let unknown = |what, value: u16| Err(FormatError::Unknown { what, value: value.into() });
        let (version, [kind, hash, encoding, flags]) = (word(8) as u16, [bytes[10], bytes[11], bytes[12], bytes[13]]);
        if version != VERSION {
            return unknown("format version", version);
        }
        if hash != HASH {
            return unknown("hash function", hash.into());
        }
        if flags & !(MARKED | SEMI_SORTED | EXACT_COUNTS) != 0 {
            return unknown("flags", flags.into());
        }
        if bytes[14..16].iter().chain(&bytes[at::END..]).any(|&byte| byte != 0) {
            return Err(FormatError::Invalid("padding"));
        }
        let (size, width) = (word(at::SIZE), u32::try_from(word(at::WIDTH)).unwrap_or(0));
        let geometry = match kind {
            1 => Blocked::new(size, width).map(Geometry::Blocked),
            2 => Classic::new(size, width).filter(|_| size % 2 == 1).map(Geometry::Classic),
            3 => Blocked::new(size, width).map(Counting).map(Geometry::Counting),
            4 => Fixed::new(size, width, flags & SEMI_SORTED != 0).map(Geometry::Fixed),
            5 => Growing::new(size, width).map(Geometry::Growing),
            _ => return unknown("kind", kind.into()),
        };
        let plan = Plan {
            geometry: geometry.ok_or(FormatError::Invalid("table size"))?,
            capacity: word(at::CAPACITY),
            rate: f64::from_bits(word(at::RATE)),
            eviction_limit: u32::try_from(word(at::EVICTION_LIMIT)).unwrap_or(u32::MAX),
            memory_limit: Some(word(at::MEMORY_LIMIT)).filter(|&limit| limit > 0),
        };
        let header = Self {
            plan,
            seed: word(at::SEED),
            encoding: Encoding::from_stored(encoding, word(at::KEY_TYPE))?,
            counts: Counts { len: word(at::LEN), entries: word(at::ENTRIES), marked: flags & MARKED != 0 },
            overflow_entries: word(at::OVERFLOW),
        };
        header.check(flags).map(|()| header)
    }

    fn flags(&self) -> u8 {
        let exact =
            self.plan.kind() == Kind::Counting && (self.overflow_entries > 0 || self.plan.memory_limit.is_some());
        u8::from(self.counts.marked) * MARKED
            + u8::from(self.plan.is_semi_sorted()) * SEMI_SORTED
            + u8::from(exact) * EXACT_COUNTS
    }

    fn check(&self, flags: u8) -> Result<(), FormatError> {
        let Self { plan, counts, .. } = self;
        let slots = plan.buckets().unwrap_or(0) * SLOTS as u64;
        let (capacities, most_keys) = match plan.geometry {
            Geometry::Fixed(scheme) => (1..=scheme.capacity(), plan.capacity),
            Geometry::Growing(scheme) => (scheme.capacity()..=scheme.capacity(), u64::MAX),
            // At 64 keys to the bit, the rate is 1 to the precision of a float.
            _ => (1..=plan.bytes() * 8 * 64, 0),
        };
        let evicts = matches!(plan.kind(), Kind::Cuckoo | Kind::Growing);
        let checks = [
            (capacities.contains(&plan.capacity), "capacity"),
            (plan.rate > 0.0 && plan.rate < 1.0, "rate"),
            // A merge or a doubling can fill the slots from the overflow's counters, and still leave some.
            (counts.len <= most_keys && counts.entries <= 2 * slots, "count of keys"),
            (
                self.overflow_entries <= if plan.kind() == Kind::Counting { 2 * plan.bytes() } else { counts.entries },
                "size of the overflow",
            ),
            (plan.eviction_limit <= if evicts { MAX_EVICTION_LIMIT } else { 0 }, "eviction limit"),
            (plan.memory_limit.is_none_or(|limit| plan.kind().removes() && limit >= plan.bytes()), "memory limit"),
            ((plan.kind().removes() || !counts.marked) && flags == self.flags(), "flags"),
        ];
        checks.into_iter().find(|&(passed, _)| !passed).map_or(Ok(()), |(_, what)| Err(FormatError::Invalid(what)))
    }
}
