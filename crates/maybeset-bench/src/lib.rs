//! The method that every timed filter shares: the same keys, the same questions, the same clock.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Lookups per pass, at most.
const MAX_PROBES: usize = 10_000_000;

/// SplitMix64: the source of keys, and the hash that peers are given. It is a bijection, so distinct
/// numbers give distinct keys, and it costs exactly what our own integer hash does.
#[inline(always)]
pub fn mix(value: u64) -> u64 {
    let z = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// A distinct string of 8 to 100 bytes for each number below 2^32.
pub fn text(number: u64) -> String {
    format!("{number:08x}{:.*}", (mix(number) % 93) as usize, format!("{:016x}", mix(!number)).repeat(6))
}

/// Keys to insert, and questions that are half members and half strangers, shuffled.
pub struct Data<K> {
    /// The members.
    pub keys: Vec<K>,
    /// The questions.
    pub probes: Vec<K>,
    is_member: Vec<bool>,
}

impl<K> Data<K> {
    /// `len` members, where `key` makes a distinct key of each number.
    pub fn new(len: usize, key: impl Fn(u64) -> K) -> Self {
        let len = len as u64;
        let number = |probe: u64| if mix(!probe) & 1 == 0 { (mix(!probe) >> 1) % len } else { len + probe };
        let probes = 0..len.min(MAX_PROBES as u64);
        Self {
            keys: (0..len).map(&key).collect(),
            probes: probes.clone().map(number).map(&key).collect(),
            is_member: probes.map(|probe| number(probe) < len).collect(),
        }
    }

    /// The share of the strangers, and of the members, that were answered wrongly.
    pub fn errors(&self, answers: &[bool]) -> (f64, f64) {
        let wrong = |member: bool| {
            let asked = answers.iter().zip(&self.is_member).filter(|&(_, &is_member)| is_member == member);
            asked.clone().filter(|&(&answer, _)| answer != member).count() as f64 / asked.count() as f64
        };
        (wrong(false), wrong(true))
    }
}

/// The least time per item, in nanoseconds, of running `work` on what `setup` makes for as often as
/// fits in `budget`. Also returns what the last run left.
pub fn best_of<T>(
    budget: Duration,
    items: usize,
    mut setup: impl FnMut() -> T,
    mut work: impl FnMut(&mut T),
) -> (f64, T) {
    let (begun, mut best) = (Instant::now(), Duration::MAX);
    loop {
        let mut state = setup();
        let start = Instant::now();
        work(black_box(&mut state));
        best = best.min(start.elapsed());
        if begun.elapsed() >= budget {
            return (best.as_secs_f64() * 1e9 / items as f64, state);
        }
    }
}

/// One size of the side-by-side benchmark, from the arguments `KEYS [NAME...]`.
pub struct Bench {
    /// The number of keys.
    pub keys: usize,
    only: Vec<String>,
}

/// How a filter of type `F` is made and called.
pub struct Calls<'a, F, K> {
    /// Makes an empty filter whose memory has been touched, unless it grows.
    pub new: Box<dyn Fn() -> F + 'a>,
    /// Its size when full.
    pub bytes: fn(&F) -> usize,
    /// Inserts every key.
    pub insert: fn(&mut F, &[K]),
    /// Writes out every answer.
    pub lookup: fn(&F, &[K], &mut [bool]),
    /// Removes every key.
    pub remove: Option<fn(&mut F, &[K])>,
}

impl<'a, F: 'a, K> Calls<'a, F, K> {
    /// The calls of a filter that does not remove.
    pub fn new(
        new: impl Fn() -> F + 'a,
        bytes: fn(&F) -> usize,
        insert: fn(&mut F, &[K]),
        lookup: fn(&F, &[K], &mut [bool]),
    ) -> Self {
        Self { new: Box::new(new), bytes, insert, lookup, remove: None }
    }

    /// Applies `touch` to each new filter, so that page faults stay out of the timing.
    pub fn touching(self, touch: fn(&mut F)) -> Self {
        let new = move || {
            let mut filter = (self.new)();
            touch(black_box(&mut filter));
            filter
        };
        Self { new: Box::new(new), ..self }
    }

    /// The same calls, with another way to look keys up.
    pub fn asking(self, lookup: fn(&F, &[K], &mut [bool])) -> Self {
        Self { lookup, ..self }
    }

    /// The same calls, and a way to remove keys.
    pub fn removing(self, remove: fn(&mut F, &[K])) -> Self {
        Self { remove: Some(remove), ..self }
    }
}

impl Bench {
    /// Reads the arguments.
    pub fn from_args() -> Self {
        let mut args = std::env::args().skip(1);
        let keys = args.next().and_then(|keys| keys.parse().ok()).expect("usage: KEYS [NAME...]");
        Self { keys, only: args.collect() }
    }

