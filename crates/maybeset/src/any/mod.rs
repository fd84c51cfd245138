//! A filter whose kind and key encoding are known only at run time, for the command line, Python and
//! any other program that opens whatever file it is given.

mod keys;

use alloc::vec::Vec;

use keys::{AnyHasher, check_native};
pub use keys::{AnyKey, KeyBatch};

use crate::file::{Decode, Encode, Sink, Source, loading_methods, native, psc1, saving_methods};
use crate::filter::check_answers;
#[cfg(feature = "foreign")]
use crate::foreign::{self, ForeignFilter};
use crate::kinds::rollback::layered::MAX_BUCKETS;
use crate::kinds::{Lookup, Multiset, Table};
use crate::{
    BatchError, BloomFilter, Builder, ClassicBloomFilter, CountingBloomFilter, CuckooFilter, Encoding, Error, Filter,
    GrowingCuckooFilter, Kind, LayeredCuckooFilter, Load, Plan, Result,
};

/// The key type of the filters inside an [`AnyFilter`]. No key has it, so keys go through the enum.
pub enum Untyped {}

/// A filter of any kind, with any key encoding.
///
/// It never overfills silently: inserts and merges fail with [`Error::Full`] at a cuckoo filter's
/// capacity, and where a Bloom filter would pass twice its promised rate. A foreign filter whose file
/// says nothing of its rate stops at 10%, unless it is given [a promise](Self::set_promise).
///
/// ```
/// use maybeset::{AnyFilter, AnyKey, Encoding, Kind};
///
/// let mut ids = AnyFilter::builder(Kind::Cuckoo, Encoding::Integer).capacity(1000).build()?;
/// ids.insert(AnyKey::Integer(42))?;
///
/// let loaded = AnyFilter::from_bytes(&ids.to_bytes()?)?;
/// assert!(loaded.contains(AnyKey::Typed(b" 42"))?);
/// assert!(loaded.contains(AnyKey::Bytes(b"42")).is_err());
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AnyFilter {
    /// A blocked Bloom filter.
    Bloom(BloomFilter<Untyped>),
    /// A classic Bloom filter.
    Classic(ClassicBloomFilter<Untyped>),
    /// A counting Bloom filter.
    Counting(CountingBloomFilter<Untyped>),
    /// A cuckoo filter.
    Cuckoo(CuckooFilter<Untyped>),
    /// A growing cuckoo filter.
    Growing(GrowingCuckooFilter<Untyped>),
    /// A PSC1 filter. Changing it takes receipts, so only its own methods can.
    Layered(LayeredCuckooFilter),
    /// A Parquet, Guava, Spark or DCSO filter.
    #[cfg(feature = "foreign")]
    Foreign(ForeignFilter),
}

/// Evaluates `$body` with the filter inside, or the arms that follow for the kinds that have no plan.
macro_rules! planned {
    ($any:expr, $filter:ident => $body:expr, $($rest:tt)*) => {
        match $any {
            AnyFilter::Bloom($filter) => $body,
            AnyFilter::Classic($filter) => $body,
            AnyFilter::Counting($filter) => $body,
            AnyFilter::Cuckoo($filter) => $body,
            AnyFilter::Growing($filter) => $body,
            $($rest)*
        }
    };
}

/// Evaluates `$body` with the filter inside, whatever its kind, or `$foreign` if that is given and it is foreign.
macro_rules! each {
    ($any:expr, $filter:ident => $body:expr) => {
        each!($any, $filter => $body, $filter => $body)
    };
    ($any:expr, $filter:ident => $body:expr, $other:pat => $foreign:expr) => {
        planned!(
            $any,
            $filter => $body,
            AnyFilter::Layered($filter) => $body,
            #[cfg(feature = "foreign")]
            AnyFilter::Foreign($other) => $foreign,
        )
    };
}

/// Evaluates `$body` with the table inside, if its kind removes.
macro_rules! removing {
    ($any:expr, $filter:ident => $body:expr) => {
        match $any {
            AnyFilter::Counting($filter) => $body,
            AnyFilter::Cuckoo($filter) => $body,
            AnyFilter::Growing($filter) => $body,
            AnyFilter::Layered(_) => Err(READ_ONLY),
            _ => Err(Error::Unsupported("this kind cannot remove keys: the counting, cuckoo and growing kinds can")),
        }
    };
}

