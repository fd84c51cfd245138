//! Buckets of four slots of any width, packed with no gaps and compared a word at a time.
//!
//! ```text
//! bit 4 * width * b:  | slot 0 | slot 1 | slot 2 | slot 3 |  bucket b + 1 ...
//! ```
//!
//! A bucket is read as `N` unaligned words of `4 / N` slots each: as few as will hold it.

use core::hint::select_unpredictable;

use fearless_simd::{Simd, prelude::*, u64x8};

use super::{SLOTS, semisort};
use crate::raw::simd::prefetch;
use crate::raw::{read_word, write_word};

/// How a table stores its slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packing {
    /// The bits that a slot takes in the table.
    width: u32,
    semi_sorted: bool,
    /// The words that a bucket is read as.
    words: u8,
    /// The lowest bit of each slot in a word.
    lows: u64,
}

impl Packing {
    /// For values of 8 to 57 bits.
    pub(crate) const fn new(value_bits: u32, semi_sorted: bool) -> Self {
        let width = value_bits - semi_sorted as u32;
        debug_assert!(8 <= value_bits && value_bits <= 57);
        // A word's slots, and the bits before them in their first byte, must fit in 64 bits. A pair of
        // slots starts on an even bit, so up to six come before it. At 16 and 32 bits there are none.
        let (words, lows) = match width {
            ..=16 => (1, (1 + (1 << width)) * (1 + (1 << (2 * width)))),
            17..=30 | 32 if !semi_sorted => (2, 1 + (1 << width)),
            _ => (4, 1),
        };
        Self { width, semi_sorted, words, lows }
    }

    pub(crate) const fn value_bits(self) -> u32 {
        self.width + self.semi_sorted as u32
    }

    pub(crate) const fn semi_sorted(self) -> bool {
        self.semi_sorted
    }

    /// Whole words, and a spare one so that reading the last bucket stays inside the table.
    pub(crate) const fn bytes(self, buckets: u64) -> u64 {
        (buckets * SLOTS as u64 * self.width as u64).div_ceil(64) * 8 + 8
    }

    /// The same bytes, read as one word for each slot. That works at any width.
    pub(crate) const fn slot_by_slot(self) -> Self {
        Self { words: SLOTS as u8, lows: 1, ..self }
    }

    /// The codec of a packing that is read [slot by slot](Self::slot_by_slot).
    pub(crate) const fn codec(self) -> Codec<SLOTS, 0, false> {
        Codec(self)
    }

    /// What `with_codec!` chooses by.
    #[inline(always)]
    pub(crate) const fn shape(self) -> (u8, u32, bool) {
        (self.words, self.width, self.semi_sorted)
    }
}

/// Calls a closure with the [`Codec`] of a [`Packing`], which a table of this scheme has. It is a macro
/// because a closure cannot be generic, and each codec needs its own copy of a kernel.
macro_rules! with_codec {
    ($scheme:ty, $packing:expr, |$codec:ident| $body:expr) => {
        match $packing.shape() {
            (1, 16, false) => with_codec!(1, 16, false, $packing, $codec, $body),
            (1, _, false) => with_codec!(1, 0, false, $packing, $codec, $body),
            // What a rate of 1e-4 gives.
            (2, 17, false) if <$scheme>::FIXED => with_codec!(2, 17, false, $packing, $codec, $body),
            (2, _, false) => with_codec!(2, 0, false, $packing, $codec, $body),
            (_, _, false) => with_codec!(4, 0, false, $packing, $codec, $body),
            (1, _, true) if <$scheme>::FIXED => with_codec!(1, 0, true, $packing, $codec, $body),
            _ if <$scheme>::FIXED => with_codec!(4, 0, true, $packing, $codec, $body),
            _ => unreachable!("only plain fingerprints are semi-sorted"),
        }
    };
    ($words:literal, $width:literal, $sorted:literal, $packing:expr, $codec:ident, $body:expr) => {{
        let $codec = $crate::cuckoo::codec::Codec::<$words, $width, $sorted>($packing);
        $body
    }};
}
pub(crate) use with_codec;

/// A [`Packing`] whose shape the compiler knows. `WIDTH` is 0 where only the packing knows that.
#[derive(Clone, Copy)]
pub struct Codec<const N: usize, const WIDTH: u32, const SORTED: bool>(pub Packing);

