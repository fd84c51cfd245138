//! The scalable cuckoo filter of the Plenty language's standard library, and its PSC1 file.

pub(crate) mod file;
#[cfg(feature = "alloc")]
mod filter;
mod layers;

#[cfg(feature = "alloc")]
pub use filter::{LayeredCuckooFilter, Receipt};
#[cfg(feature = "alloc")]
pub(crate) use layers::MAX_BUCKETS;

use crate::error::Error;
use crate::sizing::KindInfo;

pub(crate) const KIND: &KindInfo = &KindInfo {
    grows: true,
    size: |_, _, _| Err(Error::Unsupported("the layered kind is sized in buckets, by LayeredCuckooFilter::new")),
    ..KindInfo::named("layered")
};
