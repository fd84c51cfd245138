//! Every kind and operation, at sizes, rates and batch lengths that the main benchmark does not use,
//! in nanoseconds per key. `MAYBESET_SIMD` picks the level.

use std::hint::black_box;
use std::time::Duration;

use maybeset::*;
use maybeset_bench::{Data, best_of, mix, text};

const BUDGET: Duration = Duration::from_millis(20);
const COLUMNS: [&str; 2] = [
    "kind\tkey\tkeys\trate\tnew (us)\tinsert\tinsert by 4\tinsert by 20\tfirst_seen",
    "lookup\tlookup by 4\tlookup by 20\tremove\tmerge\tsave\tload\testimate",
];

/// One set of keys at one rate.
struct Case<'a, Q> {
    key_name: &'a str,
    data: &'a Data<Q>,
    rate: f64,
}

impl<Q> Case<'_, Q> {
    /// Prints one kind's row. The Bloom kinds' plain inserts are in no trait, so they are passed in.
    fn row<F, K>(&self, name: &str, insert: impl Fn(&mut F, &[Q]), remove: Option<fn(&mut F, &[Q])>)
    where
        F: Build<K> + Merge + Store + Clone,
        K: Key + ?Sized,
        Q: AsKey<K>,
    {
        let (keys, n) = (&self.data.keys[..], self.data.keys.len());
        let capacity = if name == "growing" { 0 } else { n as u64 };
        let new = || F::builder().rate(self.rate).capacity(capacity).build().unwrap();
        let holding = |keys| best_of(Duration::ZERO, 1, new, |filter| insert(filter, keys)).1;
        let (full, halves) = (holding(keys), [holding(&keys[..n / 2]), holding(&keys[n / 2..])]);
        let (bytes, mut answers) = (full.to_bytes().unwrap(), vec![false; n]);

        let mut times = vec![once(1000, || drop(black_box(new())))];
        for len in [n, 4, 20] {
            times.push(best_of(BUDGET, n, new, |filter| keys.chunks(len).for_each(|keys| insert(filter, keys))).0);
        }
        times.push(best_of(BUDGET, n, new, |filter| filter.first_seen(keys, &mut answers).unwrap()).0);
        times.extend(self.lookups(|keys, answers| _ = full.contains_many(keys, answers)));
        times.extend([
            remove.map_or(f64::NAN, |remove| best_of(BUDGET, n, || full.clone(), |filter| remove(filter, keys)).0),
            best_of(BUDGET, n, || halves[0].clone(), |filter| filter.try_merge(&halves[1]).unwrap()).0,
            once(n, || drop(black_box(full.to_bytes()))),
            once(n, || drop(black_box(F::from_bytes(&bytes).unwrap()))),
            once(n, || _ = black_box((full.estimated_keys(), full.current_rate()))),
        ]);
        self.print(name, &times);
    }

    /// The row of the kind whose calls take a time. It starts with no capacity.
    fn expiring<K: Key + ?Sized>(&self)
    where
        Q: AsKey<K>,
    {
        let (keys, n, now) = (&self.data.keys, self.data.keys.len(), Duration::ZERO);
        let new = || ExpiringFilter::<K>::new(Duration::from_hours(1), self.rate).unwrap();
        let fill = |len| {
            best_of(BUDGET, n, new, |filter| keys.chunks(len).for_each(|keys| filter.insert_many(keys, now).unwrap()))
        };
        let ((insert, full), mut answers) = (fill(n), vec![false; n]);
        let mut times = vec![once(1000, || drop(black_box(new()))), insert, fill(4).0, fill(20).0];
        times.push(best_of(BUDGET, n, new, |filter| filter.first_seen(keys, &mut answers, now).unwrap()).0);
        times.extend(self.lookups(|keys, answers| _ = full.contains_many(keys, answers, now)));
        let bytes = full.to_bytes().unwrap();
        times.extend([f64::NAN, f64::NAN, once(n, || drop(black_box(full.to_bytes())))]);
        times.extend([once(n, || drop(black_box(ExpiringFilter::<K>::from_bytes(&bytes).unwrap()))), f64::NAN]);
        self.print("expiring", &times);
    }

    /// The row of the kind that is built at once.
    fn frozen<K: Key + ?Sized>(&self)
    where
        Q: AsKey<K>,
        for<'q> &'q Q: AsKey<K>,
    {
        let (n, build) = (self.data.keys.len(), || FrozenFilter::<K>::from_keys(&self.data.keys, self.rate).unwrap());
        let full = build();
        let mut times = vec![f64::NAN, once(n, || drop(black_box(build()))), f64::NAN, f64::NAN, f64::NAN];
        times.extend(self.lookups(|keys, answers| _ = full.contains_many(keys, answers)));
        let bytes = full.to_bytes().unwrap();
        times.extend([f64::NAN, f64::NAN, once(n, || drop(black_box(full.to_bytes())))]);
        times.extend([once(n, || drop(black_box(FrozenFilter::<K>::from_bytes(&bytes).unwrap()))), f64::NAN]);
        self.print("frozen", &times);
    }

    /// The times of lookups in one batch, by fours and by twenties.
    fn lookups(&self, ask: impl Fn(&[Q], &mut [bool])) -> [f64; 3] {
        let (probes, mut answers) = (&self.data.probes, vec![false; self.data.probes.len()]);
        [probes.len(), 4, 20].map(|len| {
            once(probes.len(), || {
                probes.chunks(len).zip(answers.chunks_mut(len)).for_each(|(keys, out)| ask(keys, out))
            })
        })
    }

    fn print(&self, name: &str, times: &[f64]) {
        let times = times.iter().map(|time| if time.is_nan() { String::new() } else { format!("{time:.1}") });
        let (key_name, n) = (self.key_name, self.data.keys.len());
        println!("{name}\t{key_name}\t{n}\t{:e}\t{}", self.rate, Vec::from_iter(times).join("\t"));
    }
}

