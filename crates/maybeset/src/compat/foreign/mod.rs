//! The Bloom filters of other programs, bit for bit.
//!
//! [`hash`] turns a key into words, [`cells`] turns those into bits of a [`table`], and [`file`]
//! wraps the table in its format's [`header`]. [`parquet`] finds the tables inside a Parquet file.

mod cells;
pub(crate) mod file;
pub(crate) mod hash;
mod header;
pub(crate) mod parquet;
mod shape;
mod table;

use alloc::vec::Vec;
use core::{fmt, slice};

use hash::ForeignHasher;
use parquet::Column;
use table::Table;

use crate::compat::Format;
use crate::error::{BatchError, Error, Result};
use crate::raw::Buffer;
use crate::sizing::{DEFAULT_RATE, Settings};
use crate::traits::table::Mergeable;

/// A Bloom filter in the format of Parquet, Guava, Spark or DCSO, or the filters of one column of a
/// Parquet file. It lives in [`AnyFilter::Foreign`](crate::AnyFilter::Foreign), which takes the keys.
/// It needs the `foreign` feature.
///
/// Loading recognises these formats by content. None records the type of its keys, and a wrong guess
/// would answer "no" to all of them, so keys are refused until
/// [`set_keys`](crate::AnyFilter::set_keys) has named it. Merging and describing need no key type.
///
/// ```
/// use maybeset::{AnyFilter, AnyKey, Encoding, KeyBatch, Kind};
///
/// // Keys can be hashed before their number is known.
/// let mut keys = KeyBatch::for_kind(Kind::Guava, Encoding::Integer, 0)?;
/// keys.extend(&[3, 5, 8])?;
/// let mut built = AnyFilter::builder(Kind::Guava, Encoding::Integer).capacity(keys.len() as u64).build()?;
/// built.insert_many(&keys)?;
///
/// let mut loaded = AnyFilter::from_bytes(&built.to_bytes()?)?;
/// assert_eq!(loaded.kind(), Kind::Guava);
/// assert!(!loaded.kind().has_checksum());
/// assert_eq!(loaded.foreign().map(|filter| filter.bits()), Some(64));
/// assert!(loaded.contains(AnyKey::Integer(5)).is_err());
/// loaded.set_keys(Encoding::from_name("int"))?;
/// assert!(loaded.contains(AnyKey::Typed(b"5"))?);
/// # Ok::<(), maybeset::Error>(())
/// ```
///
/// A whole Parquet file loads too, read-only, with the key type that its schema gives:
///
/// ```no_run
/// use maybeset::{AnyFilter, AnyKey, Load};
///
/// let only = AnyFilter::load("events.parquet")?; // if one column has filters
/// let named = Load::new().open_column("events.parquet", "user.id")?;
/// named.contains(AnyKey::Typed(b"42"))?;
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct ForeignFilter {
    pub(crate) hasher: ForeignHasher,
    body: Body,
}

#[derive(Clone, PartialEq)]
enum Body {
    /// A filter that is a file of its own, and the data attached to it.
    Alone(Table, Buffer),
    Column(Column),
}

const READ_ONLY: Error =
    Error::Unsupported("the filters inside a Parquet file can only be asked, not changed or saved");

impl ForeignFilter {
    /// The bits in the table, or in all the tables of a Parquet column: the textbook's `m`.
    pub fn bits(&self) -> u64 {
        self.tables().iter().map(|table| table.header.shape.bits).sum()
    }

    /// The bits that a key sets: the textbook's `k`.
    pub fn hashes(&self) -> u32 {
        self.tables().first().map_or(cells::LANES, |table| table.header.shape.hashes)
    }

    /// The number of keys that it was built for. Only DCSO files record it, so other loaded filters
    /// have none until [`set_promise`](crate::AnyFilter::set_promise).
    pub fn capacity(&self) -> Option<u64> {
        Some(self.table().ok()?.promise?.capacity)
    }

    /// The false-positive rate that it was built for, on the same terms as [`capacity`](Self::capacity).
    pub fn rate(&self) -> Option<f64> {
        Some(self.table().ok()?.promise?.rate)
    }

    /// The bytes that follow a DCSO filter in its file. Saving keeps them.
    pub fn attached_data(&self) -> &[u8] {
        if let Body::Alone(_, attached) = &self.body { attached } else { &[] }
    }

    /// Replaces the bytes that follow a DCSO filter, with 64 MiB at most.
    pub fn set_attached_data(&mut self, data: &[u8]) -> Result<()> {
        file::check_attached(data.len() as u64)?;
        *self.dcso()?.1 = Buffer::copy_of(data)?;
        Ok(())
    }

    /// Whether it is saved gzipped, as a DCSO filter that was loaded so is.
    pub fn is_gzipped(&self) -> bool {
        matches!(&self.body, Body::Alone(table, _) if table.header.gzipped)
    }

    /// Chooses whether a DCSO filter is saved gzipped.
    pub fn set_gzipped(&mut self, gzipped: bool) -> Result<()> {
        self.dcso().map(|(table, _)| table.header.gzipped = gzipped)
    }

    /// The column that these filters are of, if they come from a Parquet file.
    pub fn column(&self) -> Option<&Column> {
        if let Body::Column(column) = &self.body { Some(column) } else { None }
    }

    pub(crate) fn format(&self) -> Format {
        self.hasher.format
    }

