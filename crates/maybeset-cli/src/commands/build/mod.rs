//! `maybeset build`.

mod frozen;
mod recent;
mod spool;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use maybeset::{AnyFilter, Builder, Kind};

use super::change::insert_all;
use crate::input::{Input, Purpose, Stream};
use crate::keys::{self, Keys};
use crate::numbers::{parse_count, parse_duration, parse_rate};
use crate::store::{self, Target};
use recent::Recent;
use spool::Spool;

pub const EXAMPLES: &str = "\
Examples:
  maybeset build blocklist.txt -o blocked.mbs
  maybeset build hosts --field 2- --comment '#' --rate 1e-9 -o blocked.mbs
  maybeset build SHA256SUMS --field 1 --keys hex -o known.mbs
  maybeset build users.csv --column email --keys loose --rate 0.1% -o users.mbs
  maybeset build orders.csv --column customer --column placed --keys uuid,time -o orders.mbs
  maybeset build ids.txt.zst --keys int --kind cuckoo --capacity 10M -o ids.mbs
  maybeset build ids.txt --keys int --format guava -o ids.bin";

#[derive(clap::Args)]
pub struct Build {
    /// Where to save the filter, or - for standard output
    #[arg(short, long, value_name = "FILTER")]
    output: PathBuf,

    /// The false-positive rate, such as 0.001 or 0.1%
    #[arg(long, value_name = "P", value_parser = parse_rate, allow_negative_numbers = true)]
    #[arg(default_value_t = maybeset::DEFAULT_RATE)]
    rate: f64,

    /// The keys to make room for, such as 10M [default: as many as the input has]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    capacity: Option<u64>,

    /// The kind of filter: `maybeset plan` compares them
    #[arg(long, default_value = "bloom", value_parser = one_of(&Kind::NATIVE))]
    kind: Kind,

    /// With --kind expiring: how long a key is certain to be remembered, such as 1h
    #[arg(long, value_name = "TIME", value_parser = parse_duration, required_if_eq("kind", "expiring"))]
    window: Option<Duration>,

    /// Write another program's Bloom filter. This needs --keys
    #[arg(long, conflicts_with = "kind", value_parser = one_of(&Kind::FOREIGN))]
    format: Option<Kind>,

    /// The key type, which the filter records. For a key of several fields, list one type for each, as in text,int [default: text]
    #[arg(long, value_name = "TYPE")]
    keys: Option<Keys>,

    /// The seed of the hash. Only filters with the same seed merge
    #[arg(long, value_name = "N|random", default_value = "0", value_parser = parse_seed)]
    seed: Seed,

    /// Replace a file that is not a filter, or replace a filter with an empty one
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy)]
enum Seed {
    Given(u64),
    Random,
}

fn parse_seed(text: &str) -> Result<Seed> {
    if text == "random" { Ok(Seed::Random) } else { Ok(Seed::Given(parse_count(text)?)) }
}

fn one_of(kinds: &'static [Kind]) -> impl TypedValueParser<Value = Kind> {
    let named = |name: String| kinds.iter().copied().find(|kind| kind.name() == name).ok_or("no such kind");
    PossibleValuesParser::new(kinds.iter().map(|kind| kind.name())).try_map(named)
}

impl Build {
    pub fn run(self) -> Result<()> {
        let kind = self.format.unwrap_or(self.kind);
        ensure!(
            kind != Kind::Frozen || self.capacity.is_none(),
            "a frozen filter is sized by its keys, and takes no more: leave out --capacity"
        );
        let builder = AnyFilter::builder(kind, keys::choose(self.keys, kind, &self.input.layout)?).rate(self.rate);
        let builder = match self.seed {
            Seed::Given(seed) => builder.seed(seed),
            Seed::Random => builder.random_seed(),
        };
        let builder = self.window.map_or(builder, |window| builder.window(window));
        // Even if it is only a stand-in, this finds a bad setting before any input is read.
        let mut filter = builder.capacity(self.capacity.unwrap_or(1)).build()?;
        self.input.check_apart_from(&self.output)?;
        let target = Target::claim(&self.output)?;
        if !self.force {
            store::check_holds_no_data(&self.output)?;
        }
        let mut stream = Stream::start(self.input, filter.batch(), Purpose::Store, false)?;
        if kind == Kind::Frozen {
            filter = frozen::build(builder, &filter, &mut stream, &target.folder())?;
        } else if self.capacity.is_some() || matches!(kind, Kind::Growing | Kind::Expiring) {
            insert_all(&mut filter, &mut stream)?;
        } else {
            filter = fitted(builder, &filter, &mut stream, target.folder())?;
        }
        if !self.force && !stream.has_keys() {
            let name = self.output.display();
            ensure!(!stream.has_records(), "no line has a key, so {name} would match nothing: --force makes it anyway");
            ensure!(
                self.capacity.is_some() || !store::has_contents(&self.output),
                "the input is empty, so {name} is unchanged: give --capacity or --force to empty it"
            );
        }
        target.save(&filter)
    }
}

/// A filter like `model` of the stream's keys, sized for them. Hashes wait in `folder` if they are many.
fn fitted(builder: Builder<AnyFilter>, model: &AnyFilter, stream: &mut Stream, folder: PathBuf) -> Result<AnyFilter> {
    // These kinds store every copy of a key. In the others, repeats take no room.
    let counts_copies = model.kind().removes();
    let (mut spool, mut recent, mut keys) = (Spool::new(model.batch(), folder), Recent::new(model.batch()), 0);
    while let Some(batch) = stream.next()? {
        keys += batch.keys().len() as u64;
        spool.extend(if counts_copies { batch.keys() } else { recent.without_repeats(batch.keys())? })?;
    }
    let capacity = if spool.len() > keys / 2 { keys } else { spool.len() };
    let mut sized_for = |capacity| -> Result<AnyFilter> {
        let mut filter = builder.capacity(capacity).build()?;
        spool.replay(|keys| Ok(filter.insert_many(keys)?))?;
        Ok(filter)
    };
    let filter = sized_for(capacity)?;
    if counts_copies {
        return Ok(filter);
    }
    // The margin is many times the error of the estimate.
    let estimate = filter.estimated_keys();
    let distinct = (estimate * 1.01 + 8.0 * estimate.sqrt() + 8.0) as u64;
    if distinct > capacity / 2 {
        return Ok(filter);
    }
    drop(filter);
    sized_for(distinct)
}
