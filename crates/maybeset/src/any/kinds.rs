//! The list of kinds, and every `match` over it.
//!
//! A new kind is one line in the call at the end of this file. Its macro makes the three enums that
//! have a variant for each kind, and the few functions that tell the variants apart. Everything else
//! reaches a kind through those.

use crate::bloom::{BitsHeader, blocked::*, classic::*, counting::*, split::*};
use crate::compat::{Format, psc1};
use crate::container::Load;
use crate::container::native::{self, Stored};
use crate::cuckoo::{CuckooHeader, expiring::*, fixed::*, growing::*};
use crate::error::{FormatError, Result};
use crate::frozen::*;
use crate::key::Hashing;
use crate::raw::Hashes;
use crate::scalable::*;
use crate::sizing::KindInfo;
use crate::traits::table::Lookup;
#[cfg(feature = "alloc")]
use {
    super::filter::{Inside, Operation, READ_ONLY, Untyped, retype},
    crate::container::Source,
    crate::error::{Error, ShareError},
    crate::key::Key,
    crate::sizing::Settings,
    crate::traits::table::{Inner, Loaded, Sealed, Table},
};

macro_rules! kinds {
    ([$(($kind:ident, $filter:ident, $header:ty)),* $(,)?], [$(($format:ident, $about:literal)),* $(,)?] $(,)?) => {
        /// A kind of filter.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Kind {
            $(
                #[doc = concat!("[`", stringify!($filter), "`].")]
                $kind,
            )*
            /// [`LayeredCuckooFilter`](crate::LayeredCuckooFilter), which is sized in buckets and has no plan.
            Layered,
            $(#[doc = $about] $format,)*
        }

        impl Kind {
            /// The kinds that are sized by a [`Plan`](crate::Plan) and saved in our own format.
            pub const NATIVE: [Self; [$(Self::$kind),*].len()] = [$(Self::$kind),*];

            /// The kinds that other programs define. Using them needs the `foreign` feature: see
            /// [`ForeignFilter`](crate::ForeignFilter).
            pub const FOREIGN: [Self; [$(Self::$format),*].len()] = [$(Self::$format),*];

            pub(super) const fn info(self) -> &'static KindInfo {
                match self {
                    $(Self::$kind => <$header>::KIND,)*
                    Self::Layered => psc1::KIND,
                    $(Self::$format => Format::$format.info(),)*
                }
            }

            #[cfg(feature = "alloc")]
            #[inline]
            pub(super) fn file_len(self, head: &[u8]) -> Result<u64> {
                match self {
                    $(Self::$kind => native::file_len::<$header>(head),)*
                    Self::Layered | $(Self::$format)|* => Err(FormatError::NotAFilter.into()),
                }
            }

            pub(super) const fn format(self) -> Option<Format> {
                match self {
                    $(Self::$kind)|* | Self::Layered => None,
                    $(Self::$format => Some(Format::$format),)*
                }
            }
        }

        /// The checked header of a file that can be asked in place.
        #[derive(Clone, Copy)]
        pub(super) enum Viewed {
            $($kind($header),)*
            Layered(psc1::file::Header),
        }

        // These functions reach every kind's kernels. Being `#[inline]`, they are compiled only in a
        // program that calls them.
        impl Viewed {
            #[inline]
            pub(super) fn of(kind: Kind, file: &[u8], load: Load) -> Result<(Hashing, Self)> {
                match kind {
                    $(Kind::$kind => native::view(file, load).map(|(hashing, header)| (hashing, Self::$kind(header))),)*
                    Kind::Layered => psc1::file::view(file, load).map(|head| (head.hashing(), Self::Layered(head))),
                    $(Kind::$format)|* => Err(FormatError::NotAFilter.into()),
                }
            }

            pub(super) fn kind(&self) -> Kind {
                match self {
                    $(Self::$kind(_) => Kind::$kind,)*
                    Self::Layered(_) => Kind::Layered,
                }
            }

            #[inline]
            pub(super) fn contains(&self, file: &[u8], hash: u64) -> bool {
                match self {
                    $(Self::$kind(header) => header.contains(header.sections(file), hash),)*
                    Self::Layered(header) => header.layers_in(file).contains(hash),
                }
            }

            #[inline]
            pub(super) fn contains_many(&self, file: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
                match self {
                    $(Self::$kind(header) => header.contains_many(header.sections(file), hashes, answers),)*
                    Self::Layered(header) => header.layers_in(file).contains_many(hashes, answers),
                }
            }
        }

        /// A filter of any kind, with any key encoding.
        ///
        /// It never overfills silently: inserts and merges fail with [`Error::Full`] at a cuckoo filter's
        /// capacity, and where a Bloom filter would pass twice its promised rate. A foreign filter whose
        /// file says nothing of its rate stops at 10%, unless it is given [a promise](Self::set_promise).
        ///
        /// A typed filter converts to it with `From`, and back with `TryFrom`, without a copy.
        ///
        /// ```
        /// use maybeset::{AnyFilter, AnyKey, CuckooFilter, Encoding, Kind};
        ///
        /// let mut ids = AnyFilter::builder(Kind::Cuckoo, Encoding::Integer).capacity(1000).build()?;
        /// ids.insert(AnyKey::Integer(42))?;
        ///
        /// let loaded = AnyFilter::from_bytes(&ids.to_bytes()?)?;
        /// assert!(loaded.contains(AnyKey::Typed(b" 42"))?);
        /// assert!(loaded.contains(AnyKey::Bytes(b"42")).is_err());
        /// assert!(CuckooFilter::<u64>::try_from(loaded)?.contains(&42));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[cfg(feature = "alloc")]
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum AnyFilter {
            $(
                #[doc = concat!("A filter of [`Kind::", stringify!($kind), "`].")]
                $kind($filter<Untyped>),
            )*
            /// A PSC1 filter. Changing it takes receipts, so only its own methods can.
            Layered(psc1::LayeredCuckooFilter),
            /// A Parquet, Guava, Spark or DCSO filter.
            #[cfg(feature = "foreign")]
            Foreign(crate::compat::foreign::ForeignFilter),
        }

        // Every program that uses `foreign` has an `AnyFilter`, so there its kernels are compiled once, here.
        #[cfg(feature = "alloc")]
        impl AnyFilter {
            #[cfg_attr(not(feature = "foreign"), inline)]
            pub(super) fn allocate(kind: Kind, settings: &Settings) -> Result<Self> {
                match kind {
                    $(Kind::$kind => Inner::allocate(settings).map($filter::from_inner).map(Self::$kind),)*
                    Kind::Layered | $(Kind::$format)|* => Err(READ_ONLY),
                }
            }

            #[cfg_attr(not(feature = "foreign"), inline)]
            pub(super) fn read(kind: Kind, source: &mut Source<'_>) -> Result<Self> {
                match kind {
                    $(Kind::$kind => Loaded::read(source).map($filter::from_inner).map(Self::$kind),)*
                    Kind::Layered => Loaded::read(source).map(Sealed::from_inner).map(Self::Layered),
                    $(Kind::$format)|* => Err(FormatError::NotAFilter.into()),
                }
            }

            #[cfg_attr(not(feature = "foreign"), inline)]
            pub(super) fn inside(&self) -> Inside<'_> {
                match self {
                    $(Self::$kind(filter) => Inside::Planned(filter.inner()),)*
                    Self::Layered(filter) => Inside::Layered(filter),
                    #[cfg(feature = "foreign")]
                    Self::Foreign(filter) => Inside::Foreign(filter),
                }
            }

            #[cfg_attr(not(feature = "foreign"), inline)]
            pub(super) fn planned_mut(&mut self) -> Result<&mut Inner<dyn Table>> {
                match self {
                    $(Self::$kind(filter) => Ok(filter.inner_mut()),)*
                    Self::Layered(_) => Err(READ_ONLY),
                    #[cfg(feature = "foreign")]
                    Self::Foreign(_) => Err(READ_ONLY),
                }
            }

            #[cfg_attr(not(feature = "foreign"), inline)]
            pub(super) fn combine(&mut self, other: &Self, operation: Operation) -> Result<()> {
                let unlike = Error::Mismatch { what: "kind", expected: self.kind().into(), found: other.kind().into() };
                match self {
                    $(Self::$kind(ours) => {
                        let Self::$kind(theirs) = other else { return Err(unlike) };
                        operation.apply(ours.inner_mut(), theirs.inner())
                    })*
                    Self::Layered(_) => Err(if other.kind() == Kind::Layered { READ_ONLY } else { unlike }),
                    #[cfg(feature = "foreign")]
                    Self::Foreign(ours) => {
                        let theirs = other.foreign().filter(|theirs| theirs.format() == ours.format());
                        operation.on_tables(ours, theirs.ok_or(unlike)?)
                    }
                }
            }

            /// A copy of the filter. Unlike `clone`, it does not abort if the memory cannot be had.
            #[cfg_attr(not(feature = "foreign"), inline)]
            pub fn try_clone(&self) -> Result<Self> {
                match self {
                    $(Self::$kind(filter) => filter.try_clone().map(Self::$kind),)*
                    Self::Layered(filter) => filter.try_clone().map(Self::Layered),
                    #[cfg(feature = "foreign")]
                    Self::Foreign(filter) => filter.try_clone().map(Self::Foreign),
                }
            }

            // A single key is so little work that it would notice a virtual call, so these two make none.

            /// Whether the key may be present.
            #[inline]
            pub fn contains(&self, key: crate::key::AnyKey<'_>) -> Result<bool> {
                let hash = |mut hashing: Hashing| hashing.hash_any(key, &mut alloc::vec::Vec::new());
                match self {
                    $(Self::$kind(filter) => Ok(filter.inner().table.contains(hash(filter.inner().hashing)?)),)*
                    Self::Layered(filter) => Ok(filter.inner().table.contains(hash(filter.inner().hashing)?)),
                    #[cfg(feature = "foreign")]
                    Self::Foreign(filter) => filter.contains(key),
                }
            }

            /// [`contains`](Self::contains) at some time, which only an expiring filter minds.
            #[inline]
            pub fn contains_at(&self, key: crate::key::AnyKey<'_>, now: core::time::Duration) -> Result<bool> {
                let Self::Expiring(filter) = self else { return self.contains(key) };
                let hash = { filter.inner().hashing }.hash_any(key, &mut alloc::vec::Vec::new())?;
                Ok(filter.inner().table.contains_at(hash, saturating_nanoseconds(now)))
            }

            /// Adds a key, or fails and changes nothing.
            #[inline]
            pub fn insert(&mut self, key: crate::key::AnyKey<'_>) -> Result<()> {
                match self {
                    $(Self::$kind(filter) => filter.inner_mut().insert_any(key),)*
                    Self::Layered(_) => Err(READ_ONLY),
                    #[cfg(feature = "foreign")]
                    Self::Foreign(filter) => filter.insert(key),
                }
            }
        }

        $(
            #[cfg(feature = "alloc")]
            impl<K: ?Sized> From<$filter<K>> for AnyFilter {
                fn from(filter: $filter<K>) -> Self {
                    Self::$kind($filter::from_inner(filter.0))
                }
            }

            /// Fails, and hands the filter back, if it is of another kind or key encoding.
            #[cfg(feature = "alloc")]
            impl<K: Key + ?Sized> TryFrom<AnyFilter> for $filter<K> {
                type Error = ShareError<AnyFilter>;

                fn try_from(any: AnyFilter) -> Result<Self, Self::Error> {
                    match (retype::<K>(&any, Kind::$kind), any) {
                        (Ok(hashing), AnyFilter::$kind(filter)) => Ok(Self::from_inner(Inner { hashing, ..filter.0 })),
                        (outcome, filter) => Err(ShareError { filter, cause: outcome.err().unwrap_or(READ_ONLY) }),
                    }
                }
            }
        )*
    };
}

