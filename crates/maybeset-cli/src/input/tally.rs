//! What a whole run has read and skipped.

use anyhow::{Error, Result, ensure};

use super::{Batch, Layout, Purpose};
use crate::output;

/// Running totals over batches.
pub(super) struct Tally {
    pub has_records: bool,
    pub has_keys: bool,
    skipped: u64,
    /// A bit for each field of the key that has been null in every record, as a mistyped path would be.
    always_null: u32,
    /// Whether that is an error. Nothing else shows a mistyped path, whereas a header shows a mistyped column.
    needs_every_field: bool,
    /// The lines in which `--field` or `--json` found nothing, where each was meant to give a key to store.
    keyless: Option<u64>,
    first_skipped: Option<Error>,
    /// The option that is probably mistyped if it finds nothing at all.
    suspect: Option<&'static str>,
}

impl Tally {
    pub fn new(layout: &Layout, purpose: Purpose) -> Self {
        let option = layout.field.first().map(|_| "--field").or(layout.json.first().map(|_| "--json"));
        let suspect = option.filter(|_| layout.pattern.is_none());
        let keyless = (suspect.is_some() && purpose == Purpose::Store).then_some(0);
        let always_null = if layout.places() > 1 { (1 << layout.places()) - 1 } else { 0 };
        let needs_every_field = !layout.json.is_empty() && !layout.skip_bad;
        Self {
            always_null,
            needs_every_field,
            has_records: false,
            has_keys: false,
            skipped: 0,
            keyless,
            first_skipped: None,
            suspect,
        }
    }

    pub fn count(&mut self, batch: &Batch) {
        self.has_records |= !batch.records.entries.is_empty();
        self.has_keys |= !batch.keys().is_empty();
        self.always_null &= !batch.records.found.filled_fields;
        self.skipped += batch.records.skipped;
        if let Some(keyless) = self.keyless.as_mut().filter(|_| !batch.records.one_key_each) {
            *keyless += batch.records().filter(|record| record.keys.is_empty()).count() as u64 - batch.records.skipped;
        }
        if self.first_skipped.is_none() {
            self.first_skipped = batch.records.first_skipped.as_ref().map(|fault| batch.locate(fault));
        }
    }

    /// Fails if no line had one of the paths of the key, since lines that differ only there were taken for equal.
    pub fn check_end(&self) -> Result<()> {
        ensure!(
            !(self.needs_every_field && self.has_keys && self.always_null != 0),
            "no line has --json path number {}: correct the path, or give --skip-bad if that field is always missing",
            self.always_null.trailing_zeros() + 1
        );
        Ok(())
    }

    /// Says how many lines `--skip-bad` let pass, if any, and whether lines lacked a key.
    pub fn report(&self) {
        if let Some(option) = self.suspect.filter(|_| self.has_records && !self.has_keys && self.skipped == 0) {
            output::note(format_args!("{option} found no key in any line"));
        } else if let (Some(option), Some(count @ 1..)) = (self.suspect, self.keyless) {
            output::note(format_args!("{option} found no key in {count} of the lines"));
        }
        if self.has_keys && self.always_null != 0 && !self.needs_every_field {
            let number = self.always_null.trailing_zeros() + 1;
            output::note(format_args!("field {number} of the key had no value in any line"));
        }
        match (self.skipped, &self.first_skipped) {
            (_, None) => {}
            (1, Some(only)) => output::note(format_args!("skipped 1 bad line: {only}")),
            (count, Some(first)) => output::note(format_args!("skipped {count} bad lines; the first is {first}")),
        }
    }
}
