//! A blocked Bloom table that is sized at compile time and holds its bytes in itself.

use core::ops::{Deref, DerefMut};

use super::blocked::{Block, Blocked};
use super::guard::{Guard, Promise};
use super::{Bits, Bloom};
use crate::plan::hash_floor;

/// The bytes of a static filter. `RATE` is the bit pattern of the rate, as floats cannot be const parameters.
#[derive(Clone)]
#[repr(align(64))]
pub struct Inline<const BLOCKS: usize, const CAPACITY: u64, const RATE: u64>([Block; BLOCKS]);

/// Panics on bad parameters, which in a constant fails the build.
const fn layout(capacity: u64, rate: f64) -> Blocked {
    assert!(rate > 0.0 && rate < 1.0, "the rate must be above 0 and below 1");
    assert!(rate > hash_floor(capacity), "the rate is too low for a 64-bit hash");
    match Blocked::sized(if capacity == 0 { 1 } else { capacity }, rate, hash_floor(capacity)) {
        Some(layout) => layout,
        None => panic!("the filter would be too large"),
    }
}

/// The number of blocks that `static_bloom_filter!` puts in the type.
#[doc(hidden)]
pub const fn static_blocks(capacity: u64, rate: f64) -> usize {
    layout(capacity, rate).blocks() as usize
}

impl<const BLOCKS: usize, const CAPACITY: u64, const RATE: u64> Bloom<Bits<Blocked, Inline<BLOCKS, CAPACITY, RATE>>> {
    pub(crate) const fn empty() -> Self {
        let layout = const {
            let layout = layout(CAPACITY, f64::from_bits(RATE));
            assert!(layout.blocks() as usize == BLOCKS, "name this type with `static_bloom_filter!`");
            layout
        };
        let promise = Promise { capacity: if CAPACITY == 0 { 1 } else { CAPACITY }, rate: f64::from_bits(RATE) };
        Self { cells: Bits { layout, bytes: Inline([[0; 64]; BLOCKS]) }, guard: Guard::new(promise) }
    }
}

impl<const BLOCKS: usize, const CAPACITY: u64, const RATE: u64> Deref for Inline<BLOCKS, CAPACITY, RATE> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.0.as_flattened()
    }
}

impl<const BLOCKS: usize, const CAPACITY: u64, const RATE: u64> DerefMut for Inline<BLOCKS, CAPACITY, RATE> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        self.0.as_flattened_mut()
    }
}
