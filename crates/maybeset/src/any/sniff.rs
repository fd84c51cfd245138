//! Telling the formats apart by their first bytes. Every way to load or view a file starts here.

use super::Kind;
#[cfg(feature = "foreign")]
use crate::compat::foreign;
use crate::compat::psc1;
use crate::container::header::{self, Header};
use crate::error::FormatError;
#[cfg(feature = "alloc")]
use {
    crate::container::{Decode, Source},
    crate::error::{Error, Result},
    crate::key::Key,
    crate::traits::table::{Inner, Loaded, Sealed},
};

/// What a file starts like.
#[derive(Clone, Copy)]
pub(super) enum Sniffed {
    /// A kind that has a magic number: one of ours, or PSC1.
    Known(Kind),
    /// Another program's filter, perhaps gzipped. These have no real magic number, so its length must confirm it.
    #[cfg(feature = "foreign")]
    Foreign,
    /// A whole Parquet file.
    #[cfg(feature = "foreign")]
    ParquetFile,
}

pub(super) fn sniff(head: &[u8]) -> Result<Sniffed, FormatError> {
    if head.starts_with(&header::MAGIC) {
        let code = Header::decode(head)?.kind;
        let kind = Kind::NATIVE.into_iter().find(|kind| kind.info().code == code);
        return kind.map(Sniffed::Known).ok_or(FormatError::Unknown { what: "kind", value: code.into() });
    }
    #[cfg(feature = "foreign")]
    if foreign::parquet::recognises(head) {
        return Ok(Sniffed::ParquetFile);
    } else if foreign::file::recognises(head) {
        return Ok(Sniffed::Foreign);
    }
    head.starts_with(&psc1::file::MAGIC).then_some(Sniffed::Known(Kind::Layered)).ok_or(FormatError::NotAFilter)
}

/// The kind of a file, for callers that take no foreign ones.
pub(super) fn known_kind(head: &[u8]) -> Result<Kind, FormatError> {
    match sniff(head)? {
        Sniffed::Known(kind) => Ok(kind),
        #[cfg(feature = "foreign")]
        Sniffed::Foreign | Sniffed::ParquetFile => Err(FormatError::NotAFilter),
    }
}

/// A typed filter loads here too, since refusing a file of another kind means naming that kind.
#[cfg(feature = "alloc")]
impl<F: Sealed<Key: Key, Table: Loaded>> Decode for F {
    fn decode(source: &mut Source<'_>) -> Result<Self> {
        Error::unless_same("kind", Kind::of(<F::Table as Loaded>::KIND), source.peek(known_kind)?)?;
        let Inner { hashing, table } = Loaded::read(source)?;
        Ok(F::from_inner(Inner { hashing: hashing.for_keys(<F::Key as Key>::ENCODING)?, table }))
    }
}
