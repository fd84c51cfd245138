//! A second reader, written from `docs/file-format.md` alone and sharing no code with the library.

use maybeset::{AnyFilter, AnyKey};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const GOLDEN: u64 = 0x9E3779B97F4A7C15;

fn mix(x: u64) -> u64 {
    let z = x.wrapping_add(GOLDEN);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58476D1CE4E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D049BB133111EB);
    z ^ (z >> 31)
}

fn reduce(x: u64, n: u64) -> u64 {
    ((u128::from(x) * u128::from(n)) >> 64) as u64
}

fn bits(bytes: &[u8], start: u64, len: u64) -> u64 {
    (0..len).map(|i| u64::from(bytes[((start + i) / 8) as usize] >> ((start + i) % 8) & 1) << i).sum()
}

fn bucket(table: &[u8], index: u64, width: u64, semi_sorted: bool) -> Vec<u64> {
    let stored = width - u64::from(semi_sorted);
    let fields: Vec<u64> = (0..4).map(|slot| bits(table, (4 * index + slot) * stored, stored)).collect();
    if !semi_sorted {
        return fields;
    }
    let mut rank: u64 = (0..4).map(|slot| (fields[slot] & 7) << (3 * slot)).sum();
    let term = |slot: u64, n: u64| (0..=slot).fold(1, |product, i| product * (n + i) / (i + 1));
    let value = |slot: u64| {
        let nibble = (0..16).rev().find(|&n| term(slot, n) <= rank).unwrap();
        rank -= term(slot, nibble);
        fields[slot as usize] >> 3 << 4 | nibble
    };
    (0..4).rev().map(value).collect()
}

fn other_bucket(first: u64, fingerprint: u64, size: u64) -> u64 {
    let p = (fingerprint & 0xFFFFFFFF) * 0x9E3779B1;
    let q = (((p ^ (p >> 16)) & 0xFFFFFFFF) * 0x85EBCA6B) & 0xFFFFFFFF;
    (((q * size) >> 32) + size - first) % size
}

fn expiring_contains(file: &[u8], hash: u64) -> bool {
    let word = |at: u64| bits(file, 8 * at, 64);
    let (count, slice) = (word(48), (word(72) - 1) / word(64).div_ceil(8));
    let mut table = &file[(128 + 192 * count) as usize..];
    (0..count).map(|generation| [0, 8, 16].map(|at| word(128 + 192 * generation + at))).any(|[size, width, newest]| {
        let (first, fingerprint) = (reduce(hash, size), hash % (1 << (width - 4)));
        let own = table.split_off(..(8 * (4 * size * width).div_ceil(64) + 8) as usize).unwrap();
        let slots = [first, other_bucket(first, fingerprint, size)].map(|index| bucket(own, index, width, false));
        (slice.saturating_sub(8)..=newest).any(|live| slots.concat().contains(&(fingerprint << 4 | (1 + live % 15))))
    })
}

/// The hash of a key that is written as text. An integer, a date or a time is written as the number that is hashed.
fn hash(encoding: u8, key: &[u8], seed: u64) -> u64 {
    let text = || str::from_utf8(key).unwrap();
    let integer = |value: i128| mix((value as u64).wrapping_add(mix(seed)));
    let bytes = |bytes: &[u8]| xxh3_64_with_seed(bytes, seed);
    match encoding {
        1 => bytes(key),
        2 | 10 | 13 | 14 => integer(text().parse().unwrap()),
        7 => bytes(&u128::from_str_radix(&text().replace('-', ""), 16).unwrap().to_be_bytes()),
        8 => {
            let mapped = if text().contains(':') { "" } else { "::ffff:" };
            bytes(&format!("{mapped}{}", text()).parse::<std::net::Ipv6Addr>().unwrap().octets())
        }
        9 => bytes(&text().parse::<i128>().unwrap().to_le_bytes()),
        11 => {
            let (whole, fraction) = text().split_once('.').unwrap_or((text(), ""));
            let (c, s) = (format!("{whole}{fraction}").parse::<i128>().unwrap(), fraction.len() as u32);
            let Some(t) = (c != 0).then(|| c.trailing_zeros()) else { return bytes(&[0; 24]) };
            let u = ((c >> t) as u128).wrapping_mul(0xCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCDu128.wrapping_pow(s));
            bytes(&[&u.to_le_bytes()[..], &(i64::from(t) - i64::from(s)).to_le_bytes()].concat())
        }
        12 => match text().parse().unwrap() {
            value if (-1 << 63..1 << 64).contains(&value) => integer(value),
            value => bytes(&value.to_le_bytes()),
        },
        _ => panic!("no sample has the encoding {encoding}"),
    }
}

fn contains(file: &[u8], key: &[u8]) -> bool {
    contains_hash(file, hash(file[12], key, bits(file, 8 * 16, 64)))
}

fn contains_hash(file: &[u8], hash: u64) -> bool {
    let word = |at: usize| bits(file, 8 * at as u64, 64);
    let (kind, size, width, table) = (file[10], word(48), word(56), &file[128..]);
    match kind {
        7 => {
            let second = (5, word(104), word(112), &table[64 * size as usize..]);
            has(file, (1, size, width, table), hash) || (word(104) > 0 && has(file, second, hash))
        }
        8 => expiring_contains(file, hash),
        9 => {
            let (record, segment) = (128 + 16 * reduce(hash, size) as usize, 1 << word(72));
            let (cells, starts) = (&table[(16 * size + word(record)) as usize..], word(record + 8) & 0xFFFFFFFF);
            let x = hash.wrapping_mul(word(record + 8) >> 32);
            let first = ((x >> 32) * starts) >> 32;
            let places =
                [first, (first + segment) ^ ((x >> 16) % segment), (first + 2 * segment) ^ ((x >> 28) % segment)];
            let sum = places.iter().fold(0, |sum, place| sum ^ bits(cells, place * width, width));
            sum == x.wrapping_mul(0xD1342543DE82EF95) >> (64 - width)
        }
        _ => has(file, (kind, size, width, table), hash),
    }
}

