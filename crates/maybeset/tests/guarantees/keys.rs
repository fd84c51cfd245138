//! A key means the same in every form, and different keys stay different.

use maybeset::*;

fn holding<K: Key + ?Sized>(key: &K) -> Vec<u8> {
    let mut filter = BloomFilter::<K>::new(10, 1e-9).unwrap();
    filter.insert(key);
    filter.to_bytes().unwrap()
}

#[test]
fn integers_are_keys_by_value() {
    assert!(
        [holding(&7i8), holding(&7u16), holding(&7i64), holding(&7usize)].iter().all(|bytes| *bytes == holding(&7u8))
    );
    assert_eq!(holding(&-1i8), holding(&-1i64));
    assert_ne!(holding(&-1i8), holding(&255u8));
    assert!(BloomFilter::<i64>::from_bytes(&holding(&7u8)).unwrap().contains(&7));
}

#[test]
fn strings_are_their_bytes() {
    for text in ["café", ""] {
        assert!(
            [holding(text.as_bytes()), holding(&text.to_owned()), holding(&text.as_bytes().to_vec())]
                .iter()
                .all(|bytes| *bytes == holding(text))
        );
        assert!(BloomFilter::<String>::from_bytes(&holding(text)).unwrap().contains(text));
    }
}

#[test]
fn fields_do_not_run_together() {
    assert_ne!(holding(&("ab", "c")), holding(&("a", "bc")));
    assert_ne!(holding(&(1, 2)), holding(&(2, 1)));
    assert_eq!(holding(&("a", 1u8)), holding(&("a".to_owned(), 1i64)));
}

#[test]
fn every_form_of_a_key_asks_for_it() {
    use std::{borrow::Cow, rc::Rc, sync::Arc};
    let names = BloomFilter::<String>::from_bytes(&holding("ann")).unwrap();
    assert!(names.contains(&Arc::<str>::from("ann")) && names.contains(&Rc::<str>::from("ann")));
    assert!(names.contains(&Box::<str>::from("ann")) && names.contains(&Cow::from("ann")) && !names.contains("bob"));
    let digests = BloomFilter::<Vec<u8>>::from_bytes(&holding("ann")).unwrap();
    assert!(digests.contains(b"ann") && digests.contains(&Arc::<[u8]>::from(*b"ann")));

    let rows = BloomFilter::<(u64, String, Vec<u8>)>::from_bytes(&holding(&(7, "ann", "id"))).unwrap();
    assert!(rows.contains(&(7, "ann".to_owned(), b"id".to_vec())) && rows.contains(&(7, "ann", b"id")));
    assert!(rows.contains(&(&7, "ann".to_owned(), &b"id"[..])) && !rows.contains(&(7, "bob", b"id")));
    assert!(rows.contains_iter(&[(7, "ann", b"id"), (8, "ann", b"id")]).eq([true, false]));
}

#[test]
fn the_wrong_encoding_or_kind_is_a_load_error() {
    let errors = [
        BloomFilter::<str>::from_bytes(&holding(&42)).unwrap_err(),
        BloomFilter::<Prehashed>::from_bytes(&holding(&42)).unwrap_err(),
        BloomFilter::<(u8, &str)>::from_bytes(&holding(&("a", 1))).unwrap_err(),
        FilterView::<Hex>::new(&holding("ab")).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::Mismatch { what: "key encoding", .. })));
    assert!(matches!(CuckooFilter::<u8>::from_bytes(&holding(&42)), Err(Error::Mismatch { what: "kind", .. })));
}

