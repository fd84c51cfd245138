//! A small cuckoo filter whose every step is specified, for checking other implementations against.

use alloc::vec::Vec;

use super::walk::Walk;
use crate::error::{Error, Result};
use crate::raw::reserve;

/// Far more than any table needs, and few enough that a refusal takes milliseconds.
const MAX_KICKS: usize = 1 << 20;

/// The deterministic cuckoo contract: pre-hashed 32-bit items, buckets of two 8-bit fingerprints, a
/// fixed kick order, and rollback when an insert fails. It has no file form.
///
/// ```
/// let mut filter = maybeset::DeterministicCuckooFilter::new(8, 4)?;
/// filter.insert(0x2A00_0003)?;
/// assert_eq!(filter.buckets().nth(3), Some(&[0x2A][..]));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeterministicCuckooFilter {
    /// Filled from the front, with 0 for an empty slot.
    buckets: Vec<[u8; 2]>,
    max_kicks: usize,
}

impl DeterministicCuckooFilter {
    /// An empty filter of `buckets` buckets, a power of two up to 2^32, that makes at most
    /// `max_kicks` evictions, up to 2^20, for one insert.
    pub fn new(buckets: usize, max_kicks: usize) -> Result<Self> {
        if !buckets.is_power_of_two() || buckets.ilog2() > 32 {
            return Err(Error::InvalidArgument("the number of buckets must be a power of two, 2^32 at most"));
        }
        if max_kicks > MAX_KICKS {
            return Err(Error::InvalidArgument("the number of kicks must be 2^20 at most"));
        }
        let mut table = Vec::new();
        reserve(&mut table, buckets)?;
        table.resize(buckets, [0; 2]);
        Ok(Self { buckets: table, max_kicks })
    }

    fn locate(&self, item: u32) -> ([usize; 2], u8) {
        let (first, fingerprint) = (item as usize & (self.buckets.len() - 1), ((item >> 24) as u8).max(1));
        ([first, self.other(first, fingerprint)], fingerprint)
    }

    /// Stores one copy of an item, or fails with [`Error::Full`] and changes nothing.
    pub fn insert(&mut self, item: u32) -> Result<()> {
        let ([first, _], fingerprint) = self.locate(item);
        let placed = self.place(first, fingerprint, self.max_kicks);
        if placed { Ok(()) } else { Err(Error::Full { capacity: 2 * self.buckets.len() as u64 }) }
    }

    /// Whether the item may be present.
    pub fn contains(&self, item: u32) -> bool {
        let (homes, fingerprint) = self.locate(item);
        homes.iter().any(|&home| self.buckets[home].contains(&fingerprint))
    }

    /// Takes out one copy of an item, and says whether there was one.
    pub fn remove(&mut self, item: u32) -> bool {
        let (homes, fingerprint) = self.locate(item);
        let Some(home) = homes.into_iter().find(|&home| self.buckets[home].contains(&fingerprint)) else {
            return false;
        };
        let [first, second] = self.buckets[home];
        self.buckets[home] = [if first == fingerprint { second } else { first }, 0];
        true
    }

    /// The fingerprints in each bucket.
    pub fn buckets(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.buckets.iter().map(|slots| &slots[..slots.iter().filter(|&&slot| slot != 0).count()])
    }
}

impl Walk for DeterministicCuckooFilter {
    type Value = u8;

    fn other(&self, bucket: usize, value: u8) -> usize {
        (bucket ^ u32::from(value).wrapping_mul(0x5BD1_E995) as usize) & (self.buckets.len() - 1)
    }

    fn push(&mut self, bucket: usize, value: u8) -> bool {
        self.buckets[bucket].iter_mut().find(|slot| **slot == 0).map(|slot| *slot = value).is_some()
    }

    fn exchange(&mut self, bucket: usize, step: usize, value: u8) -> u8 {
        core::mem::replace(&mut self.buckets[bucket][step % 2], value)
    }
}
