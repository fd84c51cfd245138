//! A block as a vector of eight lanes, with one bit of a probe in each.

use core::fmt::Debug;
use core::ops::{BitAnd, BitOr, Not, Shl, Shr};

use fearless_simd::Simd;

use crate::raw::simd::{dispatch, prefetch};

/// The bytes of a block. Each width says how to load and compare its lanes, and all the rest is shared.
pub trait Block: bytemuck::Pod + Debug + Eq + Send + Sync {
    /// The name of the kind that has such blocks.
    const NAME: &'static str;
    /// That kind's number in a file.
    const CODE: u8;
    /// The bits in a lane.
    const LANE_BITS: u32 = size_of::<Self>() as u32;

    /// The eight lanes, in registers.
    type Lanes<S: Simd>: Lanes;

    /// Its lanes, which are little-endian.
    fn load<S: Simd>(&self, simd: S) -> Self::Lanes<S>;

    /// The reverse of [`load`](Self::load).
    fn store<S: Simd>(&mut self, lanes: Self::Lanes<S>);

    /// Lanes that have only their top bit set.
    fn top_bits<S: Simd>(simd: S) -> Self::Lanes<S>;

    /// A probe's [`shifts`](Self::shifts), one to a lane.
    fn widen<S: Simd>(simd: S, shifts: u64) -> Self::Lanes<S>;

    /// Whether no lane has any bit set.
    fn is_zero<S: Simd>(simd: S, lanes: Self::Lanes<S>) -> bool;

    /// For each of eight keys, whether all its lanes have their top bit set.
    fn all_top_bits<S: Simd>(simd: S, lanes_of: impl Fn(usize) -> Self::Lanes<S>) -> [bool; 8];

    /// A table as blocks.
    #[inline(always)]
    fn all(table: &[u8]) -> &[Self] {
        bytemuck::cast_slice(&table[..table.len() / size_of::<Self>() * size_of::<Self>()])
    }

    /// [`all`](Self::all), to change them.
    #[inline(always)]
    fn all_mut(table: &mut [u8]) -> &mut [Self] {
        let whole = table.len() / size_of::<Self>() * size_of::<Self>();
        bytemuck::cast_slice_mut(&mut table[..whole])
    }

    /// Byte `j` of the result is how far the probe's bit is below the top of lane `j`.
    ///
    /// The keys of one block share their leading bits, so the low half is multiplied into them. The
    /// factor is even, which makes this step one to one, and near `3 * 2^30`, so that the product covers
    /// the last lane's bits evenly.
    #[inline(always)]
    fn shifts(state: u64) -> u64 {
        (state ^ (state as u32 as u64 * 0xC01D_5A96)) & u64::from_le_bytes([Self::LANE_BITS as u8 - 1; 8])
    }

    /// Asks for one block of a table.
    #[inline(always)]
    fn prefetch(table: *const u8, block: usize) {
        prefetch(table.wrapping_add(block.wrapping_mul(size_of::<Self>())));
    }

    /// The block, shifted so that the probe's bit is at the top of each lane. A lane's sign then says whether
    /// it is set, which takes no mask and no comparison.
    #[inline(always)]
    fn shifted<S: Simd>(&self, simd: S, shifts: u64) -> Self::Lanes<S> {
        self.load(simd) << Self::widen(simd, shifts)
    }

    /// The probe's bit in each lane.
    #[inline(always)]
    fn mask<S: Simd>(simd: S, shifts: u64) -> Self::Lanes<S> {
        Self::top_bits(simd) >> Self::widen(simd, shifts)
    }

    /// The bits of `mask` that the block lacks.
    #[inline(always)]
    fn missing<S: Simd>(&self, simd: S, mask: Self::Lanes<S>) -> Self::Lanes<S> {
        mask & !self.load(simd)
    }

    /// Whether the block has every bit of `mask`.
    #[inline(always)]
    fn has<S: Simd>(&self, simd: S, mask: Self::Lanes<S>) -> bool {
        Self::is_zero(simd, self.missing(simd, mask))
    }

    /// Sets the bits of `mask`, and returns those that were missing.
    #[inline(always)]
    fn set<S: Simd>(&mut self, simd: S, mask: Self::Lanes<S>) -> Self::Lanes<S> {
        let missing = self.missing(simd, mask);
        self.store::<S>(self.load(simd) | mask);
        missing
    }

    /// Whether one probe finds all its bits, at the current SIMD level.
    #[inline(always)]
    fn passes(&self, shifts: u64) -> bool {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(target_feature = "avx2"), not(miri)))]
        if let crate::raw::simd::Backend::Avx2(avx2) = crate::raw::simd::backend_for_one() {
            return super::single::passes(avx2, self, shifts);
        }
        dispatch!(move |simd| self.has(simd, Self::mask(simd, shifts)))
    }

    /// Sets the bits of one probe at the current SIMD level, and says whether any was clear.
    #[inline(always)]
    fn add(&mut self, shifts: u64) -> bool {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(target_feature = "avx2"), not(miri)))]
        if let crate::raw::simd::Backend::Avx2(avx2) = crate::raw::simd::backend_for_one() {
            return super::single::add(avx2, self, shifts);
        }
        dispatch!(move |simd| !Self::is_zero(simd, self.set(simd, Self::mask(simd, shifts))))
    }

    /// Lanes with no bit set.
    #[inline(always)]
    fn zeros<S: Simd>(simd: S) -> Self::Lanes<S> {
        Self::top_bits(simd) & !Self::top_bits(simd)
    }
}

/// A vector of integers, each of which can be shifted by its own amount.
pub trait Lanes:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> + Shl<Output = Self> + Shr<Output = Self>
{
}

impl<T> Lanes for T where
    T: Copy + BitAnd<Output = T> + BitOr<Output = T> + Not<Output = T> + Shl<Output = T> + Shr<Output = T>
{
}

/// Lanes to or from their stored order. Where that is the CPU's own, they are not touched one by one,
/// which could keep the compiler from moving them as a vector.
#[inline(always)]
pub(crate) fn little_endian<T>(lanes: [T; 8], swap_bytes: fn(T) -> T) -> [T; 8] {
    if cfg!(target_endian = "little") { lanes } else { lanes.map(swap_bytes) }
}
