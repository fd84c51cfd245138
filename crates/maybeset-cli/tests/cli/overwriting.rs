//! Output never destroys a file by mistake.

use crate::lines::gzip;
use crate::sandbox::Sandbox;

#[test]
fn only_a_filter_is_replaced_by_a_filter() {
    let sandbox = Sandbox::with_filter("", "a\n");
    sandbox.run("build -o shard", "b\n").prints("");
    let parquet = include_bytes!("../data/events.parquet");
    for data in [b"my only list\n".to_vec(), gzip("my only list\n"), parquet.into(), vec![1; 4096]] {
        for command in ["build -o f", "merge shard -o f"] {
            sandbox.write("f", &data);
            sandbox.refuses(command, "b\n", &["f: ", "not a filter", "--force"]);
            sandbox.run(&format!("{command} --force"), "b\n").prints("");
            assert_eq!(sandbox.count("f", "b\n"), 1);
        }
    }
}

#[test]
fn an_empty_file_a_damaged_filter_and_a_foreign_one_are_replaced() {
    let sandbox = Sandbox::with_filter("--format guava --keys text", "a\n");
    sandbox.run("build -o f", "a\n").prints("");
    for len in [40, 0] {
        sandbox.write("f", &sandbox.read("f")[..len]);
        sandbox.run("build -o f", "b\n").prints("");
        assert_eq!(sandbox.count("f", "b\n"), 1);
    }
}

#[test]
fn empty_input_replaces_a_filter_only_on_request() {
    for request in ["--force", "--capacity 10"] {
        let sandbox = Sandbox::with_filter("", "a\n");
        for (options, input) in [("", ""), ("--kind growing", "\n"), ("--comment #", "# Nothing today\n")] {
            sandbox.refuses(&format!("build -o f {options}"), input, &["empty", "--capacity", "--force"]);
        }
        sandbox.run(&format!("build -o f {request}"), "").prints("");
        assert_eq!(sandbox.count("f", "a\n"), 0);
    }
}

#[test]
fn dedup_replaces_a_file_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.run("dedup -o f", "a\n").prints("");
    sandbox.refuses("dedup -o f --state state", "b\n", &["f: ", "--force"]);
    sandbox.refuses("dedup f -o f --force", "", &["also the output"]);
    sandbox.run("dedup -o f --force", "b\n").prints("");
    assert_eq!(sandbox.read("f"), b"b\n");
}
