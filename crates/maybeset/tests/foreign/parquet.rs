//! The filters inside whole Parquet files. `vectors/parquet/make_types.py` has the values of the typed ones.

use std::path::PathBuf;

use maybeset::{AnyFilter, AnyKey, Encoding, Error, Kind, Load};

use crate::{assert_error, empty, positives, typed, vector};

fn column(file: &str, name: &str) -> Result<AnyFilter, Error> {
    Load::new().open_column(vector(&format!("parquet/types-{file}.parquet")), name)
}

/// A column, the values that it holds, and one that it does not.
const COLUMNS: [(&str, &str, &str); 19] = [
    ("text", "a,é,,last", "b"),
    ("i8", "-128,-1,0,127", "255"),
    ("u8", "0,1,128,255", "-1"),
    ("u16", "0,1,32768,65535", "2"),
    ("i32", "-2147483648,-1,0,2147483647", "2"),
    ("u32", "0,1,2147483648,4294967295", "2"),
    ("i64", "-9223372036854775808,-1,0,9223372036854775807", "2"),
    ("u64", "0,1,9223372036854775808,18446744073709551615", "2"),
    ("f32", "0,-0.0,0.1,1e30,inf", "0.2"),
    ("f64", "0,-0.0,0.1,1e300,-inf", "0.2"),
    ("date", "0001-01-01,1969-12-31,2000-02-29,2100-03-01", "1970-01-01"),
    ("dec4", "-99.99,-.01,1.5,1.500,12", "150"),
    ("dec15", "-999999999999.999,0,-0,1.5,+12.", "1500"),
    ("dec38", "-9999999999999999999999999999999999999.9,0,1.5,12", "15"),
    (
        "uuid",
        "00112233-4455-6677-8899-aabbccddeef0,00112233445566778899AABBCCDDEEF3",
        "00112233445566778899aabbccddeef4",
    ),
    ("stamp", "2024-01-01,2024-01-02T00:00Z,2024-01-03 01:00+01:00,2024-01-04", "2024-01-01T00:00:00.000001"),
    ("time", "00:00,01:00:00,02:00,03:00:00.000", "04:00"),
    ("fixed", "abc,def,ghi,jkl", "xyz"),
    ("user.id", "10,11,12,13", "14"),
];

#[test]
fn values_are_encoded_by_the_schema() {
    for (file, row_groups) in [("pyarrow", 2), ("duckdb", 1)] {
        for (name, values, stranger) in COLUMNS {
            let (filter, values) = (column(file, name).unwrap(), values.split(',').collect::<Vec<_>>());
            assert_eq!(positives(&filter, &values), values, "{file} {name}");
            let column = filter.foreign().unwrap().column().unwrap();
            assert_eq!((column.name(), column.row_groups()), (name, row_groups));
            let excluded = !filter.contains(AnyKey::Typed(stranger.as_bytes())).unwrap();
            assert_eq!(excluded, column.unfiltered_row_groups() == 0, "{file} {name}");
            assert!(excluded || file == "duckdb");
        }
    }
}

#[test]
fn what_cannot_be_encoded_is_an_error() {
    let malformed = [
        ("f64", "NaN"),
        ("date", "1900-02-29"),
        ("date", "2024-00-10"),
        ("date", "19000"),
        ("dec4", "-"),
        ("dec38", "1,5"),
        ("stamp", "1704067200"),
        ("time", "01:00+01:00"),
        ("uuid", "0011"),
        ("fixed", "abcd"),
    ];
    for (name, text) in malformed {
        let outcome = column("pyarrow", name).unwrap().contains(AnyKey::Typed(text.as_bytes()));
        assert!(matches!(outcome, Err(Error::InvalidKey(_))), "{text}");
    }
    assert_error(column("pyarrow", "date").unwrap().contains(AnyKey::Integer(0)), "key encoding");
    assert_error(column("pyarrow", "i64").unwrap().set_keys(Some(Encoding::Bytes)), "key encoding");
    column("pyarrow", "i32").unwrap().set_keys(Some(Encoding::Integer)).unwrap();
}

