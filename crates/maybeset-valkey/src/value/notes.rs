//! What a key knows that its filter's file does not.

use std::ffi::CStr;

use maybeset::AnyFilter;

use super::Family;
use crate::error::{Error, Result};

/// `key notes`: restores them, in a rewritten append-only file.
pub const NOTES: &CStr = c"maybeset.notes";

/// Counts, and the settings that clients give only to see them reported.
#[derive(Clone, Copy)]
pub struct Notes {
    /// Kept here because some kinds would read their whole table to say.
    pub items: u64,
    pub deleted: u64,
    /// 0 if the filter never grows.
    pub expansion: u16,
    pub max_iterations: u16,
    pub bucket_size: u8,
    pub family: Family,
}

impl Notes {
    /// RedisBloom's defaults.
    pub fn new(family: Family) -> Self {
        Self { items: 0, deleted: 0, expansion: family.pick(2, 1), max_iterations: 20, bucket_size: 2, family }
    }

    /// Those of a filter that has come from a file.
    pub(super) fn of(family: Family, filter: &AnyFilter) -> Self {
        let is_capped = filter.plan().is_some_and(|plan| plan.memory_limit() == Some(plan.bytes()));
        let (notes, grows) = (Self::new(family), filter.kind().grows() && !is_capped);
        Self { items: filter.estimated_keys().round() as u64, expansion: notes.expansion * u16::from(grows), ..notes }
    }

    /// Six little-endian words.
    pub(super) fn encode(&self) -> Vec<u8> {
        let Self { items, deleted, expansion, max_iterations, bucket_size, family } = *self;
        let words = [family.pick(0, 1), items, deleted, expansion.into(), max_iterations.into(), bucket_size.into()];
        words.map(u64::to_le_bytes).concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let decode = || {
            let (words, []) = bytes.as_chunks() else { return None };
            let [family, items, deleted, expansion, max_iterations, bucket_size] =
                <[[u8; 8]; 6]>::try_from(words).ok()?.map(u64::from_le_bytes);
            Some(Self {
                items,
                deleted,
                expansion: expansion.try_into().ok()?,
                max_iterations: max_iterations.try_into().ok()?,
                bucket_size: bucket_size.try_into().ok()?,
                family: *[Family::Bloom, Family::Cuckoo].get(usize::try_from(family).ok()?)?,
            })
        };
        decode().ok_or(Error::of("ERR the filter's settings are damaged"))
    }
}