/// Makes the variant of `$kind` by one expression that works for every kind that has a plan.
macro_rules! of_kind {
    ($kind:expr, $make:expr) => {
        match $kind {
            Kind::Bloom => $make.map(AnyFilter::Bloom),
            Kind::Classic => $make.map(AnyFilter::Classic),
            Kind::Counting => $make.map(AnyFilter::Counting),
            Kind::Cuckoo => $make.map(AnyFilter::Cuckoo),
            Kind::Growing => $make.map(AnyFilter::Growing),
            _ => Err(READ_ONLY),
        }
    };
}

const READ_ONLY: Error =
    Error::Unsupported("a layered (PSC1) filter is read-only here, since its changes need receipts");

impl Builder<AnyFilter> {
    /// Allocates a filter of the builder's kind.
    pub fn build(self) -> Result<AnyFilter> {
        #[cfg(feature = "foreign")]
        if self.settings.kind.is_foreign() {
            return ForeignFilter::build(&self.settings).map(AnyFilter::Foreign);
        }
        check_native(self.settings.kind, self.settings.encoding)?;
        of_kind!(self.settings.kind, Filter::allocate(self))
    }
}

impl AnyFilter {
    /// A builder. With [`Encoding::Undecided`], the first key decides the encoding, except in a
    /// foreign kind, which needs one from the start.
    pub fn builder(kind: Kind, encoding: Encoding) -> Builder<Self> {
        Builder::for_keys(kind, encoding)
    }

    loading_methods!();
    saving_methods!();

