//! A state holds the lines that have arrived: no more, and after a stop, no fewer.

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::{Conversation, Outcome, Sandbox, keys};

fn stop(child: &mut Child, signal: Signal) {
    // Waiting would close the input, and so end the run in another way.
    let _input = child.stdin.take();
    kill_process(Pid::from_child(child), signal).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
}

#[test]
#[cfg(target_os = "linux")]
fn lines_left_in_a_pipe_are_not_recorded() {
    let sandbox = Sandbox::new();
    sandbox.write("list", keys(0..5000));
    for options in ["", "--save-every 0", "--memory 4KiB"] {
        let mut child = sandbox.spawn(&format!("dedup list --state f {options}"));
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        Outcome::of(child, b"");
        assert_eq!(sandbox.files(), ["list"], "{options}");
    }
    sandbox.run("dedup list --state f", "").prints(keys(0..5000));
    assert_eq!(sandbox.count("f", keys(0..5000)), 5000);
}

#[test]
fn a_stopped_run_with_checkpoints_records_what_it_printed() {
    for signal in [Signal::TERM, Signal::INT] {
        let sandbox = Sandbox::new();
        let mut run = Conversation::new(sandbox.spawn("dedup --state f --save-every 10m"));
        run.say("a\nunfinished", &["a"]);
        stop(&mut run.child, signal);
        assert_eq!(sandbox.files(), ["f"]);
        sandbox.run("dedup --state f", "a\nunfinished\n").prints("unfinished\n");
    }
    let sandbox = Sandbox::new();
    sandbox.run("dedup --keys int --state f --save-every 1h", "1\nx\n2\n").fails_with(&["standard input:2:"]);
    sandbox.run("dedup --state f", "1\n2\n").prints("2\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_stalled_reader_does_not_put_a_signal_off_for_ever() {
    let sandbox = Sandbox::new();
    sandbox.write("list", keys(0..500_000));
    let mut child = sandbox.spawn("dedup list --state f --save-every 10m");
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    stop(&mut child, Signal::TERM);
    assert!(!sandbox.files().contains(&"f".into()));
}

#[test]
fn a_stopped_run_leaves_no_part_of_its_output_file() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.spawn("dedup --state f -o out");
    // More than a pipe holds, so the run is under way once this returns.
    child.stdin.as_mut().unwrap().write_all(keys(0..300_000).as_bytes()).unwrap();
    stop(&mut child, Signal::TERM);
    assert!(sandbox.files().is_empty());
}

#[test]
fn no_room_for_the_output_or_for_the_state_changes_neither() {
    let sandbox = Sandbox::new();
    sandbox.write("list", keys(0..500).replace('k', &"k".repeat(2000)));
    sandbox.shell("ulimit -f 200; maybeset dedup list --state f -o out").fails_with(&["out: cannot save"]);
    sandbox
        .shell("ulimit -f 200; echo a | maybeset dedup --memory 1MiB --state f -o out")
        .fails_with(&["f: cannot save"]);
    assert_eq!(sandbox.files(), ["list"]);
}
