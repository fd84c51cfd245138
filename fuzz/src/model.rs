//! Runs operations on two like filters, and on exact multisets of what each should hold.

use std::collections::BTreeMap;
use std::time::Duration;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use maybeset::{
    AnyFilter, AnyKey, AtomicBloomFilter, BloomFilter, ConcurrentCuckooFilter, CuckooFilter, Error, FilterView, Kind,
};

use crate::{WINDOW, answers, any_filter, any_keys, batch, insert, tick};

#[derive(Clone)]
struct Modelled {
    filter: AnyFilter,
    copies: BTreeMap<u64, u64>,
    /// The clock at each key's last insert.
    times: BTreeMap<u64, Option<Duration>>,
}

/// Panics if a filter ever loses a key, miscounts, or is changed by a call that failed.
pub fn run(input: &[u8]) -> Result<()> {
    let input = &mut Unstructured::new(input);
    let kinds =
        [&[Kind::Growing; 4][..], &[Kind::Cuckoo; 3], &[Kind::Expiring; 4], &Kind::PLANNED, &Kind::FOREIGN].concat();
    let Some(filter) = any_filter(input, &kinds)? else { return Ok(()) };
    let mut ours = Modelled { filter, copies: BTreeMap::new(), times: BTreeMap::new() };
    let mut theirs = ours.clone();
    // Merging back and forth doubles the size each time, so the run stops before it gets slow.
    while !input.is_empty() && ours.filter.memory_bytes() < 1 << 16 {
        match input.int_in_range(0..=13)? {
            0 | 1 => ours.insert_batch(&any_keys(input)?),
            2 => ours.insert_singly(&any_keys(input)?),
            3 => ours.remove(&any_keys(input)?, input.arbitrary()?),
            4 => ours.remove_with_strangers(&any_keys(input)?),
            5 => ours.merge(&theirs),
            6 => std::mem::swap(&mut ours, &mut theirs),
            7 => ours.reload(),
            8 => ours.shared(&any_keys(input)?, &any_keys(input)?),
            9 => ours.first_seen(&any_keys(input)?),
            10 => ours.churn(&any_keys(input)?, input.int_in_range(1..=200)?),
            11 => ours.filter.shrink_to_fit().unwrap(),
            12 => tick(&mut ours.filter, input.arbitrary()?),
            _ => {
                ours.filter.clear().unwrap();
                ours.times.clear();
                ours.copies.clear();
            }
        }
        ours.expire();
        ours.check();
    }
    ours.reload();
    Ok(())
}

impl Modelled {
    fn keys(&self) -> Vec<u64> {
        self.copies.keys().copied().collect()
    }

    fn record(&mut self, keys: &[u64]) {
        keys.iter().for_each(|&key| *self.copies.entry(key).or_default() += 1);
        self.times.extend(keys.iter().map(|&key| (key, self.filter.clock())));
    }

    /// Drops the keys that an expiring filter need no longer hold.
    fn expire(&mut self) {
        if let Some(clock) = self.filter.clock() {
            self.times.retain(|_, time| time.is_some_and(|time| clock - time <= WINDOW));
            self.copies.retain(|key, _| self.times.contains_key(key));
        }
    }

    /// Takes out of the model those of the keys that it holds, and returns them.
    fn withdraw(&mut self, keys: &[u64]) -> Vec<u64> {
        let mut held = keys.to_vec();
        held.retain(|key| self.copies.get_mut(key).filter(|copies| **copies > 0).map(|copies| *copies -= 1).is_some());
        self.copies.retain(|_, copies| *copies > 0);
        held
    }

    fn removes(&self) -> bool {
        self.filter.kind().removes() && !self.filter.is_marked()
    }

    fn check(&self) {
        assert!(answers(&self.filter, &self.keys()).iter().all(|&found| found), "a key was lost");
        assert!(!self.filter.estimated_keys().is_nan() && (0.0..=1.0).contains(&self.filter.current_rate()));
        if self.removes() {
            assert!(self.filter.exact_len().is_none_or(|len| len == self.copies.values().sum::<u64>()));
            for (&key, &copies) in &self.copies {
                assert!(self.filter.count(AnyKey::Integer(key)).unwrap() >= copies, "a copy was lost");
            }
        }
    }

    fn insert_batch(&mut self, keys: &[u64]) {
        let accepted = insert(&mut self.filter, keys);
        if accepted.len() < keys.len() && self.filter.kind() == Kind::Cuckoo {
            let (len, capacity) = (self.filter.exact_len().unwrap(), self.filter.plan().unwrap().capacity());
            let refusal = self.filter.clone().insert(AnyKey::Integer(keys[accepted.len()]));
            assert!(len == capacity || matches!(refusal, Err(Error::Limit { .. }) | Ok(())), "refused early");
        }
        self.record(accepted);
    }

