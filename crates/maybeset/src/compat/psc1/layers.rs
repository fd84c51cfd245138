//! The table of `std.sketch.cuckoo`.
//!
//! Layer `j` has `initial * 2^j` buckets of four 16-bit fingerprints. A key goes into the oldest
//! layer that will take it, and a lookup asks them all, so both the time and the rate (up to
//! 1.2e-4 a layer) rise with the layers.

use crate::cuckoo::codec::{Codec, Packing};
use crate::key::hash::mix;
use crate::raw::simd::prefetch;
use crate::raw::{Hashes, batch};
use crate::traits::table::Lookup;
#[cfg(feature = "alloc")]
use {
    crate::compat::walk::Walk,
    crate::error::{Error, Result},
    crate::raw::reserve,
    alloc::vec::Vec,
};

pub(crate) const MAX_INITIAL_BUCKETS: u64 = 1 << 20;
pub(crate) const MAX_BUCKETS: u64 = 1 << 24;
#[cfg(feature = "alloc")]
const MAX_STEPS: usize = 256;

/// Four little-endian fingerprints, with 0 for an empty slot.
pub(crate) type Bucket = [u8; 8];

const CODEC: Codec<1, 16, false> = Codec(Packing::new(16, false));

#[inline(always)]
fn fingerprint(hash: u64) -> u16 {
    ((hash >> 32) as u16).max(1)
}

#[inline(always)]
fn other(layer: &[Bucket], bucket: usize, fingerprint: u16) -> usize {
    (bucket ^ mix(fingerprint.into()) as usize) & (layer.len() - 1)
}

#[inline(always)]
fn homes(layer: &[Bucket], hash: u64) -> [usize; 2] {
    let first = hash as usize & (layer.len() - 1);
    [first, other(layer, first, fingerprint(hash))]
}

/// Layers that can be listed, owned or borrowed.
pub trait Layers {
    /// The layers, oldest first.
    fn layers(&self) -> impl Iterator<Item = &[Bucket]>;
}

impl<T: Layers> Lookup for T {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        let mut hits = 0;
        for layer in self.layers() {
            for home in homes(layer, hash) {
                hits |= CODEC.hits([u64::from_le_bytes(layer[home])], fingerprint(hash).into(), false);
            }
        }
        hits != 0
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        // The small old layers stay cached by themselves.
        let large = || self.layers().filter(|layer| layer.len() >= 1 << 14);
        batch::each(
            hashes,
            large().map(size_of_val).sum(),
            |hash| {
                large().for_each(|layer| homes(layer, hash).into_iter().for_each(|home| prefetch(layer[home].as_ptr())))
            },
            |index, hash| answers[index] = self.contains(hash),
        );
    }
}

/// Layers that lie one after another, as in a file.
#[derive(Clone, Copy)]
pub struct Stacked<'a> {
    pub(crate) initial: usize,
    pub(crate) buckets: &'a [Bucket],
}

impl Layers for Stacked<'_> {
    #[inline(always)]
    fn layers(&self) -> impl Iterator<Item = &[Bucket]> {
        let (mut rest, mut len) = (self.buckets, self.initial);
        core::iter::from_fn(move || {
            let layer = rest.split_off(..len)?;
            len *= 2;
            Some(layer)
        })
    }
}

/// The table of [`LayeredCuckooFilter`](crate::LayeredCuckooFilter).
#[cfg(feature = "alloc")]
#[derive(Clone, PartialEq)]
pub struct Layered {
    layers: Vec<Layer>,
    pub(crate) max_buckets: u64,
}

#[cfg(feature = "alloc")]
#[derive(Clone, PartialEq)]
struct Layer {
    buckets: Vec<Bucket>,
    occupied: u64,
}

#[cfg(feature = "alloc")]
impl Layers for Layered {
    #[inline(always)]
    fn layers(&self) -> impl Iterator<Item = &[Bucket]> {
        self.layers.iter().map(|layer| &layer.buckets[..])
    }
}

#[cfg(feature = "alloc")]
impl Layered {
    pub(crate) fn new(initial_buckets: u64, max_buckets: u64) -> Result<Self> {
        if !initial_buckets.is_power_of_two() || initial_buckets > MAX_INITIAL_BUCKETS {
            return Err(Error::InvalidArgument("the initial number of buckets must be a power of two, 2^20 at most"));
        }
        if !(initial_buckets..=MAX_BUCKETS).contains(&max_buckets) {
            return Err(Error::InvalidArgument("the bucket limit must be from the initial number of buckets to 2^24"));
        }
        let mut table = Self { layers: Vec::new(), max_buckets };
        table.add_layer(initial_buckets as usize)?;
        Ok(table)
    }

    pub(crate) fn copy_of(layers: &impl Layers, max_buckets: u64) -> Result<Self> {
        let mut table = Self { layers: Vec::new(), max_buckets };
        for buckets in layers.layers() {
            let layer = table.add_layer(buckets.len())?;
            layer.buckets.copy_from_slice(buckets);
            layer.occupied = occupied(buckets);
        }
        Ok(table)
    }

