//! `maybeset dedup`.

mod losses;
mod pass;
mod sink;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use humantime::format_duration;
use maybeset::{AnyFilter, AnyKey, Encoding, KeyBatch, Kind};

use crate::input::{Input, Purpose, Stream};
use crate::keys::{Keys, batch_for};
use crate::numbers::{parse_count, parse_duration, parse_rate, parse_size, rounded, show_rate};
use crate::store::{self, Target};
use crate::{clock, interrupt, output};
use losses::Losses;
use pass::{End, Pass};
use sink::Sink;

/// With the floor of the hash, this expects to drop under 0.0004 of 100 million distinct lines.
const DEFAULT_RATE: f64 = 1e-12;
const RATE_IN_FIXED_MEMORY: f64 = 1e-6;

pub const EXAMPLES: &str = "\
Examples:
  maybeset dedup urls.txt.gz
  maybeset dedup orders.csv --column id --memory 512MiB
  maybeset dedup today.jsonl.gz --json event.id --state seen.mbs -o new.jsonl.zst
  tail -f alerts.log | maybeset dedup --window 1h
  tail -f access.log | maybeset dedup --field 1 --state seen.mbs --save-every 10m";

#[derive(clap::Args)]
pub struct Dedup {
    /// Print the repeats, and not the first of each
    #[arg(short = 'v', long)]
    invert: bool,

    /// Write to this file, compressed if it ends in .gz, .zst, .bz2 or .xz. It and the state are saved together
    #[arg(short, long, value_name = "FILE", conflicts_with = "save_every")]
    output: Option<PathBuf>,

    /// Replace the output file if it exists
    #[arg(long, requires = "output")]
    force: bool,

    /// The chance of dropping each new line [default: 1e-12, or 1e-6 with --memory and no --window]
    #[arg(long, value_name = "P", value_parser = parse_rate, allow_negative_numbers = true)]
    rate: Option<f64>,

    /// Drop a line's repeats for this long after it is printed, such as 1h. They may be dropped for an eighth longer
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    window: Option<Duration>,

    /// Stay within this size, such as 512MiB, and stop if that fills [default: grow as needed]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,

    /// The distinct lines to make room for at the start, such as 100M. The filter still grows past them
    #[arg(long, value_name = "N", value_parser = parse_count, conflicts_with = "memory")]
    capacity: Option<u64>,

    /// Remember lines across runs in this file
    #[arg(long, value_name = "FILTER")]
    state: Option<PathBuf>,

    /// Also save the state at this interval, such as 10m, and when the run is stopped
    #[arg(long, value_name = "TIME", requires = "state", value_parser = parse_duration)]
    save_every: Option<Duration>,

    /// The key type [default: text, or what the state records]
    #[arg(long, value_name = "TYPE")]
    keys: Option<Keys>,

    #[command(flatten)]
    input: Input,
}

impl Dedup {
    pub fn run(self) -> Result<()> {
        let (state, saved) = self.state.as_deref().map(Target::update).transpose()?.unzip();
        let path = self.state.clone().unwrap_or_else(|| "dedup".into());
        let mut filter = match saved.flatten() {
            Some(filter) => self.check_state(&filter, &path).map(|()| filter)?,
            None => self.new_filter()?,
        };
        let keys = batch_for(&mut filter, self.keys, &self.input.layout, &path)?;
        let file = self.claim_output()?;
        if file.is_some() || self.save_every.is_some() {
            interrupt::defer()?;
        }
        let mut sink = Sink::open(file.as_ref())?;
        let purpose = Purpose::Dedup { empty_line: empty_line_hash(filter.seed())? };
        let stream = Stream::start(self.input, keys, purpose, file.is_none())?;
        let pass = Pass { invert: self.invert, file: file.as_ref(), checkpoints: state.as_ref().zip(self.save_every) };
        let mut losses = Losses::new(&filter);
        let end = pass.run(&mut filter, stream, &mut sink, &mut losses)?;

        let expected = losses.total(&filter);
        if expected > losses::NOTABLE {
            output::note(format_args!(
                "about {} new lines were probably dropped as false positives; a lower --rate drops fewer",
                rounded(expected)
            ));
        }
        // A run that stops is undone, so that it can be run again. But no rerun gets past a full filter, and the
        // input of a run with checkpoints will not come twice. Those two record what they have printed.
        match end {
            End::Finished => sink.commit(state.as_ref(), &filter),
            End::Full(error) if file.is_none() => sink.commit(state.as_ref(), &filter).and(Err(error)),
            End::Stopped(error) if self.save_every.is_some() => sink.commit(state.as_ref(), &filter).and(Err(error)),
            End::Full(error) | End::Stopped(error) => Err(error),
        }
    }