fn has(file: &[u8], (kind, size, width, table): (u8, u64, u64, &[u8]), hash: u64) -> bool {
    let word = |at: usize| bits(file, 8 * at as u64, 64);
    let mut state = hash;
    let pair = match kind {
        1 | 3 | 6 => {
            let (blocks, lane) = (if kind == 3 { 4 } else { 1 }, if kind == 6 { 32 } else { 64 });
            return (0..width).all(|_| {
                let (block, w) = (reduce(state, size), state ^ ((state & 0xFFFFFFFF) * 0xC01D5A96));
                state = (state ^ (state >> 32)).wrapping_mul(0xD1342543DE82EF95);
                let cell = |j: u64| lane * j + lane - 1 - (w >> (8 * j) & (lane - 1));
                (0..8).all(|j| (0..blocks).any(|i| bits(table, 8 * lane * (blocks * block + i) + cell(j), 1) != 0))
            });
        }
        2 => return (0..width).all(|_| (bits(table, reduce(state, size), 1) == 1, state = state.wrapping_mul(size)).0),
        4 => {
            let (first, value) = (reduce(hash, size), 1 + (((hash & 0xFFFFFFFF) * ((1 << width) - 1)) >> 32));
            [(first, value), (other_bucket(first, value, size), value)]
        }
        _ => {
            let (b, tag) = (size.ilog2(), hash & 0xFF);
            let entry = |a: u64| (a >> (64 - b), tag << (width - 8) | (a << b) >> (64 - (width - 9)) << 1 | 1);
            [entry(hash), entry(hash ^ (mix(tag) | 1 << 63 | 1 << 7))]
        }
    };
    let matches = |slot: u64, value: u64| match kind {
        4 => slot == value,
        _ => slot != 0 && (slot ^ value) >> (slot.trailing_zeros() + 1) == 0,
    };
    let (lower, overflow) = (pair[0].min(pair[1]), file.len() - 8 - 24 * word(80) as usize);
    pair.iter().any(|&(index, value)| {
        bucket(table, index, width, file[13] & 2 != 0).into_iter().any(|slot| matches(slot, value))
    }) || (overflow..file.len() - 8).step_by(24).any(|at| word(at) == lower.0 && matches(word(at + 8), lower.1))
}

#[test]
fn the_specification_gives_the_librarys_answers() {
    for sample in crate::samples::samples() {
        let file = sample.committed();
        let (body, checksum) = file.split_at(file.len() - 8);
        assert!(file.starts_with(b"\x89MBS\r\n\x1a\n\x01\x00") && xxh3_64(body).to_le_bytes() == checksum);
        assert!(sample.keys.iter().all(|key| contains(&file, key)), "{}", sample.name);
        let filter = AnyFilter::from_bytes(&file).unwrap();
        for key in (1000..6000).map(|key| key.to_string().into_bytes()) {
            assert_eq!(contains(&file, &key), filter.contains(AnyKey::Typed(&key)).unwrap(), "{}", sample.name);
        }
    }
}

#[cfg(all(feature = "decimal", feature = "jiff", feature = "uuid"))]
#[test]
fn the_specification_finds_every_type_of_key() {
    use crate::values::{column, sample};
    use jiff::{Timestamp, civil::Time};

    let nanoseconds = |text: String| text.parse::<Timestamp>().unwrap().as_nanosecond();
    let cells = |name: &str| -> Vec<Option<String>> {
        let number = |cell: String| match name {
            "time" => nanoseconds(cell).to_string(),
            "date" => match &*cell {
                "9999-12-31" => "2932896".into(),
                _ => (nanoseconds(cell + "T00:00Z") / 86_400_000_000_000).to_string(),
            },
            "time-of-day" => cell.parse::<Time>().unwrap().duration_since(Time::MIN).as_nanos().to_string(),
            "bool" => u8::from(cell == "true").to_string(),
            _ => cell,
        };
        column(name).into_iter().map(|cell| cell.map(number)).collect()
    };
    for name in ["uuid", "ip", "time", "date", "decimal", "int128", "time-of-day"] {
        assert!(cells(name).iter().flatten().all(|key| contains(&sample(name), key.as_bytes())), "{name}");
    }

    let (file, columns) = (sample("row"), ["text", "int", "uuid", "time", "decimal", "bool"].map(cells));
    assert_eq!(file[12], 15);
    for row in 0..columns[0].len() {
        let state = (0..).zip(&columns).fold(mix(42), |state, (field, column)| {
            let encoding = bits(&file, 8 * 24 + 4 * field, 4) as u8;
            let value = column[row].as_ref().map(|key| hash(encoding, key.as_bytes(), 42));
            mix(state).wrapping_add(value.unwrap_or(xxh3_64_with_seed(b"", !42)))
        });
        assert!(contains_hash(&file, mix(state)) && !contains_hash(&file, state), "row {row}");
    }
}
