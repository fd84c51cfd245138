//! `maybeset info`.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use indicatif::{HumanBytes, HumanCount};
use maybeset::{AnyFilter, Encoding, ForeignFilter, Kind};
use serde_json::{Map, Value};

use crate::numbers::show_rate;
use crate::store::Source;
use crate::{clock, output};

#[derive(clap::Args)]
pub struct Info {
    #[command(flatten)]
    source: Source,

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

    fn size(bytes: u64) -> Self {
        let short = if bytes < 1024 { String::new() } else { format!(" ({})", HumanBytes(bytes)) };
        Self(bytes.into(), format!("{}{short}", HumanCount(bytes)))
    }

    fn rate(rate: f64) -> Self {
        Self(rate.into(), show_rate(rate))
    }

    fn span(time: Duration) -> Self {
        Self(time.as_secs_f64().into(), humantime::format_duration(time).to_string())
    }

    fn moment(since_1970: Duration) -> Self {
        Self::text(humantime::format_rfc3339_seconds(UNIX_EPOCH + since_1970))
    }

    fn flag(flag: bool) -> Self {
        Self(flag.into(), if flag { "yes" } else { "no" }.into())
    }
}

impl Info {
    pub fn run(self) -> Result<()> {
        let (mut filter, watch) = self.source.open()?;
        let facts = facts(&mut filter)?.into_iter();
        watch.check()?;
        output::print(if self.json {
            let fields = facts.map(|(name, fact)| (name.to_owned(), fact.map_or(Value::Null, |fact| fact.0)));
            format!("{:#}\n", Value::Object(Map::from_iter(fields)))
        } else {
            facts.filter_map(|(name, fact)| Some(format!("{:<15} {}\n", name.replace('_', " "), fact?.1))).collect()
        })
    }
}

/// Every field, with its value where this filter has one.
fn facts(filter: &mut AnyFilter) -> Result<Vec<(&'static str, Option<Fact>)>> {
    let (plan, bytes, exact, changed) = (filter.plan(), filter.file_bytes(), filter.exact_len(), filter.clock());
    // The keys that have expired since then do not count.
    clock::advance(filter)?;
    let filter = &*filter;
    let keys = exact.map_or_else(|| filter.estimated_keys(), |keys| keys as f64);
    let estimate = match exact {
        Some(keys) => Some(Fact::count(keys)),
        None => keys.is_finite().then(|| Fact::count(keys.round() as u64)),
    };
    let (kind, foreign) = (filter.kind(), filter.foreign());
    let column = foreign.and_then(ForeignFilter::column);
    let layered = if let AnyFilter::Layered(layered) = filter { Some(layered) } else { None };
    let capacity = plan.map(|plan| plan.capacity()).or_else(|| foreign?.capacity());
    let bits_per_key = filter.memory_bytes() as f64 * 8.0
        / capacity.map_or(keys, |room| (room as f64).max(if kind.grows() { keys } else { 0.0 }));
    let format = match kind {
        Kind::Layered => "psc1",
        _ if kind.is_foreign() => kind.name(),
        _ => "maybeset",
    };
    let encoding = Some(filter.encoding()).filter(|&encoding| encoding != Encoding::Undecided);
    Ok(vec![
        ("format", Some(Fact::text(format))),
        ("kind", Some(Fact::text(kind))),
        ("column", column.map(|column| Fact::text(column.name()))),
        ("row_groups", column.map(|column| Fact::count(column.row_groups() as u64))),
        ("unfiltered_row_groups", column.map(|column| Fact::count(column.unfiltered_row_groups() as u64))),
        ("key_encoding", Some(encoding.map_or(Fact(Value::Null, "not recorded".into()), Fact::text))),
        ("bytes", Some(Fact::size(bytes))),
        ("capacity", capacity.map(Fact::count)),
        ("bits_per_key", bits_per_key.is_normal().then(|| Fact(bits_per_key.into(), format!("{bits_per_key:.2}")))),
        ("estimated_keys", estimate),
        ("exact_count", Some(Fact::flag(exact.is_some()))),
        ("promised_rate", plan.map(|plan| plan.rate()).or_else(|| foreign?.rate()).map(Fact::rate)),
        ("current_rate", Some(Fact::rate(filter.current_rate()))),
        ("window", plan.and_then(|plan| plan.window()).map(Fact::span)),
        ("last_change", changed.map(Fact::moment)),
        ("layers", layered.map(|layered| Fact::count(layered.layers() as u64))),
        // As text, since many JSON readers would round a 64-bit number.
        ("seed", Some(Fact::text(filter.seed()))),
        ("removes", Some(Fact::flag(kind.removes() && !filter.is_marked()))),
        ("checksum", Some(Fact::flag(kind.has_checksum()))),
    ])
}
