//! A growing filter in mid-doubling is the same filter as one that has doubled at once.

use fastrand::Rng;
use maybeset::*;

use crate::replay::check_answers;

type Growing = GrowingCuckooFilter<u64>;

/// Inserts new keys, and some hot ones, until one of them starts a doubling.
fn fill_to_doubling(filter: &mut Growing, held: &mut Vec<u64>, random: &mut Rng) {
    let capacity = filter.capacity();
    while filter.capacity() == capacity {
        held.push(if random.u8(..100) == 0 { random.u64(..5) } else { random.u64(..) });
        filter.insert(held.last().unwrap()).unwrap();
    }
}

#[test]
fn every_operation_in_mid_doubling_keeps_every_key() {
    // One rate for each codec. At 10% the oldest entries are void from the ninth doubling on.
    for (seed, rate) in (0..).zip([0.1, 1e-3, 1e-12]) {
        let (mut random, mut held) = (Rng::with_seed(seed), Vec::new());
        let mut gradual = Growing::new(rate).unwrap();
        while gradual.capacity() < 100_000 {
            fill_to_doubling(&mut gradual, &mut held, &mut random);
            // Loading its file finishes the doubling.
            let mut sudden = Growing::from_bytes(&gradual.to_bytes().unwrap()).unwrap();
            // There is one step for each 64 buckets, so these operations are spread over all of them.
            let most = 2 + gradual.plan().buckets().unwrap() as usize / 64 / 6;
            for _ in 0..12 {
                let count = random.usize(1..=most);
                match random.u8(..8) {
                    0..3 => {
                        let keys = Vec::from_iter((0..count).map(|_| random.u64(..)));
                        [&mut gradual, &mut sudden].into_iter().for_each(|filter| filter.insert_many(&keys).unwrap());
                        held.extend(keys);
                    }
                    3..6 => {
                        let gone = Vec::from_iter((0..count).map(|_| held.swap_remove(random.usize(..held.len()))));
                        assert_eq!(gradual.remove_many(&gone).unwrap(), count);
                        sudden.remove_all(&gone).unwrap();
                    }
                    6 => {
                        // It takes out more keys than there is room to patch, and then has to put them all back.
                        let stranger = (0..).map(|key| !key).find(|key| !gradual.contains(key)).unwrap();
                        let some = &held[..random.choice([count, held.len() / 2]).unwrap()];
                        assert!(gradual.remove_all(&[some, &[stranger]].concat()).is_err());
                    }
                    _ => {
                        let large = Growing::builder().capacity(gradual.capacity()).rate(rate);
                        let (mut ours, mut theirs) = (large.build_from([7]).unwrap(), large.build_from([7]).unwrap());
                        ours.merge(&gradual).unwrap();
                        theirs.merge(&sudden).unwrap();
                        assert!(ours == theirs && ours.contains_iter(&held).all(|found| found));
                    }
                }
                assert!(gradual == sudden && gradual.to_bytes().unwrap() == sudden.to_bytes().unwrap());
                assert_eq!((gradual.len(), gradual.current_rate()), (held.len() as u64, sudden.current_rate()));
                check_answers(&gradual, &held, &mut random);
            }
        }
        fill_to_doubling(&mut gradual, &mut held, &mut random);
        gradual.merge(&Growing::builder().capacity(gradual.capacity()).rate(rate).build_from([7]).unwrap()).unwrap();
        assert_eq!(gradual.remove_many(&held).unwrap(), held.len());
        assert!(gradual.contains(&7) && gradual.len() == 1);
    }
}

#[test]
fn shrinking_and_growing_again_keeps_the_keys_and_the_rate() {
    for (seed, rate) in (0..).zip([0.1, 0.01, 1e-6]) {
        let (mut random, mut held, mut filter) = (Rng::with_seed(seed), Vec::new(), Growing::new(rate).unwrap());
        for (grown, kept) in [(200_000, 20_000), (100_000, 3000), (300_000, 200_000), (300_000, 50), (5000, 0)] {
            while held.len() < grown {
                fill_to_doubling(&mut filter, &mut held, &mut random);
            }
            random.shuffle(&mut held);
            filter.remove_all(&held.split_off(kept)).unwrap();
            let before = filter.memory_bytes();
            filter.shrink_to_fit().unwrap();
            assert!(filter.memory_bytes() < before && filter.len() == kept as u64 && filter.current_rate() <= rate);
            // Only at the higher rates have doublings left copies behind.
            assert!(rate > 1e-3 || filter.capacity() <= 115.max(2 * kept as u64));
            filter = Growing::from_bytes(&filter.to_bytes().unwrap()).unwrap();
            check_answers(&filter, &held, &mut random);
        }
    }
}

#[test]
fn shrinking_does_not_crowd_the_overflow_with_leftover_copies() {
    let mut filter = Growing::new(0.01).unwrap();
    let keys = Vec::from_iter(1..950_000);
    filter.insert(&0).unwrap();
    filter.insert_many(&keys).unwrap();
    keys.iter().for_each(|key| assert!(filter.remove(key).unwrap()));
    let before = filter.memory_bytes();
    filter.shrink_to_fit().unwrap();
    assert!(filter.contains(&0) && filter.memory_bytes() < before / 2);
    assert!(filter.memory_bytes() < filter.plan().bytes() as usize * 9 / 8);
}
