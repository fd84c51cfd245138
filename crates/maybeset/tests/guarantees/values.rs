//! UUIDs, addresses, times, decimals and keys of several fields: equal values are one key, and others are not.

use std::fmt::Debug;
use std::net::{IpAddr, Ipv4Addr};
use std::str::FromStr;
use std::time::{Duration, UNIX_EPOCH};

use jiff::{Timestamp, civil, tz};
use maybeset::*;
use uuid::Uuid;

/// A column of `samples/keys.csv`.
pub fn column<T: FromStr<Err: Debug>>(name: &str) -> Vec<Option<T>> {
    let mut rows = include_str!("../samples/keys.csv").lines().map(|line| line.split(','));
    let index = rows.next().unwrap().position(|cell| cell == name).unwrap();
    rows.map(|mut row| row.nth(index).filter(|cell| !cell.is_empty()).map(|cell| cell.parse().unwrap())).collect()
}

pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/samples/keys-{name}.mbs", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn file_of<K: Key>(keys: &[K]) -> Vec<u8> {
    let mut filter = BloomFilter::<K>::builder().capacity(10).rate(1e-9).seed(42).build().unwrap();
    filter.insert_many(keys);
    filter.to_bytes().unwrap()
}

fn assert_is_sample<K: Key>(name: &str, keys: &[K]) {
    assert!(file_of(keys) == sample(name), "{name}");
    let loaded = BloomFilter::<K>::from_bytes(&sample(name)).unwrap();
    assert!(keys.iter().all(|key| loaded.contains(key)), "{name}");
}

fn hash(encoding: Encoding, text: &str) -> Result<u64> {
    let mut batch = KeyBatch::new(encoding, 0);
    batch.push(AnyKey::Typed(text.as_bytes())).map(|()| batch.hashes()[0])
}

#[test]
fn the_samples_are_built_and_asked_with_rusts_types() {
    fn check<K: Key + FromStr<Err: Debug>>(name: &str) {
        assert_is_sample(name, &Vec::from_iter(column::<K>(name).into_iter().flatten()));
    }
    check::<Uuid>("uuid");
    check::<IpAddr>("ip");
    check::<Timestamp>("time");
    check::<civil::Date>("date");
    check::<Decimal>("decimal");
    check::<i128>("int128");
    check::<civil::Time>("time-of-day");
    check::<bool>("bool");

    let (names, numbers) = (column::<String>("text"), column::<i64>("int"));
    let (ids, times) = (column::<Uuid>("uuid"), column::<Timestamp>("time"));
    let (prices, flags) = (column::<Decimal>("decimal"), column::<bool>("bool"));
    let rows = (0..names.len()).map(|at| (names[at].clone(), numbers[at], ids[at], times[at], prices[at], flags[at]));
    assert_is_sample("row", &Vec::from_iter(rows));
    let pairs = Vec::from_iter(names.iter().flatten().zip(numbers.into_iter().flatten()));
    assert_is_sample("pair", &pairs);
    assert_is_sample("nested", &Vec::from_iter(pairs.iter().map(|&(name, number)| (name, (number, number)))));
}

#[test]
fn equal_values_are_one_key_in_every_type() {
    let instant = Timestamp::new(-1, -500).unwrap();
    let files = [
        file_of(&[UNIX_EPOCH - Duration::new(1, 500)]),
        file_of(&[instant.to_zoned_datetime(tz::TimeZone::fixed(tz::offset(9)))]),
        file_of(&[civil::date(1969, 12, 31).at(23, 59, 58, 999_999_500)]),
    ];
    assert!(files.iter().all(|file| *file == file_of(&[instant])));
    assert_eq!(file_of(&[Ipv4Addr::LOCALHOST]), file_of(&[Ipv4Addr::LOCALHOST.to_ipv6_mapped()]));
    assert!(
        BloomFilter::<IpAddr>::from_bytes(&file_of(&[Ipv4Addr::LOCALHOST])).unwrap().contains(&Ipv4Addr::LOCALHOST)
    );
    assert_eq!(file_of(&[1u128 << 100]), file_of(&[1i128 << 100]));
    assert_eq!(file_of(&[("a", Some(7))]), file_of(&[("a", 7)]));

    let optional = BloomFilter::<(u8, Option<String>)>::from_bytes(&file_of(&[(1, None), (2, Some(""))])).unwrap();
    assert!(optional.contains(&(1, None::<&str>)) && optional.contains(&(2, Some(""))));
    assert!(!optional.contains(&(1, Some(""))) && !optional.contains(&(2, None::<&str>)));
    assert_ne!(file_of(&[(1, None::<u8>)]), file_of(&[(1, 0)]));
}

#[test]
fn a_decimal_is_its_value_at_every_scale() {
    let mut batch = KeyBatch::new(Encoding::Decimal, 0);
    for coefficient in (-2000..2000).filter(|coefficient| coefficient % 10 != 0) {
        for scale in -3..4 {
            let forms = [0, 1, 17, 34].map(|zeros| Decimal::new(coefficient * 10i128.pow(zeros), scale + zeros as i32));
            batch.extend(&forms).unwrap();
            assert!(forms.iter().all(|form| *form == forms[0]));
        }
    }
    assert!(batch.hashes().chunks(4).all(|forms| forms == [forms[0]; 4]));
    assert_eq!(std::collections::HashSet::<&u64>::from_iter(batch.hashes()).len(), batch.len() / 4);
}