    /// Whether the arguments select this subject.
    pub fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|wanted| wanted == name)
    }

    /// Times a filter, and prints a row of name, keys, insert, lookup and remove times, rate and bits per key.
    pub fn time<F, K>(&self, name: &str, data: &Data<K>, calls: Calls<'_, F, K>) {
        if !self.wants(name) {
            return;
        }
        let budget = Duration::from_millis(if self.keys < 1_000_000 { 150 } else { 400 });
        let fill = |filter: &mut F| (calls.insert)(filter, &data.keys);
        let (insert, filter) = best_of(budget, data.keys.len(), &calls.new, fill);
        let mut answers = vec![true; data.probes.len()];
        let (lookup, ()) =
            best_of(budget, answers.len(), || (), |()| (calls.lookup)(&filter, &data.probes, &mut answers));
        let (rate, lost) = data.errors(&answers);
        if lost > 0.0 {
            eprintln!("{name} lost {lost:.1e} of its keys");
        }
        let bits = (calls.bytes)(&filter) as f64 * 8.0 / data.keys.len() as f64;
        let mut full = Some(filter);
        let refill = || {
            full.take().unwrap_or_else(|| {
                let mut filter = (calls.new)();
                fill(&mut filter);
                filter
            })
        };
        let remove =
            calls.remove.map(|remove| best_of(budget, data.keys.len(), refill, |filter| remove(filter, &data.keys)).0);
        let remove = remove.map_or(String::new(), |time| format!("{time:.2}"));
        println!("{name}\t{}\t{insert:.2}\t{lookup:.2}\t{remove}\t{rate:.2e}\t{bits:.1}", self.keys);
    }
}

/// Inserts the keys one at a time.
#[inline(always)]
pub fn insert_each<K, R>(keys: &[K], mut insert: impl FnMut(&K) -> R) {
    keys.iter().for_each(|key| _ = insert(key));
}

/// Asks about the keys one at a time.
#[inline(always)]
pub fn ask_each<K>(keys: &[K], answers: &mut [bool], contains: impl Fn(&K) -> bool) {
    for (answer, key) in answers.iter_mut().zip(keys) {
        *answer = contains(key);
    }
}

/// Gives each half of the keys to a thread of its own.
pub fn insert_on_two<K: Sync>(keys: &[K], insert: impl Fn(&[K]) + Sync) {
    let (first, second) = keys.split_at(keys.len() / 2);
    std::thread::scope(|scope| {
        scope.spawn(|| insert(first));
        insert(second);
    });
}

/// Gives each half of the questions to a thread of its own.
pub fn ask_on_two<K: Sync>(keys: &[K], answers: &mut [bool], lookup: impl Fn(&[K], &mut [bool]) + Sync) {
    let ((first, second), (first_answers, second_answers)) =
        (keys.split_at(keys.len() / 2), answers.split_at_mut(keys.len() / 2));
    std::thread::scope(|scope| {
        scope.spawn(|| lookup(first, first_answers));
        lookup(second, second_answers);
    });
}

/// Has each of two threads ask half the questions, one at a time.
#[inline(always)]
pub fn ask_each_on_two<K: Sync>(keys: &[K], answers: &mut [bool], contains: impl Fn(&K) -> bool + Sync + Copy) {
    ask_on_two(keys, answers, |keys, answers| ask_each(keys, answers, contains));
}

/// The steps in which the clock of a steady stream goes through one window.
pub const TICKS: usize = 64;

/// A filter that forgets, with the ticks that it has seen.
#[derive(Clone)]
pub struct Streamed<F> {
    /// The filter.
    pub filter: F,
    /// The time.
    pub tick: u64,
}

impl<F> Streamed<F> {
    /// A filter in its steady state: two windows of `len` other keys each have gone through `insert`.
    pub fn warmed(filter: F, len: usize, insert: fn(&mut Self, &[u64])) -> Self {
        let mut streamed = Self { filter, tick: 0 };
        for window in 1..=2 {
            insert(&mut streamed, &Vec::from_iter((0..len as u64).map(|index| mix((window << 40) + index))));
        }
        streamed
    }

    /// Hands `insert` the keys of one window, a tick at a time.
    #[inline(always)]
    pub fn window(&mut self, keys: &[u64], insert: impl Fn(&mut F, &[u64], u64)) {
        for part in 0..TICKS {
            self.tick += 1;
            insert(&mut self.filter, &keys[keys.len() * part / TICKS..keys.len() * (part + 1) / TICKS], self.tick);
        }
    }
}

/// The most memory that this process has had resident, or 0 if the system does not say.
pub fn peak_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
    kibibytes.map_or(0, |kibibytes: u64| kibibytes << 10)
}
