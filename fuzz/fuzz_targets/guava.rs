//! Guava files of both strategies.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| maybeset_fuzz::files::read(&maybeset_fuzz::files::fitted(
    &[u8::from(input.len().is_multiple_of(2))],
    input
)));
