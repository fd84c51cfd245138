//! Feeds bytes to every reader, and works whatever filter comes out.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use maybeset::{
    AnyFilter, AnyKey, ConcurrentCuckooFilter, CuckooFilter, Encoding, Error, FormatError, Kind, LayeredCuckooFilter,
    Load,
};

use crate::{answers, any_filter, any_keys, batch, insert, tick};

/// An expiring filter may ask for a table of any size, and only a limit keeps it from making one.
const MOST_BYTES: u64 = 1 << 20;

/// `prefix` and `rest`, cut or padded to the length that their header asks for, which a fuzzer seldom hits.
pub fn fitted(prefix: &[u8], rest: &[u8]) -> Vec<u8> {
    let mut bytes = [prefix, rest].concat();
    if let Err(Error::Format(FormatError::Length { expected: len @ ..=8192, .. })) = AnyFilter::from_bytes(&bytes) {
        bytes.resize(len as usize, 0);
    }
    bytes
}

/// Overwrites stretches of a file with repeats of short patterns, mostly in its header and at its end.
fn damage(mut bytes: Vec<u8>, input: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    while !input.is_empty() {
        let offset = input.int_in_range(0..=160)?.min(bytes.len());
        let start = if input.ratio(3, 4)? { offset } else { bytes.len() - offset };
        let (period, repeats) = (input.int_in_range(1..=8)?, *input.choose(&[1, 1, 1, 1, 4, 100, 10_000])?);
        let pattern = input.bytes(period.min(input.len()))?.iter().cycle().take(period * repeats);
        bytes[start..].iter_mut().zip(pattern).for_each(|(byte, &new)| *byte = new);
    }
    Ok(bytes)
}

/// A filter with some keys in it, as a file.
fn real_file(input: &mut Unstructured<'_>, kinds: &[Kind]) -> Result<Vec<u8>> {
    let Some(mut filter) = any_filter(input, kinds)? else { return Ok(Vec::new()) };
    if filter.kind() == Kind::Frozen {
        let builder = AnyFilter::builder(Kind::Frozen, Encoding::Integer).seed(filter.seed());
        let keys = any_keys(input)?;
        let frozen = builder.rate(filter.plan().unwrap().rate()).freeze(batch(&filter, &keys));
        filter = frozen.inspect(|frozen| assert!(!answers(frozen, &keys).contains(&false))).unwrap_or(filter);
    }
    insert(&mut filter, &any_keys(input)?);
    while filter.kind().expires() && filter.memory_bytes() < 4096 && input.arbitrary()? {
        tick(&mut filter, input.arbitrary()?);
        insert(&mut filter, &any_keys(input)?);
    }
    Ok(filter.to_bytes().unwrap())
}

/// Our own format.
pub fn native(input: &[u8]) -> Result<()> {
    let input = &mut Unstructured::new(input);
    let mut bytes = fitted(&[], &damage(real_file(input, &Kind::NATIVE)?, input)?);
    if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = xxhash_rust::xxh3::xxh3_64(body).to_le_bytes();
    }
    read(&bytes);
    if let Ok(mut filter) = Load::new().limit(MOST_BYTES).unverified().from_bytes::<AnyFilter>(&bytes) {
        work(&mut filter, false);
    }
    if let Ok(shared) = Load::new()
        .unverified()
        .from_bytes::<CuckooFilter<u64>>(&bytes)
        .and_then(|plain| Ok(ConcurrentCuckooFilter::try_from(plain)?))
    {
        for key in 0..300 {
            _ = (shared.insert(&key), shared.count(&key), shared.remove(&(key / 2)));
        }
        _ = shared.snapshot().unwrap().to_bytes();
    }
    Ok(())
}

/// PSC1, whose keys are removed by receipt.
pub fn psc1(input: &[u8]) -> Result<()> {
    let input = &mut Unstructured::new(input);
    let (initial, most) = (1 << input.int_in_range(0..=4)?, input.int_in_range(16..=300)?);
    let mut filter = LayeredCuckooFilter::with_buckets(initial, most, input.arbitrary::<u8>()?.into()).unwrap();
    let keys = any_keys(input)?;
    let churn = |filter: &mut LayeredCuckooFilter| {
        let held: Vec<_> = keys.iter().map_while(|key| Some((key, filter.insert(key).ok()?))).take(300).collect();
        let (gone, kept) = held.split_at(held.len() / 2);
        gone.iter().for_each(|&(key, receipt)| assert!(filter.remove(key, receipt).unwrap()));
        assert!(kept.iter().all(|(key, _)| filter.contains(*key)), "a key was lost");
        assert!(LayeredCuckooFilter::from_bytes(&filter.to_bytes().unwrap()).unwrap() == *filter);
    };
    churn(&mut filter);
    let bytes = fitted(&[], &damage(filter.to_bytes().unwrap(), input)?);
    read(&bytes);
    if let Ok(mut loaded) = Load::new().limit(1 << 12).from_bytes(&bytes) {
        churn(&mut loaded);
    }
    Ok(())
}

