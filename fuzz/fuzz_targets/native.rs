//! Our own format: a real file, damaged and given a right checksum.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = maybeset_fuzz::files::native(input);
});
