//! The `--rate` of `add` and `merge`: for a filter whose file does not record what it was built for.

use std::path::Path;

use anyhow::{Context, Result};
use maybeset::AnyFilter;

use crate::numbers::parse_rate;

/// The rate that the user says a filter was built for.
#[derive(Default, clap::Args)]
pub struct Promise {
    /// The rate that a Parquet, Guava or Spark filter was built for. Keys are refused once it reaches twice this rate
    #[arg(long, value_name = "P", value_parser = parse_rate, allow_negative_numbers = true)]
    pub rate: Option<f64>,
}

impl Promise {
    /// Holds the filter from `path` to the rate, if one was given. It fails if the file records another.
    pub fn bind(&self, filter: &mut AnyFilter, path: &Path) -> Result<()> {
        let bound = self.rate.map_or(Ok(()), |rate| filter.set_promise(None, rate));
        bound.with_context(|| format!("{}: cannot apply --rate to this filter", path.display()))
    }
}

/// What to add to the message for a full filter, if its limit had to be assumed.
pub fn advice(filter: &AnyFilter) -> &'static str {
    match filter.foreign().map(|foreign| foreign.rate()) {
        Some(None) => "; its file records no rate, so if it was built for a higher one, give --rate",
        _ => "",
    }
}
