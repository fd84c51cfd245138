//! The list of kinds.

use core::fmt;

/// A kind of filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// [`BloomFilter`](crate::BloomFilter).
    Bloom,
    /// [`ClassicBloomFilter`](crate::ClassicBloomFilter).
    Classic,
    /// [`CountingBloomFilter`](crate::CountingBloomFilter).
    Counting,
    /// [`CuckooFilter`](crate::CuckooFilter).
    Cuckoo,
    /// [`GrowingCuckooFilter`](crate::GrowingCuckooFilter).
    Growing,
    /// [`LayeredCuckooFilter`](crate::LayeredCuckooFilter), which is sized in buckets and has no plan.
    Layered,
}

impl Kind {
    /// The kinds that are sized by a [`Plan`](crate::Plan) and saved in our own format.
    pub const PLANNED: [Self; 5] = [Self::Bloom, Self::Classic, Self::Counting, Self::Cuckoo, Self::Growing];

    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bloom => "bloom",
            Self::Classic => "classic",
            Self::Counting => "counting",
            Self::Cuckoo => "cuckoo",
            Self::Growing => "growing",
            Self::Layered => "layered",
        }
    }

    /// Whether it can remove a key, given only the key.
    pub const fn removes(self) -> bool {
        matches!(self, Self::Counting | Self::Cuckoo | Self::Growing)
    }

    /// Whether it grows as keys arrive.
    pub const fn grows(self) -> bool {
        matches!(self, Self::Growing | Self::Layered)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
