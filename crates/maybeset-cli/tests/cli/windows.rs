//! `dedup --window`, and expiring filters in the other commands.

use std::time::{Duration, UNIX_EPOCH};

use maybeset::ExpiringFilter;

use crate::sandbox::{Conversation, Sandbox, keys};

const HOUR: Duration = Duration::from_hours(1);

/// A state with a window of an hour, whose keys went in so many minutes ago.
fn aged(sandbox: &Sandbox, name: &str, keys: &[(&str, i32)]) {
    let (mut filter, now) = (ExpiringFilter::<str>::new(HOUR, 1e-12).unwrap(), UNIX_EPOCH.elapsed().unwrap());
    for &(key, minutes) in keys {
        filter.insert(key, Duration::from_secs_f64(now.as_secs_f64() - f64::from(minutes * 60))).unwrap();
    }
    filter.save(sandbox.path(name)).unwrap();
}

#[test]
fn a_line_is_printed_again_after_the_window() {
    let mut dedup = Conversation::new(Sandbox::new().spawn("dedup --window 10ms"));
    dedup.say("a\n", &["a"]);
    std::thread::sleep(Duration::from_millis(20));
    dedup.say("a\n", &["a"]);
    Sandbox::new().run("dedup --window 1h", keys(0..50_000).repeat(2)).prints(keys(0..50_000));
}

#[test]
fn a_state_carries_the_window_across_runs() {
    let sandbox = Sandbox::new();
    aged(&sandbox, "f", &[("old", 76), ("recent", 50)]);
    sandbox.run("check f", "old\nrecent\nnew\n").prints("recent\n");
    assert_eq!(
        (sandbox.info("f")["estimated_keys"].as_u64(), sandbox.info("f")["window"].as_f64()),
        (Some(1), Some(3600.0))
    );
    sandbox.run("dedup --state f", "old\nrecent\nnew\n").prints("old\nnew\n");
    sandbox.run("dedup --state f --window 60m", "old\nrecent\nnew\n").prints("");
    sandbox.refuses("dedup --state f --window 2h", "x\n", &["a window of 1h, but --window is 2h"]);
    sandbox.run("dedup --state forever", "a\n").prints("a\n");
    sandbox.run("dedup --state forever --window 2h", "x\n").fails_with(&["no window"]);
}

#[test]
fn a_state_from_the_future_loses_nothing_and_says_so() {
    let sandbox = Sandbox::new();
    aged(&sandbox, "f", &[("a", -600)]);
    let outcome = sandbox.shell("printf 'a\\nb\\nb\\n' | maybeset dedup --state f 2>&1");
    assert!(outcome.text().contains("ahead of this machine's") && outcome.text().ends_with("catches up\nb\n"));
    aged(&sandbox, "here", &[("c", 0)]);
    for shards in ["here f", "f here"] {
        sandbox.run(&format!("merge {shards} -o both"), "").fails_with(&["seconds ahead", "early"]);
    }
}

#[test]
fn memory_is_a_limit_and_no_printed_line_is_forgotten() {
    let sandbox = Sandbox::new();
    sandbox.write("lines", keys(0..50_000));
    let outcome = sandbox.shell("maybeset dedup lines --window 1h --memory 100KiB --state f 2>error; echo $?");
    let printed = outcome.text().lines().count() as u64 - 1;
    assert!(outcome.text().ends_with("\n2\n") && (12_000..16_000).contains(&printed), "{printed}");
    assert!(String::from_utf8(sandbox.read("error")).unwrap().contains("more --memory"));
    sandbox.run("dedup --window 1h --memory 100KiB --state f", keys(0..printed)).prints("");
}

#[test]
fn expiring_filters_are_built_added_to_and_merged() {
    let sandbox = Sandbox::with_filter("--kind expiring --window 1h --rate 1e-12", "a\n");
    sandbox.run("add f", "b\n").prints("");
    aged(&sandbox, "g", &[("old", 80), ("c", 40)]);
    sandbox.run("merge g f -o all", "").prints("");
    sandbox.run("check all", "a\nb\nc\nold\n").prints("a\nb\nc\n");
    sandbox.refuses("build -o x --kind expiring", "a\n", &["--window"]);
    sandbox.refuses("build -o x --window 1h", "a\n", &["only the expiring kind"]);
    sandbox.refuses("dedup --window 0", "a\n", &["a millisecond"]);
    sandbox.run("build -o day --kind expiring --window 1d", "a\n").prints("");
    sandbox.refuses("merge f day -o all", "", &["window differs"]);
}