    /// The kind of filter.
    pub fn kind(&self) -> Kind {
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.hasher.kind;
        }
        self.plan().map_or(Kind::Layered, |plan| plan.kind())
    }

    /// The filter's present geometry, capacity and promise, if its format records them.
    pub fn plan(&self) -> Option<Plan> {
        planned!(self, filter => Some(filter.plan()), _ => None)
    }

    /// The rule by which keys become hashes.
    pub fn encoding(&self) -> Encoding {
        self.hasher().encoding
    }

    /// Says what type the keys are, as `--keys` and `keys=` do. Call it after loading, unless no key will be used.
    ///
    /// A foreign filter does not record its key type, so for one that has none yet, `None` is an
    /// error. Any other filter accepts `None` or the encoding that it has.
    pub fn set_keys(&mut self, encoding: Option<Encoding>) -> Result<()> {
        let encoding = encoding.unwrap_or(self.encoding());
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.hasher.with_keys(encoding).map(|hasher| filter.hasher = hasher);
        }
        check_native(self.kind(), encoding)?;
        self.encoding().joined(encoding).map(|encoding| self.decide(encoding))
    }

    /// Says what a loaded foreign filter was built for, so that it stops at twice that `rate`. Without
    /// a `capacity`, it is the number of keys that fit at that rate.
    ///
    /// A filter whose file records its promise accepts only the same one.
    pub fn set_promise(&mut self, capacity: Option<u64>, rate: f64) -> Result<()> {
        if !(rate > 0.0 && rate < 1.0) {
            return Err(Error::InvalidArgument("the rate must be above 0 and below 1"));
        }
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.set_promise(capacity, rate);
        }
        let plan = self.plan().ok_or(READ_ONLY)?;
        Error::unless_same("capacity", plan.capacity(), capacity.unwrap_or(plan.capacity()))?;
        Error::unless_same("rate", crate::Setting::Rate(plan.rate()), crate::Setting::Rate(rate))
    }

    /// The filter inside, if it is foreign.
    #[cfg(feature = "foreign")]
    pub fn foreign(&self) -> Option<&ForeignFilter> {
        if let Self::Foreign(filter) = self { Some(filter) } else { None }
    }

    /// The seed of the hash.
    pub fn seed(&self) -> u64 {
        each!(self, filter => filter.seed())
    }

    /// The bytes in the table, and in its overflow if it has one.
    pub fn memory_bytes(&self) -> usize {
        each!(self, filter => filter.memory_bytes())
    }

    /// The copies inserted and not removed, if the kind counts them.
    pub fn exact_len(&self) -> Option<u64> {
        match self {
            Self::Cuckoo(filter) => Some(filter.len()),
            Self::Growing(filter) => Some(filter.len()),
            Self::Layered(filter) => Some(filter.len()),
            _ => None,
        }
    }

    /// The number of keys, as in [`Filter::estimated_keys`].
    pub fn estimated_keys(&self) -> f64 {
        planned!(
            self,
            filter => filter.estimated_keys(),
            Self::Layered(filter) => filter.len() as f64,
            #[cfg(feature = "foreign")]
            Self::Foreign(filter) => filter.estimated_keys(),
        )
    }

    /// The false-positive rate as things stand. This may read the whole table.
    pub fn current_rate(&self) -> f64 {
        each!(self, filter => filter.current_rate())
    }

    /// Whether [`first_seen`](Self::first_seen) has made removal unsound.
    pub fn is_marked(&self) -> bool {
        planned!(self, filter => filter.table.contents().counts.marked, _ => false)
    }

    /// A copy of the filter. Unlike `clone`, it does not abort if the memory cannot be had.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(match self {
            Self::Bloom(filter) => Self::Bloom(filter.try_clone()?),
            Self::Classic(filter) => Self::Classic(filter.try_clone()?),
            Self::Counting(filter) => Self::Counting(filter.try_clone()?),
            Self::Cuckoo(filter) => Self::Cuckoo(filter.try_clone()?),
            Self::Growing(filter) => Self::Growing(filter.try_clone()?),
            Self::Layered(filter) => Self::Layered(filter.try_clone()?),
            #[cfg(feature = "foreign")]
            Self::Foreign(filter) => Self::Foreign(filter.try_clone()?),
        })
    }

    /// An empty batch of keys for this filter.
    pub fn batch(&self) -> KeyBatch {
        each!(self, _native => KeyBatch::with(self.hasher()), filter => KeyBatch::for_foreign(filter.hasher))
    }

    #[inline]
    fn hasher(&self) -> AnyHasher {
        each!(
            self,
            filter => AnyHasher { hasher: filter.hasher, encoding: filter.encoding },
            filter => KeyBatch::for_foreign(filter.hasher).hasher
        )
    }

    /// A key's hash, and the encoding that the filter has once it holds that key.
    #[inline]
    fn hash(&self, key: AnyKey<'_>) -> Result<(u64, Encoding)> {
        let mut hasher = self.hasher();
        Ok((hasher.hash(key, &mut Vec::new())?, hasher.encoding))
    }

    /// Checks that a batch was hashed for this filter, and returns the encoding that they share.
    fn admit(&self, keys: &KeyBatch) -> Result<Encoding> {
        let ours = self.hasher();
        let alike = ours.hasher == keys.hasher.hasher;
        #[cfg(feature = "foreign")]
        let alike =
            alike && keys.foreign == self.foreign().map(|filter| filter.hasher.with_keys(ours.encoding)).transpose()?;
        if !alike || (keys.encoding() == Encoding::Undecided && !keys.is_empty()) {
            return Err(Error::InvalidArgument("the keys were hashed for another filter"));
        }
        ours.encoding.joined(keys.encoding())
    }

    #[inline]
    fn decide(&mut self, encoding: Encoding) {
        each!(self, filter => filter.encoding = encoding, _ => ());
    }

    /// Whether the key may be present.
    #[inline]
    pub fn contains(&self, key: AnyKey<'_>) -> Result<bool> {
        each!(self, filter => Ok(filter.table.contains(self.hash(key)?.0)), filter => filter.contains(key))
    }

    /// Sets each answer to whether its key may be present.
    pub fn contains_many(&self, keys: &KeyBatch, answers: &mut [bool]) -> Result<()> {
        self.admit(keys)?;
        check_answers(keys.len(), answers)?;
        let hashes = keys.hashes();
        each!(self, filter => filter.table.contains_many(&hashes, answers), filter => filter.contains_many(hashes, answers));
        Ok(())
    }

    /// Adds a key, or fails and changes nothing.
    #[inline]
    pub fn insert(&mut self, key: AnyKey<'_>) -> Result<()> {
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.insert(key);
        }
        let (hash, encoding) = self.hash(key)?;
        self.decide(encoding);
        planned!(self, filter => filter.table.try_insert(hash), _ => Err(READ_ONLY))
    }

    /// Adds the keys in order. The error says how many went in.
    pub fn insert_many(&mut self, keys: &KeyBatch) -> Result<(), BatchError> {
        self.decide(self.admit(keys).map_err(|cause| cause.after(0))?);
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.insert_many(keys.hashes(), &mut []);
        }
        planned!(self, filter => filter.table.try_insert_many(&keys.hashes()), _ => Err(READ_ONLY.after(0)))
    }

    /// Inserts the keys that are absent, and says which were, as in [`Filter::first_seen`].
    pub fn first_seen(&mut self, keys: &KeyBatch, answers: &mut [bool]) -> Result<(), BatchError> {
        check_answers(keys.len(), answers)?;
        self.decide(self.admit(keys).map_err(|cause| cause.after(0))?);
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.insert_many(keys.hashes(), answers);
        }
        planned!(self, filter => filter.table.first_seen(&keys.hashes(), answers), _ => Err(READ_ONLY.after(0)))
    }

    /// Takes out one copy of a key, and says whether there was one.
    pub fn remove(&mut self, key: AnyKey<'_>) -> Result<bool> {
        let (hash, _) = self.hash(key)?;
        removing!(self, filter => filter.table.remove(hash))
    }

    /// Takes out one copy of every key, or fails with [`Error::Absent`] and changes nothing.
    pub fn remove_all(&mut self, keys: &KeyBatch) -> Result<()> {
        self.admit(keys)?;
        removing!(self, filter => filter.table.remove_all(&keys.hashes()))
    }

    /// An upper bound on the copies of a key, in a kind that removes.
    pub fn count(&self, key: AnyKey<'_>) -> Result<u64> {
        let (hash, _) = self.hash(key)?;
        removing!(self, filter => Ok(filter.table.count(hash)))
    }

    /// Removes every key, and keeps the size and the encoding.
    pub fn clear(&mut self) -> Result<()> {
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.clear();
        }
        planned!(self, filter => filter.clear(), _ => return Err(READ_ONLY));
        Ok(())
    }

    /// Adds every key of `other`, or fails and changes nothing, as in [`Filter::merge`].
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        Error::unless_same("kind", self.kind(), other.kind())?;
        match (self, other) {
            (Self::Bloom(ours), Self::Bloom(theirs)) => ours.try_union(theirs),
            (Self::Classic(ours), Self::Classic(theirs)) => ours.try_union(theirs),
            (Self::Counting(ours), Self::Counting(theirs)) => ours.try_union(theirs),
            (Self::Cuckoo(ours), Self::Cuckoo(theirs)) => ours.merge(theirs),
            (Self::Growing(ours), Self::Growing(theirs)) => ours.merge(theirs),
            #[cfg(feature = "foreign")]
            (Self::Foreign(ours), Self::Foreign(theirs)) => ours.merge(theirs),
            _ => Err(READ_ONLY),
        }
    }

    /// Keeps only the bits that `other` has too, as in [`Filter::intersect`].
    pub fn intersect(&mut self, other: &Self) -> Result<()> {
        Error::unless_same("kind", self.kind(), other.kind())?;
        match (self, other) {
            (Self::Bloom(ours), Self::Bloom(theirs)) => ours.intersect(theirs),
            (Self::Classic(ours), Self::Classic(theirs)) => ours.intersect(theirs),
            _ => Err(Error::Unsupported("only the bloom and classic kinds can be intersected")),
        }
    }
}

