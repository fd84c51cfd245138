//! What a key holds: a filter, or the part of one that has been loaded.

mod dump;
mod held;
mod items;
mod limits;
mod notes;
mod recipe;
mod stored;
mod upload;

pub use items::{Added, Adding};
pub use notes::{NOTES, Notes};
pub use recipe::Recipe;

use std::ffi::CStr;

use maybeset::AnyFilter;

use crate::error::Result;
use crate::server::{DataType, Loader, Role};
use held::Held;

/// The commands that a key answers to.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Bloom,
    Cuckoo,
}

impl Family {
    pub fn data_type(self) -> &'static DataType<Value> {
        static BLOOM: DataType<Value> = DataType::named(c"mbs-bloom");
        static CUCKOO: DataType<Value> = DataType::named(c"mbscuckoo");
        self.pick(&BLOOM, &CUCKOO)
    }

    pub fn pick<T>(self, bloom: T, cuckoo: T) -> T {
        if self == Self::Bloom { bloom } else { cuckoo }
    }

    pub fn reserve(self) -> &'static CStr {
        self.pick(c"bf.reserve", c"cf.reserve")
    }

    pub fn loadchunk(self) -> &'static CStr {
        self.pick(c"bf.loadchunk", c"cf.loadchunk")
    }
}

/// The value of a key.
pub struct Value {
    held: Held,
    pub notes: Notes,
    dump: dump::Progress,
    /// Whether replicas have been sent the filter's time. Loading moves its clock on this server alone.
    has_sent_clock: bool,
}

impl Value {
    fn new(held: Held, notes: Notes) -> Self {
        Self { held, notes, dump: dump::Progress::None, has_sent_clock: false }
    }

    /// A new value, unless making it failed. A replica's key must exist even so, since a missing one answers "no".
    fn made(outcome: Result<Self>, family: Family, role: Role) -> Result<Self> {
        match outcome {
            Err(cause) if role == Role::Replays => Ok(Self::new(Held::out_of_step(&cause), Notes::new(family))),
            outcome => outcome,
        }
    }

    /// Looks at the filter. One that is not whole is an error, so that it never answers "no".
    pub fn inspect<T>(&mut self, look: impl FnOnce(&AnyFilter) -> Result<T>) -> Result<T> {
        self.held.lend(|filter| look(filter))
    }
}

pub fn register(loader: &Loader) -> Result<()> {
    [Family::Bloom, Family::Cuckoo].into_iter().try_for_each(|family| family.data_type().register(loader))
}