#[test]
fn a_column_is_asked_with_rusts_types() {
    fn found<K: maybeset::Key>(name: &str, keys: [K; 2]) -> [bool; 2] {
        let (filter, mut answers) = (column("pyarrow", name).unwrap(), [false; 2]);
        let mut batch = filter.batch();
        batch.extend(&keys).unwrap();
        filter.contains_many(&batch, &mut answers).map(|()| answers).unwrap()
    }
    let new_year = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_704_067_200);
    assert_eq!(found("stamp", [new_year, new_year + std::time::Duration::from_nanos(100)]), [true, false]);
    assert_eq!(found("date", [29, 28].map(|day| jiff::civil::date(2000, 2, day))), [true, false]);
    assert_eq!(found("dec15", [15, 16].map(|tenths| maybeset::Decimal::new(tenths, 1))), [true, false]);
    let ids = [0, 4].map(|last| uuid::Uuid::from_u128(0x00112233445566778899AABBCCDDEEF0 + last));
    assert_eq!(found("uuid", ids), [true, false]);
}

#[test]
fn a_key_outside_the_columns_range_is_absent() {
    // The first three have the bits of values that are there.
    let outside =
        [("i32", "4294967295"), ("i32", "4294967296"), ("u32", "-1"), ("dec4", "1.501"), ("dec4", "100000000")];
    for (file, (name, key)) in ["pyarrow", "duckdb"].into_iter().flat_map(|file| outside.map(|case| (file, case))) {
        let (filter, inside) = (column(file, name).unwrap(), if name == "dec4" { "1.5" } else { "0" });
        assert!(!filter.contains(AnyKey::Typed(key.as_bytes())).unwrap(), "{file} {name} {key}");
        assert_eq!(positives(&filter, &[key, inside].repeat(700)), [inside; 700]);
    }
}

#[test]
fn a_row_group_without_a_filter_excludes_nothing() {
    let filter = column("unfiltered", "v").unwrap();
    let column = filter.foreign().unwrap().column().unwrap();
    assert_eq!((column.row_groups(), column.unfiltered_row_groups(), filter.current_rate()), (2, 1, 1.0));
    assert_eq!(positives(&filter, &["1", "3000", "-5"]).len(), 3);
}

#[test]
fn the_column_must_be_clear() {
    assert_error(AnyFilter::load(vector("parquet/types-unfiltered.parquet")), r#"must be named: ["v", "w"]"#);
    assert_error(column("unfiltered", "z"), r#"no column "z""#);
    assert_error(Load::new().open_column(vector("spark/v1-longs.bin"), "v"), "only a Parquet file");
}

#[test]
fn a_parquet_file_is_never_changed() {
    let (mut filter, folder) = (column("pyarrow", "text").unwrap(), tempfile::tempdir().unwrap());
    let target = folder.path().join("data.parquet");
    std::fs::write(&target, "data").unwrap();
    assert_error(filter.insert(AnyKey::Bytes(b"new")), "only be asked");
    assert_error(filter.save(&target), "only be asked");
    assert_error(empty(Kind::Parquet, 2, 0.01).merge(&filter), "only be asked");
    assert_eq!(std::fs::read(&target).unwrap(), b"data");
}

#[test]
#[ignore = "needs PARQUET_TESTING_DIR to name the data folder of apache/parquet-testing"]
fn files_of_apache_parquet_testing() {
    let folder = PathBuf::from(std::env::var_os("PARQUET_TESTING_DIR").expect("PARQUET_TESTING_DIR is not set"));
    let values: Vec<_> = "Hello,This is,a,test,How,are you,doing ,today,the quick,brown fox,jumps,over,the lazy,dog"
        .split(',')
        .collect();
    for name in ["data_index_bloom_encoding_stats.parquet", "data_index_bloom_encoding_with_length.parquet"] {
        let filter = AnyFilter::load(folder.join(name)).unwrap();
        assert_eq!(positives(&filter, &[&values[..], &["Hello_Not_Exists"]].concat()), values);
    }
    let mut rebuilt = empty(Kind::Parquet, 600, 0.01);
    rebuilt.insert_many(&typed(&rebuilt, &["hello", "parquet", "bloom", "filter"])).unwrap();
    assert_eq!(rebuilt.to_bytes().unwrap(), std::fs::read(folder.join("bloom_filter.xxhash.bin")).unwrap());
}