/// The slots of a bucket that hold some value.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    /// Whether `count` is above 0, which is cheaper to know.
    pub any: bool,
    pub count: u32,
    /// Where the first of them is: its word times 64, plus its bit in that word.
    pub position: u32,
}

impl<const N: usize, const WIDTH: u32, const SORTED: bool> Codec<N, WIDTH, SORTED> {
    #[inline(always)]
    fn width(self) -> u32 {
        if WIDTH == 0 { self.0.width } else { WIDTH }
    }

    /// The lowest bit of each slot in a word.
    #[inline(always)]
    pub(crate) fn lows(self) -> u64 {
        match (N, WIDTH) {
            (4, _) => 1,
            (_, 0) => self.0.lows,
            _ => Packing::new(WIDTH, false).lows,
        }
    }

    #[inline(always)]
    fn highs(self) -> u64 {
        self.lows() << (self.width() - 1)
    }

    /// The bit of the table at which a bucket's word starts.
    #[inline(always)]
    pub(crate) fn bit(self, bucket: u64, word: usize) -> u64 {
        u64::from(bucket as u32) * u64::from(SLOTS as u32 * self.width())
            + u64::from((word * SLOTS / N) as u32 * self.width())
    }

    /// The byte from which a bucket's word is read, and the bits before its slots.
    #[inline(always)]
    pub(crate) fn start(self, bucket: u64, word: usize) -> (usize, u32) {
        let split = |bit: u64| ((bit / 8) as usize, bit as u32 % 8);
        if N == 2 {
            // The second word is always as many bytes after the first, which spares working it out.
            let (first, step) = (split(self.bit(bucket, 0)), split(self.bit(0, word)));
            return (first.0 + step.0.min(8), first.1 + step.1);
        }
        split(self.bit(bucket, word))
    }

    /// Asks for the one or two cache lines that reading a bucket touches.
    #[inline(always)]
    pub(crate) fn prefetch(self, table: *const u8, bucket: u64) {
        prefetch(table.wrapping_add(self.start(bucket, 0).0));
        if WIDTH != 16 {
            prefetch(table.wrapping_add(self.start(bucket, N - 1).0 + 7));
        }
    }

    /// A bucket's words. The bits above their slots belong to others.
    #[inline(always)]
    pub(crate) fn read(self, table: &[u8], bucket: u64) -> [u64; N] {
        let mut words = self.unshifted(table, bucket);
        for (index, word) in words.iter_mut().enumerate() {
            *word >>= self.start(bucket, index).1;
        }
        words
    }

    /// A bucket's words, each still with the bits before its slots. The common shapes check the bounds once.
    #[inline(always)]
    pub(crate) fn unshifted(self, table: &[u8], bucket: u64) -> [u64; N] {
        if WIDTH == 16 {
            return [u64::from_le_bytes(table.as_chunks().0[bucket as usize]); N];
        }
        let first = self.start(bucket, 0).0;
        let (bytes, skipped) = if N == 2 { (&table[first..first + 16], first) } else { (table, 0) };
        let mut words = [0; N];
        for (index, word) in words.iter_mut().enumerate() {
            *word = read_word(bytes, self.start(bucket, index).0 - skipped);
        }
        words
    }

    /// A bucket's values.
    #[inline(always)]
    pub(crate) fn values(self, words: [u64; N]) -> [u64; SLOTS] {
        let fields = self.fields(words);
        if SORTED { semisort::decode(fields) } else { fields }
    }

    /// The plain slots of two buckets, one to a lane.
    #[inline(always)]
    pub(crate) fn lanes<S: Simd>(self, simd: S, buckets: [[u64; N]; 2]) -> u64x8<S> {
        let (mut words, mut shifts) = ([0; 2 * SLOTS], [0; 2 * SLOTS]);
        for lane in 0..2 * SLOTS {
            words[lane] = buckets[lane / SLOTS][lane % SLOTS / (SLOTS / N)];
            shifts[lane] = u64::from((lane % (SLOTS / N)) as u32 * self.width() % 64);
        }
        u64x8::simd_from(simd, words) >> u64x8::simd_from(simd, shifts) & ((1 << self.width()) - 1)
    }

