//! Same answers and same bytes as the real writers. `docs/foreign-formats.md` names their versions.

use std::collections::HashMap;

use maybeset::{AnyFilter, AnyKey, Encoding, Kind, simd::Level};

use crate::{bytes, empty, load, numbered, positives, typed, vector};

fn lines(name: &str) -> Vec<String> {
    String::from_utf8(bytes(name)).unwrap().lines().map(String::from).collect()
}

/// The rows of a table, by column name.
fn rows(name: &str) -> Vec<HashMap<String, String>> {
    let lines = lines(name);
    let cells = |line: &String| line.split('\t').map(String::from).collect::<Vec<_>>();
    lines[1..].iter().map(|line| cells(&lines[0]).into_iter().zip(cells(line)).collect()).collect()
}

/// A list that `cases.tsv` names. Plain sequences are not stored, and all formats share Guava's other lists.
fn list(name: &str) -> Vec<Vec<u8>> {
    let texts = match name {
        "strings.keys.txt" => numbered("key-", 0..1000),
        "longs.keys.txt" => numbered("", 0..1000),
        "probes-string.txt" => numbered("probe-", 0..20_000),
        "probes-long.txt" => numbered("", 1000..21_000),
        _ => lines(&format!("guava/{name}")),
    };
    let unhex =
        |text: String| (0..text.len() / 2).map(|at| u8::from_str_radix(&text[2 * at..][..2], 16).unwrap()).collect();
    texts.into_iter().map(if name == "binary.keys.txt" { unhex } else { String::into_bytes }).collect()
}

fn check_cases(folder: &str, count: usize, kind_of: impl Fn(&str) -> Kind) {
    let cases = rows(&format!("{folder}/cases.tsv"));
    assert_eq!(cases.len(), count);
    for (case, level) in cases.iter().flat_map(|case| Level::available().map(move |level| (case, level))) {
        level.force().unwrap();
        let path = |column: &str| format!("{folder}/{}", case[column]);
        let encoding = if case["key_type"] == "long" { Encoding::Integer } else { Encoding::Bytes };
        let (keys, probes, name) = (list(&case["keys"]), list(&case["probes"]), path("filter"));
        let expected: Vec<Vec<u8>> = lines(&path("positives")).into_iter().map(String::into_bytes).collect();
        assert_eq!(expected.len().to_string(), case["positive_count"]);

        let whole_file = case.contains_key("file").then(|| AnyFilter::load(vector(&path("file"))).unwrap());
        for filter in whole_file.into_iter().chain([load(&name, encoding)]) {
            assert_eq!((filter.kind(), filter.encoding()), (kind_of(&case["filter"]), encoding));
            assert!(positives(&filter, &keys) == keys, "{name}");
            assert!(positives(&filter, &probes) == expected, "{name}");
            assert!(probes.iter().filter(|probe| filter.contains(AnyKey::Typed(probe)).unwrap()).eq(&expected));
        }

        let builder = AnyFilter::builder(kind_of(&case["filter"]), encoding);
        let mut batched =
            builder.capacity(case["n"].parse().unwrap()).rate(case["p"].parse().unwrap()).build().unwrap();
        let mut single = batched.try_clone().unwrap();
        batched.insert_many(&typed(&batched, &keys)).unwrap();
        keys.iter().for_each(|key| single.insert(AnyKey::Typed(key)).unwrap());
        for rebuilt in [batched, single] {
            assert!(rebuilt.to_bytes().unwrap() == bytes(&name), "{name}");
            assert_eq!(rebuilt.file_bytes(), bytes(&name).len() as u64);
        }
    }
}

#[test]
fn parquet_cases() {
    check_cases("parquet", 7, |_| Kind::Parquet);
}

#[test]
fn guava_cases() {
    check_cases("guava", 8, |name| if name.starts_with("mitz32") { Kind::Guava32 } else { Kind::Guava });
}

#[test]
fn spark_cases() {
    check_cases("spark", 8, |name| if name.starts_with("v1") { Kind::SparkV1 } else { Kind::Spark });
}

#[test]
fn dcso_cases() {
    check_cases("dcso", 3, |_| Kind::Dcso);
}

#[test]
fn sizes_are_those_of_guava_and_spark() {
    // Guava 31.1 chose `k` as Spark does, and later releases have a rule of their own.
    for (table, kind) in [
        ("guava/sizing-33.6.0.tsv", Kind::Guava),
        ("guava/sizing-31.1.tsv", Kind::Spark),
        ("spark/sizing.tsv", Kind::Spark),
    ] {
        let rows = rows(table);
        assert_eq!(rows.len(), 221);
        for row in rows {
            let mut filter = empty(kind, row["n"].parse().unwrap(), row["p"].parse().unwrap());
            if row["k"] == "error" {
                // They refuse a filter of no keys or no bits, where we make the smallest one.
                filter.insert(AnyKey::Bytes(b"only")).unwrap();
                continue;
            }
            let ours = filter.foreign().unwrap();
            assert_eq!(
                [ours.hashes().into(), ours.bits() / 64].map(|n| n.to_string()),
                [&*row["k"], &row["words"]],
                "{row:?}"
            );
        }
    }
}

#[test]
fn dcso_keeps_attached_data_and_gzip() {
    let mut noted = load("dcso/strings-with-data.bloom", Encoding::Bytes);
    assert_eq!(noted.foreign().unwrap().attached_data(), b"attached note\n");
    assert_eq!(noted.to_bytes().unwrap(), bytes("dcso/strings-with-data.bloom"));

    let mut zipped = load("dcso/strings.bloom.gz", Encoding::Bytes);
    let AnyFilter::Foreign(inner) = &mut zipped else { panic!() };
    assert_eq!((inner.capacity(), inner.rate(), inner.is_gzipped()), (Some(1000), Some(0.01), true));
    inner.set_attached_data(b"attached note\n").unwrap();
    let saved = zipped.to_bytes().unwrap();
    assert!(saved.starts_with(&[0x1F, 0x8B]));

    let mut reloaded = AnyFilter::read_from(&saved[..]).unwrap();
    let AnyFilter::Foreign(inner) = &mut reloaded else { panic!() };
    inner.set_gzipped(false).unwrap();
    assert_eq!(reloaded.to_bytes().unwrap(), bytes("dcso/strings-with-data.bloom"));

    noted.insert(AnyKey::Bytes(b"one more")).unwrap();
    assert!(noted.to_bytes().unwrap().ends_with(b"attached note\n"));
}
