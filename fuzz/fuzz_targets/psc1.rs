//! PSC1 files, and inserts and removals by receipt.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = maybeset_fuzz::files::psc1(input);
});
