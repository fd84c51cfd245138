//! A batch of keys as the kernels see it.

use core::marker::PhantomData;
use core::ops::Range;

use super::batch::CHUNK;
use super::simd::{dispatch, prefetch};
use super::words;
use crate::key::{AsKey, KeyHasher};

/// The hashes of a batch, made on demand. Kernels take this as a trait object, so each is compiled
/// once, whatever the key type.
pub trait Hashes {
    /// The number of keys.
    fn count(&self) -> usize;

    /// Writes the hashes of the keys from `start` on, filling `out`.
    fn fill(&self, start: usize, out: &mut [u64]);

    /// The keys themselves, if they lie in memory as words.
    fn in_place(&self) -> Option<Words<'_>>;
}

/// Integer keys with the hasher that they still need, or else finished hashes.
pub type Words<'a> = (&'a [u64], Option<KeyHasher>);

impl dyn Hashes + '_ {
    /// Some groups of `N` keys from `start` on: in place if they can be, and otherwise hashed into
    /// `spare`. The batch's last group is filled up with stale words.
    #[inline(always)]
    pub(crate) fn groups<'a, const N: usize>(
        &'a self,
        start: usize,
        spare: &'a mut [u64; CHUNK],
    ) -> (&'a [[u64; N]], Option<KeyHasher>) {
        if let Some((words, hasher)) = self.in_place()
            && let groups @ [_, ..] = words[start..].as_chunks().0
        {
            return (groups, hasher);
        }
        let len = CHUNK.min(self.count() - start);
        self.fill(start, &mut spare[..len]);
        (&spare.as_chunks().0[..len.div_ceil(N)], None)
    }
}

impl Hashes for &[u64] {
    fn count(&self) -> usize {
        self.len()
    }

    fn fill(&self, start: usize, out: &mut [u64]) {
        out.copy_from_slice(&self[start..][..out.len()]);
    }

    fn in_place(&self) -> Option<Words<'_>> {
        Some((self, None))
    }
}

/// The hashes of a slice of keys.
pub(crate) struct Keyed<'a, K: ?Sized, Q>(&'a [Q], KeyHasher, PhantomData<fn(&K)>);

impl<'a, K: ?Sized, Q> Keyed<'a, K, Q> {
    pub(crate) fn new(keys: &'a [Q], hasher: KeyHasher) -> Self {
        Self(keys, hasher, PhantomData)
    }
}

impl<K: ?Sized, Q: AsKey<K>> Hashes for Keyed<'_, K, Q> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn fill(&self, start: usize, out: &mut [u64]) {
        let (keys, hasher) = (&self.0[start..][..out.len()], self.1);
        // A few keys tell well enough whether the lengths are mixed. In a short batch, sorting them costs more than it saves.
        let class =
            |key: &Q| key.as_string().map(|bytes| STEPS.iter().filter(|&&step| bytes.len() > step.into()).count());
        if self.0.len() > 2 * CHUNK && keys.iter().take(4).skip(1).any(|key| class(key) != class(&keys[0])) {
            let later = self.0.get(start + 2 * CHUNK..).unwrap_or_default();
            dispatch!(|_| hash_strings(keys, later, hasher, out));
        } else {
            dispatch!(|_| hash_into(keys, hasher, out));
        }
    }

    fn in_place(&self) -> Option<Words<'_>> {
        Q::as_integers(self.0).map(|integers| (integers, Some(self.1)))
    }
}

#[inline(always)]
fn hash_into<K: ?Sized, Q: AsKey<K>>(keys: &[Q], hasher: KeyHasher, out: &mut [u64]) {
    for (hash, key) in out.iter_mut().zip(keys) {
        *hash = key.hash_as_key(hasher);
    }
}

/// The lengths past which XXH3 takes another path.
const STEPS: [u8; 4] = [16, 32, 64, 96];

/// The string hash branches on the length, and mixed lengths mispredict at most keys. So each chunk is
/// hashed one class of length at a time, while the bytes of the `later` keys are fetched.
#[inline(always)]
fn hash_strings<K: ?Sized, Q: AsKey<K>>(keys: &[Q], later: &[Q], hasher: KeyHasher, out: &mut [u64]) {
    const { assert!(CHUNK == u64::BITS as usize) };
    for ((keys, out), start) in keys.chunks(CHUNK).zip(out.chunks_mut(CHUNK)).zip((0..).step_by(CHUNK)) {
        // Those keys cannot be fetched until their own addresses and lengths have been.
        let addresses = later.as_ptr().wrapping_add(start + 2 * CHUNK).cast::<u8>();
        (0..size_of_val(keys)).step_by(64).for_each(|line| prefetch(addresses.wrapping_add(line)));
        let mut lengths = [0; CHUNK];
        for (len, key) in lengths.iter_mut().zip(keys) {
            *len = key.as_string().map_or(0, <[u8]>::len).min(127) as u8;
        }
        // One bit for each key that is yet to be hashed.
        let mut left = u64::MAX >> (CHUNK - keys.len());
        for step in STEPS.into_iter().chain([127]) {
            let mut class = left & !above(&lengths, step);
            left ^= class;
            while class != 0 {
                let index = class.trailing_zeros() as usize;
                class &= class - 1;
                if let Some(bytes) = later.get(start + index).and_then(Q::as_string) {
                    prefetch(bytes.as_ptr());
                    prefetch(bytes.as_ptr().wrapping_add(bytes.len() / 2));
                    prefetch(bytes.as_ptr_range().end.wrapping_sub(1));
                }
                out[index] = keys[index].hash_as_key(hasher);
            }
        }
    }
}

/// One bit for each length that is above `step`. All are below 128.
#[inline(always)]
fn above(lengths: &[u8; CHUNK], step: u8) -> u64 {
    const ONES: u64 = u64::MAX / 0xFF;
    words(lengths).zip((0..).step_by(8)).fold(0, |bits, (eight, place)| {
        // The addition carries into the top bit of each byte that is above, and the multiply gathers those bits.
        let tops = (eight + ONES * u64::from(127 - step)) >> 7 & ONES;
        bits | (tops.wrapping_mul(0x0102_0408_1020_4080) >> 56) << place
    })
}

/// A stretch of another batch.
pub(crate) struct Part<'a>(pub &'a dyn Hashes, pub Range<usize>);

impl Hashes for Part<'_> {
    fn count(&self) -> usize {
        self.1.len()
    }

    fn fill(&self, start: usize, out: &mut [u64]) {
        self.0.fill(self.1.start + start, out);
    }

    fn in_place(&self) -> Option<Words<'_>> {
        self.0.in_place().map(|(words, hasher)| (&words[self.1.clone()], hasher))
    }
}
