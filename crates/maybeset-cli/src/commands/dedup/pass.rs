//! One pass of `dedup` over its input.

use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use maybeset::AnyFilter;

use super::losses::Losses;
use super::sink::{self, Sink};
use crate::input::Stream;
use crate::output::{self, Labels, Printer};
use crate::store::Target;
use crate::{clock, interrupt};

/// Why a pass ended, with every line in the filter having been printed.
pub enum End {
    /// The input is over.
    Finished,
    /// The filter takes no more.
    Full(Error),
    /// The input was bad, or a signal came.
    Stopped(Error),
}

/// The settings of a pass.
pub struct Pass<'a> {
    /// Whether to print the repeats, in place of the rest.
    pub invert: bool,
    /// The file that the lines go to, if any.
    pub file: Option<&'a Target>,
    /// The state, and the time between its saves.
    pub checkpoints: Option<(&'a Target, Duration)>,
}

impl Pass<'_> {
    /// Prints the stream's records. After an error, the filter may hold lines that were never written.
    pub fn run(&self, filter: &mut AnyFilter, mut stream: Stream, sink: &mut Sink, losses: &mut Losses) -> Result<End> {
        let (mut printer, mut answers, mut repeats) = (Printer::new(sink, Labels::default()), Vec::new(), Vec::new());
        let (mut saved_at, mut unsaved) = (Instant::now(), 0);
        loop {
            // Ctrl-C also ends the program that feeds us, so the end of the input counts only if no signal has come.
            let batch = match stream.next().and_then(|batch| interrupt::check().map(|()| batch)) {
                Ok(Some(batch)) => batch,
                Ok(None) => return Ok(End::Finished),
                Err(error) => return Ok(End::Stopped(error)),
            };
            answers.resize(batch.keys().len(), false);
            clock::advance(filter)?;
            let outcome = filter.first_seen(batch.keys(), &mut answers);
            answers.truncate(outcome.as_ref().map_or_else(|stop| stop.inserted, |()| answers.len()));
            let fresh = answers.iter().filter(|&&new| new).count() as u64;
            // Asking which records repeat a key, and not which have a new one, keeps those that have no key.
            answers.iter_mut().for_each(|new| *new = !*new);
            batch.any_per_record(&answers, &mut repeats);
            printer.print_records(batch, &repeats, self.invert).map_err(|cause| sink::failure(self.file, cause))?;
            losses.count(fresh, filter);
            if let Err(stop) = outcome {
                let error = |cause| batch.error_at(stop.inserted, format!("stopped before this line: {cause}"));
                const ADVICE: &str = "run again with more --memory, or without --memory so that the filter can grow; \
                                      if you use --state, start a new one";
                return Ok(match &stop.cause {
                    &maybeset::Error::Full { capacity } => {
                        End::Full(error(format!("{}; {ADVICE}", output::full(capacity))))
                    }
                    cause @ maybeset::Error::Limit { .. } => End::Full(error(format!("{cause}; {ADVICE}"))),
                    cause => End::Stopped(error(cause.to_string())),
                });
            }
            unsaved += fresh;
            if let Some((state, interval)) = self.checkpoints
                && unsaved > 0
                && saved_at.elapsed() >= interval
            {
                sink::record(state, filter)?;
                (saved_at, unsaved) = (Instant::now(), 0);
            }
        }
    }
}
