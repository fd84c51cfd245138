//! `maybeset dedup`.

use std::collections::HashSet;

use crate::sandbox::{Conversation, KINDS, Outcome, Sandbox, keys};

#[test]
fn it_agrees_with_an_exact_set() {
    let mut rng = fastrand::Rng::with_seed(1);
    let lines: Vec<_> = (0..400_000).map(|_| format!("line {}\n", rng.u32(..250_000))).collect();
    let mut seen = HashSet::new();
    let firsts: String = lines.iter().filter(|line| seen.insert(*line)).cloned().collect();
    Sandbox::new().run("dedup", lines.concat()).prints(firsts);
}

#[test]
fn an_empty_line_is_a_line_like_any_other() {
    let sandbox = Sandbox::new();
    sandbox.run("dedup", "a\n\nb\r\n\r\na\r\n \nb").prints("a\n\nb\r\n \n");
    sandbox.run("dedup --keys int", "7\n\n 07\n \n0\n").prints("7\n\n0\n");
    sandbox.run("dedup --keys loose", "Straße\nSTRASSE \n").prints("Straße\n");
}

#[test]
fn the_default_rate_covers_a_hundred_million_lines() {
    let sandbox = Sandbox::new();
    sandbox.run("dedup --state f", "").prints("");
    let (lines, rate) = (1e8, sandbox.info("f")["promised_rate"].as_f64().unwrap());
    let equal_hashes = lines * lines / 2.0 / 2f64.powi(64);
    assert!(lines * rate + equal_hashes < 0.001);
}

/// The loss that a run reports.
fn expected_loss(outcome: &Outcome) -> f64 {
    let number = outcome.stderr.strip_prefix("maybeset: about ").and_then(|rest| rest.split(' ').next());
    number.unwrap_or_else(|| panic!("{}", outcome.stderr)).parse().unwrap()
}

#[test]
fn the_expected_loss_is_reported_and_near_the_real_one() {
    let sandbox = Sandbox::new();
    sandbox.write("lines", keys(0..800_000));
    for options in ["--rate 1%", "--rate 1% --memory 1MiB"] {
        let outcome = sandbox.run(&format!("dedup lines {options}"), "");
        let lost = 800_000 - outcome.stdout.iter().filter(|&&byte| byte == b'\n').count();
        assert_eq!(outcome.code, Some(0));
        assert!((0.8..1.25).contains(&(expected_loss(&outcome) / lost as f64)), "{lost}: {}", outcome.stderr);
    }
    assert!(expected_loss(&sandbox.run("dedup --rate 1%", keys(0..100))) > 0.001);
    sandbox.run("dedup --memory 1MiB", keys(0..1000)).prints(keys(0..1000));
}

#[test]
fn a_full_filter_stops_the_run_at_a_named_line() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run("dedup --memory 4KiB --state f", keys(0..10_000));
    let printed = outcome.stdout.iter().filter(|&&byte| byte == b'\n').count() as u64;
    outcome.fails_with(&[&format!("standard input:{}:", printed + 1), "full", "--memory"]);
    assert!(printed > 900 && outcome.stdout == keys(0..printed).as_bytes());

    // The lines that were printed are recorded, so a rerun prints none of them again.
    let rerun = sandbox.run("dedup --memory 4KiB --state f", keys(0..10_000));
    rerun.fails_with(&["full"]);
    assert_eq!(rerun.stdout, b"");
}

#[test]
fn inverted_it_prints_the_repeats() {
    let sandbox = Sandbox::new();
    sandbox.run("dedup -v --state f", "a\nb\na\na\n").prints("a\na\n");
    sandbox.run("dedup -v --state f", "c\nb\n").prints("b\n");
    sandbox.run("dedup -v --column k", "n,k\n1,a\n2,\n3,\n4,a\n").prints("n,k\n4,a\n");
}

