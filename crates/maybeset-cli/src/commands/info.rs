//! `maybeset info`.

use std::path::PathBuf;

use anyhow::Result;
use indicatif::{HumanBytes, HumanCount};
use maybeset::AnyFilter;
use serde_json::{Map, Value};

use crate::numbers::show_rate;
use crate::{output, store};

#[derive(clap::Args)]
pub struct Info {
    /// The filter to describe
    filter: PathBuf,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// One fact about a filter, as JSON and as people read it.
struct Fact(Value, String);

impl Fact {
    fn text(text: impl ToString) -> Self {
        Self(text.to_string().into(), text.to_string())
    }

    fn count(count: u64) -> Self {
        Self(count.into(), HumanCount(count).to_string())
    }

    fn rate(rate: f64) -> Self {
        Self(rate.into(), show_rate(rate))
    }

    fn flag(flag: bool) -> Self {
        Self(flag.into(), if flag { "yes" } else { "no" }.into())
    }
}

impl Info {
    pub fn run(self) -> Result<()> {
        let facts = facts(&store::open(&self.filter)?).into_iter();
        output::print(if self.json {
            let fields = facts.map(|(name, fact)| (name.to_owned(), fact.map_or(Value::Null, |fact| fact.0)));
            format!("{:#}\n", Value::Object(Map::from_iter(fields)))
        } else {
            facts.filter_map(|(name, fact)| Some(format!("{:<16}{}\n", name.replace('_', " "), fact?.1))).collect()
        })
    }
}

/// Every field, with its value where this filter has one.
fn facts(filter: &AnyFilter) -> Vec<(&'static str, Option<Fact>)> {
    let (plan, bytes, exact) = (filter.plan(), filter.file_bytes(), filter.exact_len());
    let keys = exact.map_or_else(|| filter.estimated_keys(), |keys| keys as f64);
    let estimate = match exact {
        Some(keys) => Some(Fact::count(keys)),
        None => keys.is_finite().then(|| Fact::count(keys.round() as u64)),
    };
    let bits_per_key = plan.map(|plan| plan.bits_per_key()).or((keys >= 1.0).then(|| bytes as f64 * 8.0 / keys));
    let layered = if let AnyFilter::Layered(layered) = filter { Some(layered) } else { None };
    vec![
        ("format", Some(Fact::text(if layered.is_some() { "psc1" } else { "maybeset" }))),
        ("kind", Some(Fact::text(filter.kind()))),
        ("key_encoding", Some(Fact::text(filter.encoding()))),
        ("bytes", Some(Fact(bytes.into(), format!("{} ({})", HumanCount(bytes), HumanBytes(bytes))))),
        ("capacity", plan.map(|plan| Fact::count(plan.capacity()))),
        ("bits_per_key", bits_per_key.map(|bits| Fact(bits.into(), format!("{bits:.2}")))),
        ("estimated_keys", estimate),
        ("exact_count", Some(Fact::flag(exact.is_some()))),
        ("promised_rate", plan.map(|plan| Fact::rate(plan.rate()))),
        ("current_rate", Some(Fact::rate(filter.current_rate()))),
        ("layers", layered.map(|layered| Fact::count(layered.layers() as u64))),
        // As text, since many JSON readers would round a 64-bit number.
        ("seed", Some(Fact::text(filter.seed()))),
        ("removes", Some(Fact::flag(filter.kind().removes() && !filter.is_marked()))),
        ("checksum", Some(Fact::flag(plan.is_some()))),
    ]
}
