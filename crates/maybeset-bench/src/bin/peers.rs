//! The Rust peers at their best: built with native CPU flags, pre-hashed where they can be, and
//! otherwise given a hash as cheap as ours.

use std::hash::{BuildHasherDefault, Hasher};

use maybeset_bench::{
    Bench, Calls, Data, Streamed, TICKS, ask_each, ask_each_on_two, insert_each, insert_on_two, mix, text,
};

/// One [`mix`] for each integer written.
#[derive(Clone, Default)]
struct Cheap(u64);

impl Hasher for Cheap {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |state, &byte| state.rotate_left(8) ^ u64::from(byte));
    }

    #[inline(always)]
    fn write_u64(&mut self, value: u64) {
        self.0 ^= value;
    }

    #[inline(always)]
    fn write_usize(&mut self, value: usize) {
        self.0 ^= value as u64;
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        mix(self.0)
    }
}

fn blooms(bench: &Bench, data: &Data<u64>) {
    use fastbloom::{AtomicBloomFilter, BloomFilter};
    let n = bench.keys;
    let calls = Calls::new(
        || BloomFilter::with_false_pos(0.01).expected_items(n),
        |f| f.num_bits() / 8,
        |f, keys| insert_each(keys, |key| f.insert_hash(mix(*key))),
        |f, keys, answers| ask_each(keys, answers, |key| f.contains_hash(mix(*key))),
    );
    bench.time("fastbloom", data, calls.touching(BloomFilter::clear));

    let calls = Calls::new(
        || AtomicBloomFilter::with_false_pos(0.01).expected_items(n),
        |f| f.num_bits() / 8,
        |f, keys| insert_on_two(keys, |keys| insert_each(keys, |key| f.insert_hash(mix(*key)))),
        |f, keys, answers| ask_each_on_two(keys, answers, |key| f.contains_hash(mix(*key))),
    );
    bench.time("fastbloom atomic, two threads", data, calls.touching(|f| f.clear()));

    let calls = Calls::new(
        // It takes whole bits per key, and 1% needs 10.53.
        || sbbf_rs_safe::Filter::new(1, n * 1053 / 100),
        |f| f.as_bytes().len(),
        |f, keys| insert_each(keys, |key| f.insert_hash(mix(*key))),
        |f, keys, answers| ask_each(keys, answers, |key| f.contains_hash(mix(*key))),
    );
    bench.time("sbbf-rs", data, calls.touching(sbbf_rs_safe::Filter::reset));
}

fn quotient<'a>(new: impl Fn() -> qfilter::Filter + 'a) -> Calls<'a, qfilter::Filter, u64> {
    let calls = Calls::new(
        new,
        |f| f.memory_usage(),
        |f, keys| insert_each(keys, |key| f.insert_fingerprint(true, mix(*key))),
        |f, keys, answers| ask_each(keys, answers, |key| f.contains_fingerprint(mix(*key))),
    );
    calls.removing(|f, keys| keys.iter().for_each(|key| _ = f.remove_fingerprint(mix(*key))))
}

fn cuckoos(bench: &Bench, data: &Data<u64>) {
    let n = bench.keys;
    let calls = quotient(|| qfilter::Filter::new(n as u64, 1.2e-4).unwrap());
    bench.time("qfilter", data, calls.touching(qfilter::Filter::clear));
    bench.time("qfilter resizable", data, quotient(|| qfilter::Filter::new_resizeable(100, 1 << 30, 0.01).unwrap()));

    let calls = Calls::new(
        || cuckoofilter::CuckooFilter::<Cheap>::with_capacity(n),
        |f| f.memory_usage(),
        |f, keys| insert_each(keys, |key| f.add(key)),
        |f, keys, answers| ask_each(keys, answers, |key| f.contains(key)),
    );
    bench.time("cuckoofilter", data, calls.removing(|f, keys| keys.iter().for_each(|key| _ = f.delete(key))));

    let builder = atomic_cuckoo_filter::CuckooFilterBuilder::<Cheap>::default;
    let atomic = || {
        let calls = Calls::new(
            || builder().capacity(n).fingerprint_size(16).build().unwrap(),
            |f| f.capacity() * 2,
            |f, keys| insert_each(keys, |key| f.insert(key)),
            |f, keys, answers| ask_each(keys, answers, |key| f.contains(key)),
        );
        calls.touching(|f| f.clear())
    };
    let calls = atomic().removing(|f, keys| keys.iter().for_each(|key| _ = f.remove(key)));
    bench.time("atomic-cuckoo-filter", data, calls);
    let mut calls = atomic().asking(|f, keys, answers| ask_each_on_two(keys, answers, |key| f.contains(key)));
    calls.insert = |f, keys| insert_on_two(keys, |keys| insert_each(keys, |key| f.insert(key)));
    bench.time("atomic-cuckoo-filter, two threads", data, calls);

    let builder = || scalable_cuckoo_filter::ScalableCuckooFilterBuilder::new().hasher(Cheap(0));
    let calls = Calls::new(
        || builder().initial_capacity(100).false_positive_probability(1e-4).finish::<u64>(),
        |f| f.bits() as usize / 8,
        |f, keys| insert_each(keys, |key| f.insert(key)),
        |f, keys, answers| ask_each(keys, answers, |key| f.contains(key)),
    );
    bench.time("scalable_cuckoo_filter", data, calls);
}

