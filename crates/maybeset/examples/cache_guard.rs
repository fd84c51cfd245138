//! A cuckoo filter mirrors a remote cache, evictions included, so that most misses need no round trip.

use std::collections::VecDeque;

use maybeset::CuckooFilter;

const CACHE_SIZE: usize = 500;

fn main() -> maybeset::Result<()> {
    // Stands in for a cache on another machine, which evicts its oldest page.
    let mut cache = VecDeque::<String>::new();
    let mut guard = CuckooFilter::<str>::new(CACHE_SIZE as u64, 1e-3)?;

    let (mut round_trips, mut hits) = (0, 0);
    for request in 0..20_000u64 {
        let page = format!("/page/{}", request * request % 4999);
        if guard.contains(&page) {
            round_trips += 1;
            if cache.contains(&page) {
                hits += 1;
                continue;
            }
        }
        // Only keys that were inserted may be removed, and an evicted page is one.
        if cache.len() == CACHE_SIZE
            && let Some(evicted) = cache.pop_front()
        {
            guard.remove(&evicted)?;
        }
        guard.insert(&page)?;
        cache.push_back(page);
    }
    assert!(cache.iter().all(|page| guard.contains(page)));
    println!("20000 requests made {round_trips} round trips, of which {hits} were hits");
    Ok(())
}
