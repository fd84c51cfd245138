//! Filters that follow other programs' formats and contracts, bit for bit.

#[cfg(feature = "alloc")]
pub(crate) mod deterministic;
#[cfg(feature = "foreign")]
pub(crate) mod foreign;
pub(crate) mod psc1;
#[cfg(feature = "alloc")]
mod walk;

use crate::sizing::KindInfo;

/// Another program's Bloom filter format. These have names even without the `foreign` feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Parquet,
    Guava,
    Guava32,
    Spark,
    SparkV1,
    Dcso,
}

impl Format {
    pub(crate) const fn info(self) -> &'static KindInfo {
        match self {
            Self::Parquet => const { &KindInfo::named("parquet") },
            Self::Guava => const { &KindInfo::named("guava") },
            Self::Guava32 => const { &KindInfo::named("guava32") },
            Self::Spark => const { &KindInfo::named("spark") },
            Self::SparkV1 => const { &KindInfo::named("spark-v1") },
            Self::Dcso => const { &KindInfo::named("dcso") },
        }
    }
}
