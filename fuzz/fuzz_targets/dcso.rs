//! DCSO files, plain and gzipped.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = maybeset_fuzz::files::dcso(input);
});
