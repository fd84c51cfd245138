//! The methods of [`AnyFilter`].
//!
//! They are all `#[inline]`, so that a program which has no `AnyFilter` does not compile every kind's kernels.

use alloc::vec::Vec;
use core::time::Duration;

use super::batch::check_native;
use super::sniff::{Sniffed, known_kind, sniff};
use super::{AnyFilter, KeyBatch, Kind};
#[cfg(feature = "foreign")]
use crate::compat::foreign::{self, ForeignFilter};
use crate::compat::psc1::{self, LayeredCuckooFilter};
use crate::container::{Decode, Encode, Sink, Source, Store, header};
use crate::cuckoo::expiring::{nanoseconds, saturating_nanoseconds, tick_of};
use crate::encoding::Encoding;
use crate::error::{BatchError, Error, FormatError, Result, Setting};
use crate::frozen::REBUILD;
use crate::key::{AnyKey, Hashing, Key};
use crate::sizing::{Builder, Plan, check_rate};
use crate::traits::check_answers;
use crate::traits::methods::store_methods;
use crate::traits::table::{Inner, Lookup, Mergeable, Multiset, Sealed, Table};

/// The key type of the filters inside an [`AnyFilter`]. No key has it, so keys go through the enum.
pub enum Untyped {}

pub(super) const READ_ONLY: Error =
    Error::Unsupported("a layered (PSC1) filter is read-only here, since its changes need receipts");

