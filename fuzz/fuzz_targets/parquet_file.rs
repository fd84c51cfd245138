//! Whole Parquet files.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| maybeset_fuzz::files::parquet_file(input));
