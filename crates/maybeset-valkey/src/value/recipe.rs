//! Making a filter.
//!
//! Append-only files and replicas repeat a `RESERVE` and its items, so a recipe must always make the same filter.

use std::time::Duration;

use maybeset::{AnyFilter, DEFAULT_RATE, Encoding, Kind};

use super::limits::{limited, reserve};
use super::{Family, Held, Notes, Value};
use crate::error::{Error, Result};
use crate::server::Role;
use crate::settings::{BF_ERROR_RATE, BF_INITIAL_SIZE, CF_INITIAL_SIZE};

/// A growing table for up to this many items starts at its smallest. It doubles in microseconds, and so a
/// million small filters take a fifth of the memory.
const STARTS_SMALL: u64 = 1024;

/// All that a new filter depends on.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub capacity: u64,
    pub rate: f64,
    pub window_seconds: Option<u64>,
    pub notes: Notes,
}

impl Recipe {
    /// This server's defaults.
    pub fn new(family: Family) -> Self {
        let (capacity, rate) = family.pick((&BF_INITIAL_SIZE, BF_ERROR_RATE.get()), (&CF_INITIAL_SIZE, DEFAULT_RATE));
        Self { capacity: capacity.get(), rate, window_seconds: None, notes: Notes::new(family) }
    }

    pub fn build(&self, role: Role) -> Result<Value> {
        Value::made(self.filter(role).map(|filter| Value::new(Held::of(filter), self.notes)), self.notes.family, role)
    }

    fn filter(&self, role: Role) -> Result<AnyFilter> {
        let builder = |kind, capacity| AnyFilter::builder(kind, Encoding::Bytes).capacity(capacity).rate(self.rate);
        let (scalable, grows) = (builder(Kind::Scalable, self.capacity), self.notes.expansion > 0);
        let builder = match (self.notes.family, self.window_seconds) {
            (Family::Bloom, None) if grows => scalable,
            (Family::Bloom, None) => scalable.memory_limit(scalable.plan()?.bytes()),
            (Family::Bloom, Some(_)) if !grows => {
                return Err(Error::of("ERR a filter with a WINDOW cannot be nonscaling"));
            }
            (Family::Bloom, Some(seconds)) => {
                let expiring = builder(Kind::Expiring, self.capacity).window(Duration::from_secs(seconds));
                // Its table comes with its first item, but a size that cannot be had should fail now.
                reserve(role, std::hint::black_box(&mut Vec::new()), expiring.plan()?.bytes())?;
                expiring
            }
            (Family::Cuckoo, _) if !grows => builder(Kind::Cuckoo, self.capacity),
            (Family::Cuckoo, _) => builder(Kind::Growing, if self.capacity > STARTS_SMALL { self.capacity } else { 1 }),
        };
        limited(role, Some(0), || builder.build())
    }

    /// The arguments of the `RESERVE` that makes the same filter on a server with other settings.
    pub fn arguments(&self) -> String {
        let Self { capacity, rate, window_seconds, notes: Notes { expansion, bucket_size, max_iterations, .. } } = self;
        let window = window_seconds.map(|seconds| format!(" WINDOW {seconds}")).unwrap_or_default();
        match self.notes.family {
            Family::Bloom => format!("{rate:e} {capacity} EXPANSION {expansion}{window}"),
            Family::Cuckoo => format!(
                "{capacity} ERROR {rate:e} EXPANSION {expansion} BUCKETSIZE {bucket_size} MAXITERATIONS {max_iterations}"
            ),
        }
    }
}