    #[inline(always)]
    fn fields(self, words: [u64; N]) -> [u64; SLOTS] {
        let mut fields = [0; SLOTS];
        for (slot, field) in fields.iter_mut().enumerate() {
            let shift = (slot % (SLOTS / N)) as u32 * self.width();
            *field = (words[slot / (SLOTS / N)] >> shift) & ((1 << self.width()) - 1);
        }
        fields
    }

    /// `value` in every slot of a word.
    #[inline(always)]
    fn spread(self, value: u64) -> u64 {
        match N {
            // Vectors have no quick multiply by a factor that is not known.
            1 if WIDTH != 0 => u64::from(value as u32).wrapping_mul(self.lows()),
            1 => {
                let two = value | (value << self.width());
                two | (two << (2 * self.width()))
            }
            2 => value | (value << self.width()),
            _ => value,
        }
    }

    /// Whether any slot holds `value` or, if `nested`, a shorter value that covers it.
    #[inline(always)]
    pub(crate) fn holds(self, words: [u64; N], value: u64, nested: bool) -> bool {
        self.hits(words, value, nested) != 0
    }

    /// [`holds`](Self::holds) as a word that is not zero, which is what vectorises.
    #[inline(always)]
    pub(crate) fn hits(self, words: [u64; N], value: u64, nested: bool) -> u64 {
        if SORTED {
            return self.values(words).into_iter().fold(0, |hits, slot| hits | u64::from(slot == value));
        }
        let (wanted, lows, highs) = (self.spread(value), self.lows(), self.highs());
        let mut hits = 0;
        for word in words {
            // A slot that holds the value is now zero.
            let mut difference = word ^ wanted;
            if nested {
                // Subtracting 1 from every slot flips its marker and the zeros below it, which are
                // not compared. The top bits are set first, so that no borrow leaves its slot.
                let lowered = (word | highs) - lows;
                let from_marker_down = (word ^ lowered) & !highs;
                // Only an empty slot has had to borrow its top bit, and it must differ from every value.
                let empty = !lowered & highs;
                difference = (difference & !from_marker_down) | empty;
            }
            // Mycroft's test for a zero byte, at any width: a slot that is zero is the only one whose
            // top bit is turned on by subtracting 1. Its borrow can flag the slots above it as well,
            // so this tells whether any slot matches, but not which.
            hits |= difference.wrapping_sub(lows) & !difference;
        }
        hits & highs
    }

    /// The slots that hold exactly `value`. Empty ones hold 0.
    #[inline(always)]
    pub(crate) fn find(self, words: [u64; N], value: u64) -> Found {
        if SORTED {
            let count = self.values(words).into_iter().map(|slot| u32::from(slot == value)).sum();
            return Found { any: count > 0, count, position: 0 };
        }
        let (wanted, highs) = (self.spread(value), self.highs());
        let rest = highs - self.lows();
        let mut found = Found { any: false, count: 0, position: 0 };
        for index in (0..N).rev() {
            let difference = words[index] ^ wanted;
            // The exact test for zero slots. Adding all ones to the bits below a slot's top carries
            // into it unless they are all zero, and never further.
            let equal = !(((difference & rest) + rest) | difference) & highs;
            let position = (index as u32 * 64 + equal.trailing_zeros() + 1).wrapping_sub(self.width());
            found.any |= equal != 0;
            found.count += if N == SLOTS { u32::from(equal != 0) } else { equal.count_ones() };
            found.position =
                if index == N - 1 { position } else { select_unpredictable(equal != 0, position, found.position) };
        }
        found
    }

    /// Changes the slot that [`find`](Self::find) found from `old` to `new`.
    #[inline(always)]
    pub(crate) fn change(self, table: &mut [u8], bucket: u64, position: u32, old: u64, new: u64) {
        debug_assert!(new >> self.0.value_bits() == 0, "the value would spill into the next slot");
        if SORTED {
            let words = self.read(table, bucket);
            let before = self.fields(words);
            let after = semisort::encode(semisort::replace(semisort::decode(before), old, new));
            let mut flips = [0; N];
            for slot in 0..SLOTS {
                flips[slot / (SLOTS / N)] |=
                    (before[slot] ^ after[slot]) << ((slot % (SLOTS / N)) as u32 * self.width());
            }
            for (word, flips) in flips.into_iter().enumerate() {
                self.flip(table, bucket, word, flips);
            }
        } else {
            self.flip(table, bucket, position as usize / 64 % N, (old ^ new) << (position % 64));
        }
    }

