//! The examples in the README, the guide and `docs/cli.md`.

use std::fs;
use std::path::Path;

use crate::sandbox::Sandbox;

#[test]
fn every_example_prints_what_the_manual_shows() {
    let (root, sandbox) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), Sandbox::new());
    std::os::unix::fs::symlink(root.join("samples"), sandbox.path("samples")).unwrap();
    let pages = ["README.md", "docs/guide.md", "docs/cli.md"].map(|page| fs::read_to_string(root.join(page)).unwrap());
    let manual = pages.concat().replace("cargo run -q --release --", "maybeset");
    let blocks = manual.split("```console").skip(1).map(|block| block.split_once("\n```").unwrap().0);
    let examples: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(examples.len() > 10);
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        let printed = sandbox.shell(&format!("exec 2>&1; {command}")).stdout;
        assert_eq!(String::from_utf8_lossy(&printed).trim_end(), shown, "$ {command}");
    }
}
