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
//! let keys: Vec<u64> = (0..1000).collect();
//! let mut answers = vec![false; keys.len()];
//! seen.insert_many(&keys);
//! seen.contains_many(&keys, &mut answers);
//! assert!(answers.iter().all(|&found| found));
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
//! | [`BloomFilter`] | speed | no | no |
//! | [`ClassicBloomFilter`] | the textbook size | no | no |
//! | [`CountingBloomFilter`] | removal, and conversion to a plain filter | yes | no |
//! | [`CuckooFilter`] | removal, and the least space at low rates | yes | no |
//! | [`GrowingCuckooFilter`] | an unknown number of keys | yes | yes |
//! | [`LayeredCuckooFilter`] | the Plenty language's PSC1 files | by receipt | yes |
//! | [`StaticBloomFilter`] | no heap | no | no |
//! | [`AtomicBloomFilter`], [`ConcurrentCuckooFilter`] | sharing between threads | the second | no |
//! | [`FilterView`] | querying a saved filter in place | no | no |
//!
//! Each is an alias of [`Filter`], typed by its [`Key`]. [`AnyFilter`] is for programs that learn the
//! kind and the key encoding at run time.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | none | [`StaticBloomFilter`], [`FilterView`] and [`Plan`], with no allocator |
//! | `alloc` | every single-threaded kind, and conversion to and from bytes |
//! | `std` (default) | files, readers and writers, the shared kinds, and run-time SIMD detection |
//! | `mmap` | zero-copy loading |
//! | `rayon` | parallel batch calls |
//! | `serde` | `Serialize` and `Deserialize`, as the bytes of the file |
//! | `foreign` | the Bloom filters of Parquet, Guava, Spark and DCSO: see [`ForeignFilter`] |
//! | `loose` | [`Loose`] keys, with the Unicode tables that they need |
#![no_std]
// Without an allocator, the code that changes a cuckoo table has no caller.
#![cfg_attr(not(feature = "alloc"), allow(dead_code))]
#![cfg_attr(not(all(feature = "foreign", feature = "loose")), allow(rustdoc::broken_intra_doc_links))]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

#[cfg(feature = "alloc")]
mod any;
mod batch;
mod error;
mod file;
mod filter;
#[cfg(feature = "foreign")]
mod foreign;
mod key;
mod kinds;
mod plan;
pub mod simd;
mod storage;

#[cfg(feature = "alloc")]
pub use any::{AnyFilter, AnyKey, KeyBatch, Untyped};
pub use error::{BatchError, Error, FormatError, Result, Setting, ShareError};
pub use file::Load;
#[cfg(feature = "std")]
pub use file::{Draft, LockedFile};
pub use filter::*;
#[cfg(feature = "foreign")]
pub use foreign::{ForeignFilter, parquet::Column as ParquetColumn};
#[cfg(feature = "alloc")]
pub use key::Hex;
#[cfg(feature = "loose")]
pub use key::Loose;
pub use key::{AsKey, Encoding, Fields, Hashed, Key, KeyHasher, Prehashed};
#[doc(hidden)]
pub use kinds::bloom::inline::static_blocks;
#[cfg(feature = "alloc")]
pub use kinds::rollback::deterministic::DeterministicCuckooFilter;
pub use plan::{Builder, Kind, Plan, hash_floor};

/// Runs the Rust examples of the manual.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../../README.md"), include_str!("../../../docs/guide.md"))]
struct Manual;