#[test]
fn every_spelling_of_a_value_is_one_key() {
    let long_one = format!("1.5{}", "0".repeat(60));
    let cases: [(Encoding, &[&str], &str); 10] = [
        (Encoding::Decimal, &["1.5", " +1.50 ", "15e-1", ".15E1", &long_one], "15"),
        (Encoding::Decimal, &["0", "-0.00", "0e99"], "1e-99"),
        (Encoding::Ip, &["10.0.0.1", "::FFFF:10.0.0.1", "0:0:0:0:0:ffff:a00:1"], "::10.0.0.1"),
        (Encoding::Time, &["2024-05-17", "2024-05-17 02:00+02", "20240517T000000Z"], "2024-05-17T00:00:00.000000001"),
        (Encoding::Time, &["9999-12-31 23:59:59", "9999-12-31T22:59:59-0100"], "0001-01-01"),
        (Encoding::Time, &["2024-05-17T09:00Z", "2024-05-17T11:00+02:00[Europe/Oslo]"], "2024-05-17T11:00"),
        (Encoding::Date, &["2024-05-17", "2024-05-17 00:00:00"], "2024-05-18"),
        (Encoding::TimeOfDay, &["09:30", "09:30:00.000"], "21:30"),
        (Encoding::Bool, &["true", "T", "1"], "False"),
        (
            Encoding::Uuid,
            &["00112233-4455-6677-8899-aabbccddeeff", "00112233445566778899AABBCCDDEEFF"],
            "{00112233-4455-6677-8899-aabbccddeef0}",
        ),
    ];
    for (encoding, spellings, other) in cases {
        let expected = hash(encoding, spellings[0]).unwrap();
        spellings.iter().for_each(|text| assert_eq!(hash(encoding, text).unwrap(), expected, "{text}"));
        assert_ne!(hash(encoding, other).unwrap(), expected, "{other}");
    }
}

#[test]
fn text_that_could_mean_several_things_is_refused() {
    let too_long = "1".repeat(40);
    let cases: [(Encoding, &[&str]); 7] = [
        (Encoding::Decimal, &["", "1,5", "1,000", ".-5", "nan", "inf", "1e99999999999", &too_long]),
        (Encoding::Ip, &["10.0.0.010", "10.0.0.1:80", "10.0.0.0/8", "fe80::1%eth0", "167772161"]),
        (Encoding::Time, &["01/02/2024", "1715904000", "2024-05-17 09:00 EST", "2024-05-17T09:00[Europe/Oslo]"]),
        (Encoding::Date, &["2024-05-17 09:00", "2024-05-17T00:00+02:00", "2023-02-29", "17.05.2024"]),
        (Encoding::TimeOfDay, &["0930", "09:30+02:00", "2024-05-17T09:30", "24:00"]),
        (Encoding::Uuid, &["0011223344556677", "00112233-4455-6677-8899-aabbccddeef"]),
        (Encoding::Int128, &["1.0", "340282366920938463463374607431768211456"]),
    ];
    for (encoding, texts) in cases {
        texts.iter().for_each(|text| assert!(matches!(hash(encoding, text), Err(Error::InvalidKey(_))), "{text}"));
    }
}

#[test]
fn a_file_gives_back_the_types_of_its_fields() {
    let widest = ["date"; 16].join(",");
    for name in
        ["text,int", "hex,int,int,text,loose,prehashed", "int,int,int,int,int,int,int", "(ip,(int,bool)),text", &widest]
    {
        let encoding = Encoding::from_name(name).unwrap();
        let file = AnyFilter::builder(Kind::Bloom, encoding).capacity(1).build().unwrap().to_bytes().unwrap();
        assert_eq!(AnyFilter::from_bytes(&file).unwrap().encoding().to_string(), name);
    }
    for name in ["text,", "text,int32", "(text),int", "(text,int", "text,int)", &format!("{widest},int")] {
        assert_eq!(Encoding::from_name(name), None, "{name}");
    }
}

#[test]
fn a_malformed_list_of_fields_is_refused() {
    // One field, a gap, brackets that do not match or hold too little, and a tuple that has an identifier.
    for digits in [0x7, 0x707, 0x776, 0xF77, 0x7F6, 0x7F76, 0x21u64] {
        let mut file = sample("row");
        file[24..32].copy_from_slice(&digits.to_le_bytes());
        let error = Load::new().unverified().from_bytes::<AnyFilter>(&file).unwrap_err();
        assert!(error.to_string().starts_with("unknown key encoding 15"), "{digits:x}");
    }
}

#[test]
fn a_nested_tuple_is_asked_by_its_values_or_its_named_types() {
    let (mut filter, number) = (AnyFilter::from_bytes(&sample("nested")).unwrap(), Some(AnyKey::Integer(42)));
    let name = Some(AnyKey::Text(b"cy"));
    assert!(filter.contains(AnyKey::Fields(&[name, Some(AnyKey::Fields(&[number, number]))])).unwrap());
    assert!(filter.contains(AnyKey::Fields(&[name, number])).is_err());
    assert!(filter.set_keys(Encoding::from_name("text,int,int")).is_err());
    filter.set_keys(Encoding::from_name("text,(int,int)")).unwrap();
    assert!(filter.contains(AnyKey::Fields(&[name, number, number])).unwrap());
    assert!(filter.to_bytes().unwrap() == sample("nested"));
}
