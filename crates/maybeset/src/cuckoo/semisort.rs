//! Semi-sorted buckets, which save one bit per slot.
//!
//! The order of a bucket's values means nothing. Sorted, their four low nibbles are one of only
//! 3,876 sequences, whose rank takes 12 bits in place of 16. Each stored field is a value without
//! its low nibble, above three bits of that rank.

use super::SLOTS;

/// The rank of four nibbles in rising order, in the combinatorial number system.
const fn rank([a, b, c, d]: [u64; SLOTS]) -> u64 {
    a + b * (b + 1) / 2 + c * (c + 1) * (c + 2) / 6 + d * (d + 1) * (d + 2) * (d + 3) / 24
}

/// The nibbles of each rank, lowest first. The ranks that no bucket has give zeros.
static NIBBLES: [u16; 4096] = {
    let (mut table, mut packed) = ([0; 4096], 0);
    while packed < 1 << 16 {
        let [a, b, c, d] = [packed & 15, (packed >> 4) & 15, (packed >> 8) & 15, packed >> 12];
        if a <= b && b <= c && c <= d {
            table[rank([a, b, c, d]) as usize] = packed as u16;
        }
        packed += 1;
    }
    table
};

#[inline(always)]
pub(super) fn decode(mut fields: [u64; SLOTS]) -> [u64; SLOTS] {
    let rank = fields.iter().rev().fold(0, |rank, field| (rank << 3) | (field & 7));
    let nibbles = u64::from(NIBBLES[rank as usize]);
    for (slot, field) in fields.iter_mut().enumerate() {
        *field = ((*field >> 3) << 4) | ((nibbles >> (4 * slot)) & 15);
    }
    fields
}

#[inline(always)]
pub(super) fn encode(values: [u64; SLOTS]) -> [u64; SLOTS] {
    // Rotated, values sort by their low nibble and then by the rest, so a bucket has one encoding.
    let mut keys = values.map(|value| value.rotate_right(4));
    for (low, high) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
        (keys[low], keys[high]) = (keys[low].min(keys[high]), keys[low].max(keys[high]));
    }
    let rank = rank(keys.map(|key| key >> 60));
    for (slot, key) in keys.iter_mut().enumerate() {
        *key = ((*key << 4) >> 1) | ((rank >> (3 * slot)) & 7);
    }
    keys
}

/// `values` with the first `old` changed to `new`.
#[inline(always)]
pub(super) fn replace(mut values: [u64; SLOTS], old: u64, new: u64) -> [u64; SLOTS] {
    let mut pending = true;
    for value in &mut values {
        let here = pending & (*value == old);
        *value = core::hint::select_unpredictable(here, new, *value);
        pending &= !here;
    }
    values
}
