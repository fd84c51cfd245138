//! Adding, removing and merging.

use crate::sandbox::{KINDS, REMOVING_KINDS, Sandbox, keys};

#[test]
fn added_keys_are_found() {
    for kind in KINDS {
        let sandbox = Sandbox::with_filter(&format!("--kind {kind} --capacity 1000"), keys(0..400));
        sandbox.run("add f", keys(400..1000)).prints("");
        assert_eq!(sandbox.count("f", keys(0..1000)), 1000);
        assert_eq!(sandbox.files(), ["f"]);
    }
}

#[test]
fn overfilling_is_refused_with_advice() {
    for kind in &KINDS[..5] {
        let options = format!("--kind {kind} --capacity 100");
        let sandbox = Sandbox::with_filter(&options, keys(0..100));
        let other = if REMOVING_KINDS.contains(kind) { "--kind growing" } else { "--kind scalable" };
        let advice = ["standard input:", "full", "--capacity", other];
        sandbox.refuses("add f", keys(100..10_000), &advice);
        sandbox.refuses(&format!("build -o f {options}"), keys(0..10_000), &advice);
    }
}

#[test]
fn a_bad_line_or_a_missing_file_adds_nothing() {
    let sandbox = Sandbox::with_filter("--keys int --kind growing", "1\n");
    sandbox.write("ids", "2\n".repeat(300_000) + "x\n");
    sandbox.refuses("add f ids", "", &["f is unchanged", "ids:300001:"]);
    sandbox.refuses("add f - absent", "2\n", &["absent: "]);
    sandbox.refuses("add absent", "2\n", &["absent: no such file"]);
}

#[test]
fn removal_takes_only_its_own_keys() {
    for kind in REMOVING_KINDS {
        let sandbox = Sandbox::with_filter(&format!("--kind {kind}"), keys(0..100_000));
        sandbox.run("remove f", keys(50_000..100_000)).prints("");
        assert_eq!(sandbox.count("f", keys(0..50_000)), 50_000);
        assert!(sandbox.count("f", keys(50_000..100_000)) < 500);
    }
}

#[test]
fn an_absent_key_stops_the_whole_removal() {
    for kind in REMOVING_KINDS {
        let sandbox = Sandbox::with_filter(&format!("--kind {kind} --rate 1e-6"), keys(0..60_000));
        sandbox.write("list", keys(0..59_000) + "\nstranger\nk59000\n");
        sandbox.refuses("remove f list", "", &["list:59002:", "certainly not"]);
        sandbox.refuses("remove f", "k1\nk1\n", &["standard input:2:"]);
    }
}

#[test]
fn repeats_go_in_and_come_out_as_many_times() {
    for kind in ["cuckoo", "growing"] {
        let hot = "hot\n".repeat(1_000_000);
        let sandbox = Sandbox::with_filter(&format!("--kind {kind} --rate 1e-6"), keys(0..500).repeat(5) + &hot);
        sandbox.run("remove f", hot + &keys(0..500).repeat(4)).prints("");
        assert_eq!((sandbox.count("f", "hot\n"), sandbox.count("f", keys(0..500))), (0, 500));
    }
}

#[test]
fn removal_is_refused_where_it_would_be_unsound() {
    let sandbox = Sandbox::with_filter("", "a\n");
    sandbox.refuses("remove f", "", &["cannot remove", "cuckoo"]);
    let sandbox = Sandbox::new();
    sandbox.run("dedup --state f", "a\n").prints("a\n");
    sandbox.refuses("remove f", "a\n", &["dedup"]);
    assert_eq!(sandbox.info("f")["removes"], false);
}

#[test]
fn shards_merge() {
    for kind in KINDS {
        let options = format!("--kind {kind} --capacity 3000");
        let sandbox = Sandbox::with_filter(&options, keys(0..1000));
        sandbox.run(&format!("build -o b {options}"), keys(1000..2000)).prints("");
        sandbox.run(&format!("build -o c {options}"), keys(2000..3000)).prints("");
        sandbox.run("merge f b c -o f", "").prints("");
        assert_eq!(sandbox.count("f", keys(0..3000)), 3000);
    }
}

#[test]
fn unlike_shards_are_refused_by_name() {
    let sandbox = Sandbox::with_filter("--capacity 1000", "1\n");
    for (options, difference) in [
        ("--capacity 1000 --seed 1", "seed differs"),
        ("--capacity 9000", "differs"),
        ("--capacity 1000 --kind cuckoo", "kind differs"),
        ("--capacity 1000 --keys int", "key encoding differs"),
    ] {
        sandbox.run(&format!("build -o other {options}"), "2\n").prints("");
        sandbox.refuses("merge f other -o f", "", &["other into f", difference, "--capacity"]);
    }
}

#[test]
fn a_merge_never_overfills() {
    for kind in &KINDS[..4] {
        let sandbox = Sandbox::with_filter(&format!("--kind {kind}"), keys(0..5000));
        sandbox.run(&format!("build -o other --kind {kind}"), keys(5000..10_000)).prints("");
        sandbox.refuses("merge f other -o f", "", &["full", "--capacity"]);
    }
    let sandbox = Sandbox::with_filter("--kind growing", keys(0..50_000));
    sandbox.refuses(&format!("merge {} -o f", "f ".repeat(40)), "", &["--rate 1.1%", "--capacity"]);
}
