//! `--kind frozen`.

use crate::sandbox::{Sandbox, keys};

#[test]
fn the_same_set_gives_the_same_file() {
    let sandbox = Sandbox::with_filter("--kind frozen --rate 1e-9", keys(0..30_000));
    assert_eq!(sandbox.count("f", keys(0..60_000)), 30_000);
    assert_eq!(sandbox.info("f")["estimated_keys"].as_u64(), Some(30_000));
    sandbox.run("build --kind frozen --rate 1e-9 -o g", keys(10_000..30_000) + &keys(0..20_000)).prints("");
    assert_eq!(sandbox.read("g"), sandbox.read("f"));
}

#[test]
fn a_change_says_to_rebuild() {
    let sandbox = Sandbox::with_filter("--kind frozen --rate 1e-9", "a\n");
    for command in ["add f", "remove f", "merge f f -o f", "dedup --state f"] {
        sandbox.refuses(command, "b\n", &["rebuild"]);
    }
    sandbox.refuses("build --kind frozen --capacity 10 -o f", "b\n", &["leave out --capacity"]);
}
