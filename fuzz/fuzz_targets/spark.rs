//! Spark files of both versions.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| maybeset_fuzz::files::read(&maybeset_fuzz::files::fitted(
    &[0, 0, 0],
    input
)));
