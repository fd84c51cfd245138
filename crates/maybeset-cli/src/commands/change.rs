//! `maybeset add` and `maybeset remove`. Both change a copy in memory, and save it only if every key went through.

use std::path::PathBuf;

use anyhow::{Context, Result};
use maybeset::{AnyFilter, Error, KeyBatch, Kind};

use super::promise::{self, Promise};
use crate::input::{Input, Purpose, Stream};
use crate::keys::{Keys, batch_for};
use crate::store::Target;
use crate::{clock, output};

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    promise: Promise,

    #[command(flatten)]
    change: Change,
}

impl Add {
    pub fn run(self) -> Result<()> {
        self.change.apply(&self.promise, |filter, keys| Ok(filter.insert_many(keys)?), insert_all)
    }
}

#[derive(clap::Args)]
pub struct Remove {
    /// Then move a growing filter to the smallest table that holds its keys
    #[arg(long)]
    shrink: bool,

    #[command(flatten)]
    change: Change,
}

impl Remove {
    pub fn run(self) -> Result<()> {
        self.change.apply(&Promise::default(), AnyFilter::remove_all, |filter, stream| {
            remove_all(filter, stream)?;
            Ok(if self.shrink { filter.shrink_to_fit() } else { Ok(()) }?)
        })
    }
}

/// The arguments that both have.
#[derive(clap::Args)]
struct Change {
    /// The filter to change
    filter: PathBuf,

    /// The key type, for a filter whose file does not record it
    #[arg(long, value_name = "TYPE")]
    keys: Option<Keys>,

    #[command(flatten)]
    input: Input,
}

impl Change {
    /// Runs `change`, once `attempt` has shown with no keys that this filter allows it.
    fn apply(
        self,
        promise: &Promise,
        attempt: fn(&mut AnyFilter, &KeyBatch) -> maybeset::Result<()>,
        change: impl FnOnce(&mut AnyFilter, &mut Stream) -> Result<()>,
    ) -> Result<()> {
        let name = self.filter.display();
        let (target, filter) = Target::update(&self.filter)?;
        let mut filter = filter.with_context(|| format!("{name}: no such file: `maybeset build` makes a filter"))?;
        let keys = batch_for(&mut filter, self.keys, &self.input.layout, &self.filter)?;
        clock::note_if_ahead(&filter, &self.filter);
        promise.bind(&mut filter, &self.filter)?;
        attempt(&mut filter, &keys).with_context(|| name.to_string())?;
        let mut stream = Stream::start(self.input, keys, Purpose::Store, false)?;
        change(&mut filter, &mut stream).with_context(|| format!("{name} is unchanged"))?;
        target.save(&filter)
    }
}

/// Inserts every key of the stream.
pub fn insert_all(filter: &mut AnyFilter, stream: &mut Stream) -> Result<()> {
    while let Some(batch) = stream.next()? {
        clock::advance(filter)?;
        filter.insert_many(batch.keys()).map_err(|stop| {
            let Error::Full { capacity } = stop.cause else { return batch.error_at(stop.inserted, stop.cause) };
            let growing = if filter.kind().removes() { Kind::Growing } else { Kind::Scalable };
            let advice =
                format!("build it with a larger --capacity, or with --kind {growing}{}", promise::advice(filter));
            batch.error_at(stop.inserted, format_args!("{}; {advice}", output::full(capacity)))
        })?;
    }
    Ok(())
}

fn remove_all(filter: &mut AnyFilter, stream: &mut Stream) -> Result<()> {
    while let Some(batch) = stream.next()? {
        filter.remove_all(batch.keys()).map_err(|error| match error {
            Error::Absent { index } => batch.error_at(
                index,
                "this key is certainly not in the filter, so the list has keys that were never added; \
                 removing those could lose other keys",
            ),
            other => other.into(),
        })?;
    }
    Ok(())
}
