//! Merging two cuckoo tables: a sum of their copies or, once either has skipped a key, a union.

use super::codec::with_codec;
use super::{Cuckoo, Entry, Resize};
use crate::error::Result;
use crate::traits::table::{Mergeable, check_raise};

impl<A: Resize> Mergeable for Cuckoo<A> {
    fn try_merge(&mut self, other: &Self) -> Result<()> {
        self.try_merge_at(other, self.plan.rate)
    }

    fn try_merge_at(&mut self, other: &Self, rate: f64) -> Result<()> {
        check_raise(&self.plan, rate)?;
        *self = self.merged(other, rate)?;
        self.plan.rate = rate;
        Ok(())
    }
}

impl<A: Resize> Cuckoo<A> {
    /// A table with the keys of both, unless its rate could pass `allowed`. It is built aside, so that running
    /// out of memory halfway changes nothing.
    pub(crate) fn merged(&self, other: &Self, allowed: f64) -> Result<Self> {
        A::check_like(self, other)?;
        let marked = self.counts.marked || other.counts.marked;
        let news = marked.then(|| self.lacks(other)).transpose()?;
        let other = news.as_ref().unwrap_or(other);
        let adds_nothing = marked && other.counts.entries == 0;
        let mut merged = if adds_nothing { self.try_clone()? } else { A::merged(self, other, allowed)? };
        merged.counts.len = self.counts.len.saturating_add(other.counts.len);
        merged.counts.marked = marked;
        merged.counts.has_surplus |= other.counts.has_surplus && !adds_nothing;
        Ok(merged)
    }

    /// The entries of `other` that none of ours stands for, in a table as large as the larger of the two.
    fn lacks(&self, other: &Self) -> Result<Self> {
        let buckets = self.scheme.buckets().max(other.scheme.buckets());
        let resized = (self.scheme.buckets() < buckets).then(|| A::grown_to(self, buckets, &self.plan)).transpose()?;
        let (ours, mut news) = (resized.as_ref().unwrap_or(self).query(), A::grown_to(other, buckets, &self.plan)?);
        let mut entries = 0;
        for bucket in 0..buckets {
            for value in news.query().values(bucket).into_iter().filter(|&value| value != 0) {
                if ours.stands_for(Entry { bucket, value }) {
                    with_codec!(A, news.scheme.packing(), |codec| codec.replace(&mut *news.bytes, bucket, value, 0));
                } else {
                    entries += 1;
                }
            }
        }
        let spilled = core::mem::take(&mut news.overflow);
        for (entry, _) in spilled.iter().filter(|&(entry, _)| !ours.stands_for(entry)) {
            entries += u64::from(news.overflow.add(entry, 1)?);
        }
        // Doubling may have copied some of them.
        (news.counts.entries, news.counts.len) = (entries, entries.min(other.counts.len));
        Ok(news)
    }
}
