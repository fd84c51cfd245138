//! The stable hash: one seeded 64-bit value per key, the same on every CPU and in every release.
//!
//! Bytes go through XXH3, which is about as fast as rapidhash and exists in more languages. Integers go through
//! SplitMix64 in every kind. A mixer of 32-bit multiplies would be a fifth faster in AVX2 batches, but slower with
//! AVX-512 and for single keys.

use core::net::IpAddr;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Key;

/// 2^64 divided by the golden ratio: odd, and as far from every simple fraction as can be.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// SplitMix64. It is a bijection, and it needs no wide multiply, so it vectorises.
#[inline(always)]
pub(crate) const fn mix(value: u64) -> u64 {
    end_mix(begin_mix(value))
}

#[inline(always)]
const fn begin_mix(value: u64) -> u64 {
    let z = value.wrapping_add(GOLDEN);
    (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9)
}

/// The second half of [`mix`], for a kernel that does other work between the two.
#[inline(always)]
pub(crate) const fn end_mix(z: u64) -> u64 {
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// Maps a hash evenly onto `0..len`, by its leading bits. This is Lemire's multiply-shift: read the
/// hash as a fraction of 2^64, and scale it. A remainder would take a division.
#[inline(always)]
pub(crate) const fn reduce(hash: u64, len: u64) -> u64 {
    ((hash as u128 * len as u128) >> 64) as u64
}

/// [`reduce`] from 32-bit multiplies, which vector units have: long multiplication by the hash's two halves.
#[inline(always)]
pub(crate) const fn reduce_in_lanes(hash: u64, len: u32) -> u64 {
    let (high, low) = (hash >> 32, hash as u32 as u64);
    (high * len as u64 + ((low * len as u64) >> 32)) >> 32
}

/// An integer in 64-bit two's complement, if it is from -2^63 to 2^64 - 1.
#[inline(always)]
pub(crate) fn narrow(value: i128) -> Option<u64> {
    (i128::from(i64::MIN)..=u64::MAX.into()).contains(&value).then_some(value as u64)
}

/// A filter's seeded hash function, as handed to [`Key::hash_key`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyHasher {
    seed: u64,
    /// Added to integers before mixing.
    offset: u64,
}

impl KeyHasher {
    /// The hash of our own format. The seed is mixed so that near seeds give unrelated filters.
    pub(crate) const fn new(seed: u64) -> Self {
        Self { seed, offset: mix(seed) }
    }

    /// The hash of PSC1, which adds the seed as it is.
    pub(crate) const fn psc1(seed: u64) -> Self {
        Self { seed, offset: seed }
    }

    pub(crate) const fn seed(self) -> u64 {
        self.seed
    }

    /// Hashes a byte string.
    #[inline(always)]
    pub fn bytes(self, bytes: &[u8]) -> u64 {
        xxh3_64_with_seed(bytes, self.seed)
    }

    /// Hashes an integer, given in two's complement.
    #[inline(always)]
    pub const fn integer(self, value: u64) -> u64 {
        end_mix(self.begin_integer(value))
    }

    /// The half of [`integer`](Self::integer) that comes before [`end_mix`].
    #[inline(always)]
    pub(crate) const fn begin_integer(self, value: u64) -> u64 {
        begin_mix(value.wrapping_add(self.offset))
    }

    /// Hashes an integer of up to 128 bits. One that fits 64, signed or not, has the hash that it has there.
    #[inline(always)]
    pub(crate) fn wide(self, value: i128) -> u64 {
        narrow(value).map_or_else(|| self.bytes(&value.to_le_bytes()), |value| self.integer(value))
    }

    /// Hashes an instant, given in nanoseconds from 1970.
    #[inline(always)]
    pub(crate) fn instant(self, nanoseconds: i128) -> u64 {
        self.bytes(&nanoseconds.to_le_bytes())
    }

    /// Hashes a UUID, whose first digits are the highest.
    #[inline(always)]
    pub(crate) fn uuid(self, uuid: u128) -> u64 {
        self.bytes(&uuid.to_be_bytes())
    }

    /// Hashes an address, taking IPv4 as its IPv6-mapped form.
    #[inline(always)]
    pub(crate) fn address(self, address: IpAddr) -> u64 {
        self.bytes(&match address {
            IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
            IpAddr::V6(address) => address.octets(),
        })
    }

    /// The hash of a null field. It has another seed, so that no value has it but by chance.
    #[inline]
    pub(crate) fn null(self) -> u64 {
        xxh3_64_with_seed(&[], !self.seed)
    }

    /// Starts the hash of a key that has several fields.
    #[inline(always)]
    pub const fn fields(self) -> Fields {
        Fields { hasher: self, state: self.offset }
    }
}

/// The hash of a key with several fields, in the making.
///
/// Each field is hashed whole, with its length, so `("ab", "c")` and `("a", "bc")` differ.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Fields {
    hasher: KeyHasher,
    state: u64,
}

impl Fields {
    /// Takes in the next field.
    #[inline(always)]
    pub fn field<K: Key + ?Sized>(self, field: &K) -> Self {
        self.hashed_field(field.hash_key(self.hasher))
    }

    #[inline(always)]
    pub(crate) const fn hashed_field(self, hash: u64) -> Self {
        Self { state: mix(self.state).wrapping_add(hash), ..self }
    }

    /// The hash of the fields so far.
    #[inline(always)]
    pub const fn finish(self) -> u64 {
        mix(self.state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mix_is_splitmix64() {
        assert_eq!(mix(0), 16294208416658607535);
        assert_eq!(mix(42), 13679457532755275413);
    }

    #[test]
    fn both_reductions_agree() {
        for len in [1, 2, 1000, 1 << 31, u32::MAX] {
            for hash in (0..10_000).map(mix).chain([0, u64::MAX]) {
                assert_eq!(reduce_in_lanes(hash, len), reduce(hash, len.into()));
            }
        }
    }
}
