//! `--json`, against `serde_json`.
#![no_main]

use std::sync::LazyLock;

use maybeset_cli::input::Layout;
use maybeset_fuzz::text::{keys, layout};
use serde_json::Value;

/// What the bytes below 16 stand for, since random bytes are seldom JSON.
const TOKENS: [&str; 16] = [
    "{\"a\":",
    "{\"b\":",
    ",\"a\":",
    ",\"b\":",
    "{\"a.b\":",
    ",\"c\":",
    "}",
    "[",
    "]",
    ",",
    "\"x\"",
    "null",
    "true",
    "\"",
    r"\u00",
    "-1.50",
];

static LAYOUT: LazyLock<Layout> = LazyLock::new(|| layout("--json a.b").unwrap());

/// Collects the values at `path`, or gives up on one that is an object.
fn collect(value: &Value, path: &[&str], found: &mut Vec<String>) -> Option<()> {
    match (value, path) {
        (Value::Array(elements), _) => elements.iter().try_for_each(|element| collect(element, path, found))?,
        (Value::Object(_), []) => return None,
        (Value::Object(members), _) => {
            for len in 1..=path.len() {
                members.get(&path[..len].join(".")).map_or(Some(()), |member| collect(member, &path[len..], found))?;
            }
        }
        (Value::String(text), []) => found.extend((!text.trim_ascii().is_empty()).then(|| text.clone())),
        (Value::Number(_) | Value::Bool(_), []) => found.push(value.to_string()),
        _ => {}
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let token = |byte: &u8| TOKENS.get(usize::from(*byte)).map_or(vec![*byte], |token| token.as_bytes().to_vec());
    let line: Vec<u8> = data.iter().flat_map(token).collect();
    let ours = keys(&line, 1 << 16, &LAYOUT);
    let Ok(line) = str::from_utf8(&line) else { return };
    match serde_json::from_str::<Value>(line) {
        // Only where `serde_json` writes the line back as it was has it kept every member, and every number's spelling.
        Ok(value @ (Value::Object(_) | Value::Array(_)))
            if value.to_string().len() == line.len() && !line.contains('E') =>
        {
            let mut theirs = Vec::new();
            let theirs = collect(&value, &["a", "b"], &mut theirs).map(|()| theirs.into_iter().map(String::into_bytes));
            let sorted = |mut keys: Vec<Vec<u8>>| {
                keys.sort();
                keys
            };
            assert_eq!(ours.map(sorted), theirs.map(Vec::from_iter).map(sorted), "{line}");
        }
        Err(cause) if !line.trim().is_empty() && !cause.to_string().contains("recursion") => {
            assert!(ours.is_none() || ["NaN", "Infinity", "\u{feff}"].iter().any(|word| line.contains(word)), "{line}");
        }
        _ => {}
    }
});
