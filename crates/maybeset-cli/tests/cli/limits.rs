//! Huge lines, under a cap on memory.

use crate::sandbox::{Outcome, Sandbox};

/// Runs a command on `input` in 400 MB of address space. An allocator arena for each thread would fill that.
fn capped(sandbox: &Sandbox, arguments: &str, input: String) -> Outcome {
    sandbox.write("huge", input);
    sandbox.shell(&format!("ulimit -v 400000; MALLOC_ARENA_MAX=1 maybeset {arguments} huge"))
}

#[test]
fn a_row_takes_no_memory_for_each_cell() {
    let sandbox = Sandbox::with_filter("--rate 1e-9", "a\n");
    let commas = ",".repeat(50_000_000);
    capped(&sandbox, "check -c f --column 1", format!("a{commas}\na,b\n")).prints("2\n");
    capped(&sandbox, "check -c f --column k", format!("k,n\na{commas}x\n")).fails_with(&["huge:2:", "50000001 cells"]);
}

#[test]
fn a_line_has_up_to_ten_million_keys() {
    let sandbox = Sandbox::with_filter("--rate 1e-9", "1\n");
    capped(&sandbox, "check -c f --field 1-", "1 ".repeat(10_000_000)).prints("1\n");
    let array = format!("{{\"k\":[{}1]}}", "1,".repeat(25_000_000));
    capped(&sandbox, "check -c f --json k", array).fails_with(&["huge:1:", "10 million"]);
}
