//! The JSON form of the deterministic cuckoo contract.

use std::error::Error;

use maybeset::DeterministicCuckooFilter;
use serde_json::{Map, Value, from_value, json};

/// Runs `{"m": 8, "max_kicks": 4, "ops": [["insert", 7], ...]}`, and returns `[results, buckets]`.
pub fn replay(input: &str) -> Result<Value, Box<dyn Error>> {
    let mut input: Map<String, Value> = serde_json::from_str(input)?;
    let mut field = |name| input.remove(name).ok_or(format!("the field \"{name}\" is missing"));
    let mut filter = DeterministicCuckooFilter::new(from_value(field("m")?)?, from_value(field("max_kicks")?)?)?;
    let mut results = Vec::new();
    for (operation, item) in from_value::<Vec<(String, u32)>>(field("ops")?)? {
        results.push(match operation.as_str() {
            "insert" => json!(if filter.insert(item).is_ok() { "ok" } else { "full" }),
            "contains" => json!(filter.contains(item)),
            "delete" => json!(filter.remove(item)),
            _ => return Err(format!("unknown operation \"{operation}\": expected insert, contains or delete").into()),
        });
    }
    Ok(json!([results, Vec::from_iter(filter.buckets())]))
}