/// What an [`AnyFilter`] holds. All our own kinds are alike from here on.
pub(super) enum Inside<'a> {
    Planned(&'a Inner<dyn Table>),
    Layered(&'a LayeredCuckooFilter),
    #[cfg(feature = "foreign")]
    Foreign(&'a ForeignFilter),
}

/// A way to combine two filters of one kind.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    Merge,
    MergeAt(f64),
    Intersect,
}

impl Operation {
    pub(super) fn apply<T: Mergeable>(self, ours: &mut Inner<T>, theirs: &Inner<T>) -> Result<()> {
        ours.combine(theirs, |ours, theirs| self.on_tables(ours, theirs))
    }

    pub(super) fn on_tables<T: Mergeable>(self, ours: &mut T, theirs: &T) -> Result<()> {
        match self {
            Self::Merge => ours.try_merge(theirs),
            Self::MergeAt(rate) => ours.try_merge_at(theirs, rate),
            Self::Intersect => ours.intersect(theirs),
        }
    }
}

impl<T: Table> Inner<T> {
    #[inline(always)]
    pub(super) fn insert_any(&mut self, key: AnyKey<'_>) -> Result<()> {
        let hash = self.hashing.hash_any(key, &mut Vec::new())?;
        self.table.try_insert(hash)
    }
}

/// The hashing that a filter has as one of `kind` with keys of type `K`, if it can be that.
pub(super) fn retype<K: Key + ?Sized>(any: &AnyFilter, kind: Kind) -> Result<Hashing> {
    Error::unless_same("kind", kind, any.kind())?;
    if any.encoding() == Encoding::InMemory {
        return Err(Error::Unsupported("nothing records which type a filter of `Hashed` keys was for"));
    }
    any.hashing().for_keys(K::ENCODING)
}

impl Builder<AnyFilter> {
    /// Allocates a filter of the builder's kind.
    #[inline]
    pub fn build(self) -> Result<AnyFilter> {
        let kind = Kind::of(self.settings.kind);
        #[cfg(feature = "foreign")]
        if let Some(format) = kind.format() {
            return ForeignFilter::build(format, &self.settings).map(AnyFilter::Foreign);
        }
        check_native(kind, self.settings.encoding)?;
        AnyFilter::allocate(kind, &self.settings)
    }
}

/// Settings and measures.
impl AnyFilter {
    /// A builder. With [`Encoding::Undecided`], the first key decides the encoding, except in a
    /// foreign kind, which needs one from the start.
    pub fn builder(kind: Kind, encoding: Encoding) -> Builder<Self> {
        Builder::new(kind.info(), encoding)
    }

    /// The kind of filter.
    #[inline]
    pub fn kind(&self) -> Kind {
        Kind::of(match self.inside() {
            Inside::Planned(inner) => inner.table.plan().kind,
            Inside::Layered(_) => psc1::KIND,
            #[cfg(feature = "foreign")]
            Inside::Foreign(filter) => filter.format().info(),
        })
    }

    /// The filter's present size, capacity and promise, if its format records them.
    #[inline]
    pub fn plan(&self) -> Option<Plan> {
        self.planned().map(Table::plan)
    }

    /// The rule by which keys become hashes.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.hashing().encoding
    }

    /// The seed of the hash.
    #[inline]
    pub fn seed(&self) -> u64 {
        self.hashing().seed()
    }

    /// Says what type the keys are, as `--keys` and `keys=` do. Call it after loading, unless no key will be used.
    ///
    /// A foreign filter does not record its key type, so for one that has none yet, `None` is an
    /// error. Any other filter accepts `None` or the encoding that it has.
    #[inline]
    pub fn set_keys(&mut self, encoding: Option<Encoding>) -> Result<()> {
        let encoding = encoding.unwrap_or(self.encoding());
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.hasher.with_keys(encoding).map(|hasher| filter.hasher = hasher);
        }
        check_native(self.kind(), encoding)?;
        let encoding = self.encoding().joined(encoding)?;
        // A layered filter's keys are always integers, so it has nothing to learn.
        _ = self.planned_mut().map(|inner| inner.hashing.encoding = encoding);
        Ok(())
    }

    /// Says what a loaded foreign filter was built for, so that it stops at twice that `rate`. Without
    /// a `capacity`, it is the number of keys that fit at that rate.
    ///
    /// A filter whose file records its promise accepts only the same one.
    #[inline]
    pub fn set_promise(&mut self, capacity: Option<u64>, rate: f64) -> Result<()> {
        check_rate(rate)?;
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.set_promise(capacity, rate);
        }
        let plan = self.plan().ok_or(READ_ONLY)?;
        Error::unless_same("capacity", plan.capacity(), capacity.unwrap_or(plan.capacity()))?;
        Error::unless_same("rate", Setting::Rate(plan.rate()), Setting::Rate(rate))
    }

    /// The filter inside, if it is foreign. It needs the `foreign` feature.
    #[cfg(feature = "foreign")]
    pub fn foreign(&self) -> Option<&ForeignFilter> {
        if let Self::Foreign(filter) = self { Some(filter) } else { None }
    }

    /// The bytes in the table, and in its overflow if it has one.
    #[inline]
    pub fn memory_bytes(&self) -> usize {
        match self.inside() {
            Inside::Planned(inner) => inner.table.memory(),
            Inside::Layered(filter) => filter.memory_bytes(),
            #[cfg(feature = "foreign")]
            Inside::Foreign(filter) => filter.memory_bytes(),
        }
    }

    /// The copies inserted and not removed, if the kind counts them.
    #[inline]
    pub fn exact_len(&self) -> Option<u64> {
        if let Self::Layered(filter) = self { Some(filter.len()) } else { self.planned()?.exact_len() }
    }

    /// The number of keys, as in [`Insert::estimated_keys`](crate::Insert::estimated_keys).
    #[inline]
    pub fn estimated_keys(&self) -> f64 {
        match self.inside() {
            Inside::Planned(inner) => inner.table.estimated_keys(),
            Inside::Layered(filter) => filter.len() as f64,
            #[cfg(feature = "foreign")]
            Inside::Foreign(filter) => filter.estimated_keys(),
        }
    }

    /// The false-positive rate as things stand. This may read the whole table.
    #[inline]
    pub fn current_rate(&self) -> f64 {
        match self.inside() {
            Inside::Planned(inner) => inner.table.current_rate(),
            Inside::Layered(filter) => filter.current_rate(),
            #[cfg(feature = "foreign")]
            Inside::Foreign(filter) => filter.current_rate(),
        }
    }

    /// Whether [`first_seen`](Self::first_seen) has made removal unsound.
    #[inline]
    pub fn is_marked(&self) -> bool {
        self.planned().and_then(Table::as_multiset).is_some_and(Multiset::is_marked)
    }

    #[inline]
    fn planned(&self) -> Option<&(dyn Table + 'static)> {
        if let Inside::Planned(inner) = self.inside() { Some(&inner.table) } else { None }
    }

    /// For a foreign filter, which has a hash of its own, only the seed and the encoding mean anything.
    #[inline]
    fn hashing(&self) -> Hashing {
        match self.inside() {
            Inside::Planned(inner) => inner.hashing,
            Inside::Layered(filter) => filter.inner().hashing,
            #[cfg(feature = "foreign")]
            Inside::Foreign(filter) => Hashing::new(filter.seed(), filter.hasher.encoding()),
        }
    }
}