impl Encode for AnyFilter {
    fn encoded_len(&self) -> u64 {
        each!(self, filter => filter.encoded_len())
    }

    fn encode(&self, sink: Sink<'_>) -> Result<()> {
        each!(self, filter => filter.encode(sink))
    }
}

impl Decode for AnyFilter {
    fn decode(source: Source<'_>, load: Load) -> Result<Self> {
        #[cfg(feature = "foreign")]
        if foreign::parquet::recognises(&source) {
            return Self::from_parquet(std::io::Cursor::new(&*source), load);
        } else if foreign::file::recognises(&source) {
            return ForeignFilter::decode(source, load).map(Self::Foreign);
        }
        if psc1::recognises(&source) {
            // The caller may have meant its limit for bytes, and so have gone past what buckets allow.
            let load = load.limit(load.limit.unwrap_or(MAX_BUCKETS).min(MAX_BUCKETS));
            return Filter::decode(source, load).map(Self::Layered);
        }
        let parsed = native::parse(&source, load)?;
        of_kind!(parsed.header.plan.kind(), Filter::from_parsed(parsed, source))
    }

    #[cfg(feature = "foreign")]
    fn from_parquet(file: impl std::io::Read + std::io::Seek, load: Load) -> Result<Self> {
        foreign::parquet::read(file, None, load).map(Self::Foreign)
    }
}
