//! Which records are selected, and how they are shown.

use crate::sandbox::{Sandbox, keys};

#[test]
fn a_record_with_no_key_is_never_a_member_and_never_a_repeat() {
    let sandbox = Sandbox::with_filter("--rate 1e-9", "a\n");
    for (options, header, member, keyless) in [
        ("--column email", "id,email\n", "0,a\n", "1,\n2,\"\"\n3, \n4, \n"),
        ("--field 2", "", "0 a\n", "1\n1\n"),
        ("--match [a-z]", "", "0a\n", "1\n1\n"),
        (
            "--json k",
            "",
            "{\"k\":\"a\"}\n",
            "{}\n{}\n{\"k\":null}\n{\"k\":null}\n{\"k\":[]}\n{\"k\":\"\"}\n{\"k\":\"\"}\n",
        ),
    ] {
        let input = format!("{header}{member}{keyless}\n{member}");
        sandbox.run(&format!("dedup {options}"), &input).prints(format!("{header}{member}{keyless}"));
        sandbox.run(&format!("check -v f {options}"), &input).prints(format!("{header}{keyless}"));
        sandbox.run(&format!("check f {options}"), &input).prints(format!("{header}{member}{member}"));
    }
}

#[test]
fn a_skipped_line_has_no_key_and_is_counted() {
    let sandbox = Sandbox::with_filter("--keys int --rate 1e-9", "1\n");
    for (options, good, bad) in [
        ("", "1\n", "1x\n"),
        ("--field 1-", "1\n", "1 x\n"),
        ("--json k", "{\"k\":1}\n", "{\"k\":1,\n"),
        ("--column 2", "x,1\n", "x\n"),
        ("--column 2", "x,1\n", "\"x\"y,1\n"),
    ] {
        let input = format!("{good}{}", format!("{bad}{good}").repeat(50_000));
        for (command, printed) in [
            ("check f", good.repeat(50_001)),
            ("check -o f", "1\n".repeat(50_001)),
            ("check -v f", bad.repeat(50_000)),
            ("dedup --keys int", format!("{good}{}", bad.repeat(50_000))),
        ] {
            let outcome = sandbox.run(&format!("{command} --skip-bad {options}"), &input);
            assert!(
                outcome.stderr.contains("skipped 50000 bad lines; the first is standard input:2: "),
                "{}",
                outcome.stderr
            );
            assert!(outcome.code == Some(0) && outcome.stdout == printed.as_bytes(), "{command} {options}");
        }
    }
}

#[test]
fn lines_are_labelled_as_grep_labels_them() {
    let sandbox = Sandbox::with_filter("--rate 1e-9", "a\nb\n");
    sandbox.write("one", keys(0..100_000) + "\na\n");
    sandbox.write("two", "b\nx\na\n");
    sandbox.write("none", "");
    sandbox.run("check -n f one two", "").prints("100002:a\n1:b\n3:a\n");
    sandbox.run("check -Hn f one -", "b\n").prints("one:100002:a\nstandard input:1:b\n");
    sandbox.run("check -Hc f one none two", "").prints("one:1\nnone:0\ntwo:2\n");
    sandbox.run("check -n f --column k", "Title\nk,n,o\nx,\"1\n2\",3\na,4,5\n").prints("2:k,n,o\n5:a,4,5\n");
}

#[test]
fn only_the_keys_are_printed_on_request() {
    let sandbox = Sandbox::with_filter("--rate 1e-9", "a\nb\n");
    sandbox.run("check -on f --field 1-", "x\na y b\n").prints("2:a\n2:b\n");
    sandbox.run("check -ov f --field 1-", "a y b\n").prints("y\n");
    sandbox.run("check -oc f --field 1-", "a y b\n").prints("1\n");
    sandbox.run("check -o f --json k", r#"{"k":["\u0061","z"]}"#).prints("a\n");
    sandbox.run("check -o f --column k", "n,k\n1,\"b\"\n").prints("b\n");
    sandbox.run("check -oz f", "a\0x\0").prints("a\0");
}

/// What a run writes to standard error, when that is a terminal.
#[cfg(target_os = "linux")]
fn on_terminal(sandbox: &Sandbox, arguments: &str) -> String {
    use std::io::Read;

    use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = openpt(flags).unwrap();
    unlockpt(&screen).unwrap();
    let terminal = ioctl_tiocgptpeer(&screen, flags).unwrap();
    sandbox.command(crate::sandbox::BINARY).args(arguments.split(' ')).stderr(terminal).output().unwrap();
    let mut shown = String::new();
    // Once the other end is closed, reading ends in an error.
    _ = std::fs::File::from(screen).read_to_string(&mut shown);
    shown
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_told_how_many_matches_chance_explains() {
    let sandbox = Sandbox::with_filter("", keys(0..10_000));
    sandbox.write("log", keys(9500..110_000));
    let (false_matches, remark) = (sandbox.count("f log", "") - 500, on_terminal(&sandbox, "check f log"));
    let word_after = |words| remark.split_once(words).unwrap().1.split(' ').next().unwrap();
    let explained: u64 = word_after("about ").replace(',', "").parse().unwrap();
    assert!(explained.abs_diff(false_matches) < 130, "{false_matches}: {remark}");
    assert!(!on_terminal(&sandbox, "check -v f log").contains("chance"));
    sandbox.run("check f log", "").text();

    sandbox.run(&format!("build -o f --rate {}", word_after("--rate ")), keys(0..10_000)).prints("");
    assert_eq!(sandbox.count("f log", ""), 500);
    assert!(!on_terminal(&sandbox, "check f log").contains("chance"));
}
