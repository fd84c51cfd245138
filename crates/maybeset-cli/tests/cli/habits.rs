//! What any good command does.

use std::io::Write;

use crate::sandbox::{Outcome, Sandbox, keys};

const COMMANDS: [&str; 9] = ["build", "check", "add", "remove", "dedup", "merge", "info", "plan", "completions"];

#[test]
fn every_command_has_help_with_examples_and_completions() {
    let sandbox = Sandbox::new();
    let scripts =
        ["bash", "zsh", "fish", "powershell"].map(|shell| sandbox.run(&format!("completions {shell}"), "").text());
    for command in COMMANDS {
        let help = sandbox.run(&format!("{command} --help"), "").text();
        assert!(help.split_once("Example").unwrap().1.contains(&format!("maybeset {command} ")));
        assert!(scripts.iter().all(|script| script.contains(command)));
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly_and_records_nothing() {
    let sandbox = Sandbox::with_filter("", keys(0..200_000));
    sandbox.write("list", keys(0..200_000));
    for arguments in ["check f list", "dedup list", "dedup list --state state", "build list -o -"] {
        let mut child = sandbox.spawn(arguments);
        drop(child.stdout.take());
        Outcome::of(child, b"").prints("");
    }
    assert_eq!(sandbox.files(), ["f", "list"]);
}

#[test]
fn a_quiet_check_does_not_wait_for_the_input_to_end() {
    let sandbox = Sandbox::with_filter("", "a\n");
    let mut child = sandbox.spawn("check -q f");
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"a\n").unwrap();
    Outcome::of(child, b"").prints("");
}

#[test]
fn errors_name_the_file() {
    let sandbox = Sandbox::with_filter("", "a\n");
    std::fs::create_dir(sandbox.path("folder")).unwrap();
    for (arguments, name) in [
        ("check absent", "absent: "),
        ("check f absent", "absent: "),
        ("check f folder", "folder: "),
        ("build -o folder", "folder: "),
        ("build -o absent/f", "absent/f: "),
        ("dedup --state absent/f", "absent/f: "),
        ("merge f absent -o f", "absent: "),
    ] {
        sandbox.refuses(arguments, "a\n", &[name]);
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("f", "my only list\n");
    sandbox.refuses("build f -o ./f", "", &["also the output"]);
    #[cfg(unix)]
    for script in ["maybeset dedup f >> f", "maybeset build -o f < f"] {
        sandbox.shell(script).fails_with(&["also the output"]);
        assert_eq!(sandbox.read("f"), b"my only list\n");
    }
}