#[test]
fn typed_text_follows_the_encoding() {
    let ints = AnyFilter::from_bytes(&holding(&-7)).unwrap();
    assert!(
        ["-7", " -007\t", "18446744073709551609"]
            .iter()
            .all(|text| ints.contains(AnyKey::Typed(text.as_bytes())).unwrap())
    );
    for text in ["", "-", "7.0", "1 2", "0x7", "18446744073709551616", "-9223372036854775809"] {
        assert!(matches!(ints.contains(AnyKey::Typed(text.as_bytes())), Err(Error::InvalidKey(_))), "{text}");
    }
    let digests = AnyFilter::from_bytes(&holding(&"AB12CD".parse::<Hex>().unwrap())).unwrap();
    assert!(digests.contains(AnyKey::Bytes(b" ab12cD\r")).unwrap());
    assert!(["", "ab12cg", "ab 12"].iter().all(|text| text.parse::<Hex>().is_err()));
}

#[test]
fn the_first_key_decides_an_undecided_encoding() {
    let empty = AnyFilter::builder(Kind::Bloom, Encoding::Undecided).capacity(10).rate(1e-9).build().unwrap();
    let mut filter = AnyFilter::from_bytes(&empty.to_bytes().unwrap()).unwrap();
    assert!(!filter.contains(AnyKey::Bytes(b"42")).unwrap());
    filter.insert(AnyKey::Integer(42)).unwrap();
    assert!(filter.insert(AnyKey::Bytes(b"42")).is_err());
    assert_eq!(filter.to_bytes().unwrap(), holding(&42));
}

#[cfg(feature = "loose")]
#[test]
fn loose_text_ignores_case_spelling_and_blanks() {
    let mut filter = BloomFilter::<Loose>::new(10, 1e-9).unwrap();
    filter.insert_many(&["Café", "Straße", "ﬁx ①", "ΟΔΟΣ"]);
    let alike = ["CAFE\u{301}", "\u{a0}café\u{b}", "\u{feff}ca\u{ad}fé", "STRASSE", " Fix 1\t", "οδος", "οδοσ"];
    assert!(alike.iter().all(|text| filter.contains(text)));
    assert!(!filter.contains("cafe") && !filter.contains("fix1"));
}

/// A change here means that the Unicode tables have changed, and stored filters would lose keys.
#[cfg(feature = "loose")]
#[test]
fn every_character_folds_as_it_always_has() {
    let mut batch = KeyBatch::new(Encoding::Loose, 0);
    let letters: Vec<char> = ('\0'..='\u{32000}').chain('\u{e0000}'..='\u{e1000}').collect();
    letters.chunks(64).for_each(|run| batch.push(AnyKey::Bytes(String::from_iter(run).as_bytes())).unwrap());
    assert_eq!(batch.hashes().iter().fold(0u64, |sum, &hash| sum.wrapping_add(hash)), 9043713991546422343);
}

#[cfg(feature = "serde")]
#[test]
fn serde_carries_the_file() {
    let filter = BloomFilter::<u8>::from_bytes(&holding(&7)).unwrap();
    let json = serde_json::to_string(&filter).unwrap();
    assert_eq!(serde_json::from_str::<BloomFilter<u8>>(&json).unwrap(), filter);
    assert!(serde_json::from_str::<BloomFilter<str>>(&json).is_err());

    type Inline = static_bloom_filter!(u8, 10, 0.01);
    let mut inline = Inline::new();
    inline.insert(&7);
    assert_eq!(serde_json::from_str::<Inline>(&serde_json::to_string(&inline).unwrap()).unwrap(), inline);
}

#[test]
fn strings_of_mixed_lengths_hash_in_a_batch_as_they_do_alone() {
    let mut random = fastrand::Rng::with_seed(3);
    for count in [12, 128, 129, 191, 192, 193, 1000] {
        let keys = Vec::from_iter((0..count).map(|key| format!("{key:0width$}", width = random.usize(..300))));
        let [mut batch, mut singly] = [(); 2].map(|()| CuckooFilter::<str>::new(1000, 1e-8).unwrap());
        batch.insert_many(&keys).unwrap();
        keys.iter().for_each(|key| singly.insert(key).unwrap());
        assert_eq!(batch, singly);
    }
}
