//! Crawler threads share one filter of the pages that have been claimed.

use maybeset::AtomicBloomFilter;

const PAGES: u64 = 100_000;

/// Stands in for fetching a page and reading its links.
fn links(page: u64) -> [u64; 3] {
    [(page + 1) % PAGES, page * 7 % PAGES, (page * 31 + 5) % PAGES]
}

fn main() -> maybeset::Result<()> {
    // A false positive skips a page, so the rate is low. Two threads that race on a page may both fetch it.
    let claimed = AtomicBloomFilter::<str>::new(PAGES, 1e-9)?;
    let crawl = |start: u64| {
        let (mut frontier, mut fetched) = (vec![start], 0);
        while let Some(page) = frontier.pop() {
            if claimed.insert(&format!("https://example.com/{page}")) {
                fetched += 1;
                frontier.extend(links(page));
            }
        }
        fetched
    };
    let fetched = std::thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|thread| scope.spawn(move || crawl(thread * PAGES / 4)));
        threads.map(|thread| thread.join().expect("a crawler panicked"))
    });
    assert!(fetched.iter().sum::<u64>() >= PAGES);
    println!("four threads fetched {fetched:?} of {PAGES} pages");
    Ok(())
}