    pub(crate) fn len(&self) -> u64 {
        self.layers.iter().map(|layer| layer.occupied).sum()
    }

    pub(crate) fn buckets(&self) -> u64 {
        self.layers().map(|layer| layer.len() as u64).sum()
    }

    /// A bound on the rate: in each layer, a stranger meets the keys of two buckets.
    pub(crate) fn current_rate(&self) -> f64 {
        self.layers.iter().map(|layer| 2.0 * layer.occupied as f64 / layer.buckets.len() as f64 / 65535.0).sum()
    }

    fn add_layer(&mut self, len: usize) -> Result<&mut Layer> {
        if self.buckets() + len as u64 > self.max_buckets {
            return Err(Error::Limit { limit: self.max_buckets, unit: "buckets" });
        }
        let (mut buckets, index) = (Vec::new(), self.layers.len());
        reserve(&mut self.layers, 1)?;
        reserve(&mut buckets, len)?;
        buckets.resize(len, [0; 8]);
        self.layers.push(Layer { buckets, occupied: 0 });
        Ok(&mut self.layers[index])
    }

    /// Stores a key, and returns its layer.
    pub(crate) fn insert(&mut self, hash: u64) -> Result<usize> {
        let mut draws = Draws { state: hash, slots: [0; MAX_STEPS], len: 0, buckets: [0; MAX_STEPS] };
        let mut place = |Layer { buckets, occupied }: &mut Layer| {
            let [first, _] = homes(buckets, hash);
            // In a layer with no empty slot the walk could only fail and be undone.
            let placed = *occupied < 4 * buckets.len() as u64
                && LayerWalk { layer: buckets, draws: &mut draws }.place(first, fingerprint(hash), MAX_STEPS);
            *occupied += u64::from(placed);
            placed
        };
        if let Some(index) = self.layers.iter_mut().position(&mut place) {
            return Ok(index);
        }
        place(self.add_layer(self.layers[0].buckets.len() << self.layers.len())?);
        Ok(self.layers.len() - 1)
    }

    pub(crate) fn remove(&mut self, hash: u64, layer: usize) -> Result<bool> {
        let layer = self
            .layers
            .get_mut(layer)
            .ok_or(Error::InvalidArgument("the receipt names a layer that this filter lacks"))?;
        let homes = homes(&layer.buckets, hash);
        // The format interleaves the two buckets, which decides where the hole is left.
        for (slot, home) in (0..4).flat_map(|slot| homes.map(|home| (slot, home))) {
            let slot = &mut layer.buckets[home].as_chunks_mut().0[slot];
            if *slot == fingerprint(hash).to_le_bytes() {
                *slot = [0; 2];
                layer.occupied -= 1;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The slots that are not empty.
pub(crate) fn occupied(buckets: &[Bucket]) -> u64 {
    buckets.as_flattened().as_chunks().0.iter().filter(|&&slot| slot != [0; 2]).count() as u64
}

/// The slots that a key's steps take. They are the same in every layer, so each is drawn once.
#[cfg(feature = "alloc")]
struct Draws {
    state: u64,
    slots: [u8; MAX_STEPS],
    len: usize,
    /// Where each step of the latest walk was.
    buckets: [u32; MAX_STEPS],
}

#[cfg(feature = "alloc")]
struct LayerWalk<'a> {
    layer: &'a mut [Bucket],
    draws: &'a mut Draws,
}

#[cfg(feature = "alloc")]
impl Walk for LayerWalk<'_> {
    type Value = u16;

    #[inline(always)]
    fn other(&self, bucket: usize, value: u16) -> usize {
        other(self.layer, bucket, value)
    }

    #[inline(always)]
    fn origin(&self, step: usize, _: usize, _: u16) -> usize {
        self.draws.buckets[step] as usize
    }

    #[inline(always)]
    fn push(&mut self, bucket: usize, value: u16) -> bool {
        let slots = self.layer[bucket].as_chunks_mut().0;
        slots.iter_mut().find(|slot| **slot == [0; 2]).map(|slot| *slot = value.to_le_bytes()).is_some()
    }

    #[inline(always)]
    fn exchange(&mut self, bucket: usize, step: usize, value: u16) -> u16 {
        let draws = &mut *self.draws;
        draws.buckets[step] = bucket as u32;
        if step == draws.len {
            draws.state = mix(draws.state.wrapping_add(step as u64));
            draws.slots[step] = draws.state as u8;
            draws.len += 1;
        }
        let slot = &mut self.layer[bucket].as_chunks_mut().0[usize::from(draws.slots[step] & 3)];
        u16::from_le_bytes(core::mem::replace(slot, value.to_le_bytes()))
    }
}

#[cfg(feature = "alloc")]
impl core::fmt::Debug for Layered {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Layered").field("layers", &self.layers.len()).field("len", &self.len()).finish()
    }
}