    /// Takes the file that `--output` names, unless that is standard output.
    fn claim_output(&self) -> Result<Option<Target>> {
        let Some(path) = self.output.as_ref().filter(|path| *path != Path::new("-")) else { return Ok(None) };
        self.input.check_apart_from(path)?;
        ensure!(Some(path) != self.state.as_ref(), "{}: --state and --output name the same file", path.display());
        let target = Target::claim(path)?;
        // With a state, it may hold the only copy of lines that will never be printed again.
        ensure!(self.force || !store::has_contents(path), "{}: it exists: give --force to replace it", path.display());
        Ok(Some(target))
    }

    fn new_filter(&self) -> Result<AnyFilter> {
        let builder = |kind, rate| AnyFilter::builder(kind, Encoding::Undecided).rate(self.rate.unwrap_or(rate));
        let lines = self.capacity.unwrap_or(0);
        match (self.window, self.memory) {
            (Some(window), Some(bytes)) => builder(Kind::Expiring, DEFAULT_RATE).window(window).memory_limit(bytes),
            (Some(window), None) => builder(Kind::Expiring, DEFAULT_RATE).window(window).capacity(lines),
            (None, Some(bytes)) => builder(Kind::Bloom, RATE_IN_FIXED_MEMORY).memory(bytes),
            (None, None) => builder(Kind::Growing, DEFAULT_RATE).capacity(lines),
        }
        .build()
        .context("cannot make a filter with that --rate, --memory, --capacity or --window")
    }

    /// Fails if a saved filter cannot do what the options ask for.
    fn check_state(&self, filter: &AnyFilter, path: &Path) -> Result<()> {
        clock::note_if_ahead(filter, path);
        let path = path.display();
        let Some(plan) = filter.plan() else { bail!("{path}: only a filter in maybeset's own format can be a state") };
        ensure!(
            plan.kind() != Kind::Frozen,
            "{path}: a frozen filter takes no more keys: rebuild it as another --kind"
        );
        // Only `dedup` marks a filter, and whoever ran it has accepted the rate.
        ensure!(
            self.rate.is_some() || filter.is_marked() || plan.rate() != maybeset::DEFAULT_RATE,
            "{path}: it was built at the default rate, and would drop 1 new line in 100: \
             build it with --kind growing --rate 1e-12, or give --rate 1% to accept that"
        );
        ensure!(
            self.rate.is_none_or(|rate| rate >= plan.rate()),
            "{path}: its rate is {}, which cannot be lowered: leave out --rate, or start a new state",
            show_rate(plan.rate())
        );
        if let Some(asked) = self.window.filter(|&asked| plan.window() != Some(asked)) {
            let has =
                plan.window().map_or("no window".into(), |window| format!("a window of {}", format_duration(window)));
            bail!(
                "{path}: this state has {has}, but --window is {}: leave out --window, or start a new state",
                format_duration(asked)
            );
        }
        let most_bytes = if plan.kind().grows() { plan.memory_limit() } else { Some(plan.bytes()) };
        ensure!(
            self.memory.is_none_or(|bytes| most_bytes.is_some_and(|most| most <= bytes)),
            "{path}: it was not made to stay within that size: leave out --memory, or start a new state"
        );
        Ok(())
    }
}

/// The hash of an empty line as text, which stands for it whatever the type of the keys.
fn empty_line_hash(seed: u64) -> Result<u64> {
    let mut empty = KeyBatch::new(Encoding::Bytes, seed);
    empty.push(AnyKey::Bytes(b""))?;
    Ok(empty.hashes()[0])
}
