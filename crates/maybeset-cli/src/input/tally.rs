//! What a whole run has read and skipped.

use anyhow::Error;

use super::{Batch, Layout};
use crate::output;

/// Running totals over batches.
pub(super) struct Tally {
    pub has_records: bool,
    pub has_keys: bool,
    skipped: u64,
    first_skipped: Option<Error>,
    /// The option that is probably mistyped if it finds nothing at all.
    suspect: Option<&'static str>,
}

impl Tally {
    pub fn new(layout: &Layout) -> Self {
        let option = layout.field.map(|_| "--field").or(layout.json.as_ref().map(|_| "--json"));
        let suspect = option.filter(|_| layout.pattern.is_none());
        Self { has_records: false, has_keys: false, skipped: 0, first_skipped: None, suspect }
    }

    pub fn count(&mut self, batch: &Batch) {
        self.has_records |= !batch.records.entries.is_empty();
        self.has_keys |= !batch.keys().is_empty();
        self.skipped += batch.records.skipped;
        if self.first_skipped.is_none() {
            self.first_skipped = batch.records.first_skipped.as_ref().map(|fault| batch.locate(fault));
        }
    }

    /// Says how many lines `--skip-bad` let pass, if any, and whether every line lacked a key.
    pub fn report(&self) {
        if let Some(option) = self.suspect.filter(|_| self.has_records && !self.has_keys && self.skipped == 0) {
            output::note(format_args!("{option} found no key in any line"));
        }
        match (self.skipped, &self.first_skipped) {
            (_, None) => {}
            (1, Some(only)) => output::note(format_args!("skipped 1 bad line: {only}")),
            (count, Some(first)) => output::note(format_args!("skipped {count} bad lines; the first is {first}")),
        }
    }
}
