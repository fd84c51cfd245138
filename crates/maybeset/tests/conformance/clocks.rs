//! The expiring kind against an exact record of when each key went in, under clocks that jump both ways.

use std::collections::HashMap;
use std::time::Duration;

use fastrand::Rng;
use maybeset::*;

use crate::replay::check_answers;

type Expiring = ExpiringFilter<u64>;

/// In milliseconds, as the times here are.
const WINDOW: u64 = 1000;

/// Two like filters, of which one takes batches and the other single keys, and the truth about them.
struct Server {
    batched: Expiring,
    singly: Expiring,
    /// The latest time given.
    clock: u64,
    /// The clock at each key's last insert.
    inserted: HashMap<u64, u64>,
}

impl Server {
    fn add(&mut self, keys: &[u64], time: u64, renew: bool) {
        let (now, mut new) = (Duration::from_millis(time), vec![true; keys.len()]);
        let outcome =
            if renew { self.batched.insert_many(keys, now) } else { self.batched.first_seen(keys, &mut new, now) };
        self.clock = self.clock.max(time);
        self.singly.advance(now).unwrap();
        let taken = outcome.map_or_else(|stop| stop.inserted, |()| keys.len());
        for (index, (key, &new)) in keys.iter().zip(&new).enumerate().take(taken + 1) {
            let outcome = if renew {
                self.singly.insert(key, now).map(|()| true)
            } else {
                self.singly.insert_if_absent(key, now)
            };
            if index == taken {
                return assert!(matches!(outcome, Err(Error::Limit { .. })));
            }
            assert_eq!(outcome.unwrap(), new);
            let age = self.inserted.get(key).map(|then| self.clock - then);
            assert!(renew || !new || age.is_none_or(|age| age > WINDOW), "a live key passed for new");
            if new {
                self.inserted.insert(*key, self.clock);
            }
        }
    }

    /// `exact` says that the rate is so low that no stranger will pass.
    fn check(&mut self, random: &mut Rng, exact: bool) {
        assert!(self.batched.to_bytes().unwrap() == self.singly.to_bytes().unwrap(), "batching changed the bytes");
        assert!(self.batched.current_rate() <= self.batched.rate());
        self.inserted.retain(|_, then| self.clock - *then < 3 * WINDOW);
        let (keys, times): (Vec<u64>, Vec<u64>) = self.inserted.iter().unzip();
        let live = self.inserted.iter().filter(|&(_, then)| self.clock - then <= WINDOW).map(|(key, _)| *key);
        check_answers(&self.batched, &Vec::from_iter(live), random);
        for time in [0, self.clock, self.clock + random.u64(..2 * WINDOW)] {
            let mut found = vec![false; keys.len()];
            self.batched.contains_many(&keys, &mut found, Duration::from_millis(time));
            for ((key, then), found) in keys.iter().zip(&times).zip(found) {
                let age = self.clock.max(time) - then;
                assert!(found || age > WINDOW, "a key was forgotten early");
                assert!(!(exact && found && age >= WINDOW * 5 / 4), "a key was kept too long");
                assert_eq!(found, self.singly.contains(key, Duration::from_millis(time)));
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        let before = self.batched.clone();
        let rate = match self.batched.merge(&other.batched) {
            Ok(()) => self.batched.rate(),
            Err(Error::MergeBreaksRate { rate }) if rate < 0.5 => rate,
            Err(cause) => {
                assert!(matches!(cause, Error::Limit { .. } | Error::MergeBreaksRate { .. }));
                return assert!(self.batched == before);
            }
        };
        // One of the two now merges twice.
        self.batched.merge_at_rate(&other.batched, rate).unwrap();
        self.singly.merge_at_rate(&other.singly, rate).unwrap();
        self.clock = self.clock.max(other.clock);
        for (&key, &then) in &other.inserted {
            self.inserted.entry(key).and_modify(|ours| *ours = then.max(*ours)).or_insert(then);
        }
    }
}

#[test]
fn no_key_is_forgotten_early_or_kept_too_long() {
    let plain = Expiring::builder().window(Duration::from_millis(WINDOW));
    let builders = [
        plain.rate(1e-12),
        plain.rate(1e-12).capacity(2000),
        plain.rate(1e-12).memory_limit(30_000),
        plain.rate(1e-4).capacity(150_000),
        plain.rate(0.2),
    ];
    for (seed, builder) in (0..).zip(builders) {
        let (mut random, mut time) = (Rng::with_seed(seed), 5000u64);
        let new = || builder.build().unwrap();
        let mut servers = [0, 1].map(|_| Server { batched: new(), singly: new(), clock: 0, inserted: HashMap::new() });
        for _ in 0..400 {
            time = match random.u8(..40) {
                0 => time.saturating_sub(random.u64(..3 * WINDOW)),
                1 => servers[0].clock + random.u64(..3 * WINDOW),
                2..5 => time + random.u64(..WINDOW),
                _ => time + random.u64(..WINDOW / 12),
            };
            let [ours, theirs] = servers.get_disjoint_mut(if random.bool() { [0, 1] } else { [1, 0] }).unwrap();
            let len = random.choice([0, 1, 1, 5, 70, 70, 300, 3000]).unwrap();
            let keys = Vec::from_iter((0..len).map(|_| if random.bool() { random.u64(..400) } else { random.u64(..) }));
            match random.u8(..30) {
                0 => ours.merge(theirs),
                1..4 => ours.batched = Expiring::from_bytes(&ours.batched.to_bytes().unwrap()).unwrap(),
                _ => ours.add(&keys, time, random.bool()),
            }
            ours.check(&mut random, seed < 3);
        }
    }
}
