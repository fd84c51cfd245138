//! What a [`Kind`] can do, and plans by kind.

use core::fmt;

use super::Kind;
use crate::encoding::Encoding;
use crate::error::{Result, Setting};
use crate::sizing::{Builder, KindInfo, Plan};

impl Kind {
    /// Those of [`NATIVE`](Self::NATIVE) that are made from a capacity and a rate alone, and then take keys.
    pub const PLANNED: [Self; 7] =
        [Self::Bloom, Self::Split, Self::Classic, Self::Counting, Self::Cuckoo, Self::Growing, Self::Scalable];

    /// The kind that describes itself so.
    pub(super) fn of(info: &KindInfo) -> Self {
        let mut kinds = Self::NATIVE.into_iter().chain([Self::Layered]).chain(Self::FOREIGN);
        kinds.find(|kind| kind.info() == info).expect("every kind is in the list")
    }

    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether it is one of [`FOREIGN`](Self::FOREIGN).
    pub const fn is_foreign(self) -> bool {
        self.format().is_some()
    }

    /// Whether its file has a checksum. Without one, damage to the table goes unnoticed.
    pub const fn has_checksum(self) -> bool {
        self.info().code != 0
    }

    /// Whether it can remove a key, given only the key.
    pub const fn removes(self) -> bool {
        self.info().removes
    }

    /// Whether it grows as keys arrive.
    pub const fn grows(self) -> bool {
        self.info().grows
    }

    /// Whether it forgets keys after a time, and so has to be told the time.
    pub const fn expires(self) -> bool {
        self.info().expires
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl From<Kind> for Setting {
    fn from(kind: Kind) -> Self {
        Self::Name(kind.name())
    }
}

impl Plan {
    /// The smallest filter of a kind that holds `capacity` keys at the false-positive `rate`.
    pub fn new(kind: Kind, capacity: u64, rate: f64) -> Result<Self> {
        Self::builder(kind).capacity(capacity).rate(rate).plan()
    }

    /// A builder, for a plan with other settings.
    pub fn builder(kind: Kind) -> Builder<Self> {
        Builder::new(kind.info(), Encoding::Undecided)
    }

    /// The kind of filter.
    pub fn kind(&self) -> Kind {
        Kind::of(self.kind)
    }
}
