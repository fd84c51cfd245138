//! Saving and loading typed filters.

use super::Filter;
use crate::file::header::Header;
use crate::file::native::{self, Parsed};
use crate::file::{Decode, Encode, Sink, Source, loading_methods, psc1, saving_methods};
use crate::kinds::{Allocated, Table};
use crate::{Error, Key, KeyHasher, Kind, Load, Result};

impl<K: ?Sized, T: Table> Filter<K, T> {
    fn header(&self) -> Header {
        let contents = self.table.contents();
        let overflow_entries = contents.overflow.map_or(0, |overflow| overflow.len() as u64);
        Header {
            plan: self.plan(),
            seed: self.seed(),
            encoding: self.encoding,
            counts: contents.counts,
            overflow_entries,
        }
    }
}

impl<K: ?Sized, T: Table> Encode for Filter<K, T> {
    fn encoded_len(&self) -> u64 {
        self.header().file_len()
    }

    fn encode(&self, sink: Sink<'_>) -> Result<()> {
        native::write(&self.header(), &self.table.contents(), sink)
    }
}

impl<K: ?Sized, T: Allocated> Filter<K, T> {
    pub(crate) fn from_parsed(Parsed { header, table, overflow }: Parsed, source: Source<'_>) -> Result<Self> {
        let table = source
            .assemble(table, overflow, |table, overflow| T::assemble(header.plan, header.counts, table, overflow))?;
        Ok(Self::of(table, KeyHasher::new(header.seed), header.encoding))
    }
}

impl<K: Key + ?Sized, T: Allocated> Decode for Filter<K, T> {
    fn decode(source: Source<'_>, load: Load) -> Result<Self> {
        if psc1::recognises(&source) {
            Error::unless_same("kind", T::KIND, Kind::Layered)?;
        }
        let mut parsed = native::parse(&source, load)?;
        Error::unless_same("kind", T::KIND, parsed.header.plan.kind())?;
        parsed.header.encoding = K::ENCODING.joined(parsed.header.encoding)?;
        Self::from_parsed(parsed, source)
    }
}

/// Saving, for every kind that one thread changes.
impl<K: ?Sized, T> Filter<K, T>
where
    Self: Encode,
{
    saving_methods!();
}

/// Loading. A file of another kind or key encoding is an [`Error::Mismatch`].
impl<K: ?Sized, T> Filter<K, T>
where
    Self: Decode + Encode,
{
    loading_methods!();
}

#[cfg(feature = "serde")]
impl<K: ?Sized, T> serde::Serialize for Filter<K, T>
where
    Self: Encode,
{
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_bytes().map_err(serde::ser::Error::custom)?)
    }
}

#[cfg(feature = "serde")]
impl<'de, K: ?Sized, T> serde::Deserialize<'de> for Filter<K, T>
where
    Self: Decode,
{
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Load::new().from_bytes(&serde_bytes::ByteBuf::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
