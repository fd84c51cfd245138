//! A storage engine keeps a Bloom filter beside each segment, and reads only the segments that may hold a key.

use std::collections::BTreeMap;

use maybeset::BloomFilter;

struct Segment {
    /// Stands in for a file on disk.
    rows: BTreeMap<u64, String>,
    filter: BloomFilter<u64>,
}

impl Segment {
    fn write(rows: BTreeMap<u64, String>) -> maybeset::Result<Self> {
        let mut filter = BloomFilter::new(rows.len() as u64, 0.01)?;
        filter.extend(rows.keys());
        Ok(Self { rows, filter })
    }
}

fn main() -> maybeset::Result<()> {
    let rows = |segment: u64| (0..10_000).map(|row| (row * 20 + segment, format!("row {row}"))).collect();
    let segments = (0..10).map(|segment| Segment::write(rows(segment))).collect::<Result<Vec<_>, _>>()?;

    let (mut reads, mut found) = (0, 0);
    for key in 0..200_000 {
        let candidates = segments.iter().rev().filter(|segment| segment.filter.contains(&key));
        found += candidates.inspect(|_| reads += 1).find_map(|segment| segment.rows.get(&key)).iter().count();
    }
    assert_eq!(found, 100_000);
    println!("200000 lookups in 10 segments found {found} rows with {reads} reads");
    Ok(())
}
