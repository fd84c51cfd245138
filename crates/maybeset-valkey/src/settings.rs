//! The module's settings. None of them changes what a replica does, since it is sent each new filter's own.

use crate::error::Result;
use crate::server::{Fraction, Loader, Number};

/// The largest capacity that a command may name.
pub const MOST_CAPACITY: i64 = 1 << 30;

pub static BF_ERROR_RATE: Fraction = Fraction::new();
pub static BF_INITIAL_SIZE: Number = Number::new();
pub static CF_INITIAL_SIZE: Number = Number::new();
pub static MAX_FILTER_SIZE: Number = Number::new();

pub fn register(loader: &Loader) -> Result<()> {
    BF_ERROR_RATE.register(loader, c"bf-error-rate", c"0.01")?;
    BF_INITIAL_SIZE.register(loader, c"bf-initial-size", 100, 1..=MOST_CAPACITY, false)?;
    CF_INITIAL_SIZE.register(loader, c"cf-initial-size", 1024, 4..=MOST_CAPACITY, false)?;
    MAX_FILTER_SIZE.register(loader, c"max-filter-size", 4 << 30, 64 << 10..=i64::MAX, true)?;
    loader.load_settings()
}
