//! Frozen filters whose key type is known only at run time.

use super::{AnyFilter, KeyBatch, Kind};
use crate::error::{Error, Result};
use crate::frozen::{Assembly, FrozenFilter, freeze};
use crate::key::Hashing;
use crate::sizing::Builder;
use crate::traits::table::{Inner, Sealed};

impl Builder<AnyFilter> {
    /// A frozen filter of a batch of keys, which has the builder's seed. [`build`](Self::build) gives the one
    /// of no keys, whose [`batch`](AnyFilter::batch) will do.
    #[inline]
    pub fn freeze(self, keys: KeyBatch) -> Result<AnyFilter> {
        let hashing = self.frozen_hashing(&keys)?;
        let table = freeze(&self.settings, keys.hashes, false)?;
        Ok(AnyFilter::Frozen(FrozenFilter::from_inner(Inner { hashing, table })))
    }

    /// Starts on a frozen filter of more keys than memory holds. They are `distinct` in number, and
    /// have been hashed by batches like `model`.
    #[inline]
    pub fn freezer(self, model: &KeyBatch, distinct: u64) -> Result<Freezer> {
        Ok(Freezer(Inner { hashing: self.frozen_hashing(model)?, table: Assembly::new(&self.settings, distinct)? }))
    }

    #[inline]
    fn frozen_hashing(self, keys: &KeyBatch) -> Result<Hashing> {
        Error::unless_same("kind", Kind::Frozen, Kind::of(self.settings.kind))?;
        let encoding = self.capacity(1).build()?.admit(keys)?;
        Ok(Hashing { encoding, ..keys.hashing })
    }
}

/// A frozen filter that is being built from sorted [hashes](KeyBatch::hashes). It holds about 30 MiB beside
/// the filter, and the result is the same as that of [`Builder::freeze`].
pub struct Freezer(Inner<Assembly>);

impl Freezer {
    /// Takes the next hashes, which must be distinct and in rising order.
    #[inline]
    pub fn extend(&mut self, hashes: &[u64]) -> Result<()> {
        self.0.table.extend(hashes)
    }

    /// The filter, once all the hashes have come.
    #[inline]
    pub fn finish(self) -> Result<AnyFilter> {
        let Inner { hashing, table } = self.0;
        Ok(AnyFilter::Frozen(FrozenFilter::from_inner(Inner { hashing, table: table.finish()? })))
    }
}
