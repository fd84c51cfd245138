//! Guava files of both strategies.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| maybeset_fuzz::files::read(&maybeset_fuzz::files::fitted(
    &[u8::from(input.len() % 2 == 0)],
    input
)));