kinds!(
    [
        (Bloom, BloomFilter, BitsHeader::<Blocked>),
        (Split, SplitBloomFilter, BitsHeader::<Split>),
        (Classic, ClassicBloomFilter, BitsHeader::<Classic>),
        (Counting, CountingBloomFilter, CountingHeader),
        (Cuckoo, CuckooFilter, CuckooHeader::<Fixed>),
        (Growing, GrowingCuckooFilter, CuckooHeader::<Growing>),
        (Scalable, ScalableBloomFilter, ScalableHeader),
        (Expiring, ExpiringFilter, ExpiringHeader),
        (Frozen, FrozenFilter, FrozenHeader),
    ],
    [
        (Parquet, "Parquet's split-block Bloom filter. This and those below are [foreign](Self::FOREIGN)."),
        (Guava, "Guava's Bloom filter, with the strategy that Guava makes: `MURMUR128_MITZ_64`."),
        (Guava32, "Guava's Bloom filter, with its first strategy: `MURMUR128_MITZ_32`."),
        (Spark, "Spark's Bloom filter, version 2."),
        (SparkV1, "Spark's Bloom filter, version 1: the only one that Spark 3 reads."),
        (Dcso, "DCSO's Bloom filter, as in CIRCL's hashlookup."),
    ],
);
