//! Keys of several fields: `--column`, `--field` or `--json`, repeated.

use maybeset::BloomFilter;

use crate::sandbox::Sandbox;

/// Checks that `options` find just these pairs in `input`, as a Rust program would have stored them.
#[track_caller]
fn finds(options: &str, input: &str, pairs: &[(Option<&str>, Option<i64>)]) {
    let mut expected = BloomFilter::<(Option<&str>, Option<i64>)>::new(10, 1e-9).unwrap();
    expected.insert_many(pairs);
    let outcome = Sandbox::new().run(&format!("build --capacity 10 --rate 1e-9 --keys text,int -o - {options}"), input);
    assert!(outcome.stdout == expected.to_bytes().unwrap(), "{options}: {}", outcome.stderr);
}

#[test]
fn every_layout_gives_the_keys_of_a_rust_tuple() {
    let pairs = [(Some("ann"), Some(7)), (Some("b,\"b"), Some(-1))];
    finds("--column name --column n", "Title\nn,x,NAME\n7,,ann\n-1,,\"b,\"\"b\"\n", &pairs);
    finds("--column 3 --column n", "n, x, name\n7, , ann\n-1, , \"b,\"\"b\"\n", &pairs);
    finds("--column 1 --column 3", "ann\tx\t7\r\nb,\"b\ty\t-1\r\n", &pairs);
    finds("--field 3 --field 1", " 7 x ann\n-1\ty b,\"b z\nshort line\n", &pairs);
    finds("--json a.b --json n", "{\"n\":7,\"a\":{\"b\":\"ann\"}}\n{\"a.b\":\"b,\\\"b\",\"n\":\"-1\"}\n{}\n", &pairs);
}

#[test]
fn a_missing_field_is_null_and_an_empty_string_is_not() {
    let pairs = [(None, Some(1)), (Some(""), Some(2)), (Some("a"), None), (None, None)];
    finds("--column a --column b", "a,b,c\n,1,x\n\"\",2,x\na,\"\",x\n,,x\n", &pairs);
    finds("--json a --json b", "{\"b\":1}\n{\"a\":\"\",\"b\":2}\n{\"a\":\"a\",\"b\":NaN}\n{\"a\":null}\n", &pairs);
}

#[test]
fn fields_are_text_by_default_and_do_not_run_together() {
    let sandbox = Sandbox::with_filter("--field 1 --field 2 --rate 1e-9", "ab c\n");
    assert_eq!(sandbox.info("f")["key_encoding"], "text,text");
    sandbox.run("check -o f --column 1 --column 2", "a,bc\nab,c\nc,ab\n").prints("ab\tc\n");
    sandbox
        .run("dedup --column a --column b", "a,b,c\n1,2,x\n1,3,x\n1,2,y\n1,,x\n1,,y\n")
        .prints("a,b,c\n1,2,x\n1,3,x\n1,,x\n");
}

#[test]
fn a_nested_tuple_needs_its_types() {
    let sandbox = Sandbox::new();
    BloomFilter::<(&str, (u8, u8))>::from_keys([("a", (1, 2))], 1e-9).unwrap().save(sandbox.path("f")).unwrap();
    let check = "check f --field 1 --field 2 --field 3";
    sandbox.refuses(check, "a 1 2\n", &["nested tuples"]);
    sandbox.refuses(&format!("{check} --keys text,int,int"), "a 1 2\n", &["key encoding"]);
    sandbox.run(&format!("{check} --keys text,(int,int)"), "a 1 2\na 2 1\n").prints("a 1 2\n");
}

#[test]
fn what_could_give_other_keys_is_refused() {
    let sandbox = Sandbox::with_filter("--keys text,int --field 1 --field 2", "a 1\n");
    for (options, input, words) in [
        ("", "a 1\n", "2 fields"),
        ("--field 1 --field 2 --field 3", "a 1 2\n", "2 fields"),
        ("--field 1 --field 2-", "a 1\n", "not N-"),
        ("--field 1 --field 2 --match a", "a 1\n", "--match"),
        ("--field 1 --field 2", "a 1\nb x\n", r#"input:2: "b", "x": not a whole number"#),
        ("--column a --column c", "a,b\nx,1\n", r#"no column "c""#),
        ("--column a --column b", "a,b,b\nx,1,2\n", "both named"),
        ("--column a --column b", "a,b\nx,1\ny\n", "ends at column 1"),
        ("--column a --column b", "a,b,c\nx,1,2\na,c,b\ny,1,2\n", "another header"),
        ("--json a --json b", "{\"a\":\"x\",\"b\":[1,2]}\n", "several values"),
    ] {
        sandbox.refuses(format!("add f {options}").trim_end(), input, &[words]);
    }
    sandbox.refuses("build -o f --keys int --field 1 --field 2", "1 2\n", &["one type for each"]);
}

#[test]
fn a_path_that_no_line_has_is_an_error_that_saves_nothing() {
    let (sandbox, line) = (Sandbox::new(), "{\"a\":1,\"b\":null}\n");
    sandbox.run("dedup --json a --json typo --state s -o out", line).fails_with(&["path number 2"]);
    assert!(!sandbox.path("s").exists() && !sandbox.path("out").exists());
    sandbox.run("dedup --json a --json b", line).prints(line);
    let outcome = sandbox.run("dedup --json a --json typo --skip-bad", line);
    assert!(outcome.stderr.contains("field 2 of the key had no value in any line"), "{}", outcome.stderr);
}
