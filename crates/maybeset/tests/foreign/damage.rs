//! Truncated files, lying headers and size limits.

use std::io::Write;

use maybeset::{AnyFilter, Error, Load};

use crate::{assert_error, bytes};

const FILES: [&str; 7] = [
    "guava/mitz32-unicode.bin",
    "guava/mitz64-unicode.bin",
    "spark/v1-unicode.bin",
    "spark/v2-unicode.bin",
    "dcso/unicode.bloom",
    "dcso/strings.bloom.gz",
    "parquet/pyarrow-unicode.sbbf",
];

/// Loads from memory, from a reader and from a file.
fn loads(load: Load, bytes: &[u8]) -> [Result<AnyFilter, Error>; 3] {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    [load.from_bytes(bytes), load.read_from(bytes), load.open(file.path())]
}

#[track_caller]
fn assert_malformed(bytes: &[u8]) {
    for outcome in loads(Load::new(), bytes) {
        assert!(matches!(outcome, Err(Error::Format(_))), "{outcome:?} from {bytes:?}");
    }
}

fn patched(name: &str, at: usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = bytes(name);
    bytes[at..][..patch.len()].copy_from_slice(patch);
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut stream = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    stream.write_all(bytes).and_then(|()| stream.finish()).unwrap()
}

#[test]
fn every_prefix_is_an_error() {
    for file in FILES.map(bytes) {
        assert!(loads(Load::new(), &file).iter().all(Result::is_ok));
        (0..file.len()).for_each(|len| assert_malformed(&file[..len]));
    }
    let file = bytes("parquet/duckdb-unicode.parquet");
    (0..file.len())
        .for_each(|len| assert_error(AnyFilter::from_bytes(&file[..len]), if len < 4 { "not a" } else { "Parquet" }));
}

#[test]
fn trailing_bytes_are_an_error() {
    for name in FILES.into_iter().filter(|&name| name != "dcso/unicode.bloom") {
        let [in_memory, _, on_disk] = loads(Load::new(), &[bytes(name), vec![0]].concat());
        assert!(matches!((in_memory, on_disk), (Err(Error::Format(_)), Err(Error::Format(_)))), "{name}");
    }
}

#[test]
fn lying_headers_are_errors() {
    for lie in [0, i32::MAX, -1].map(i32::to_be_bytes) {
        assert_malformed(&patched("guava/mitz64-unicode.bin", 2, &lie));
        for (name, at) in [("v1", 4), ("v1", 8), ("v2", 4), ("v2", 12)] {
            assert_malformed(&patched(&format!("spark/{name}-unicode.bin"), at, &lie));
        }
    }
    for (lie, at) in [0, 1 << 40, u64::MAX].into_iter().flat_map(|lie| [(lie, 24), (lie, 32)]) {
        let file = patched("dcso/unicode.bloom", at, &u64::to_le_bytes(lie));
        assert_malformed(&file);
        assert_malformed(&gzip(&file));
    }
    // A smaller table must not pass for one with attached data, or for one that other data follows.
    assert_error(AnyFilter::from_bytes(&patched("parquet/duckdb-longs.parquet", 5350, &[0x10])), "footer contradicts");
    assert_malformed(&patched("dcso/unicode.bloom", 32, &[100]));

    let parquet = bytes("parquet/pyarrow-unicode.sbbf");
    for varint in [&[0][..], &[0x3F], &[0x3E], &[0xC0, 0xFF, 0xFF, 0xFF, 0x0F], &[0xFF; 11]] {
        assert_malformed(&[&parquet[..1], varint, &parquet[2..]].concat());
    }
    assert_error(
        AnyFilter::from_bytes(&patched("parquet/pyarrow-unicode.sbbf", 7, &[0x2C])),
        "unknown Parquet filter hash 2",
    );
}

#[test]
fn other_gzip_files_are_not_filters() {
    for content in [b"red\nblue\n".repeat(100), bytes("guava/mitz64-strings.bin"), gzip(&bytes("dcso/strings.bloom"))] {
        loads(Load::new(), &gzip(&content)).into_iter().for_each(|outcome| assert_error(outcome, "not a filter"));
    }
}

#[test]
fn the_limit_counts_every_byte() {
    let padded = [bytes("dcso/unicode.bloom"), vec![0; 100_000]].concat();
    let plain = FILES.into_iter().filter(|name| !name.ends_with(".gz")).map(bytes).chain([padded.clone()]);
    for (len, file) in plain.map(|file| (file.len(), file)).chain([(padded.len(), gzip(&padded))]) {
        assert!(loads(Load::new().limit(len as u64), &file).iter().all(Result::is_ok));
        for limit in [len as u64 - 1, len as u64 / 2] {
            assert!(
                loads(Load::new().limit(limit), &file)
                    .iter()
                    .all(|outcome| matches!(outcome, Err(Error::Limit { .. })))
            );
        }
    }
    assert_error(Load::new().limit(2000).from_bytes::<AnyFilter>(&bytes("parquet/duckdb-longs.parquet")), "limit");
}

#[test]
fn a_gzip_bomb_is_refused_without_a_limit() {
    let bomb = [gzip(&bytes("dcso/unicode.bloom")), gzip(&[0; 1 << 20]).repeat(200)].concat();
    assert_error(AnyFilter::from_bytes(&bomb), "64 MiB of attached data");
}

#[test]
fn a_damaged_footer_never_panics() {
    let file = bytes("parquet/duckdb-unicode.parquet");
    let refused = (0..file.len() * 8).filter(|bit| {
        let mut flipped = file.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        AnyFilter::from_bytes(&flipped).is_err()
    });
    assert!(refused.count() > 500);

    // Structs nested without end, and a list of 2^63 booleans.
    for footer in [vec![0x1C; 100_000], [&[0x19, 0xF1][..], &[0xFF; 8], &[0x7F]].concat()] {
        let file = [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
        assert_error(AnyFilter::from_bytes(&file), "Parquet footer");
    }
    assert_error(AnyFilter::from_bytes(b"PAR1\xFF\xFF\xFF\xFFPAR1"), "Parquet footer");
    assert_error(AnyFilter::from_bytes(b"PARE\0\0\0\0PARE"), "encrypted");
}