fn unbounded(bench: &Bench, data: &Data<u64>) {
    // It takes no other hash than its own, XXH3. Its size shows only in its serialised form.
    let calls = Calls::new(
        || growable_bloom_filter::GrowableBloom::new(0.01, bench.keys / 10_000),
        |f| postcard::experimental::serialized_size(f).unwrap(),
        |f, keys| insert_each(keys, |key| f.insert(key)),
        |f, keys, answers| ask_each(keys, answers, |key| f.contains(key)),
    );
    bench.time("growable-bloom-filter, grown", data, calls);

    // Its three windows would take minutes at the largest size.
    if bench.keys > 10_000_000 {
        return;
    }
    // The same promise as ours: 17-bit fingerprints, and a life of eight to nine eighths of a window.
    let ttl = cuckoo_clock::config::TtlConfig { ttl: 9.try_into().unwrap(), ttl_bits: 4.try_into().unwrap() };
    let settings = cuckoo_clock::config::CuckooConfiguration::builder(bench.keys * 6 / 5);
    let settings = settings.fingerprint_bits(17.try_into().unwrap()).with_ttl(ttl).build().unwrap();
    let insert: fn(&mut Streamed<cuckoo_clock::CuckooFilter<BuildHasherDefault<Cheap>>>, &[u64]) = |s, keys| {
        s.window(keys, |f, keys, tick| {
            if tick.is_multiple_of(TICKS as u64 / 8) {
                f.scan_and_update_ttl();
            }
            insert_each(keys, |key| f.insert_if_not_present(key));
        });
    };
    let calls = Calls::new(
        || Streamed::warmed(cuckoo_clock::CuckooFilter::new(settings.clone(), Default::default()), bench.keys, insert),
        |s| s.filter.get_memory_usage(),
        insert,
        |s, keys, answers| ask_each(keys, answers, |key| s.filter.contains(key)),
    );
    bench.time("cuckoo-clock", data, calls);
}

/// The insert column is the time to build it. Both mix their keys themselves, and both have 8-bit fingerprints.
fn frozen(bench: &Bench, data: &Data<u64>) {
    use xorf::{BinaryFuse8, Filter};
    let calls = Calls::new(
        || None::<BinaryFuse8>,
        |f| f.as_ref().unwrap().len(),
        |f, keys| *f = BinaryFuse8::try_from(keys).ok(),
        |f, keys, answers| f.iter().for_each(|f| ask_each(keys, answers, |key| f.contains(key))),
    );
    bench.time("xorf", data, calls);

    let calls = Calls::new(
        || None::<pleat::filter::Ribbon<8>>,
        |f| f.as_ref().unwrap().size_bytes(),
        |f, keys| *f = Some(pleat::filter::Ribbon::from_keys_pleated(keys)),
        |f, keys, answers| f.iter().for_each(|f| f.contains_batch(keys, answers)),
    );
    bench.time("pleat", data, calls);
}

/// Reads one byte for each key, having prefetched it `AHEAD` keys earlier.
#[allow(unsafe_code)]
#[inline(never)]
fn read_lines<const AHEAD: usize>(table: &[u8], keys: &[u64], answers: &mut [bool]) {
    let line = |key: u64| (((key >> 32) * (table.len() as u64 / 64)) >> 32) as usize * 64;
    for ((answer, &key), &later) in answers.iter_mut().zip(keys).zip(&keys[AHEAD.min(keys.len())..]) {
        #[cfg(target_arch = "x86_64")]
        if AHEAD > 0 {
            // SAFETY: a prefetch is a hint that never faults.
            unsafe { std::arch::x86_64::_mm_prefetch::<3>(table.as_ptr().wrapping_add(line(later)).cast()) };
        }
        *answer = table[line(key)] != 0;
    }
}

/// The floor: one random cache line for each key, prefetched if that helps, from a table of a Bloom
/// filter's size on huge pages.
fn floor(bench: &Bench, data: &Data<u64>) {
    const HUGE_PAGE: usize = 2 << 20;
    let lines = (bench.keys * 1012 / 100).div_ceil(512);
    let mut memory = memmap2::MmapMut::map_anon((lines * 64).next_multiple_of(HUGE_PAGE) + HUGE_PAGE).unwrap();
    #[cfg(target_os = "linux")]
    memory.advise(memmap2::Advice::HugePage).unwrap();
    memory.fill(1);
    let table = &memory[memory.as_ptr().align_offset(HUGE_PAGE)..][..lines * 64];
    let mut answers = vec![false; data.probes.len()];
    let mut time_of = |read: fn(&[u8], &[u64], &mut [bool])| {
        let work = |(): &mut ()| read(table, &data.probes, &mut answers);
        maybeset_bench::best_of(std::time::Duration::from_millis(200), data.probes.len(), || (), work).0
    };
    let time = time_of(read_lines::<0>).min(time_of(read_lines::<64>)).min(time_of(read_lines::<256>));
    println!("floor\t{}\t\t{time:.2}\t\t\t10.1", bench.keys);
}

fn main() {
    let bench = Bench::from_args();
    let data = Data::new(bench.keys, mix);
    if bench.wants("floor") {
        floor(&bench, &data);
    }
    blooms(&bench, &data);
    cuckoos(&bench, &data);
    unbounded(&bench, &data);
    frozen(&bench, &data);

    drop(data);
    if bench.wants("fastbloom, strings") {
        let builder = || fastbloom::BloomFilter::with_false_pos(0.01).hasher(foldhash::fast::FixedState::default());
        let calls = Calls::new(
            || builder().expected_items(bench.keys),
            |f| f.num_bits() / 8,
            |f, keys| insert_each(keys, |key| f.insert(key)),
            |f, keys, answers| ask_each(keys, answers, |key| f.contains(key)),
        );
        bench.time("fastbloom, strings", &Data::new(bench.keys, text), calls.touching(fastbloom::BloomFilter::clear));
    }
}
