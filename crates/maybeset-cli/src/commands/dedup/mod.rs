//! `maybeset dedup`.

mod losses;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use maybeset::{AnyFilter, Encoding, Error, Kind};

use crate::input::{Batch, Input, Stream};
use crate::keys::{Keys, batch_for};
use crate::numbers::{parse_count, parse_rate, parse_size, rounded, show_rate};
use crate::output::{self, Printer};
use crate::store::Target;
use losses::Losses;

/// With the floor of the hash, this expects to drop under 0.0004 of 100 million distinct lines.
const DEFAULT_RATE: f64 = 1e-12;
const RATE_IN_FIXED_MEMORY: f64 = 1e-6;

pub const EXAMPLES: &str = "\
Examples:
  maybeset dedup urls.txt.gz
  maybeset dedup orders.csv --column id --memory 512MiB
  tail -f access.log | maybeset dedup --state seen.mbs --save-every 10";

#[derive(clap::Args)]
pub struct Dedup {
    /// The chance of dropping each new line [default: 1e-12, or 1e-6 with --memory]
    #[arg(long, value_name = "P", value_parser = parse_rate, allow_negative_numbers = true)]
    rate: Option<f64>,

    /// Use a filter of this size, such as 512MiB, and stop if it fills [default: grow as needed]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,

    /// Remember lines across runs in this file, which is saved when a run succeeds
    #[arg(long, value_name = "FILTER")]
    state: Option<PathBuf>,

    /// Also save the state at this interval, for input that never ends
    #[arg(long, value_name = "SECONDS", requires = "state", value_parser = parse_count)]
    save_every: Option<u64>,

    /// How a line becomes a key [default: text, or what the state records]
    #[arg(long, value_name = "TYPE")]
    keys: Option<Keys>,

    #[command(flatten)]
    input: Input,
}

impl Dedup {
    pub fn run(self) -> Result<()> {
        let (target, saved) = self.state.as_deref().map(Target::update).transpose()?.unzip();
        let path = self.state.clone().unwrap_or_else(|| "dedup".into());
        let mut filter = match saved.flatten() {
            Some(filter) => self.check_state(&filter, &path).map(|()| filter)?,
            None => self.new_filter()?,
        };
        let empty = Batch::new(batch_for(&mut filter, self.keys, &path)?).with_empty_key(filter.seed())?;
        // A state records what the pipe has taken, so the less that can be stranded there, the better.
        if target.is_none() {
            output::widen_pipe();
        }
        let mut stream = Stream::start(self.input, empty, true)?;
        let mut losses = Losses::new(&filter);
        let checkpoints = target.as_ref().zip(self.save_every.map(Duration::from_secs));
        let outcome = print_new(&mut filter, &mut stream, &mut losses, checkpoints);
        drop(stream);

        let expected = losses.total(&filter);
        if expected > losses::NOTABLE && !outcome.as_ref().is_err_and(|error| error.is::<output::Closed>()) {
            output::note(format_args!(
                "about {} distinct lines are expected to have been dropped as repeats; a lower --rate drops fewer",
                rounded(expected)
            ));
        }
        outcome?;
        target.map_or(Ok(()), |target| target.save(&filter))
    }

    fn new_filter(&self) -> Result<AnyFilter> {
        let builder = |kind| AnyFilter::builder(kind, Encoding::Undecided);
        match self.memory {
            Some(bytes) => builder(Kind::Bloom).memory(bytes).rate(self.rate.unwrap_or(RATE_IN_FIXED_MEMORY)).build(),
            None => builder(Kind::Growing).rate(self.rate.unwrap_or(DEFAULT_RATE)).build(),
        }
        .context("cannot make a filter with that --rate or --memory")
    }

    /// Fails if a saved filter cannot do what the options ask for.
    fn check_state(&self, filter: &AnyFilter, path: &Path) -> Result<()> {
        let path = path.display();
        let Some(plan) = filter.plan() else { bail!("{path}: only a filter in maybeset's own format can be a state") };
        ensure!(
            self.rate.is_none_or(|rate| rate >= plan.rate()),
            "{path}: its rate is {}, which cannot be lowered: leave out --rate, or start a new state",
            show_rate(plan.rate())
        );
        ensure!(
            self.memory.is_none_or(|bytes| !plan.kind().grows() && plan.bytes() <= bytes),
            "{path}: it was not made to stay within that size: leave out --memory, or start a new state"
        );
        Ok(())
    }
}

/// Prints the new records of the stream. A checkpoint comes only when every key in the filter has been written.
fn print_new(
    filter: &mut AnyFilter,
    stream: &mut Stream,
    losses: &mut Losses,
    checkpoints: Option<(&Target, Duration)>,
) -> Result<()> {
    let (mut printer, mut answers) = (Printer::default(), Vec::new());
    let (mut saved_at, mut unsaved) = (Instant::now(), 0);
    while let Some(batch) = stream.next()? {
        answers.resize(batch.keys().len(), false);
        let outcome = filter.first_seen(batch.keys(), &mut answers);
        let answers = &answers[..outcome.as_ref().map_or_else(|stop| stop.inserted, |()| answers.len())];
        printer.print(batch, answers, true)?;
        let fresh = answers.iter().filter(|&&new| new).count() as u64;
        losses.count(fresh, filter);
        outcome.map_err(|stop| {
            let advice = match stop.cause {
                Error::Full { .. } => "; start afresh with more --memory, or with none, which lets it grow",
                _ => "",
            };
            batch.error_at(stop.inserted, format_args!("stopped before this line: {}{advice}", stop.cause))
        })?;
        unsaved += fresh;
        if let Some((target, interval)) = checkpoints
            && unsaved > 0
            && saved_at.elapsed() >= interval
        {
            target.save(filter)?;
            (saved_at, unsaved) = (Instant::now(), 0);
        }
    }
    Ok(())
}
