//! `maybeset merge`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use maybeset::Error;

use super::promise::{self, Promise};
use crate::store::{self, Target};

pub const EXAMPLES: &str = "\
Example, in which each shard has room for the keys of both:
  maybeset build a.txt --capacity 10M -o a.mbs
  maybeset build b.txt --capacity 10M -o b.mbs
  maybeset merge a.mbs b.mbs -o all.mbs";

#[derive(clap::Args)]
pub struct Merge {
    /// The filters to join
    #[arg(value_name = "FILTER", required = true)]
    shards: Vec<PathBuf>,

    /// Where to save the result, which may be one of them, or - for standard output
    #[arg(short, long, value_name = "FILTER")]
    output: PathBuf,

    #[command(flatten)]
    promise: Promise,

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
        self.promise.bind(&mut merged, first)?;
        for path in rest {
            let (shard, watch) = store::open(path)?;
            merged.merge(&shard).map_err(|cause| {
                let advice = match cause {
                    Error::Mismatch { .. } => {
                        "; build every shard with the same --kind, --keys, --rate and --seed, \
                         and with --capacity set to the total number of keys"
                    }
                    Error::Full { .. } => "; build every shard with --capacity set to the total number of keys",
                    Error::MergeBreaksRate { .. } => ", with --capacity",
                    _ => "",
                };
                let more = if matches!(cause, Error::Full { .. }) { promise::advice(&merged) } else { "" };
                anyhow!("cannot merge {} into {}: {cause}{advice}{more}", path.display(), first.display())
            })?;
            watch.check()?;
        }
        target.save(&merged)
    }
}
