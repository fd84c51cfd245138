//! Reading parts of a filter's file without building the whole.

use core::fmt;

use xxhash_rust::xxh3::Xxh3Default;

use super::AnyFilter;
use super::filter::Inside;
use crate::container::Store;
use crate::container::native::CHECKSUM_BYTES;
use crate::error::{Error, Result};

/// Reads any range of the file that a filter would save, for a program that cannot pause to write it all.
///
/// It keeps the checksum of the bytes that it has passed, so it serves one filter, until that changes.
///
/// ```
/// use maybeset::{AnyFilter, BloomFilter, RangeReader};
///
/// let mut filter = AnyFilter::from(BloomFilter::<u64>::from_keys(0..1000, 0.01)?);
/// let (mut reader, mut file, mut piece) = (RangeReader::default(), Vec::<u8>::new(), [0; 100]);
/// while let len @ 1.. = reader.read_at(&mut filter, file.len() as u64, &mut piece)? {
///     file.extend(&piece[..len]);
/// }
/// assert_eq!(file, filter.to_bytes()?);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct RangeReader {
    sum: Xxh3Default,
    /// The leading bytes that are in the sum.
    summed: u64,
}

impl RangeReader {
    /// Fills `out` with the bytes from `offset`, as far as the file goes, and returns how many that was.
    ///
    /// It takes time for those bytes, for any before them that it has not yet passed, and for the filter's
    /// overflow. If a table is in the middle of doubling, the first call finishes that.
    #[inline]
    pub fn read_at(&mut self, filter: &mut AnyFilter, offset: u64, out: &mut [u8]) -> Result<usize> {
        filter.planned_mut().into_iter().for_each(|inner| inner.table.finish_growth());
        let Inside::Planned(inner) = filter.inside() else {
            return Err(Error::Unsupported("only a file in our own format can be read in ranges"));
        };
        let file_len = Store::file_bytes(filter);
        let (start, end) = (offset.min(file_len), offset.saturating_add(out.len() as u64).min(file_len));
        let mut copy = |at: u64, part: &[u8]| {
            let wanted = within(at, part, start, end);
            out[(at.clamp(start, end) - start) as usize..][..wanted.len()].copy_from_slice(wanted);
        };
        let mut at = 0;
        inner.table.write(inner.hashing, &mut |part| {
            let fresh = within(at, part, self.summed, end);
            self.sum.update(fresh);
            self.summed += fresh.len() as u64;
            copy(at, part);
            at += part.len() as u64;
            Ok(())
        })?;
        copy(file_len - CHECKSUM_BYTES as u64, &self.sum.digest().to_le_bytes());
        Ok((end - start) as usize)
    }
}

/// The bytes from `start` to `end` of a file that are in `part`, which starts `at` some offset.
fn within(at: u64, part: &[u8], start: u64, end: u64) -> &[u8] {
    let index = |offset: u64| offset.saturating_sub(at).min(part.len() as u64) as usize;
    &part[index(start.min(end))..index(end)]
}

impl fmt::Debug for RangeReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RangeReader").field("summed", &self.summed).finish_non_exhaustive()
    }
}