/// Batches, removals and merges.
impl AnyFilter {
    /// An empty batch of keys for this filter.
    #[inline]
    pub fn batch(&self) -> KeyBatch {
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return KeyBatch::for_foreign(filter.hasher);
        }
        KeyBatch::with(self.hashing())
    }

    /// Checks that a batch was hashed for this filter, and returns the encoding that they share.
    #[inline]
    pub(super) fn admit(&self, keys: &KeyBatch) -> Result<Encoding> {
        let ours = self.hashing();
        let alike = ours.hasher == keys.hashing.hasher;
        #[cfg(feature = "foreign")]
        let alike =
            keys.foreign == self.foreign().map(|filter| filter.hasher.with_keys(ours.encoding)).transpose()? && alike;
        if !alike || (keys.encoding() == Encoding::Undecided && !keys.is_empty()) {
            return Err(Error::InvalidArgument("the keys were hashed for another filter"));
        }
        ours.encoding.joined(keys.encoding())
    }

    /// Sets each answer to whether its key may be present.
    #[inline]
    pub fn contains_many(&self, keys: &KeyBatch, answers: &mut [bool]) -> Result<()> {
        self.admit(keys)?;
        check_answers(keys.len(), answers)?;
        match self.inside() {
            Inside::Planned(inner) => inner.table.contains_many(&keys.hashes(), answers),
            Inside::Layered(filter) => filter.inner().table.contains_many(&keys.hashes(), answers),
            #[cfg(feature = "foreign")]
            Inside::Foreign(filter) => filter.contains_many(keys.hashes(), answers),
        }
        Ok(())
    }

    /// Adds the keys in order. The error says how many went in.
    #[inline]
    pub fn insert_many(&mut self, keys: &KeyBatch) -> Result<(), BatchError> {
        self.add(keys, None)
    }

    /// Adds the keys that are absent, and says which were, as in [`Insert::first_seen`](crate::Insert::first_seen).
    #[inline]
    pub fn first_seen(&mut self, keys: &KeyBatch, answers: &mut [bool]) -> Result<(), BatchError> {
        check_answers(keys.len(), answers)?;
        self.add(keys, Some(answers))
    }

    #[inline]
    fn add(&mut self, keys: &KeyBatch, answers: Option<&mut [bool]>) -> Result<(), BatchError> {
        let encoding = self.admit(keys).map_err(|cause| cause.after(0))?;
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.insert_many(keys.hashes(), answers.unwrap_or_default());
        }
        let inner = self.planned_mut().map_err(|cause| cause.after(0))?;
        inner.hashing.encoding = encoding;
        match answers {
            Some(answers) => inner.table.first_seen(&keys.hashes(), answers),
            None => inner.table.try_insert_many(&keys.hashes()),
        }
    }

    /// Takes out one copy of a key, and says whether there was one.
    #[inline]
    pub fn remove(&mut self, key: AnyKey<'_>) -> Result<bool> {
        let (mut hashing, multiset) = (self.hashing(), self.multiset_mut()?);
        multiset.remove(hashing.hash_any(key, &mut Vec::new())?)
    }

    /// Takes out one copy of every key, or fails with [`Error::Absent`] and changes nothing.
    #[inline]
    pub fn remove_all(&mut self, keys: &KeyBatch) -> Result<()> {
        self.admit(keys)?;
        self.multiset_mut()?.remove_all(&keys.hashes())
    }

    /// An upper bound on the copies of a key, in a kind that removes.
    #[inline]
    pub fn count(&self, key: AnyKey<'_>) -> Result<u64> {
        let multiset = self.planned().and_then(Table::as_multiset).ok_or_else(|| self.cannot_remove())?;
        Ok(multiset.count(self.hashing().hash_any(key, &mut Vec::new())?))
    }

    #[inline]
    fn multiset_mut(&mut self) -> Result<&mut dyn Multiset> {
        let refusal = self.cannot_remove();
        self.planned_mut().ok().and_then(|inner| inner.table.as_multiset_mut()).ok_or(refusal)
    }

    #[inline]
    fn cannot_remove(&self) -> Error {
        const OTHERS: Error =
            Error::Unsupported("this kind cannot remove keys: the counting, cuckoo and growing kinds can");
        match self {
            Self::Layered(_) => READ_ONLY,
            Self::Frozen(_) => REBUILD,
            _ => OTHERS,
        }
    }

    /// Removes every key, and keeps the size and the encoding.
    #[inline]
    pub fn clear(&mut self) -> Result<()> {
        #[cfg(feature = "foreign")]
        if let Self::Foreign(filter) = self {
            return filter.clear();
        }
        if let Self::Frozen(_) = self {
            return Err(REBUILD);
        }
        self.planned_mut().map(|inner| inner.table.clear())
    }

    /// Adds every key of `other`, or fails and changes nothing, as in [`Merge::try_merge`](crate::Merge::try_merge).
    #[inline]
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.combine(other, Operation::Merge)
    }

    /// [`merge`](Self::merge), where the result promises a higher `rate`, as in
    /// [`Merge::try_merge_at_rate`](crate::Merge::try_merge_at_rate).
    #[inline]
    pub fn merge_at_rate(&mut self, other: &Self, rate: f64) -> Result<()> {
        let is_same = self.plan().is_some_and(|plan| plan.rate() == rate);
        self.combine(other, if is_same { Operation::Merge } else { Operation::MergeAt(rate) })
    }

    /// Moves a growing cuckoo filter to the smallest table that holds its keys. Other kinds stay as they are.
    #[inline]
    pub fn shrink_to_fit(&mut self) -> Result<()> {
        self.planned_mut().map_or(Ok(()), |inner| inner.table.shrink_to_fit())
    }

    /// Keeps only the bits that `other` has too, as in [`BloomFilter::intersect`](crate::BloomFilter::intersect).
    #[inline]
    pub fn intersect(&mut self, other: &Self) -> Result<()> {
        self.combine(other, Operation::Intersect)
    }
}

