//! Our side of the side-by-side benchmark, built as a user gets it: no CPU flags.

use std::time::Duration;

use maybeset::*;
use maybeset_bench::{
    Bench, Calls, Data, Streamed, TICKS, ask_each, ask_each_on_two, ask_on_two, insert_each, insert_on_two, mix, text,
};

/// Batch lookups on the filter that `new` makes. The Bloom kinds' plain inserts are in no trait, so they are passed in.
fn batches<'a, F: Insert<K> + 'a, K: ?Sized, Q: AsKey<K>>(
    new: impl Fn() -> Result<F> + 'a,
    insert: fn(&mut F, &[Q]),
) -> Calls<'a, F, Q> {
    let lookup = |filter: &F, keys: &[Q], answers: &mut [bool]| _ = filter.contains_many(keys, answers);
    // Clearing touches every page, which peers' constructors or `clear` calls do too.
    Calls::new(move || new().unwrap(), |filter| filter.plan().bytes() as usize, insert, lookup).touching(F::clear)
}

/// Lookups of one key at a time.
fn singly<'a, F: Insert<u64> + 'a>(new: impl Fn() -> Result<F> + 'a, insert: fn(&mut F, &[u64])) -> Calls<'a, F, u64> {
    batches(new, insert).asking(|filter, keys, answers| ask_each(keys, answers, |key| filter.contains(key)))
}

/// Batch calls on a kind that removes.
fn multiset<'a, F: Remove<u64> + 'a>(new: impl Fn() -> Result<F> + 'a) -> Calls<'a, F, u64> {
    batches(new, |filter, keys| _ = filter.try_insert_many(keys)).removing(|filter, keys| _ = filter.remove_many(keys))
}

fn batches_on_two<F: Ask<u64> + Sync>(filter: &F, keys: &[u64], answers: &mut [bool]) {
    ask_on_two(keys, answers, |keys, answers| _ = filter.contains_many(keys, answers));
}

fn singly_on_two<F: Ask<u64> + Sync>(filter: &F, keys: &[u64], answers: &mut [bool]) {
    ask_each_on_two(keys, answers, |key| filter.contains(key));
}

fn blooms(bench: &Bench, data: &Data<u64>) {
    let n = bench.keys as u64;
    let split = |rate| move || SplitBloomFilter::<u64>::new(n, rate);
    bench.time("split", data, batches(split(0.01), SplitBloomFilter::insert_many));
    bench.time("split, singly", data, singly(split(0.01), |f, keys| insert_each(keys, |key| f.insert(key))));
    bench.time("split 1e-4", data, batches(split(1e-4), SplitBloomFilter::insert_many));

    let bloom = |rate| move || BloomFilter::<u64>::new(n, rate);
    bench.time("bloom", data, batches(bloom(0.01), BloomFilter::insert_many));
    bench.time("bloom, singly", data, singly(bloom(0.01), |f, keys| insert_each(keys, |key| f.insert(key))));
    bench.time("bloom 1e-4", data, batches(bloom(1e-4), BloomFilter::insert_many));
    let calls = batches(bloom(0.01), BloomFilter::par_insert_many);
    bench.time("bloom, rayon", data, calls.asking(|f, keys, answers| _ = f.par_contains_many(keys, answers)));

    let classic = || ClassicBloomFilter::<u64>::new(n, 0.01);
    bench.time("classic", data, batches(classic, ClassicBloomFilter::insert_many));
    bench.time("classic, singly", data, singly(classic, |f, keys| insert_each(keys, |key| f.insert(key))));
    let calls = multiset(|| CountingBloomFilter::<u64>::new(n, 0.01));
    bench.time("counting", data, Calls { insert: CountingBloomFilter::insert_many, ..calls });
}

fn cuckoos(bench: &Bench, data: &Data<u64>) {
    let cuckoo = |bits| CuckooFilter::<u64>::builder().capacity(bench.keys as u64).fingerprint_bits(bits);
    bench.time("cuckoo 16", data, multiset(|| cuckoo(16).build()));
    let calls = singly(|| cuckoo(16).build(), |f, keys| insert_each(keys, |key| f.insert(key)));
    bench.time("cuckoo 16, singly", data, calls.removing(|f, keys| keys.iter().for_each(|key| _ = f.remove(key))));
    let calls = batches(|| cuckoo(16).build(), |f, keys| _ = f.par_insert_many(keys));
    bench.time("cuckoo 16, rayon", data, calls.asking(|f, keys, answers| _ = f.par_contains_many(keys, answers)));
    bench.time("cuckoo 17, semi-sorted", data, multiset(|| cuckoo(17).semi_sorted(true).build()));
    for bits in [8, 12, 17, 24, 31, 32] {
        // As many keys as make the table the size of the 16-bit one.
        let (name, keys) = (format!("cuckoo {bits}, same table"), bench.keys * 16 / bits as usize);
        if bench.wants(&name) {
            bench.time(&name, &Data::new(keys, mix), multiset(|| cuckoo(bits).capacity(keys as u64).build()));
        }
    }
    bench.time("growing", data, multiset(|| GrowingCuckooFilter::<u64>::new(0.01)));
    bench.time("growing 1e-4", data, Calls { remove: None, ..multiset(|| GrowingCuckooFilter::<u64>::new(1e-4)) });
}

fn unbounded(bench: &Bench, data: &Data<u64>) {
    let scalable = |capacity| move || ScalableBloomFilter::<u64>::new(capacity as u64, 0.01);
    let bytes = |filter: &ScalableBloomFilter<u64>| filter.memory_bytes();
    bench.time("scalable", data, batches(scalable(bench.keys), |f, keys| _ = f.insert_many(keys)));
    let grown = scalable(bench.keys / 10_000);
    bench.time("scalable, grown", data, Calls { bytes, ..batches(grown, |f, keys| _ = f.insert_many(keys)) });
    let calls = singly(grown, |f, keys| insert_each(keys, |key| f.insert(key)));
    bench.time("scalable, grown, singly", data, Calls { bytes, ..calls });

    type Stream = Streamed<ExpiringFilter<u64>>;
    let in_batches: fn(&mut Stream, &[u64]) =
        |s, keys| s.window(keys, |f, keys, tick| f.insert_many(keys, Duration::from_secs(tick)).unwrap());
    let builder = ExpiringFilter::builder().window(Duration::from_secs(TICKS as u64)).rate(1e-4);
    let warmed = || Stream::warmed(builder.capacity(bench.keys as u64).build().unwrap(), bench.keys, in_batches);
    let lookup = |s: &Stream, keys: &[u64], answers: &mut [bool]| {
        s.filter.contains_many(keys, answers, Duration::from_secs(s.tick));
    };
    bench.time("expiring 1e-4", data, Calls::new(warmed, |s| s.filter.memory_bytes(), in_batches, lookup));
    let calls = Calls::new(
        warmed,
        |s| s.filter.memory_bytes(),
        |s, keys| s.window(keys, |f, keys, tick| insert_each(keys, |key| f.insert(key, Duration::from_secs(tick)))),
        |s, keys, answers| ask_each(keys, answers, |key| s.filter.contains(key, Duration::from_secs(s.tick))),
    );
    bench.time("expiring 1e-4, singly", data, calls);
}

/// The insert column is the time to build it.
fn frozen(bench: &Bench, data: &Data<u64>) {
    type Built = Option<FrozenFilter<u64>>;
    let calls = |build: fn(&mut Built, &[u64])| {
        let lookup =
            |f: &Built, keys: &[u64], answers: &mut [bool]| _ = f.as_ref().unwrap().contains_many(keys, answers);
        Calls::new(|| None, |f: &Built| f.as_ref().unwrap().memory_bytes(), build, lookup)
    };
    let build = |f: &mut Built, keys: &[u64]| *f = FrozenFilter::from_keys(keys, 0.004).ok();
    bench.time("frozen 0.4%", data, calls(build));
    let singly = |f: &Built, keys: &[u64], answers: &mut [bool]| {
        f.iter().for_each(|f| ask_each(keys, answers, |key| f.contains(key)));
    };
    bench.time("frozen 0.4%, singly", data, calls(build).asking(singly));
    bench.time("frozen 1e-9", data, calls(|f, keys| *f = FrozenFilter::from_keys(keys, 1e-9).ok()));
    bench.time(
        "frozen 0.4%, rayon",
        data,
        calls(|f, keys| *f = FrozenFilter::builder().rate(0.004).par_freeze(keys).ok()),
    );
}

fn shared(bench: &Bench, data: &Data<u64>) {
    let n = bench.keys as u64;
    let atomic = || AtomicBloomFilter::<u64>::new(n, 0.01);
    let calls = batches(atomic, |f, keys| insert_on_two(keys, |keys| f.insert_many(keys)));
    bench.time("atomic, two threads", data, calls.asking(batches_on_two));
    let calls = batches(atomic, |f, keys| insert_on_two(keys, |keys| insert_each(keys, |key| f.insert(key))));
    bench.time("atomic, two threads, singly", data, calls.asking(singly_on_two));

    let concurrent = || ConcurrentCuckooFilter::<u64>::builder().capacity(n).fingerprint_bits(16).build();
    let calls = batches(concurrent, |f, keys| insert_on_two(keys, |keys| _ = f.insert_many(keys)));
    bench.time("concurrent, two threads", data, calls.asking(batches_on_two));
    let calls = batches(concurrent, |f, keys| insert_on_two(keys, |keys| insert_each(keys, |key| f.insert(key))));
    bench.time("concurrent, two threads, singly", data, calls.asking(singly_on_two));
}

fn main() {
    let bench = Bench::from_args();
    let data = Data::new(bench.keys, mix);
    blooms(&bench, &data);
    cuckoos(&bench, &data);
    unbounded(&bench, &data);
    frozen(&bench, &data);
    shared(&bench, &data);

    drop(data);
    if bench.wants("split, strings") {
        let calls = batches(|| SplitBloomFilter::<str>::new(bench.keys as u64, 0.01), SplitBloomFilter::insert_many);
        bench.time("split, strings", &Data::new(bench.keys, text), calls);
    }
    if bench.wants("bloom, strings") {
        let calls = batches(|| BloomFilter::<str>::new(bench.keys as u64, 0.01), BloomFilter::insert_many);
        bench.time("bloom, strings", &Data::new(bench.keys, text), calls);
    }
}
