//! Runs that overlap, are killed, or cannot write.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::thread;
use std::time::{Duration, Instant};

use crate::sandbox::{Conversation, Outcome, PATIENCE, Sandbox, keys};

/// Runs the commands all at once, and returns what they printed.
fn together(sandbox: &Sandbox, runs: impl Iterator<Item = (&'static str, String)>) -> String {
    let outcomes: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = runs.map(|(arguments, input)| scope.spawn(|| sandbox.run(arguments, input))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    outcomes.iter().for_each(|outcome| assert_eq!(outcome.code, Some(0), "{}", outcome.stderr));
    outcomes.iter().map(|outcome| String::from_utf8_lossy(&outcome.stdout)).collect()
}

#[test]
fn changes_made_at_once_all_count() {
    let sandbox = Sandbox::with_filter("--kind growing --rate 1e-9", keys(0..80_000));
    std::os::unix::fs::symlink("f", sandbox.path("link")).unwrap();
    let share = |number: u64| keys(number * 10_000..(number + 1) * 10_000);
    let adds = (8..24).map(|number| (if number % 2 == 0 { "add f" } else { "add link" }, share(number)));
    together(&sandbox, adds.chain((0..8).map(|number| ("remove f", share(number)))));
    assert_eq!((sandbox.count("f", keys(0..80_000)), sandbox.count("f", keys(80_000..240_000))), (0, 160_000));
    assert_eq!(sandbox.files(), ["f", "link"]);
}

#[test]
fn runs_that_share_a_new_state_print_each_line_once() {
    let sandbox = Sandbox::new();
    let printed =
        together(&sandbox, (0..8).map(|number| ("dedup --state f", keys(number * 1000..number * 1000 + 5000))));
    assert_eq!((printed.lines().count(), printed.lines().collect::<HashSet<_>>().len()), (12_000, 12_000));
    assert_eq!(sandbox.count("f", keys(0..12_000)), 12_000);
}

#[test]
fn a_waiting_run_says_so_and_outlives_a_killed_holder() {
    let sandbox = Sandbox::with_filter("--kind growing --rate 1e-9", "a\n");
    let mut holder = Conversation::new(sandbox.spawn("dedup --state f"));
    holder.say("b\n", &["b"]);
    let (mut waiter, mut note) = (sandbox.spawn("add f"), String::new());
    BufReader::new(waiter.stderr.as_mut().unwrap()).read_line(&mut note).unwrap();
    assert!(note.contains("f: waiting"), "{note}");
    drop(holder);
    Outcome::of(waiter, b"c\n").prints("");
    sandbox.run("check f", "a\nb\nc\n").prints("a\nc\n");
}

/// A filter `f` that takes a while to write, a `list` of more keys, and the filter's bytes.
fn large_filter() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::with_filter("--capacity 1M --rate 1e-6", keys(0..1000));
    sandbox.write("list", keys(1000..6000));
    let old = sandbox.read("f");
    (sandbox, old)
}

#[test]
fn a_killed_run_leaves_the_old_filter_or_the_new() {
    let mut rng = fastrand::Rng::with_seed(3);
    for arguments in ["add f list", "dedup --state f list"] {
        let (sandbox, old) = large_filter();
        // The length of a whole run only spreads the kills over it.
        let began = Instant::now();
        let printed = sandbox.run(arguments, "").text();
        let (length, new) = (began.elapsed(), sandbox.read("f"));
        for _ in 0..40 {
            sandbox.write("f", &old);
            let mut child = sandbox.spawn(arguments);
            thread::sleep(length.mul_f64(1.2 * rng.f64()));
            child.kill().unwrap();
            let (outcome, now) = (Outcome::of(child, b""), sandbox.read("f"));
            assert!(now == old || (now == new && outcome.stdout == printed.as_bytes()));
        }
    }
}

#[test]
fn a_failed_write_leaves_the_old_filter() {
    let (sandbox, old) = large_filter();
    for blocks in [0, 1, 1000] {
        for arguments in ["add f list", "dedup --state f list", "merge f f -o f", "build --capacity 3M list -o f"] {
            sandbox.shell(&format!("ulimit -f {blocks}; maybeset {arguments}")).fails_with(&["f: cannot save"]);
            assert!(sandbox.read("f") == old);
            assert_eq!(sandbox.files(), ["f", "list"]);
        }
    }
}

#[test]
fn lines_that_could_not_be_written_are_not_recorded() {
    let sandbox = Sandbox::new();
    sandbox.write("list", keys(0..5000));
    sandbox.write("out", vec![b'x'; 2 << 20]);
    for options in ["", "--save-every 0"] {
        let script = format!("ulimit -f 2000; maybeset dedup list --state f {options} >> out");
        sandbox.shell(&script).fails_with(&["cannot write to standard output"]);
        assert_eq!(sandbox.files(), ["list", "out"]);
    }
}

#[test]
fn an_endless_run_saves_at_intervals() {
    let sandbox = Sandbox::new();
    let mut run = Conversation::new(sandbox.spawn("dedup --state f --save-every 1"));
    run.say("a\nunfinished", &["a"]);
    let give_up = Instant::now() + PATIENCE;
    while !sandbox.path("f").exists() && Instant::now() < give_up {
        thread::sleep(Duration::from_millis(20));
    }
    drop(run);
    sandbox.run("dedup --state f", "a\nunfinished\n").prints("unfinished\n");
}

#[test]
#[cfg(target_os = "linux")]
fn memory_that_cannot_be_had_is_an_error() {
    let script = "ulimit -v 1000000; maybeset build --capacity 10G -o f";
    Sandbox::new().shell(script).fails_with(&["cannot allocate"]);
}

#[test]
fn a_mapped_filter_that_is_overwritten_gives_an_error_and_no_wrong_answer() {
    use std::io::{Read, Write};
    let sandbox = Sandbox::with_filter("--capacity 220M", "a\n");
    let ask_after = |change: &dyn Fn(std::fs::File)| {
        let (mut child, mut answer) = (sandbox.spawn("check f"), [0; 2]);
        child.stdin.as_mut().unwrap().write_all(b"a\n").unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut answer).unwrap();
        change(std::fs::File::options().write(true).open(sandbox.path("f")).unwrap());
        // A run that has already noticed takes no more input.
        Outcome::of(child, b"a\n")
    };
    ask_after(&|_| sandbox.run("add f", "b\n").prints("")).prints("a\n");
    ask_after(&|mut file| file.write_all(b"\x89").unwrap()).fails_with(&["f: it was overwritten"]);
    ask_after(&|file| file.set_len(0).unwrap()).fails_with(&["f: it was overwritten"]);
}
