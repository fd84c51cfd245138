//! Every kind and operation, at sizes, rates and batch lengths that the main benchmark does not use,
//! in nanoseconds per key. `MAYBESET_SIMD` picks the level.

use std::hint::black_box;
use std::time::Duration;

use maybeset::*;
use maybeset_bench::{Data, best_of, mix, text};

const BUDGET: Duration = Duration::from_millis(20);
const COLUMNS: &str = "kind\tkey\tkeys\trate\tnew (us)\tinsert\tinsert by 4\tinsert by 20\tfirst_seen\tlookup\tlookup by 4\tlookup by 20\tremove\tmerge\tsave\tload\testimate";

macro_rules! rows {
    ($key:ty, $key_name:expr, $data:expr, $rate:expr; $($name:literal $filter:ident $($remove:ident)?),*) => {$({
        let (data, rate): (&Data<_>, f64) = ($data, $rate);
        let (keys, n) = (&data.keys, data.keys.len());
        let builder = $filter::<$key>::builder().rate(rate).capacity(if $name == "growing" { 0 } else { n as u64 });
        let new = || builder.build().unwrap();
        let holding = |keys: &[_]| best_of(Duration::ZERO, 1, new, |filter| _ = filter.insert_many(keys)).1;
        let (full, halves, mut answers) = (holding(keys), [holding(&keys[..n / 2]), holding(&keys[n / 2..])], vec![false; n]);
        let bytes = full.to_bytes().unwrap();

        let mut times = vec![once(1000, || drop(black_box(new())))];
        times.extend([n, 4, 20].map(|len| best_of(BUDGET, n, new, |filter| keys.chunks(len).for_each(|keys| _ = filter.insert_many(keys))).0));
        times.push(best_of(BUDGET, n, new, |filter| filter.first_seen(keys, &mut answers).unwrap()).0);
        times.extend([n, 4, 20].map(|len| once(data.probes.len(), || {
            data.probes.chunks(len).zip(answers.chunks_mut(len)).for_each(|(keys, answers)| _ = full.contains_many(keys, answers));
        })));
        times.push([f64::NAN $(, best_of(BUDGET, n, || full.clone(), |filter| _ = filter.$remove(keys).unwrap()).0)?].into_iter().last().unwrap());
        times.push(best_of(BUDGET, n, || halves[0].clone(), |filter| filter.merge(&halves[1]).unwrap()).0);
        times.push(once(n, || drop(black_box(full.to_bytes()))));
        times.push(once(n, || drop(black_box($filter::<$key>::from_bytes(&bytes).unwrap()))));
        times.push(once(n, || _ = black_box((full.estimated_keys(), full.current_rate()))));
        let times = times.iter().map(|time| if time.is_nan() { String::new() } else { format!("{time:.1}") });
        println!("{}\t{}\t{n}\t{rate:e}\t{}", $name, $key_name, Vec::from_iter(times).join("\t"));
    })*};
}

macro_rules! every_kind {
    ($($arguments:tt)*) => {
        rows!($($arguments)*; "bloom" BloomFilter, "classic" ClassicBloomFilter, "counting" CountingBloomFilter remove_many,
            "cuckoo" CuckooFilter remove_many, "growing" GrowingCuckooFilter remove_many)
    };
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
    println!("{COLUMNS}");
    for keys in [7_000, 1_300_000] {
        let data = Data::new(keys, mix);
        for rate in [0.05, 3e-4, 2e-8] {
            every_kind!(u64, "u64", &data, rate);
        }
        layered(&data);
        every_kind!(u64, "u64, each three times", &Data::new(keys, |number| mix(number / 3)), 3e-4);
        every_kind!(u64, "u64, five times at random", &Data::new(keys, |number| mix(number) % (keys as u64 / 5)), 3e-4);
    }
    every_kind!(str, "str", &Data::new(400_000, text), 3e-4);
    every_kind!((u32, u64), "tuple", &Data::new(400_000, |number| (number as u32, mix(number))), 3e-4);
}
