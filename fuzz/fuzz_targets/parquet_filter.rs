//! A Parquet filter's header and bitset.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| maybeset_fuzz::files::read(&maybeset_fuzz::files::fitted(&[0x15], input)));
