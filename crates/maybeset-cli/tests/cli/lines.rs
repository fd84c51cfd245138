//! Lines, as different systems save them.

use std::io::{self, Read, Write};

use crate::sandbox::{Outcome, Sandbox, keys};

pub fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes_of).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn every_way_to_save_a_list_builds_the_same_filter() {
    let clean = Sandbox::with_filter("--kind cuckoo", "red\nblé\n");
    let forms: [Vec<u8>; 11] = [
        "\u{feff}red\r\nblé\r\n".into(),
        "red\nblé".into(),
        "red\r\nblé".into(),
        "red\rblé\r".into(),
        "\nred\n\n\r\nblé\n\n".into(),
        utf16("red\r\nblé\r\n", u16::to_le_bytes),
        utf16("red\nblé", u16::to_be_bytes),
        gzip(utf16("red\r\nblé\r\n", u16::to_le_bytes)),
        [gzip("red\nb"), gzip("lé\n")].concat(),
        zstd("\u{feff}red\nblé\n"),
        [zstd("red\n"), zstd("blé\n")].concat(),
    ];
    for form in forms {
        clean.write("list", &form);
        clean.run("build --kind cuckoo -o - list", "").prints(clean.read("f"));
        clean.run("build --kind cuckoo -o -", &form).prints(clean.read("f"));
    }
    clean.run("check f", "red\r\nblé").prints("red\r\nblé\n");
}

#[test]
fn short_text_and_text_like_a_signature_stay_text() {
    for text in ["", "\n", "a\n", "BZh\n", "x^\n", "PK\n"] {
        Sandbox::new().run("dedup", text).prints(text);
    }
}

#[test]
fn bytes_that_are_not_utf8_are_exact_keys() {
    let sandbox = Sandbox::with_filter("--rate 1e-9", b"caf\xe9\nx\0y\n");
    sandbox.run("check f", b"caf\xe8\ncaf\xe9\nx\0y\nx\n").prints(b"caf\xe9\nx\0y\n");
    sandbox.run("check f", b"\xef\xbb\xbfcaf\xe9\n").prints(b"caf\xe9\n");
}

#[test]
fn nul_separated_keys_may_hold_line_ends() {
    let sandbox = Sandbox::with_filter("-z --rate 1e-9", "a\nb\0c\0d\r");
    sandbox.run("check -z f", "a\0b\0a\nb\0d\0d\r\0c").prints("a\nb\0d\r\0c\0");
    sandbox.run("dedup -z", "a\nb\0a\0a\nb\0").prints("a\nb\0a\0");
}

#[test]
fn input_that_is_not_lines_is_refused() {
    let sandbox = Sandbox::with_filter("", "a\n");
    sandbox.refuses("build -o f", "a\0b\0", &["standard input:1:", "-z"]);
    sandbox.refuses("check f", &utf16("a\r\n", u16::to_le_bytes)[2..], &["byte-order mark"]);
    for whole in [gzip(keys(0..50_000)), zstd(&keys(0..50_000))] {
        for kept in [whole.len() / 2, whole.len() - 1] {
            sandbox.write("cut", &whole[..kept]);
            sandbox.refuses("build -o f cut", "", &["cut: "]);
        }
    }
}

#[test]
fn long_lines_work_up_to_the_limit() {
    let long = "x".repeat(20 << 20);
    let sandbox = Sandbox::with_filter("--rate 1e-9", format!("a\n{long}\r\nb\n"));
    sandbox.run("check f", format!("{long}y\n{long}\nb\n")).prints(format!("{long}\nb\n"));

    let mut child = sandbox.spawn("check f");
    let mut endless = b"a\n".chain(io::repeat(b'x'));
    io::copy(&mut endless, child.stdin.as_mut().unwrap()).unwrap_err();
    Outcome::of(child, b"").fails_with(&["standard input:2:", "256 MiB"]);
}
