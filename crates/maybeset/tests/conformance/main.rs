//! One set of tests for every kind: seeded random operations against an exact multiset.

mod subjects;

use std::collections::HashMap;

use fastrand::Rng;
use maybeset::*;
use subjects::{CAPACITY, Static, Subject, WithReceipts};

/// New keys, repeats of held ones, and a few hot ones, in batches around the sizes where the code changes path.
fn some_keys(random: &mut Rng, held: &[u64]) -> Vec<u64> {
    let len = random.choice([0, 1, 5, 11, 12, 63, 64, 65, 129, 400]).unwrap();
    let key = |_| match random.u8(..20) {
        0 => random.u64(..3),
        1 | 2 if !held.is_empty() => held[random.usize(..held.len())],
        _ => random.u64(..),
    };
    (0..len).map(key).collect()
}

/// Applies each operation to one filter as a batch and to its twin key by key. `limit` is the
/// number of keys at which it must start refusing, if it has one.
fn replay<F: Subject>(seed: u64, limit: Option<u64>, new: impl Fn() -> F) {
    let (mut random, mut batched, mut singly, mut held) = (Rng::with_seed(seed), new(), new(), Vec::new());
    for step in 0..120 {
        let keys = some_keys(&mut random, &held);
        match random.u8(..20) {
            0..12 => {
                let accepted = batched.insert_many(&keys);
                assert_eq!(keys.iter().take_while(|&&key| singly.insert(key)).count(), accepted);
                if let Some(limit) = limit {
                    assert_eq!(accepted, keys.len().min(limit as usize - held.len()));
                }
                held.extend(&keys[..accepted]);
            }
            12..16 => {
                random.shuffle(&mut held);
                let kept = held.len().saturating_sub(keys.len());
                if let Some(removed) = batched.remove_many(&held[kept..]).filter(|&removed| removed > 0) {
                    assert_eq!(removed, held.len() - kept);
                    assert!(held.drain(kept..).all(|key| singly.remove(key) == Some(true)));
                }
            }
            16 | 17 => {
                let (before, merged) = (batched.bytes(), batched.merge(&keys));
                assert_eq!(singly.merge(&keys), merged);
                if merged { held.extend(&keys) } else { assert!(batched.bytes() == before) }
            }
            18 if step < 40 && batched.clear() => {
                singly.clear();
                held.clear();
            }
            _ => batched.reload(),
        }
        check(&batched, &singly, &held, &mut random);
    }
    assert!(held.len() > 500, "the run must reach a fair size");
}

fn check(batched: &impl Subject, singly: &impl Subject, held: &[u64], random: &mut Rng) {
    let bytes = batched.bytes();
    assert!(bytes == singly.bytes(), "batching changed the bytes");
    assert!(batched.exact_len().is_none_or(|len| len == held.len() as u64));

    let mut copies = HashMap::<u64, u64>::new();
    held.iter().for_each(|&key| *copies.entry(key).or_default() += 1);
    assert!(copies.iter().all(|(&key, &copies)| batched.count(key).is_none_or(|count| count >= copies)));

    let asked: Vec<u64> = held.iter().copied().chain((0..200).map(|_| random.u64(..))).collect();
    let answers = batched.contains_many(&asked);
    assert!(answers[..held.len()].iter().all(|&found| found), "a key was lost");
    assert!(asked.iter().map(|&key| singly.contains(key)).eq(answers.iter().copied()));

    // One byte in front puts the table at an odd address.
    let unaligned = [&[0], &bytes[..]].concat();
    let (view, mut viewed) = (FilterView::<u64>::new(&unaligned[1..]).unwrap(), vec![false; asked.len()]);
    view.contains_many(&asked, &mut viewed);
    assert!(viewed == answers && asked.iter().map(|key| view.contains(key)).eq(answers));
}

/// One rate for each number of probes that has its own kernel, and one beyond.
const RATES: [f64; 4] = [0.01, 1e-5, 1e-8, 1e-12];

#[test]
fn bloom_kinds() {
    for (seed, rate) in (0..).zip(RATES) {
        replay(seed, None, || BloomFilter::<u64>::new(CAPACITY, rate).unwrap());
        replay(seed, None, || ClassicBloomFilter::<u64>::new(CAPACITY, rate).unwrap());
        replay(seed, None, || CountingBloomFilter::<u64>::new(CAPACITY, rate).unwrap());
        replay(seed, None, || AtomicBloomFilter::<u64>::new(CAPACITY, rate).unwrap());
    }
    replay(9, None, Static::new);
}

#[test]
fn cuckoo() {
    for (bits, semi_sorted) in [8, 13, 16, 17, 29, 31, 32].into_iter().flat_map(|bits| [(bits, false), (bits, true)]) {
        let builder = CuckooFilter::<u64>::builder().capacity(1500).fingerprint_bits(bits).semi_sorted(semi_sorted);
        replay(bits.into(), Some(1500), || builder.build().unwrap());
    }
    replay(1, Some(1500), || CuckooFilter::<u64>::builder().capacity(1500).eviction_limit(0).build().unwrap());
}

#[test]
fn concurrent_cuckoo() {
    for bits in [8, 16, 32] {
        let builder = ConcurrentCuckooFilter::<u64>::builder().capacity(1500).fingerprint_bits(bits);
        replay(bits.into(), Some(1500), || builder.build().unwrap());
    }
}

#[test]
fn growing() {
    for (seed, rate) in (0..).zip([0.1, 1e-3, 1e-7, 1e-12]) {
        replay(seed, Some(u32::MAX.into()), || GrowingCuckooFilter::<u64>::new(rate).unwrap());
    }
}

#[test]
fn layered() {
    for (initial, limit) in [(1, 1 << 20), (64, 448)] {
        replay(initial, None, || {
            WithReceipts(LayeredCuckooFilter::with_buckets(initial, limit, 7).unwrap(), HashMap::new())
        });
    }
}