fn every_kind<K: Key + ?Sized, Q: AsKey<K>>(key_name: &str, data: &Data<Q>, rate: f64)
where
    for<'q> &'q Q: AsKey<K>,
{
    fn insert<K: ?Sized>(filter: &mut impl Insert<K>, keys: &[impl AsKey<K>]) {
        filter.try_insert_many(keys).unwrap();
    }
    fn remove<K: ?Sized>(filter: &mut impl Remove<K>, keys: &[impl AsKey<K>]) {
        filter.remove_many(keys).unwrap();
    }
    let case = Case { key_name, data, rate };
    case.row::<_, K>("bloom", BloomFilter::<K>::insert_many, None);
    case.row::<_, K>("split", SplitBloomFilter::<K>::insert_many, None);
    case.row::<_, K>("classic", ClassicBloomFilter::<K>::insert_many, None);
    case.row::<_, K>("counting", CountingBloomFilter::<K>::insert_many, Some(remove));
    case.row::<CuckooFilter<K>, K>("cuckoo", insert, Some(remove));
    case.row::<GrowingCuckooFilter<K>, K>("growing", insert, Some(remove));
    case.row::<ScalableBloomFilter<K>, K>("scalable", insert, None);
    case.expiring::<K>();
    case.frozen::<K>();
}

fn once(items: usize, mut work: impl FnMut()) -> f64 {
    best_of(BUDGET, items, || (), |()| work()).0
}

fn layered(data: &Data<u64>) {
    let (n, new) = (data.keys.len(), || (LayeredCuckooFilter::with_buckets(64, 1 << 24, 0).unwrap(), Vec::new()));
    let (insert, (full, receipts)) = best_of(BUDGET, n, new, |(filter, receipts)| {
        receipts.extend(data.keys.iter().map(|key| filter.insert(key).unwrap()))
    });
    let (mut answers, bytes) = (vec![false; n], full.to_bytes().unwrap());
    let lookup = once(data.probes.len(), || _ = full.contains_many(&data.probes, &mut answers));
    let remove = best_of(
        BUDGET,
        n,
        || full.clone(),
        |filter| data.keys.iter().zip(&receipts).for_each(|(key, &receipt)| _ = filter.remove(key, receipt)),
    )
    .0;
    let (save, load) = (
        once(n, || drop(black_box(full.to_bytes()))),
        once(n, || drop(black_box(LayeredCuckooFilter::from_bytes(&bytes)))),
    );
    println!("layered\tu64\t{n}\t\t\t{insert:.1}\t\t\t\t{lookup:.1}\t\t\t{remove:.1}\t\t{save:.1}\t{load:.1}\t");
}

fn main() {
    eprintln!("SIMD level: {}", simd::Level::current().name());
    println!("{}", COLUMNS.join("\t"));
    for keys in [7_000, 1_300_000] {
        let data = Data::new(keys, mix);
        for rate in [0.05, 3e-4, 2e-8] {
            every_kind::<u64, _>("u64", &data, rate);
        }
        layered(&data);
        every_kind::<u64, _>("u64, each three times", &Data::new(keys, |number| mix(number / 3)), 3e-4);
        let at_random = Data::new(keys, |number| mix(number) % (keys as u64 / 5));
        every_kind::<u64, _>("u64, five times at random", &at_random, 3e-4);
    }
    every_kind::<str, _>("str", &Data::new(400_000, text), 3e-4);
    every_kind::<(u32, u64), _>("tuple", &Data::new(400_000, |number| (number as u32, mix(number))), 3e-4);
}
