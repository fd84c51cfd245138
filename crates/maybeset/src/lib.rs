//! Bloom and cuckoo filters that answer "have I seen this key?" in a few bits per key.
//!
//! "No" is certain, and "maybe" is wrong at a rate that you pick. An accepted key is never lost, the
//! rate asked for is the rate delivered, and a key means the same in every process and on every CPU.
//!
//! ```
//! use maybeset::{BloomFilter, GrowingCuckooFilter};
//!
//! let mut seen = BloomFilter::<u64>::new(1_000_000, 0.01)?;
//! assert!(seen.insert(&7)); // true: it was new
//!
//! // Batches are several times faster, from a slice or from any iterator.
//! seen.insert_many(&[3, 5, 8]);
//! seen.insert_iter(100..200);
//! assert!(seen.contains_iter(100..200).all(|found| found));
//!
//! let mut live = GrowingCuckooFilter::<str>::new(1e-4)?;
//! live.insert("session-1")?;
//! assert!(live.remove("session-1")?);
//! # Ok::<(), maybeset::Error>(())
//! ```
//!
//! # Kinds
//!
//! | Type | For | Removes | Grows |
//! | --- | --- | --- | --- |
//! | [`BloomFilter`] | a known number of keys | no | no |
//! | [`SplitBloomFilter`] | speed, for 4% more space | no | no |
//! | [`ScalableBloomFilter`] | a number of keys that you can only guess | no | yes |
//! | [`FrozenFilter`] | a list that never changes, in the least space | no | no |
//! | [`ClassicBloomFilter`] | the textbook size | no | no |
//! | [`CountingBloomFilter`] | removal, and conversion to a plain filter | yes | no |
//! | [`CuckooFilter`] | removal, and the least space at low rates | yes | no |
//! | [`GrowingCuckooFilter`] | an unknown number of keys | yes | yes |
//! | [`ExpiringFilter`] | keys that are forgotten after a time | by age | yes |
//! | [`StaticBloomFilter`] | no heap | no | no |
//! | [`AtomicBloomFilter`], [`ConcurrentCuckooFilter`] | sharing between threads | the second | no |
//! | [`FilterView`], [`OwnedView`] | asking a saved filter of any kind in place | no | no |
//! | [`LayeredCuckooFilter`] | the Plenty language's PSC1 files | by receipt | yes |
//!
//! Each is typed by its [`Key`], and has its methods without any import. To write one function for
//! several kinds, use the traits [`Ask`], [`Insert`], [`Remove`], [`Merge`], [`Store`] and [`Build`].
//! [`AnyFilter`] is for programs that learn the kind and the key type at run time.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | none | [`StaticBloomFilter`], the views and [`Plan`], with no allocator |
//! | `alloc` | every single-threaded kind, and conversion to and from bytes |
//! | `std` (default) | files, readers and writers, the shared kinds, and run-time SIMD detection |
//! | `mmap` | zero-copy loading |
//! | `rayon` | parallel batch calls |
//! | `serde` | `Serialize` and `Deserialize`, as the bytes of the file |
//! | `foreign` | the Bloom filters of Parquet, Guava, Spark and DCSO: see [`ForeignFilter`] |
//! | `loose` | [`Loose`] keys, with the Unicode tables that they need |
//! | `uuid` | `Uuid` as a [`Key`] |
//! | `jiff` | jiff's instants, dates and times as keys |
//! | `decimal` | a [`Decimal`] from text |
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]
// Without these features, some of the code that serves files and changes tables has no caller.
#![cfg_attr(not(feature = "std"), allow(dead_code))]
#![cfg_attr(not(all(feature = "foreign", feature = "loose")), allow(rustdoc::broken_intra_doc_links))]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

// `docs/architecture.md` gives the order in which these may import one another.
mod any;
mod bloom;
mod compat;
mod container;
mod cuckoo;
mod encoding;
mod error;
mod frozen;
mod key;
mod raw;
mod scalable;
mod sizing;
mod traits;

#[cfg(feature = "alloc")]
pub use any::{AnyFilter, Freezer, KeyBatch, RangeReader, Untyped};
pub use any::{FilterView, Kind, OwnedView};
pub use bloom::inline::StaticBloomFilter;
#[doc(hidden)]
pub use bloom::inline::static_blocks;
#[cfg(feature = "alloc")]
pub use bloom::{
    blocked::BloomFilter, classic::ClassicBloomFilter, counting::CountingBloomFilter, split::SplitBloomFilter,
};
#[cfg(feature = "foreign")]
pub use compat::foreign::{ForeignFilter, parquet::Column as ParquetColumn};
#[cfg(feature = "alloc")]
pub use compat::{
    deterministic::DeterministicCuckooFilter,
    psc1::{LayeredCuckooFilter, Receipt},
};
pub use container::Load;
#[cfg(feature = "std")]
pub use container::{Draft, LockedFile};
#[cfg(feature = "alloc")]
pub use cuckoo::{expiring::ExpiringFilter, fixed::CuckooFilter, growing::GrowingCuckooFilter};
pub use encoding::{Encoding, FieldTypes};
pub use error::{BatchError, Error, FormatError, Result, Setting, ShareError};
#[cfg(feature = "loose")]
pub use key::Loose;
#[cfg(feature = "alloc")]
pub use key::{AnyKey, Hex};
pub use key::{AsKey, Decimal, Fields, Hashed, Key, KeyHasher, Prehashed};
#[cfg(feature = "alloc")]
pub use raw::set_huge_pages;
pub use raw::simd;
#[cfg(feature = "alloc")]
pub use sizing::units::{parse_count, parse_rate, parse_size};
pub use sizing::{Builder, DEFAULT_RATE, Plan, hash_floor};
pub use traits::{Ask, Insert, Merge, Remove, TypedFilter};
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use {bloom::atomic::AtomicBloomFilter, cuckoo::concurrent::ConcurrentCuckooFilter};
#[cfg(feature = "alloc")]
pub use {container::Store, frozen::FrozenFilter, scalable::ScalableBloomFilter, traits::Build};

/// Runs the Rust examples of the manual.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../../README.md"), include_str!("../../../docs/guide.md"))]
struct Manual;
