//! Our side of the side-by-side benchmark, built as a user gets it: no CPU flags.

use maybeset::*;
use maybeset_bench::{Bench, Calls, Data, ask_each, ask_on_two, insert_on_two, mix, text};

/// Clearing touches every page, which peers' constructors or `clear` calls do too.
macro_rules! touched {
    ($filter:expr) => {
        &|| {
            #[allow(unused_mut)]
            let mut filter = $filter.unwrap();
            filter.clear();
            filter
        }
    };
}

/// Batch calls on a filter, or with `singly` the same one key at a time.
macro_rules! calls {
    ($new:expr $(, $remove:ident)?) => {
        calls!(@ $new, |filter, keys| _ = filter.insert_many(keys), |filter, keys, answers| _ = filter.contains_many(keys, answers)
            $(, |filter, keys| _ = filter.$remove(keys))?)
    };
    (singly $new:expr $(, $remove:ident)?) => {
        calls!(@ $new, |filter, keys| keys.iter().for_each(|key| _ = filter.insert(key)),
            |filter, keys, answers| ask_each(keys, answers, |key| filter.contains(key))
            $(, |filter, keys| keys.iter().for_each(|key| _ = filter.$remove(key)))?)
    };
    (two $new:expr) => {
        calls!(@ $new, |filter, keys| insert_on_two(keys, |keys| _ = filter.insert_many(keys)),
            |filter, keys, answers| ask_on_two(keys, answers, |keys, answers| _ = filter.contains_many(keys, answers)))
    };
    (two singly $new:expr) => {
        calls!(@ $new, |filter, keys| insert_on_two(keys, |keys| keys.iter().for_each(|key| _ = filter.insert(key))),
            |filter, keys, answers| ask_on_two(keys, answers, |keys, answers| ask_each(keys, answers, |key| filter.contains(key))))
    };
    (rayon $new:expr) => {
        calls!(@ $new, |filter, keys| _ = filter.par_insert_many(keys), |filter, keys, answers| _ = filter.par_contains_many(keys, answers))
    };
    (@ $new:expr, $insert:expr, $lookup:expr $(, $remove:expr)?) => {
        Calls { new: touched!($new), bytes: &|filter| filter.plan().bytes() as usize, insert: $insert, lookup: $lookup, remove: None$(.or(Some($remove)))? }
    };
}

fn main() {
    let bench = Bench::from_args();
    let (n, data) = (bench.keys as u64, Data::new(bench.keys, mix));
    let bloom = |rate| BloomFilter::<u64>::new(n, rate);
    let cuckoo = |bits| CuckooFilter::<u64>::builder().capacity(n).fingerprint_bits(bits);

    bench.time("bloom", &data, calls!(bloom(0.01)));
    bench.time("bloom, singly", &data, calls!(singly bloom(0.01)));
    bench.time("bloom 1e-4", &data, calls!(bloom(1e-4)));
    bench.time("bloom, rayon", &data, calls!(rayon bloom(0.01)));
    bench.time("classic", &data, calls!(ClassicBloomFilter::<u64>::new(n, 0.01)));
    bench.time("classic, singly", &data, calls!(singly ClassicBloomFilter::<u64>::new(n, 0.01)));
    bench.time("counting", &data, calls!(CountingBloomFilter::<u64>::new(n, 0.01), remove_many));
    bench.time("cuckoo 16", &data, calls!(cuckoo(16).build(), remove_many));
    bench.time("cuckoo 16, singly", &data, calls!(singly cuckoo(16).build(), remove));
    bench.time("cuckoo 16, rayon", &data, calls!(rayon cuckoo(16).build()));
    bench.time("cuckoo 17, semi-sorted", &data, calls!(cuckoo(17).semi_sorted(true).build(), remove_many));
    for bits in [8, 12, 17, 24, 31, 32] {
        // As many keys as make the table the size of the 16-bit one.
        let (name, keys) = (format!("cuckoo {bits}, same table"), bench.keys * 16 / bits as usize);
        if bench.wants(&name) {
            let calls = calls!(cuckoo(bits).capacity(keys as u64).build(), remove_many);
            bench.time(&name, &Data::new(keys, mix), calls);
        }
    }
    bench.time("growing", &data, calls!(GrowingCuckooFilter::<u64>::new(0.01), remove_many));
    bench.time("growing 1e-4", &data, calls!(GrowingCuckooFilter::<u64>::new(1e-4)));
    bench.time("atomic, two threads", &data, calls!(two AtomicBloomFilter::<u64>::new(n, 0.01)));
    bench.time("atomic, two threads, singly", &data, calls!(two singly AtomicBloomFilter::<u64>::new(n, 0.01)));
    let concurrent = || ConcurrentCuckooFilter::<u64>::builder().capacity(n).fingerprint_bits(16).build();
    bench.time("concurrent, two threads", &data, calls!(two concurrent()));
    bench.time("concurrent, two threads, singly", &data, calls!(two singly concurrent()));

    drop(data);
    if bench.wants("bloom, strings") {
        bench.time("bloom, strings", &Data::new(bench.keys, text), calls!(BloomFilter::<str>::new(n, 0.01)));
    }
}
