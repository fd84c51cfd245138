//! `--json`.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn a_path_leads_through_objects_and_arrays() {
    let sandbox = Sandbox::new();
    for (line, keys) in [
        (r#"{"b":"x","c":{"a":{"b":"y"}},"a":{"bb":"z","b":"k"}}"#, &["k"][..]),
        (r#" { "\u0061" : { "b" : "\"\u00e9\ud83d\ude00\/\n" } } "#, &["\"é😀/\n"]),
        (r#"{"a.b":"flat","a.bc":"x"}"#, &["flat"]),
        (r#"{"a":[{"b":["k",["l"],null]},{"c":1},7,{"b":"m"}]}"#, &["k", "l", "m"]),
        (
            r#"{"a":{"b":[ 7 , -0.50, 1E3, 123456789012345678901234567890, true ]}}"#,
            &["7", "-0.50", "1E3", "123456789012345678901234567890", "true"],
        ),
        (r#"{"x":NaN,"y":-Infinity,"a":{"b":[NaN,"","k"]}}"#, &["k"]),
        (r#"[{"a":{"b":1}},{"a":{"b":2}}]"#, &["1", "2"]),
    ] {
        sandbox.finds("--json a.b", line, keys);
        sandbox.finds("--json .a.b", format!("\u{feff}{line}\r\n \r\n"), keys);
    }
    sandbox.finds("--json .", "\"a\"\n7\n", &["a", "7"]);
}

#[test]
fn strings_come_back_as_another_library_wrote_them() {
    let mut rng = fastrand::Rng::with_seed(5);
    let letters = ['a', '"', '\\', '\n', '\x01', 'é', '😀', '{', ',', ':'];
    let mut text = || (0..rng.usize(..40)).map(|_| rng.choice(letters).unwrap()).collect::<String>() + "x";
    let keys: Vec<_> = (0..20_000).map(|_| text()).collect();
    let lines: String = keys.iter().map(|key| format!("{}\n", json!({"x": [text(), {"k": 1}], "k": key}))).collect();
    Sandbox::new().finds("--json k", lines, &Vec::from_iter(keys.iter().map(String::as_str)));
}

#[test]
fn a_number_is_the_key_that_it_spells() {
    let sandbox = Sandbox::with_filter("--keys int --rate 1e-9", "9007199254740993\n");
    let members = "{\"id\":9007199254740993}\n{\"id\":\"9007199254740993\"}\n";
    sandbox.run("check f --json id", format!("{members}{{\"id\":9007199254740992}}\n")).prints(members);
    sandbox.refuses("check f --json id", "{\"id\":1.5}", &["standard input:1:", "1.5"]);
}

#[test]
fn a_malformed_line_is_an_error_with_its_file_and_line() {
    let sandbox = Sandbox::with_filter("--kind growing", "a\n");
    let [deep_key, deep_other] = ["id", "other"].map(|name| format!("{{\"{name}\":{}", "[".repeat(1_000_000)));
    for (line, cause) in [
        (r#"{"id":"b","text":"cut of"#, "malformed JSON"),
        (r#"{"id":"b"}{"id":"c"}"#, "malformed JSON at byte 11"),
        (r#"{"id":"b",}"#, "malformed JSON"),
        ("{", "one whole value on each line"),
        ("id,name", "malformed JSON"),
        ("42", "not a JSON object"),
        (r#"{"id":{"n":1}}"#, "is an object"),
        (r#"{"id":"b\u0000"}"#, "NUL"),
        (&deep_key, "deeper than the limit"),
        (&deep_other, "recursion limit"),
    ] {
        sandbox.write("log", format!("{{\"id\":\"a\"}}\n\n{line}\n"));
        sandbox.refuses("add f log --json id", "", &["log:3:", cause]);
    }
}

#[test]
fn a_path_that_finds_nothing_is_never_passed_over() {
    let sandbox = Sandbox::with_filter("", "a\n");
    sandbox.refuses("build -o new --capacity 9 --json ID", "{\"id\":1}\n", &["no line has a key"]);
    assert!(sandbox.run("check f --json ID", "{\"id\":1}\n").stderr.contains("--json found no key"));
}