/// DCSO, damaged before it is gzipped or after.
pub fn dcso(input: &[u8]) -> Result<()> {
    let gzip = |bytes: &[u8]| {
        let mut stream = GzEncoder::new(Vec::new(), Compression::fast());
        stream.write_all(bytes).and_then(|()| stream.finish()).unwrap()
    };
    let input = &mut Unstructured::new(input);
    let (mut bytes, attached) = (real_file(input, &[Kind::Dcso])?, input.int_in_range(0..=9)?);
    bytes.extend_from_slice(input.bytes(attached)?);
    read(&match input.int_in_range(0..=2)? {
        0 => fitted(&[], &damage(bytes, input)?),
        1 => gzip(&damage(bytes, input)?),
        _ => damage(gzip(&bytes), input)?,
    });
    Ok(())
}

/// A whole Parquet file, asked in every way that a value can be written.
pub fn parquet_file(input: &[u8]) {
    // The columns of the `types-*.parquet` files, which a file with several filters needs named.
    const COLUMNS: &str = "text i8 u8 u16 i32 u32 i64 u64 f32 f64 date dec4 dec15 dec38 uuid fixed stamp time user.id";
    if input.starts_with(b"PAR1") {
        let named = COLUMNS.split(' ').map(|column| Load::new().column_from_bytes(input, column));
        named.chain([AnyFilter::from_bytes(input)]).flatten().for_each(|filter| ask_column(&filter, input));
    }
}

fn ask_column(filter: &AnyFilter, input: &[u8]) {
    // The data pages are never read, so their bytes serve as a key.
    let free = input[4..].split(|&byte| byte == 0).next().unwrap_or_default();
    let uuid = b"00112233-4455-6677-8899-aabbccddeeff";
    for text in [free, b"", b"-7", b"1.50", b"2024-02-29", b"2024-02-29T09:30:00.25+02:00", b"09:30", uuid] {
        let (mut keys, mut answer) = (filter.batch(), [false]);
        if keys.push(AnyKey::Typed(text)).is_ok() {
            filter.contains_many(&keys, &mut answer).unwrap();
            assert_eq!(filter.contains(AnyKey::Typed(text)).unwrap(), answer[0]);
        }
    }
    assert!(!filter.estimated_keys().is_nan() && (0.0..=1.0).contains(&filter.current_rate()));
    assert!(filter.memory_bytes() <= input.len() && filter.to_bytes().is_err());
}

/// Loads bytes in every way. The ways must agree, and what they accept must keep its promises.
pub fn read(bytes: &[u8]) {
    let (whole, streamed) = (AnyFilter::from_bytes(bytes), AnyFilter::read_from(bytes));
    _ = Load::new().limit(bytes.len() as u64).read_from::<AnyFilter>(bytes);
    let keys: Vec<u64> = (0..100).collect();
    for view in [Load::new(), Load::new().unverified()].into_iter().filter_map(|load| load.view::<u64>(bytes).ok()) {
        let mut found = vec![false; keys.len()];
        _ = view.contains_many(&keys, &mut found);
        assert!(keys.iter().map(|key| view.contains(key)).eq(found.iter().copied()));
        assert!(whole.iter().all(|filter| answers(filter, &keys) == found));
    }
    if let Ok(mut filter) = whole {
        assert!(bytes.starts_with(b"PAR1") || streamed.unwrap() == filter);
        if !filter.kind().expires() || Load::new().limit(MOST_BYTES).from_bytes::<AnyFilter>(bytes).is_ok() {
            work(&mut filter, true);
        }
    }
}

/// Does everything to a filter. An `intact` one must also keep its keys, and save to a file that loads.
fn work(filter: &mut AnyFilter, intact: bool) {
    if filter.set_keys(Some(Encoding::Integer)).or_else(|_| filter.set_keys(Some(Encoding::Bytes))).is_err()
        || filter.foreign().is_some_and(|filter| filter.hashes() > 300)
    {
        return;
    }
    assert!(!filter.estimated_keys().is_nan() && (0.0..=1.0).contains(&filter.current_rate()));
    let (original, keys): (_, Vec<u64>) = (filter.try_clone().unwrap(), (0..300).map(|key| key % 250).collect());
    tick(filter, 9);
    let accepted = insert(filter, &keys);
    let (gone, kept) = accepted.split_at(accepted.len() / 4);
    _ = filter.remove_all(&batch(filter, gone));
    _ = filter.shrink_to_fit();
    _ = filter.merge(&original);
    _ = filter.first_seen(&batch(filter, &keys), &mut vec![false; keys.len()]);
    let (found, saved) = (answers(filter, kept), filter.to_bytes());
    if intact && filter.foreign().is_none_or(|filter| filter.column().is_none()) {
        assert!(found.iter().all(|&found| found), "a key was lost");
        AnyFilter::from_bytes(&saved.unwrap()).unwrap();
    }
}
