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
    /// Parquet's split-block Bloom filter. This and those below are [foreign](Self::FOREIGN).
    Parquet,
    /// Guava's Bloom filter, with the strategy that Guava makes: `MURMUR128_MITZ_64`.
    Guava,
    /// Guava's Bloom filter, with its first strategy: `MURMUR128_MITZ_32`.
    Guava32,
    /// Spark's Bloom filter, version 2.
    Spark,
    /// Spark's Bloom filter, version 1: the only one that Spark 3 reads.
    SparkV1,
    /// DCSO's Bloom filter, as in CIRCL's hashlookup.
    Dcso,
}

impl Kind {
    /// The kinds that are sized by a [`Plan`](crate::Plan) and saved in our own format.
    pub const PLANNED: [Self; 5] = [Self::Bloom, Self::Classic, Self::Counting, Self::Cuckoo, Self::Growing];

    /// The kinds that other programs define. They need the `foreign` feature: see [`ForeignFilter`](crate::ForeignFilter).
    pub const FOREIGN: [Self; 6] = [Self::Parquet, Self::Guava, Self::Guava32, Self::Spark, Self::SparkV1, Self::Dcso];

    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bloom => "bloom",
            Self::Classic => "classic",
            Self::Counting => "counting",
            Self::Cuckoo => "cuckoo",
            Self::Growing => "growing",
            Self::Layered => "layered",
            Self::Parquet => "parquet",
            Self::Guava => "guava",
            Self::Guava32 => "guava32",
            Self::Spark => "spark",
            Self::SparkV1 => "spark-v1",
            Self::Dcso => "dcso",
        }
    }

    /// Whether it is one of [`FOREIGN`](Self::FOREIGN).
    pub fn is_foreign(self) -> bool {
        Self::FOREIGN.contains(&self)
    }

    /// Whether its file has a checksum. Without one, damage to the table goes unnoticed.
    pub fn has_checksum(self) -> bool {
        Self::PLANNED.contains(&self)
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
