//! Every kind behind one interface.

use std::collections::HashMap;

use maybeset::*;

pub const CAPACITY: u64 = 3000;

pub trait Subject {
    /// Whether the key was accepted.
    fn insert(&mut self, key: u64) -> bool;
    /// How many leading keys were accepted.
    fn insert_many(&mut self, keys: &[u64]) -> usize;
    fn contains(&self, key: u64) -> bool;
    fn contains_many(&self, keys: &[u64]) -> Vec<bool>;
    /// `None` if the kind cannot remove.
    fn remove(&mut self, _key: u64) -> Option<bool> {
        None
    }
    fn remove_many(&mut self, keys: &[u64]) -> Option<usize> {
        keys.iter().map(|&key| self.remove(key).map(usize::from)).sum()
    }
    fn count(&self, _key: u64) -> Option<u64> {
        None
    }
    fn exact_len(&self) -> Option<u64> {
        None
    }
    /// Merges in a like filter of these keys, and says whether that was accepted.
    fn merge(&mut self, _keys: &[u64]) -> bool {
        false
    }
    /// Whether the kind can be cleared.
    fn clear(&mut self) -> bool {
        false
    }
    fn bytes(&self) -> Vec<u8>;
    /// Replaces the filter by what its bytes load as.
    fn reload(&mut self);
}

macro_rules! lookups {
    ($($filter:tt)?) => {
        fn contains(&self, key: u64) -> bool {
            Filter::contains(&self$(.$filter)?, &key)
        }
        fn contains_many(&self, keys: &[u64]) -> Vec<bool> {
            let mut answers = vec![false; keys.len()];
            Filter::contains_many(&self$(.$filter)?, keys, &mut answers);
            answers
        }
    };
}

macro_rules! bloom_inserts {
    ($filter:ty) => {
        fn insert(&mut self, key: u64) -> bool {
            let was_there = Subject::contains(self, key);
            assert_eq!(<$filter>::insert(self, &key), !was_there);
            true
        }
        fn insert_many(&mut self, keys: &[u64]) -> usize {
            <$filter>::insert_many(self, keys);
            keys.len()
        }
    };
}

macro_rules! cuckoo_inserts {
    ($filter:ty) => {
        fn insert(&mut self, key: u64) -> bool {
            <$filter>::insert(self, &key).is_ok()
        }
        fn insert_many(&mut self, keys: &[u64]) -> usize {
            <$filter>::insert_many(self, keys).map_or_else(|stop| stop.inserted, |()| keys.len())
        }
        fn exact_len(&self) -> Option<u64> {
            Some(self.len())
        }
    };
}

macro_rules! removals {
    ($filter:ty) => {
        fn remove(&mut self, key: u64) -> Option<bool> {
            Some(<$filter>::remove(self, &key).unwrap())
        }
        fn remove_many(&mut self, keys: &[u64]) -> Option<usize> {
            Some(<$filter>::remove_many(self, keys).unwrap())
        }
        fn count(&self, key: u64) -> Option<u64> {
            Some(<$filter>::count(self, &key))
        }
    };
}

macro_rules! whole {
    ($filter:ty) => {
        lookups!();
        fn merge(&mut self, keys: &[u64]) -> bool {
            let mut other = self.clone();
            <$filter>::clear(&mut other);
            assert_eq!(Subject::insert_many(&mut other, keys), keys.len());
            <$filter>::merge(self, &other).is_ok()
        }
        fn clear(&mut self) -> bool {
            <$filter>::clear(self);
            true
        }
        fn bytes(&self) -> Vec<u8> {
            self.to_bytes().unwrap()
        }
    };
}

macro_rules! planned {
    ($($filter:ty: $($calls:ident)*;)*) => {$(
        impl Subject for $filter {
            whole!($filter);
            $($calls!($filter);)*
            fn reload(&mut self) {
                let loaded = Self::read_from(&self.bytes()[..]).unwrap();
                assert_eq!(*self, loaded);
                *self = loaded;
            }
        }
    )*};
}

planned! {
    BloomFilter<u64>: bloom_inserts;
    ClassicBloomFilter<u64>: bloom_inserts;
    CountingBloomFilter<u64>: bloom_inserts removals;
    CuckooFilter<u64>: cuckoo_inserts removals;
    GrowingCuckooFilter<u64>: cuckoo_inserts removals;
}

pub type Static = static_bloom_filter!(u64, CAPACITY, 0.01);

impl Subject for Static {
    whole!(Static);
    bloom_inserts!(Static);
    fn reload(&mut self) {
        assert_eq!(BloomFilter::<u64>::from_bytes(&self.bytes()).unwrap().bytes(), self.bytes());
    }
}

macro_rules! shared {
    ($($filter:ty as $plain:ty: $($calls:ident)*;)*) => {$(
        impl Subject for $filter {
            lookups!();
            $($calls!($filter);)*
            fn clear(&mut self) -> bool {
                <$filter>::clear(self);
                true
            }
            fn bytes(&self) -> Vec<u8> {
                self.snapshot().unwrap().to_bytes().unwrap()
            }
            #[allow(clippy::unnecessary_fallible_conversions)]
            fn reload(&mut self) {
                let loaded = <$plain>::from_bytes(&self.bytes()).unwrap();
                let old = std::mem::replace(self, loaded.clone().try_into().unwrap());
                assert_eq!(<$plain>::from(old), loaded);
            }
        }
    )*};
}

shared! {
    AtomicBloomFilter<u64> as BloomFilter<u64>: bloom_inserts;
    ConcurrentCuckooFilter<u64> as CuckooFilter<u64>: cuckoo_inserts removals;
}

/// A layered filter with the receipts that its user would keep.
pub struct WithReceipts(pub LayeredCuckooFilter, pub HashMap<u64, Vec<Receipt>>);

impl Subject for WithReceipts {
    lookups!(0);
    fn insert(&mut self, key: u64) -> bool {
        self.0.insert(&key).map(|receipt| self.1.entry(key).or_default().push(receipt)).is_ok()
    }
    fn insert_many(&mut self, keys: &[u64]) -> usize {
        keys.iter().take_while(|&&key| self.insert(key)).count()
    }
    fn remove(&mut self, key: u64) -> Option<bool> {
        Some(self.1.get_mut(&key).and_then(Vec::pop).is_some_and(|receipt| self.0.remove(&key, receipt).unwrap()))
    }
    fn exact_len(&self) -> Option<u64> {
        Some(self.0.len())
    }
    fn bytes(&self) -> Vec<u8> {
        self.0.to_bytes().unwrap()
    }
    fn reload(&mut self) {
        self.0 = LayeredCuckooFilter::from_bytes(&self.bytes()).unwrap();
    }
}