#[test]
fn a_capacity_is_only_the_size_to_start_at() {
    let sandbox = Sandbox::new();
    sandbox.run("dedup --capacity 1M --state f", "a\n").prints("a\n");
    assert!(sandbox.info("f")["capacity"].as_u64().unwrap() >= 1_000_000);
    sandbox.run("dedup --capacity 10", keys(0..50_000)).prints(keys(0..50_000));
    sandbox.run("dedup --capacity 30M", "a\na\n").prints("a\n");
}

#[test]
fn a_state_built_at_the_default_rate_has_to_be_accepted() {
    for kind in KINDS {
        let sandbox = Sandbox::with_filter(&format!("--kind {kind} --capacity 1000"), "a\n");
        sandbox.refuses("dedup --state f", "a\nb\n", &["1 new line in 100", "--rate 1%"]);
        sandbox.run("dedup --state f --rate 1%", "a\nb\n").prints("b\n");
    }
    Sandbox::with_filter("--kind growing --rate 1e-12", "a\n").run("dedup --state f", "a\nb\n").prints("b\n");
}

#[test]
fn an_output_file_is_compressed_by_its_name() {
    let sandbox = Sandbox::new();
    for (name, start) in
        [("out", &b"k0\n"[..]), ("o.gz", b"\x1f\x8b"), ("o.zst", b"\x28\xb5"), ("o.BZ2", b"BZh"), ("o.xz", b"\xfd7z")]
    {
        sandbox.run(&format!("dedup -o {name}"), keys(0..60_000).repeat(2)).prints("");
        assert!(sandbox.read(name).starts_with(start), "{name}");
        sandbox.run(&format!("dedup {name}"), "").prints(keys(0..60_000));
    }
    sandbox.run("dedup -o -", "a\na\n").prints("a\n");
}

#[test]
fn an_output_file_and_the_state_change_together_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.run("dedup --keys int --memory 4KiB --state f -o first", "1\n2\n").prints("");
    let many: String = (0..10_000).map(|number| format!("{number}\n")).collect();
    sandbox.refuses("dedup --state f -o second", "3\nx\n", &["standard input:2:"]);
    sandbox.refuses("dedup --state f -o second", many, &["full"]);
    sandbox.refuses("dedup --state f -o f --force", "3\n", &["f: "]);
    sandbox.refuses("dedup --state f -o second --save-every 1", "3\n", &["--save-every"]);
    sandbox.run("dedup --state f -o second", "2\n3\n").prints("");
    assert_eq!((sandbox.read("first"), sandbox.read("second")), ("1\n2\n".into(), "3\n".into()));
    assert_eq!(sandbox.count("f", "1\n2\n3\n"), 3);
}

#[test]
fn a_state_remembers_across_runs() {
    let sandbox = Sandbox::new();
    sandbox.run("dedup --state f --keys hex", "AB\ncd\n").prints("AB\ncd\n");
    sandbox.run("dedup --state f", "ab\nef\nCD\n").prints("ef\n");
    sandbox.refuses("dedup --state f", "01\nnot hex\n", &["standard input:2:"]);
    sandbox.refuses("dedup --state f --keys text", "", &["hex keys"]);
    sandbox.refuses("dedup --state f --rate 1e-13", "", &["--rate"]);
    sandbox.refuses("dedup --state f --memory 1MiB", "", &["--memory"]);
}

#[test]
fn a_slow_pipe_sees_each_line_at_once() {
    let sandbox = Sandbox::with_filter("--rate 1e-9", "a\nb\n");
    let mut dedup = Conversation::new(sandbox.spawn("dedup"));
    dedup.say("a\n", &["a"]);
    dedup.say("a\nb\nunfin", &["b"]);
    dedup.say("ished\n", &["unfinished"]);

    let mut check = Conversation::new(sandbox.spawn("check f --column key"));
    check.say("Title\n", &[]);
    check.say("id,key\n1,a\n", &["id,key", "1,a"]);
    check.say("2,c\n3,b\r\n", &["3,b"]);
}
