//! `--keys`.

use maybeset::{AnyFilter, BloomFilter, Encoding, Kind};

use crate::sandbox::Sandbox;

#[test]
fn the_file_remembers_how_keys_are_read() {
    for (keys, built, same, other) in [
        ("hex", "AB12CD\n", " ab12cd\t\n", "ab12ce\n"),
        ("int", "42\n-1\n", " 42 \n042\n+42\n18446744073709551615\n", "43\n"),
        ("loose", "Straße\nCafe\u{301}\n", "  STRASSE\ncafé\n", "cafe\n"),
        ("decimal", "1.50\n", "1.5\n 15e-1\n", "15\n"),
        ("ip", "10.0.0.1\n", "::ffff:10.0.0.1\n", "::10.0.0.1\n"),
        ("time", "2024-05-17T09:30:00Z\n", "2024-05-17 11:30+02\n2024-05-17 09:30\n", "2024-05-17 11:30\n"),
        ("text", "Red\n", "Red\n", "red\n Red\n"),
    ] {
        let sandbox = Sandbox::with_filter(&format!("--keys {keys} --rate 1e-9"), built);
        sandbox.run("check f", format!("{same}{other}")).prints(same);
        assert_eq!(sandbox.info("f")["key_encoding"], keys);
    }
}

#[test]
fn an_invalid_key_is_named_with_its_file_and_line() {
    for (keys, bad) in
        [("int", "12x"), ("int", "1.5"), ("int", "18446744073709551616"), ("hex", "0x12"), ("hex", "1 2")]
    {
        let sandbox = Sandbox::with_filter(&format!("--keys {keys}"), "12\n");
        sandbox.write("list", format!("12\r\n\r\n{bad}\r\n"));
        sandbox.refuses(&format!("build -o f --keys {keys} - list"), "12\n", &["list:3:", bad]);
        let outcome = sandbox.run("check f list", "");
        outcome.fails_with(&["list:3:", bad]);
        assert_eq!(outcome.stdout, b"12\r\n");
    }
}

#[test]
fn empty_lines_are_not_keys() {
    for (keys, input) in [("text", "\n1\n\r\n"), ("int", " \n1\n\t\n"), ("hex", "\n1\n \n"), ("loose", " \n1\n")] {
        let sandbox = Sandbox::with_filter(&format!("--kind cuckoo --keys {keys}"), input);
        assert_eq!(sandbox.info("f")["estimated_keys"], 1);
        sandbox.run("check f", input).prints("1\n");
        assert_eq!(sandbox.run("check -v f", input).code, Some(1));
    }
}

#[test]
fn another_key_type_is_refused() {
    let sandbox = Sandbox::with_filter("--keys int", "1\n");
    sandbox.run("check f --keys int", "1\n").prints("1\n");
    sandbox.refuses("add f --keys text", "2\n", &["int keys"]);
    BloomFilter::<(u64, u64)>::new(10, 0.01).unwrap().save(sandbox.path("f")).unwrap();
    sandbox.refuses("check f", "1\n", &["int,int keys have 2 fields"]);
}

#[test]
fn a_filter_with_no_key_type_yet_takes_text() {
    let sandbox = Sandbox::new();
    let empty = AnyFilter::builder(Kind::Bloom, Encoding::Undecided).capacity(10).seed(5).build().unwrap();
    for (options, recorded) in [("", "text"), ("--keys int", "int")] {
        empty.save(sandbox.path("f")).unwrap();
        assert_eq!(sandbox.count("f", "7\n"), 0);
        sandbox.run(&format!("add f {options}"), "7\n").prints("");
        assert_eq!((sandbox.count("f", "7\n"), &sandbox.info("f")["key_encoding"]), (1, &recorded.into()));
    }
}
