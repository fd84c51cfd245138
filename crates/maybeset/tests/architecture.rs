//! The library's folders import only those that `docs/architecture.md` lists above them.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

#[test]
fn imports_run_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("../../docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| In `crates/maybeset/src`")).skip(2);
    let layers = Vec::from_iter(table.map_while(|row| row.split('`').nth(1)).map(|name| name.trim_end_matches('/')));
    // Every entry of the folder is in the table, but for `lib.rs`.
    assert_eq!(layers.len() + 1, fs::read_dir(root.join("src")).unwrap().count());

    for (index, layer) in layers.iter().enumerate() {
        let allowed = Vec::from_iter(layers[..=index].iter().map(|name| name.trim_end_matches(".rs")));
        for file in sources(&root.join("src").join(layer)) {
            let text = fs::read_to_string(&file).unwrap();
            // Links in comments may point anywhere, and the one exported macro speaks for its caller.
            let code =
                text.lines().filter(|line| !line.trim_start().starts_with("//") && !line.contains("$crate::Static"));
            for path in code.flat_map(|line| line.split("crate::").skip(1)).filter(|path| !path.starts_with("static_"))
            {
                assert!(
                    allowed.iter().any(|name| path.starts_with(&format!("{name}::"))),
                    "{file:?} uses crate::{path}"
                );
            }
        }
    }
}