/// Time, which only an [expiring](crate::ExpiringFilter) filter minds. Its other calls work at its clock.
impl AnyFilter {
    /// Sets the clock, unless that is a step back. An expiring filter needs this before each change.
    #[inline]
    pub fn advance(&mut self, now: Duration) -> Result<()> {
        let now = nanoseconds(now)?;
        self.planned_mut().into_iter().for_each(|inner| inner.table.advance(now));
        Ok(())
    }

    /// The latest time that it has been advanced to.
    #[inline]
    pub fn clock(&self) -> Option<Duration> {
        self.planned()?.clock().map(Duration::from_nanos)
    }

    /// Fails with [`Error::ClockAhead`] if a merge with `other` would expire keys early. It would if one filter's
    /// clock is more than five seconds past both `now` and the other's, since a merge takes the later clock.
    #[inline]
    pub fn check_clocks(&self, other: &Self, now: Duration) -> Result<()> {
        /// How far apart the clocks of well-kept machines may be.
        const ALLOWED_SECONDS: u64 = 5;
        let Some((ours, theirs)) = self.clock().zip(other.clock()) else { return Ok(()) };
        let seconds = ours.max(theirs).saturating_sub(ours.min(theirs).max(now)).as_secs();
        if seconds > ALLOWED_SECONDS { Err(Error::ClockAhead { seconds }) } else { Ok(()) }
    }

    /// The step in which its keys expire: an eighth of the window. Between two multiples of it, all times are alike.
    #[inline]
    pub fn tick(&self) -> Option<Duration> {
        self.plan()?.window().map(tick_of)
    }

    /// The number of keys that have not expired by some time.
    #[inline]
    pub fn live_keys_at(&self, now: Duration) -> Option<u64> {
        self.planned()?.live_keys_at(saturating_nanoseconds(now))
    }

