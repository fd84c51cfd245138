//! `maybeset merge`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use maybeset::{AnyFilter, Error};

use super::promise::{self, Promise};
use crate::numbers::{parse_rate, rounded, show_rate};
use crate::store::{self, Target};
use crate::{clock, output};

pub const EXAMPLES: &str = "\
Example, in which each shard has room for the keys of both:
  maybeset build a.txt --capacity 10M -o a.mbs
  maybeset build b.txt --capacity 10M -o b.mbs
  maybeset merge a.mbs b.mbs -o all.mbs

The states of dedup merge too, and merging them again adds nothing:
  maybeset merge web*.mbs --rate 1e-11 -o seen.mbs";

#[derive(clap::Args)]
pub struct Merge {
    /// The filters to join
    #[arg(value_name = "FILTER", required = true)]
    shards: Vec<PathBuf>,

    /// Where to save the result, which may be one of them, or - for standard output
    #[arg(short, long, value_name = "FILTER")]
    output: PathBuf,

    /// Accept this higher rate for the result, since the rates of growing, scalable and expiring filters add up. For
    /// Parquet, Guava or Spark filters, give the rate that they were built for
    #[arg(long, value_name = "P", value_parser = parse_rate, allow_negative_numbers = true)]
    rate: Option<f64>,

    /// Replace a file that is not a filter
    #[arg(long)]
    force: bool,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        // Claimed before anything is read, since it may be one of the shards.
        let target = Target::claim(&self.output)?;
        if !self.force {
            store::check_holds_no_data(&self.output)?;
        }
        self.shards.iter().try_for_each(|shard| target.check_may_read(shard))?;
        let (first, rest) = self.shards.split_first().context("no filter to merge")?;
        let mut merged = store::read(first)?;
        let promised = match merged.plan().filter(|plan| plan.kind().grows()) {
            Some(plan) => Some(self.rate.unwrap_or(plan.rate())),
            None => Promise { rate: self.rate }.bind(&mut merged, first).map(|()| None)?,
        };
        // The merge goes on at whatever rate it needs, so that an error can name one that is enough for every shard.
        let mut rate = promised;
        for path in rest {
            let (shard, watch) = store::open(path)?;
            merge(&mut merged, &shard, &mut rate).map_err(|cause| {
                anyhow!("cannot merge {} into {}: {}", path.display(), first.display(), explain(cause, &merged))
            })?;
            watch.check()?;
        }
        if let Some((promised, needed)) = promised.zip(rate) {
            let (promised_text, needed_text) = (show_rate(promised), show_rate(needed));
            ensure!(
                needed <= promised,
                "the merged filter's rate could reach {needed_text}, which is above {promised_text}: \
                 give --rate {needed_text} to accept that, or start every shard with --capacity set to the total number of keys"
            );
        }
        target.save(&merged)
    }
}

/// Merges a shard. If the kind grows it has a `rate`, which is raised as far as that takes.
fn merge(merged: &mut AnyFilter, shard: &AnyFilter, rate: &mut Option<f64>) -> maybeset::Result<()> {
    merged.check_clocks(shard, clock::now())?;
    let Some(rate) = rate else { return merged.merge(shard) };
    match merged.merge_at_rate(shard, *rate) {
        Err(Error::MergeBreaksRate { rate: needed }) if needed > *rate && needed < 1.0 => {
            *rate = rounded(needed);
            merged.merge_at_rate(shard, *rate)
        }
        outcome => outcome,
    }
}

fn explain(cause: Error, merged: &AnyFilter) -> String {
    const TOTAL: &str = "--capacity set to the total number of keys";
    match cause {
        Error::Mismatch { what: "window", .. } => cause.to_string(),
        Error::Mismatch { .. } => {
            format!(
                "{cause}; build every shard with the same --kind or --window, --keys, --rate and --seed, and with {TOTAL}"
            )
        }
        Error::Full { capacity } => {
            format!("{}; build every shard with {TOTAL}{}", output::full(capacity), promise::advice(merged))
        }
        Error::MergeBreaksRate { .. } => format!("{cause}, by giving --capacity"),
        Error::ClockAhead { .. } => format!("{cause}; `maybeset info` shows each one's last change"),
        Error::Limit { .. } => {
            format!("{cause}; the result keeps the first filter's --memory, so put one with a higher limit first")
        }
        _ => cause.to_string(),
    }
}
