//! The protocol under loom, which tries the interleavings and the reorderings that the memory model allows.

use std::sync::Arc;
use std::vec::Vec;

use loom::sync::Mutex;
use loom::sync::atomic::AtomicU64;
use loom::thread::spawn;

use super::super::evict::Buckets;
use super::super::fixed::Fixed;
use super::super::{Entry, Scheme};
use super::protocol::{Shared, SharedSpill};

struct Table {
    words: Vec<AtomicU64>,
    versions: [AtomicU64; 1],
    /// Left out where a test never overflows, as a lock would order what the atomics alone must.
    overflow: Option<Mutex<Vec<Entry>>>,
}

impl SharedSpill for Option<Mutex<Vec<Entry>>> {
    fn entries(&self) -> usize {
        self.is_some().into()
    }

    fn copies(&self, entry: Entry) -> u64 {
        self.as_ref().map_or(0, |held| held.lock().unwrap().iter().filter(|&&held| held == entry).count() as u64)
    }

    fn add(&self, entry: Entry) -> crate::error::Result<()> {
        self.as_ref().unwrap().lock().unwrap().push(entry);
        Ok(())
    }

    fn take(&self, entry: Entry) -> bool {
        let Some(mut held) = self.as_ref().map(|held| held.lock().unwrap()) else { return false };
        held.iter().position(|&held| held == entry).map(|at| held.remove(at)).is_some()
    }
}

fn scheme() -> Fixed {
    Fixed::new(3, 16, false).unwrap()
}

/// The `nth` key whose buckets are `first` and `second`.
fn key(first: u64, second: u64, nth: usize) -> [Entry; 2] {
    (1..)
        .map(|value| scheme().pair(Entry { bucket: first, value }))
        .filter(|pair| pair[1].bucket == second)
        .nth(nth)
        .unwrap()
}

impl Table {
    fn new(entries: &[Entry], overflow: bool) -> Arc<Self> {
        let mut words = [0; 3];
        entries
            .iter()
            .for_each(|entry| words[entry.bucket as usize] = words[entry.bucket as usize] << 16 | entry.value);
        let words = words.into_iter().map(|word: u64| AtomicU64::new(word.to_le())).collect();
        Arc::new(Self { words, versions: [AtomicU64::new(0)], overflow: overflow.then(Mutex::default) })
    }

    fn shared(&self) -> Shared<'_, AtomicU64, Option<Mutex<Vec<Entry>>>, 1, 16> {
        Shared { scheme: scheme(), words: &self.words, versions: &self.versions, overflow: &self.overflow }
    }

    fn spawn(self: &Arc<Self>, work: impl FnOnce(&Self) + 'static) -> loom::thread::JoinHandle<()> {
        let table = self.clone();
        spawn(move || work(&table))
    }
}

fn check(test: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(test);
}

#[test]
fn a_reader_finds_a_key_that_is_moving_towards_it() {
    check(|| {
        let moving = key(0, 1, 0);
        let table = Table::new(&[moving[1]], false);
        let mover = table.spawn(move |table| assert!((&table.shared()).shift(moving[1], moving[0])));
        assert!(table.shared().contains(moving));
        mover.join().unwrap();
        assert_eq!(table.shared().count(moving), 1);
    });
}

#[test]
fn a_reader_finds_a_key_while_its_twin_comes_and_goes() {
    check(|| {
        let ours = key(0, 1, 0);
        let table = Table::new(&[ours[1]], false);
        // The twin has the same fingerprint but prefers the other bucket, so it takes our copy out.
        let twin = table.spawn(move |table| {
            table.shared().place(ours, 0).unwrap();
            assert!(table.shared().take([ours[1], ours[0]], true));
        });
        assert!(table.shared().contains(ours));
        twin.join().unwrap();
    });
}

#[test]
fn a_removal_during_a_move_takes_exactly_one_copy() {
    check(|| {
        let moving = key(0, 1, 0);
        let table = Table::new(&[moving[1]], false);
        let mover = table.spawn(move |table| _ = (&table.shared()).shift(moving[1], moving[0]));
        assert!(table.shared().take(moving, true));
        mover.join().unwrap();
        assert_eq!(table.shared().count(moving), 0);
    });
}

#[test]
fn two_evictions_for_one_free_slot_lose_nothing() {
    check(|| {
        // Buckets 0 and 1 are full and bucket 2 has one free slot, so one insert must overflow.
        let old: Vec<_> = (0..4)
            .map(|nth| key(0, 2, nth))
            .chain((0..4).map(|nth| key(1, 0, nth)))
            .chain((0..3).map(|nth| key(2, 2, nth)))
            .collect();
        let table = Table::new(&old.iter().map(|pair| pair[0]).collect::<Vec<_>>(), true);
        let new = [key(0, 1, 8), key(0, 1, 9)];
        let rival = table.spawn(move |table| table.shared().place(new[1], 4).unwrap());
        table.shared().place(new[0], 4).unwrap();
        assert!(table.shared().contains(old[3]));
        rival.join().unwrap();
        assert!(old.iter().chain(&new).all(|&pair| table.shared().count(pair) == 1));
    });
}
