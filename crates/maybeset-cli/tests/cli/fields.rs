//! `--field`, `--comment` and `--match`.

use crate::sandbox::Sandbox;

#[test]
fn fields_lie_between_runs_of_blanks_and_quotes_mean_nothing() {
    let (sandbox, log) = (Sandbox::new(), "  a \t b  c\r\nd \"e f\ng\n\nh i\" j k \n");
    sandbox.finds("--field 1", log, &["a", "d", "g", "h"]);
    sandbox.finds("--field 2", log, &["b", "\"e", "i\""]);
    sandbox.finds("--field 3-", log, &["c", "f", "j", "k"]);
    sandbox.finds("--field 2 -z", "a b\0c\nd\0", &["b", "d"]);
    for field in ["0", "x", "2-3", "-"] {
        sandbox.run(&format!("dedup --field={field}"), "").fails_with(&["from 1"]);
    }
}

#[test]
fn every_field_of_random_lines_is_what_a_plain_split_gives() {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(4));
    let letters = ['a', 'b', 'é', '!', '\x1b', '\x7f', ' ', ' ', '\t'];
    let mut line = || (0..rng.usize(..150)).map(|_| rng.choice(letters).unwrap()).collect::<String>();
    let lines: Vec<_> = (0..500).map(|_| line()).collect();
    for number in [1, 2, 7, 20] {
        let fields =
            |count| lines.iter().flat_map(move |line| line.split_ascii_whitespace().skip(number - 1).take(count));
        sandbox.finds(&format!("--field {number}"), lines.join("\n"), &Vec::from_iter(fields(1)));
        sandbox.finds(&format!("--field {number}-"), lines.join("\n"), &Vec::from_iter(fields(usize::MAX)));
    }
}

#[test]
fn a_hosts_file_gives_its_names() {
    let hosts = "\u{feff}# Title\r\n\r\n0.0.0.0 a.example\tb.example # c.example\r\n  # 0.0.0.0 d.example\n::1 e#f\n";
    Sandbox::new().finds("--field 2- --comment #", hosts, &["a.example", "b.example", "e"]);
    let sandbox = Sandbox::with_filter("--field 2- --comment # --rate 1e-9", hosts);
    assert_eq!(sandbox.run("check -v f --field 2- --comment #", hosts).code, Some(1));
    sandbox.run("check f --comment ;", "; list\nb.example  ; why\nx ; e\n").prints("b.example  ; why\n");
}

#[test]
fn a_checksum_listing_gives_its_digests_even_on_escaped_lines() {
    let [a, b, c] = ["a1", "b2", "c3"].map(|pair| pair.repeat(32));
    let listing = format!("{a}  two words\n\\{b}  new\\nline\n\\{c} *back\\\\slash\n");
    let sandbox = Sandbox::with_filter("--field 1 --keys hex --rate 1e-9", &listing);
    assert_eq!(sandbox.count("f", format!("{a}\n{b}\n{}\n", c.to_uppercase())), 3);
    sandbox.run("check f --field 1", &listing).prints(&listing);
    sandbox.finds("--field 1", "\\abc  share\n", &["\\abc"]);
}

#[test]
fn a_pattern_gives_every_match_or_its_first_group() {
    let (sandbox, log) = (Sandbox::new(), "src=10.0.0.1 dst=10.0.0.2\nnothing\ndst=10.0.0.3\r\n");
    sandbox.finds(r"--match [\d.]*", log, &["10.0.0.1", "10.0.0.2", "10.0.0.3"]);
    sandbox.finds(r"--match dst=(\S+)$", log, &["10.0.0.2", "10.0.0.3"]);
    sandbox.finds(r"--match src=(\S+)|^dst=(\S+)", log, &["10.0.0.1", "10.0.0.3"]);
    sandbox.run("dedup --match (", "").fails_with(&["unclosed group"]);
}

#[test]
fn a_pattern_looks_only_within_the_chosen_value() {
    let sandbox = Sandbox::new();
    sandbox.finds(r"--field 2 --match //([^/]+)", "//a/ //b/\n", &["b"]);
    sandbox.finds(r"--json url --match //([^/]+)", r#"{"via":"//a/","url":"\/\/b\/"}"#, &["b"]);
    sandbox.finds(r"--column to --match @(\w+)", "from,to\nx@a,\"y@b, z@c\"\n", &["b", "c"]);
}

#[test]
fn several_keys_on_a_line_are_all_added_and_removed_and_any_selects_it() {
    let sandbox = Sandbox::with_filter("--kind growing --rate 1e-9 --field 1-", "a b\n");
    sandbox.run("add f --field 1-", "c d e\n").prints("");
    sandbox.run("remove f --field 1-", "b c\n").prints("");
    sandbox.run("check f --field 1-", "b c\nx a\ne y z\n").prints("x a\ne y z\n");
    sandbox.run("check -v f --field 1-", "b c\nx a\n").prints("b c\n");
    sandbox.refuses("remove f --field 1-", "a d\n\ne x\n", &["standard input:3:", "certainly not"]);
    sandbox.refuses("dedup --field 2-", "a b\nc d e\n", &["standard input:2:", "one key a line"]);
}

#[test]
fn options_that_cannot_go_together_are_refused() {
    for options in
        ["--field 1 --json a", "--field 1 --column a", "--field 1 --no-quotes", "--json a --header", "--quotes"]
    {
        Sandbox::new().run(&format!("dedup {options}"), "").fails_with(&["error:", "--"]);
    }
}

#[cfg(unix)]
#[test]
fn lines_too_short_to_give_a_key_are_counted() {
    let outcome = Sandbox::new().shell(r"printf '0.0.0.0 a\nb\n' | maybeset build --field 2- -o f 2>&1");
    outcome.prints("maybeset: --field found no key in 1 of the lines\n");
    let outcome =
        Sandbox::new().shell(r#"printf '{"host":"a"}\n{"Host":"b"}\n' | maybeset build --json host -o g 2>&1"#);
    outcome.prints("maybeset: --json found no key in 1 of the lines\n");
}

#[test]
fn a_match_is_never_cut_short_by_another_encoding() {
    let (sandbox, log) = (Sandbox::with_filter("", "a\n"), b"user=M\xfcller\nuser=M\xf6ller\n");
    sandbox.refuses(r"dedup --match user=(\S+)", log, &[":1:", "(?-u)"]);
    sandbox.run(r"dedup --match (?-u)user=(\S+)", log).prints(log);
}
