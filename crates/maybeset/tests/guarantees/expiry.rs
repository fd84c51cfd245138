//! An expiring filter keeps its rate, and its memory follows its live keys.

use std::time::Duration;

use maybeset::*;

use crate::*;

type Expiring = ExpiringFilter<u64>;

const WINDOW: Duration = Duration::from_secs(100);

/// A stream of distinct keys.
struct Stream {
    filter: Expiring,
    now: Duration,
    next: u64,
}

impl Stream {
    fn of(builder: Builder<Expiring>) -> Self {
        Self { filter: builder.window(WINDOW).build().unwrap(), now: Duration::from_secs(1_800_000_000), next: 0 }
    }

    /// Sends so many keys evenly over a window, and checks that all are found at its end. Returns the most memory.
    fn window(&mut self, count: u64) -> usize {
        let (first, mut most) = (self.next, 0);
        for second in 1..=100 {
            self.now += Duration::from_secs(1);
            let end = first + count * second / 100;
            self.filter.insert_many(&keys(self.next..end), self.now).unwrap();
            (self.next, most) = (end, most.max(self.filter.memory_bytes()));
        }
        assert!(self.filter.contains_iter(first..self.next).all(|found| found));
        most
    }

    fn assert_within_rate(&self, strangers: Range<u64>) {
        let hits = self.filter.contains_iter(strangers.clone()).filter(|&found| found).count() as u64;
        assert_within_rate(hits, strangers.end - strangers.start, self.filter.rate(), self.next);
        assert!(self.filter.current_rate() <= self.filter.rate());
    }
}

#[test]
fn a_hundred_windows_hold_the_memory_and_the_rate() {
    for (capacity, most_bits) in [(20_000, 30), (0, 90)] {
        let mut stream = Stream::of(Expiring::builder().capacity(capacity).rate(1e-4));
        for window in 0..100 {
            let most = stream.window(20_000);
            assert!(most * 8 <= most_bits * 20_000 || (capacity == 0 && window < 3), "{most} in window {window}");
            // Keys that have expired are strangers like any other.
            stream.assert_within_rate(stream.next.saturating_sub(200_000)..stream.next.saturating_sub(25_000));
        }
        stream.assert_within_rate(STRANGERS..STRANGERS + 2_000_000);
    }
}

#[test]
fn bursts_keep_the_rate_and_their_memory_goes_back() {
    for (capacity, rate) in [(0, 0.01), (1000, 0.01), (1000, 0.3), (0, 1e-12)] {
        let mut stream = Stream::of(Expiring::builder().capacity(capacity).rate(rate));
        let calm = [0; 3].map(|_| stream.window(1000))[2];
        for burst in [1_000_000, 30_000] {
            stream.window(burst);
            stream.assert_within_rate(STRANGERS..STRANGERS + 200_000);
            let after = [0; 5].map(|_| stream.window(1000))[4];
            assert!(after <= if capacity > 0 { calm * 5 / 4 } else { 200_000 }, "{after} after {calm}");
        }
        stream.filter.advance(stream.now + WINDOW * 5 / 4).unwrap();
        assert_eq!((stream.filter.memory_bytes(), stream.filter.len()), (0, 0));
    }
}

#[test]
fn a_trickle_does_not_keep_a_large_table() {
    let mut stream = Stream::of(Expiring::builder().capacity(1_000_000).rate(1e-4));
    let sizes = [0; 6].map(|_| stream.window(100));
    assert!(sizes[0] > 3_000_000 && sizes[5] < 10_000, "{sizes:?}");
    assert!([0; 3].map(|_| stream.window(1_000_000))[2] * 8 < 34 * 1_000_000);
}

#[test]
fn renewing_the_same_keys_takes_no_more_room() {
    let mut filter = Expiring::builder().window(WINDOW).capacity(5000).rate(1e-6).build().unwrap();
    for second in (0..2000).step_by(30) {
        filter.insert_many(&keys(0..5000), Duration::from_secs(second)).unwrap();
        assert_eq!((filter.len(), filter.memory_bytes() as u64), (5000, filter.plan().bytes()));
    }
}

#[test]
fn a_memory_limit_is_kept_and_can_be_used_for_ever() {
    let mut stream = Stream::of(Expiring::builder().rate(1e-6).memory_limit(200_000));
    assert!((0..30).all(|_| stream.window(30_000) <= 200_000));
    let stop = stream.filter.insert_many(&keys(STRANGERS..STRANGERS + 100_000), stream.now).unwrap_err();
    assert!(matches!(stop.cause, Error::Limit { limit: 200_000, .. }) && stream.filter.memory_bytes() <= 200_000);
    assert!(stream.filter.contains_iter(STRANGERS..STRANGERS + stop.inserted as u64).all(|found| found));
}

#[test]
fn misuse_of_time_is_an_error() {
    let cause = |outcome: Result<Expiring>| outcome.unwrap_err().to_string();
    assert!(cause(Expiring::builder().build()).contains("needs a window"));
    assert!(cause(Expiring::new(Duration::ZERO, 0.01)).contains("millisecond"));
    assert!(cause(Expiring::new(WINDOW, 1e-14)).contains("too low"));
    assert!(BloomFilter::<u64>::builder().capacity(9).window(WINDOW).build().is_err());
    let mut filter = Expiring::new(WINDOW, 0.01).unwrap();
    assert!(filter.try_insert(&1).unwrap_err().to_string().contains("given the time"));
    // These are milliseconds since 1970, taken for seconds.
    assert!(filter.insert(&1, Duration::from_secs(1_800_000_000_000)).unwrap_err().to_string().contains("unit"));
    assert_eq!(filter.clock(), None);
}