    /// Changes one of a bucket's slots from `old` to `new`, and says whether any held `old`.
    #[inline(always)]
    pub(crate) fn replace(self, table: &mut (impl Slots + ?Sized), bucket: u64, old: u64, new: u64) -> bool {
        let found = self.find(table.read(self, bucket), old);
        if found.any {
            table.change(self, bucket, found.position, old, new);
        }
        found.any
    }

    /// Writes one plain slot, whatever it holds.
    #[inline(always)]
    pub(crate) fn set(self, table: &mut [u8], bucket: u64, slot: usize, value: u64) {
        self.update(table, bucket, slot, |_| value);
    }

    /// Replaces one plain slot by what `with` makes of it, and returns what it held.
    #[inline(always)]
    pub(crate) fn update(self, table: &mut [u8], bucket: u64, slot: usize, with: impl FnOnce(u64) -> u64) -> u64 {
        let bit = (bucket * SLOTS as u64 + slot as u64) * u64::from(self.width());
        let (at, shift) = ((bit / 8) as usize, bit % 8);
        let word = read_word(table, at);
        let old = (word >> shift) & ((1 << self.width()) - 1);
        write_word(table, at, word ^ ((old ^ with(old)) << shift));
        old
    }

    #[inline(always)]
    fn flip(self, table: &mut [u8], bucket: u64, word: usize, flips: u64) {
        let bit = self.bit(bucket, word);
        let at = (bit / 8) as usize;
        debug_assert!(flips.leading_zeros() >= bit as u32 % 8, "the slots do not fit their word");
        write_word(table, at, read_word(table, at) ^ (flips << (bit % 8)));
    }
}

/// Where buckets are kept: plain bytes, or a table that is doubling.
pub trait Slots {
    /// [`Codec::read`].
    fn read<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &self,
        codec: Codec<N, WIDTH, SORTED>,
        bucket: u64,
    ) -> [u64; N];

    /// [`Codec::change`].
    fn change<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &mut self,
        codec: Codec<N, WIDTH, SORTED>,
        bucket: u64,
        position: u32,
        old: u64,
        new: u64,
    );
}

impl<T: AsRef<[u8]> + AsMut<[u8]> + ?Sized> Slots for T {
    #[inline(always)]
    fn read<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &self,
        codec: Codec<N, WIDTH, SORTED>,
        bucket: u64,
    ) -> [u64; N] {
        codec.read(self.as_ref(), bucket)
    }

    #[inline(always)]
    fn change<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &mut self,
        codec: Codec<N, WIDTH, SORTED>,
        bucket: u64,
        position: u32,
        old: u64,
        new: u64,
    ) {
        codec.change(self.as_mut(), bucket, position, old, new);
    }
}

/// Writes a table of plain slots from front to back.
pub(crate) struct Writer<'a> {
    table: &'a mut [u8],
    at: usize,
    /// The `pending_bits` bits of the byte at `at` that are already settled.
    pending: u64,
    pending_bits: u32,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(table: &'a mut [u8]) -> Self {
        Self { table, at: 0, pending: 0, pending_bits: 0 }
    }

    /// Appends a bucket.
    #[inline(always)]
    pub(crate) fn push<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &mut self,
        codec: Codec<N, WIDTH, SORTED>,
        values: [u64; SLOTS],
    ) {
        for values in values.chunks_exact(SLOTS / N) {
            self.push_word(codec, values.iter().rev().fold(0, |word, value| (word << codec.width()) | value));
        }
    }

    /// Appends one of a bucket's words, which has no bits above its slots.
    #[inline(always)]
    pub(crate) fn push_word<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &mut self,
        codec: Codec<N, WIDTH, SORTED>,
        word: u64,
    ) {
        let word = self.pending | (word << self.pending_bits);
        let bits = self.pending_bits + (SLOTS / N) as u32 * codec.width();
        write_word(self.table, self.at, word);
        self.at += bits as usize / 8;
        (self.pending, self.pending_bits) = (word.unbounded_shr(bits / 8 * 8), bits % 8);
    }
}