    /// One at a time must give what one batch gives.
    fn insert_singly(&mut self, keys: &[u64]) {
        if self.filter.kind() == Kind::Dcso {
            return;
        }
        // Both are copies, so that their overflows have the same room under a memory limit.
        let (mut batched, mut single) = (self.filter.clone(), self.filter.clone());
        let accepted = keys.iter().take_while(|&&key| single.insert(AnyKey::Integer(key)).is_ok()).count();
        assert_eq!(insert(&mut batched, keys).len(), accepted);
        assert!(batched == single);
        let one_by_one: Vec<bool> = keys.iter().map(|&key| single.contains(AnyKey::Integer(!key)).unwrap()).collect();
        assert_eq!(answers(&single, &keys.iter().map(|key| !key).collect::<Vec<_>>()), one_by_one);
        self.filter = single;
        self.record(&keys[..accepted]);
    }

    fn first_seen(&mut self, keys: &[u64]) {
        let mut new = vec![false; keys.len()];
        let outcome = self.filter.first_seen(&batch(&self.filter, keys), &mut new);
        for (key, new) in keys[..outcome.map_or_else(|stop| stop.inserted, |()| keys.len())].iter().zip(new) {
            assert!(!(new && self.copies.contains_key(key)), "an old key passed for new");
            // A key that only seems present lasts as long as the entry that it matches.
            if new || !self.filter.kind().expires() {
                self.copies.entry(*key).or_insert(1);
                self.times.insert(*key, self.filter.clock());
            }
        }
    }

    fn remove(&mut self, keys: &[u64], at_once: bool) {
        if !self.removes() {
            return assert!(self.filter.remove_all(&batch(&self.filter, keys)).is_err());
        }
        let held = self.withdraw(keys);
        if at_once {
            self.filter.remove_all(&batch(&self.filter, &held)).unwrap();
        } else {
            held.iter().for_each(|&key| assert!(self.filter.remove(AnyKey::Integer(key)).unwrap()));
        }
    }

    /// Inserts keys and removes each again a little later, which leaves an overflow beside empty slots.
    fn churn(&mut self, keys: &[u64], delay: usize) {
        for (index, &key) in keys.iter().enumerate() {
            self.insert_batch(&[key]);
            if index >= delay && self.removes() && self.copies.contains_key(&keys[index - delay]) {
                assert!(self.filter.remove(AnyKey::Integer(keys[index - delay])).unwrap());
                self.withdraw(&[keys[index - delay]]);
            }
        }
    }

    /// Removing strangers is unsound if it succeeds, so this works on a copy.
    fn remove_with_strangers(&self, keys: &[u64]) {
        let mut copy = self.filter.clone();
        if copy.remove_all(&batch(&copy, keys)).is_err() {
            assert!(copy == self.filter, "a failed removal changed the filter");
        }
    }

    fn merge(&mut self, other: &Self) {
        let before = self.filter.clone();
        let mut merge = || match self.filter.merge(&other.filter) {
            Err(Error::MergeBreaksRate { rate }) => self.filter.merge_at_rate(&other.filter, rate),
            outcome => outcome,
        };
        if other.copies.values().any(|&copies| copies > 1 << 40) || merge().is_err() {
            return assert!(before == self.filter, "a failed merge changed the filter");
        }
        other.copies.iter().for_each(|(&key, copies)| *self.copies.entry(key).or_default() += copies);
        for (&key, &time) in &other.times {
            self.times.entry(key).and_modify(|ours| *ours = time.max(*ours)).or_insert(time);
        }
        self.expire();
        if !self.removes() && !self.filter.kind().is_foreign() {
            let once = self.filter.clone();
            assert!(self.filter.merge(&other.filter).is_err() || self.filter == once, "a union was not idempotent");
        }
        self.reload();
    }

    fn reload(&mut self) {
        let bytes = self.filter.to_bytes().unwrap();
        let mut loaded = AnyFilter::from_bytes(&bytes).unwrap();
        loaded.set_keys(Some(self.filter.encoding())).unwrap();
        assert!(loaded == self.filter);
        if !loaded.kind().is_foreign() {
            let view = FilterView::<u64>::new(&bytes).unwrap();
            assert!(self.copies.keys().all(|key| view.contains(key)), "a view lost a key");
        }
        self.filter = loaded;
    }

    /// Inserts and removes through the kind that threads share, where there is one.
    fn shared(&mut self, added: &[u64], removed: &[u64]) {
        let bytes = self.filter.to_bytes().unwrap();
        let bytes = if let Ok(plain) = BloomFilter::<u64>::from_bytes(&bytes) {
            let shared = AtomicBloomFilter::try_from(plain).unwrap();
            shared.insert_many(added);
            self.record(added);
            BloomFilter::from(shared).to_bytes()
        } else if let Ok(shared) =
            CuckooFilter::<u64>::from_bytes(&bytes).and_then(|plain| Ok(ConcurrentCuckooFilter::try_from(plain)?))
        {
            self.record(&added[..shared.insert_many(added).map_or_else(|stop| stop.inserted, |()| added.len())]);
            if self.removes() {
                let held = self.withdraw(removed);
                assert_eq!(shared.remove_many(&held).unwrap(), held.len());
            }
            assert!(self.copies.keys().all(|key| shared.contains(key)), "the shared kind lost a key");
            CuckooFilter::from(shared).to_bytes()
        } else {
            return;
        };
        self.filter = AnyFilter::from_bytes(&bytes.unwrap()).unwrap();
    }
}