    /// [`contains_many`](Self::contains_many) at some time. Asking does not move the clock.
    #[inline]
    pub fn contains_many_at(&self, keys: &KeyBatch, answers: &mut [bool], now: Duration) -> Result<()> {
        let Some(table) = self.planned() else { return self.contains_many(keys, answers) };
        self.admit(keys)?;
        check_answers(keys.len(), answers)?;
        table.contains_many_at(&keys.hashes(), answers, saturating_nanoseconds(now));
        Ok(())
    }
}

/// Files.
impl AnyFilter {
    /// The bytes that every file in our own format starts with.
    pub const SIGNATURE: [u8; 8] = header::MAGIC;

    /// The length of the file in our own format that starts with `head`, or `None` if that is too little to tell.
    ///
    /// ```
    /// use maybeset::{AnyFilter, BloomFilter};
    ///
    /// let file = BloomFilter::<u64>::new(1000, 0.01)?.to_bytes()?;
    /// assert_eq!(AnyFilter::file_bytes_of(&file[..200])?, Some(file.len() as u64));
    /// assert_eq!(AnyFilter::file_bytes_of(&file[..5])?, None);
    /// assert!(AnyFilter::file_bytes_of(b"text").is_err());
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    #[inline]
    pub fn file_bytes_of(head: &[u8]) -> Result<Option<u64>> {
        if !head.iter().zip(&Self::SIGNATURE).all(|(found, expected)| found == expected) {
            return Err(FormatError::NotAFilter.into());
        }
        (head.len() >= header::HEADER_BYTES).then(|| known_kind(head)?.file_len(head)).transpose()
    }

    store_methods!(
        Untyped,
        "let mut filter = maybeset::AnyFilter::from(maybeset::BloomFilter::<u64>::from_keys([5], 0.01)?);"
    );
}

impl Store for AnyFilter {}

impl Encode for AnyFilter {
    #[inline]
    fn encoded_len(&self) -> u64 {
        match self.inside() {
            Inside::Planned(inner) => inner.table.file_len(),
            Inside::Layered(filter) => filter.encoded_len(),
            #[cfg(feature = "foreign")]
            Inside::Foreign(filter) => filter.encoded_len(),
        }
    }

    #[inline]
    fn encode(&self, sink: Sink<'_>) -> Result<()> {
        match self.inside() {
            Inside::Planned(inner) => inner.table.write_file(inner.hashing, sink),
            Inside::Layered(filter) => filter.encode(sink),
            #[cfg(feature = "foreign")]
            Inside::Foreign(filter) => filter.encode(sink),
        }
    }
}

impl Decode for AnyFilter {
    #[inline]
    fn decode(source: &mut Source<'_>) -> Result<Self> {
        match source.peek(sniff)? {
            Sniffed::Known(kind) => {
                if kind == Kind::Layered {
                    // The caller may have meant its limit for bytes, and so have gone past what buckets allow.
                    source.load.limit = source.load.limit.map(|limit| limit.min(psc1::MAX_BUCKETS));
                }
                let mut filter = Self::read(kind, source)?;
                if let Some(tuple) = filter.encoding().identified() {
                    filter.set_keys(Some(tuple))?;
                }
                Ok(filter)
            }
            #[cfg(feature = "foreign")]
            Sniffed::Foreign => ForeignFilter::read(source).map(Self::Foreign),
            #[cfg(feature = "foreign")]
            Sniffed::ParquetFile => foreign::parquet::read(source, None).map(Self::Foreign),
        }
    }
}

#[cfg(feature = "foreign")]
impl crate::container::Load {
    /// Loads the Bloom filters of one column of a Parquet file, reading only them and the footer.
    /// The name of a nested column is its path, joined by dots. It needs the `foreign` feature.
    pub fn open_column(self, path: impl AsRef<std::path::Path>, column: &str) -> Result<AnyFilter> {
        self.open_with(path.as_ref(), |source| foreign::parquet::read(source, Some(column))).map(AnyFilter::Foreign)
    }

    /// [`open_column`](Self::open_column) for the bytes of a Parquet file.
    pub fn column_from_bytes(self, bytes: &[u8], column: &str) -> Result<AnyFilter> {
        foreign::parquet::read(&mut Source::of_bytes(bytes, self), Some(column)).map(AnyFilter::Foreign)
    }
}

impl From<LayeredCuckooFilter> for AnyFilter {
    fn from(filter: LayeredCuckooFilter) -> Self {
        Self::Layered(filter)
    }
}
