//! The random operations, and what must hold after each. They use only the public traits.

use std::collections::HashMap;

use fastrand::Rng;
use maybeset::*;

/// New keys, repeats of held ones, and a few hot ones, in batches around the sizes where the code changes path.
pub fn some_keys(random: &mut Rng, held: &[u64]) -> Vec<u64> {
    let len = random.choice([0, 1, 5, 11, 12, 63, 64, 65, 129, 400]).unwrap();
    let key = |_| match random.u8(..20) {
        0 => random.u64(..3),
        1 | 2 if !held.is_empty() => held[random.usize(..held.len())],
        _ => random.u64(..),
    };
    (0..len).map(key).collect()
}

/// Three like filters. Each operation reaches the first as a slice, the second as an iterator, and the
/// third key by key.
type Twins<F> = [F; 3];

/// Checks that a multiset has a copy for each of these keys, and then takes out the last so many.
type Removal<F> = fn(&mut Twins<F>, &[u64], usize);

/// A kind, and what it can do beyond taking keys.
pub struct Replay<F, N> {
    new: N,
    remove: Option<Removal<F>>,
    merge: Option<fn(&mut F, &F) -> Result<()>>,
    counts_keys: bool,
}

impl<F: Insert<u64> + Store, N: Fn() -> Result<F>> Replay<F, N> {
    pub fn of(new: N) -> Self {
        Self { new, remove: None, merge: None, counts_keys: false }
    }

    pub fn merging(self) -> Self
    where
        F: Merge,
    {
        Self { merge: Some(F::try_merge), ..self }
    }

    pub fn removing(self) -> Self
    where
        F: Remove<u64>,
    {
        Self { remove: Some(remove), ..self }
    }

    /// It knows its length, and if it does not grow, it is full at exactly its capacity.
    pub fn counting(self) -> Self {
        Self { counts_keys: true, ..self }
    }

    pub fn run(&self, seed: u64) {
        let new = || (self.new)().unwrap();
        let (mut random, mut twins, mut held) = (Rng::with_seed(seed), [new(), new(), new()], Vec::new());
        let (grows, capacity) = (twins[0].plan().kind().grows(), twins[0].capacity() as usize);
        let (mut merged, mut removed) = (0, 0);
        for step in 0..120 {
            let keys = some_keys(&mut random, &held);
            let room = if grows { usize::MAX } else { capacity.saturating_sub(held.len()) };
            // The first steps are merges, which every kind that has them must accept while it is small.
            match (if step < 4 { 16 } else { random.u8(..20) }, self.remove, self.merge) {
                (0..12, ..) => {
                    let accepted = insert(&mut twins, &keys);
                    assert!(accepted == keys.len().min(room) || (accepted > room && !self.counts_keys));
                    held.extend(&keys[..accepted]);
                }
                (12..16, Some(remove), _) => {
                    random.shuffle(&mut held);
                    let count = keys.len().min(held.len());
                    remove(&mut twins, &held, count);
                    held.truncate(held.len() - count);
                    removed += count;
                }
                (16 | 17, _, Some(merge)) => {
                    let (before, mut other) = (twins[0].to_bytes().unwrap(), new());
                    other.try_insert_many(&keys).unwrap();
                    match twins.each_mut().map(|twin| merge(twin, &other)) {
                        [Ok(()), Ok(()), Ok(())] => {
                            held.extend(&keys);
                            merged += keys.len();
                        }
                        [Err(cause), Err(_), Err(_)] => {
                            assert!(keys.len() > room || matches!(cause, Error::MergeBreaksRate { .. }) || room == 0);
                            assert!(twins[0].to_bytes().unwrap() == before);
                        }
                        outcomes => panic!("{outcomes:?}"),
                    }
                }
                (18, ..) if step < 40 => {
                    twins.iter_mut().for_each(F::clear);
                    held.clear();
                }
                _ => twins[0] = F::read_from(&twins[0].to_bytes().unwrap()[..]).unwrap(),
            }
            let bytes = twins[0].to_bytes().unwrap();
            assert!(twins.iter().all(|twin| twin.to_bytes().unwrap() == bytes), "batching changed the bytes");
            assert!(!self.counts_keys || twins[0].estimated_keys() == held.len() as f64);
            check_answers(&twins[0], &held, &mut random);
        }
        assert!(held.len() > 500 && (merged > 0) == self.merge.is_some() && (removed > 0) == self.remove.is_some());
        if let Some(remove) = self.remove {
            remove(&mut twins, &held, held.len());
            assert!(twins.iter().all(|twin| twin.current_rate() == 0.0), "removing every key must empty it");
        }
    }
}

/// Returns how many leading keys were accepted.
fn insert([sliced, iterated, singly]: &mut Twins<impl Insert<u64>>, keys: &[u64]) -> usize {
    let accepted = |outcome: Result<(), BatchError>| outcome.map_or_else(|stop| stop.inserted, |()| keys.len());
    let (count, mut unread) = (accepted(sliced.try_insert_many(keys)), keys.iter());
    assert_eq!(accepted(iterated.try_insert_iter(&mut unread)), count);
    assert_eq!(
        unread.len(),
        keys.len().saturating_sub(count + 1),
        "only the refused key may be lost from the iterator"
    );
    assert_eq!(keys.iter().take_while(|&key| singly.try_insert(key).is_ok()).count(), count);
    count
}

fn remove([sliced, iterated, singly]: &mut Twins<impl Remove<u64>>, held: &[u64], count: usize) {
    let mut copies = HashMap::<u64, u64>::new();
    held.iter().for_each(|&key| *copies.entry(key).or_default() += 1);
    assert!(copies.iter().all(|(key, &copies)| sliced.count(key) >= copies));
    let gone = &held[held.len() - count..];
    assert_eq!((sliced.remove_many(gone).unwrap(), iterated.remove_iter(gone).unwrap()), (count, count));
    assert!(gone.iter().all(|key| singly.remove(key).unwrap()));
}

/// Every held key is found, and every way of asking gives the same answers.
pub fn check_answers(filter: &(impl Ask<u64> + Store), held: &[u64], random: &mut Rng) {
    fn ask(filter: &impl Ask<u64>, keys: &[u64]) -> Vec<bool> {
        let mut answers = vec![false; keys.len()];
        filter.contains_many(keys, &mut answers);
        assert!(keys.iter().map(|key| filter.contains(key)).eq(answers.iter().copied()));
        assert!(filter.contains_iter(keys).eq(answers.iter().copied()));
        answers
    }
    let asked: Vec<u64> = held.iter().copied().chain((0..200).map(|_| random.u64(..))).collect();
    let answers = ask(filter, &asked);
    assert!(!answers[..held.len()].contains(&false), "a key was lost");
    // One byte in front puts the table at an odd address.
    let unaligned = [&[0], &filter.to_bytes().unwrap()[..]].concat();
    assert!(ask(&FilterView::new(&unaligned[1..]).unwrap(), &asked) == answers);
}
