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

fn bzip2(text: &str) -> Vec<u8> {
    read_all(bzip2::read::BzEncoder::new(text.as_bytes(), bzip2::Compression::fast()))
}

fn xz(text: &str) -> Vec<u8> {
    read_all(liblzma::read::XzEncoder::new(text.as_bytes(), 0))
}

/// As `zstd --long=31` writes a pipe: the frame asks for a window of 2 GiB.
fn zstd_long(text: &str) -> Vec<u8> {
    const WINDOW_DESCRIPTOR: usize = 5;
    let mut frame = zstd(text);
    frame[WINDOW_DESCRIPTOR] = (31 - 10) << 3;
    frame
}

fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn every_way_to_save_a_list_builds_the_same_filter() {
    let clean = Sandbox::with_filter("--kind cuckoo", "red\nblé\n");
    let forms: [Vec<u8>; _] = [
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
        zstd_long("red\nblé\n"),
        [gzip("red\nblé\n"), vec![0; 100_000]].concat(),
        [bzip2(""), bzip2("red\n"), bzip2("blé\n")].concat(),
        [xz("red\n"), vec![0; 4], xz("blé\n")].concat(),
        "red\r\r\nblé\r\r\n".into(),
        "\u{feff}red\n\u{feff}\u{feff}blé\n".into(),
        [utf16("red\r\n", u16::to_le_bytes), utf16("blé\r\n", u16::to_le_bytes)].concat(),
    ];
    for form in forms {
        clean.write("list", &form);
        clean.run("build --kind cuckoo -o - list", "").prints(clean.read("f"));
        clean.run("build --kind cuckoo -o -", &form).prints(clean.read("f"));
    }
    clean.run("check f", "red\r\nblé").prints("red\r\nblé\n");
}

#[test]
fn a_format_is_recognised_when_its_first_byte_comes_alone() {
    let text = "red\nblé\n";
    for form in [gzip(text), zstd(text), bzip2(text), xz(text), utf16(text, u16::to_le_bytes)] {
        let (first, rest) = form.split_at(1);
        assert_eq!(read_all(maybeset_cli::input::decode(first.chain(rest), b'\n').unwrap()), text.as_bytes());
    }
}

#[test]
fn lines_never_run_together() {
    let (sandbox, list) = (Sandbox::with_filter("", "a\n"), keys(0..300_000));
    sandbox.run("dedup", list.replace('\n', "\r") + "k0\n").prints(&list);
    sandbox.refuses("build -o f", "a\nb\rc\n", &["standard input:2:", "CR"]);
    sandbox.refuses("build -o f", "\u{feff}a\nb\u{feff}c\n", &["standard input:2:", "byte-order mark"]);
    sandbox.refuses("check f", "b\nb\ra\n", &["standard input:2:", "CR"]);
    sandbox.run("check f --field 1", "b\na 50%\r100%\n").prints("a 50%\r100%\n");
    sandbox.finds("--json k", "{}\n{\r\"k\":\"a\u{feff}b\"}\n", &["a\u{feff}b"]);
    sandbox.run("dedup", "50%\r100%\n").prints("50%\r100%\n");
}

#[test]
fn short_text_and_text_like_a_signature_stay_text() {
    for text in ["", "\n", "a\n", "BZh\n", "x^\n", "PK\n", "BZh91 is a postcode\n", "BMW\nAudi\n", "PAR1\n", "<html>\n"]
    {
        Sandbox::new().run("dedup", text).prints(text);
    }
}

#[test]
fn bytes_that_are_not_utf8_are_exact_keys() {
    let sandbox = Sandbox::with_filter("--rate 1e-9", b"caf\xe9\nx\n");
    sandbox.run("check f", b"caf\xe8\ncaf\xe9\nx\0y\nx\n").prints(b"caf\xe9\nx\n");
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
    for command in ["build -o f", "add f", "dedup", "dedup --field 1", "dedup --column 1"] {
        sandbox.refuses(command, "a\nb\0c\n", &["standard input:2:", "NUL"]);
    }
    sandbox.refuses("add f", [gzip("a\n"), vec![0; 9], "trailing text".into()].concat(), &["other data follows"]);
    let list = keys(0..50_000);
    for whole in [gzip(&list), zstd(&list), bzip2(&list), xz(&list)] {
        for kept in [whole.len() / 2, whole.len() - 1] {
            sandbox.write("cut", &whole[..kept]);
            sandbox.refuses("build -o f cut", "", &["cut: "]);
        }
    }
}

#[test]
fn another_format_is_refused_by_name() {
    let sandbox = Sandbox::with_filter("", "a\n");
    let tar = [&b"list.txt"[..], &[0; 249], b"ustar", &[0; 250]].concat();
    for (file, name) in [
        (sandbox.read("f"), "maybeset filter"),
        (gzip(sandbox.read("f")), "maybeset filter"),
        (include_bytes!("../data/events.parquet").into(), ".parquet"),
        (b"PK\x03\x04\n\0\0\0".into(), ".zip"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".into(), ".png"),
        (b"%PDF-1.4\n1 0 obj\n".into(), ".pdf"),
        (gzip(tar), ".tar"),
        (gzip(gzip("a\n")), ".gz"),
    ] {
        sandbox.write("other", file);
        for command in ["add f", "check f --skip-bad", "dedup --column 1"] {
            sandbox.refuses(&format!("{command} other"), "", &["other: ", name]);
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

#[test]
fn a_file_that_was_joined_to_plain_text_is_never_passed_over() {
    let sandbox = Sandbox::with_filter("", "red\n");
    for tail in [gzip("red\n"), xz("red\n"), utf16("red\n", u16::to_le_bytes), utf16("red\n", u16::to_be_bytes)] {
        sandbox.refuses("check f --skip-bad", [b"blue\n".to_vec(), tail].concat(), &[":2:", "each file"]);
    }
}
