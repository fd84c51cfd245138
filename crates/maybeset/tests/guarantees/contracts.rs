//! The kinds that follow other people's contracts, against files from separate models of those contracts.

#[path = "../../examples/replay/contract.rs"]
mod contract;

use maybeset::*;

fn vector(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/vectors/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn rows(name: &str) -> Vec<Vec<String>> {
    String::from_utf8(vector(name)).unwrap().lines().map(|line| line.split('\t').map(String::from).collect()).collect()
}

#[test]
fn the_layered_filter_reproduces_the_psc1_model() {
    let cases = rows("psc1-model/cases.tsv");
    assert_eq!(cases.len(), 4);
    for case in &cases[1..] {
        let (name, number) = (format!("psc1-model/{}", case[0]), |column: usize| case[column].parse::<u64>().unwrap());
        let mut filter = LayeredCuckooFilter::with_buckets(number(1), number(2), number(3)).unwrap();
        let inserts = rows(&format!("{name}.inserts.tsv"));
        for row in &inserts {
            match filter.insert(&row[0].parse().unwrap()) {
                Ok(Receipt(layer)) => assert_eq!(layer.to_string(), row[1]),
                Err(error) => assert!(matches!(error, Error::Limit { .. }) && row[1] == "limit"),
            }
        }
        let file = vector(&format!("{name}.psc1"));
        assert_eq!((filter.layers() as u64, filter.len()), (number(4), number(5)));
        assert!(filter.to_bytes().unwrap() == file && LayeredCuckooFilter::from_bytes(&file).unwrap() == filter);

        let positives = (1000..21_000).filter(|key| filter.contains(key)).map(|key| vec![key.to_string()]);
        assert_eq!(Vec::from_iter(positives), rows(&format!("{name}.positives.txt")));
        for row in inserts.iter().step_by(2).filter(|row| row[1] != "limit") {
            assert!(filter.remove(&row[0].parse().unwrap(), Receipt(row[1].parse().unwrap())).unwrap());
        }
        assert!(filter.to_bytes().unwrap() == vector(&format!("{name}.after-remove.psc1")));
    }
}

#[test]
fn the_layered_filter_has_distinct_errors() {
    for (initial, limit) in [(0, 8), (3, 8), (1 << 21, 1 << 22), (8, 4), (1, (1 << 24) + 1)] {
        assert!(matches!(LayeredCuckooFilter::with_buckets(initial, limit, 0), Err(Error::InvalidArgument(_))));
    }
    let mut filter = LayeredCuckooFilter::new().unwrap();
    assert_eq!((filter.buckets(), filter.max_buckets(), filter.seed()), (64, 1 << 20, 0));
    assert!(matches!(filter.remove(&1, Receipt(1)), Err(Error::InvalidArgument(_))));

    let file = vector("psc1-model/limit.psc1");
    let read = |bytes: &[u8], limit| Load::new().limit(limit).from_bytes::<LayeredCuckooFilter>(bytes);
    assert!(read(&file, 7).is_ok() && matches!(read(&file, 6), Err(Error::Limit { limit: 6, .. })));
    assert!([0, (1 << 24) + 1].iter().all(|&limit| matches!(read(&file, limit), Err(Error::InvalidArgument(_)))));
    assert!((0..file.len()).all(|len| matches!(read(&file[..len], 7), Err(Error::Format(_)))));
    // The length is checked before the caller's limit, and the count after it.
    assert!(matches!(read(&file[..file.len() - 8], 6), Err(Error::Format(_))));
    let mut miscounted = file.clone();
    miscounted[36] -= 1;
    assert!(
        matches!(read(&miscounted, 6), Err(Error::Limit { .. }))
            && matches!(read(&miscounted, 7), Err(Error::Format(_)))
    );
}

#[test]
fn the_deterministic_filter_reproduces_the_replay_cases() {
    let cases = rows("replay/cases.jsonl");
    assert!(cases.len() > 1);
    for case in cases {
        let case: serde_json::Value = serde_json::from_str(&case[0]).unwrap();
        assert_eq!(contract::replay(&case["input"].to_string()).unwrap(), case["output"]);
    }
    for bad in [r#"{"m":3,"max_kicks":1,"ops":[]}"#, r#"{"m":2,"max_kicks":1,"ops":[["add",1]]}"#, "[]"] {
        assert!(contract::replay(bad).is_err());
    }
}
