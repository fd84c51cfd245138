//! From what a caller asks for to a table's size, without allocating. Each kind brings its own
//! formulas in a [`KindInfo`].

mod builder;
mod plan;
mod settings;
#[cfg(feature = "alloc")]
pub(crate) mod units;

use core::fmt;

pub use builder::Builder;
pub(crate) use plan::Shape;
pub use plan::{Plan, hash_floor};
pub use settings::DEFAULT_RATE;
pub(crate) use settings::{MAX_EVICTION_LIMIT, Settings, WINDOWS, too_low};
#[cfg(feature = "alloc")]
pub(crate) use settings::{breaks_rate, check_rate};

use crate::error::{Error, Result};

/// What a kind says about itself.
#[derive(Clone, Copy)]
pub struct KindInfo {
    pub(crate) name: &'static str,
    /// Its number in our own file format, or 0 if it has another program's.
    pub(crate) code: u8,
    pub(crate) removes: bool,
    pub(crate) grows: bool,
    pub(crate) expires: bool,
    /// Which of the builder's special settings it has.
    pub(crate) takes_bits: bool,
    pub(crate) takes_fingerprints: bool,
    pub(crate) evicts: bool,
    /// The smallest table that holds so many keys at a rate, or at the kind's default.
    pub(crate) size: fn(&Settings, u64, Option<f64>) -> Result<Plan>,
    /// The rate to expect of such a table at its capacity.
    pub(crate) expected_rate: fn(&Plan) -> f64,
}

impl KindInfo {
    /// Whether it can come to more than its first table: by growing, or by the overflow of a kind that removes.
    pub(crate) const fn takes_limit(&self) -> bool {
        self.removes || self.grows
    }

    /// A kind that can do nothing special, and has no plan.
    pub(crate) const fn named(name: &'static str) -> Self {
        Self {
            name,
            code: 0,
            removes: false,
            grows: false,
            expires: false,
            takes_bits: false,
            takes_fingerprints: false,
            evicts: false,
            size: |_, _, _| {
                Err(Error::Unsupported("another program's format has no plan: it is sized by its own rules"))
            },
            expected_rate: |plan| plan.rate,
        }
    }
}

impl PartialEq for KindInfo {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for KindInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