    pub(crate) fn build(format: Format, settings: &Settings) -> Result<Self> {
        let hasher = ForeignHasher::new(format, settings.seed)?.with_keys(settings.encoding)?;
        settings.check()?;
        let missing = Error::InvalidArgument("a foreign format needs a capacity, and takes no memory budget");
        let capacity = settings.capacity.filter(|_| settings.memory.is_none()).ok_or(missing)?;
        let rate = settings.rate.unwrap_or(DEFAULT_RATE);
        let table = Table::sized(format, hasher.seed, capacity, rate)?;
        Ok(Self { hasher, body: Body::Alone(table, Buffer::zeroed(0)?) })
    }

    fn tables(&self) -> &[Table] {
        match &self.body {
            Body::Alone(table, _) => slice::from_ref(table),
            Body::Column(column) => &column.tables,
        }
    }

    fn table(&self) -> Result<&Table> {
        if let Body::Alone(table, _) = &self.body { Ok(table) } else { Err(READ_ONLY) }
    }

    fn table_mut(&mut self) -> Result<&mut Table> {
        if let Body::Alone(table, _) = &mut self.body { Ok(table) } else { Err(READ_ONLY) }
    }

    fn dcso(&mut self) -> Result<(&mut Table, &mut Buffer)> {
        match &mut self.body {
            Body::Alone(table, attached) if self.hasher.format == Format::Dcso => Ok((table, attached)),
            _ => Err(Error::Unsupported("only DCSO filters take attached data or gzip")),
        }
    }

    pub(crate) fn set_promise(&mut self, capacity: Option<u64>, rate: f64) -> Result<()> {
        self.table_mut()?.set_promise(capacity, rate)
    }

    fn excludes_nothing(&self) -> bool {
        self.column().is_some_and(|column| column.unfiltered_row_groups() > 0)
    }

    pub(crate) fn seed(&self) -> u64 {
        self.hasher.seed.into()
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.tables().iter().map(|table| table.bytes.len()).sum()
    }

    pub(crate) fn estimated_keys(&self) -> f64 {
        self.tables().iter().fold(0.0, |keys, table| keys + table.estimated_keys())
    }

    pub(crate) fn current_rate(&self) -> f64 {
        let start = f64::from(self.excludes_nothing());
        self.tables().iter().fold(start, |rate, table| rate + (1.0 - rate) * table.current_rate())
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let body = match &self.body {
            Body::Alone(table, attached) => Body::Alone(table.try_clone()?, Buffer::copy_of(attached)?),
            Body::Column(column) => Body::Column(column.try_clone()?),
        };
        Ok(Self { hasher: self.hasher, body })
    }

    pub(crate) fn contains(&self, key: crate::key::AnyKey<'_>) -> Result<bool> {
        let hash = self.hasher.hash(key, &mut Vec::new())?;
        let in_range = self.column().is_none() || hash != hash::OUT_OF_RANGE;
        Ok(in_range && (self.excludes_nothing() || self.tables().iter().any(|table| table.contains(hash))))
    }

    pub(crate) fn contains_many(&self, words: &[u64], answers: &mut [bool]) {
        if self.column().is_none() || self.hasher.words() == 1 {
            return self.ask_tables(words, answers);
        }
        // The second word only marks keys that are out of range, and the tables take the first alone.
        let mut firsts = [0; 1024];
        for (hashes, answers) in words.as_chunks().0.chunks(firsts.len()).zip(answers.chunks_mut(firsts.len())) {
            firsts.iter_mut().zip(hashes).for_each(|(first, hash)| *first = hash[0]);
            self.ask_tables(&firsts[..hashes.len()], answers);
            answers.iter_mut().zip(hashes).for_each(|(answer, &hash)| *answer &= hash != hash::OUT_OF_RANGE);
        }
    }

    fn ask_tables(&self, words: &[u64], answers: &mut [bool]) {
        answers.fill(self.excludes_nothing());
        if !self.excludes_nothing() {
            self.tables().iter().for_each(|table| table.mark_present(words, answers));
        }
    }

    pub(crate) fn insert(&mut self, key: crate::key::AnyKey<'_>) -> Result<()> {
        let hash = self.hasher.hash(key, &mut Vec::new())?;
        self.table_mut()?.insert(hash)
    }

    /// Inserts keys in order, and sets each of the answers, if there are any, to whether its key was new.
    pub(crate) fn insert_many(&mut self, words: &[u64], answers: &mut [bool]) -> Result<(), BatchError> {
        self.table_mut().map_err(|cause| cause.after(0))?.insert_many(words, answers)
    }

    pub(crate) fn clear(&mut self) -> Result<()> {
        self.table_mut().map(Table::clear)
    }
}

impl Mergeable for ForeignFilter {
    fn try_merge(&mut self, other: &Self) -> Result<()> {
        let (theirs, hasher) = (other.table()?, self.hasher.joined(other.hasher)?);
        self.table_mut()?.merge(theirs)?;
        self.hasher = hasher;
        Ok(())
    }
}

impl fmt::Debug for ForeignFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ForeignFilter")
            .field("kind", &self.hasher.format)
            .field("keys", &self.hasher.encoding())
            .field("bits", &self.bits())
            .field("hashes", &self.hashes())
            .finish_non_exhaustive()
    }
}
