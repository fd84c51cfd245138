//! Sequences of operations on every kind, against an exact multiset.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = maybeset_fuzz::model::run(input);
});
