//! Taking in a filter's file, a chunk at a time.

use maybeset::{AnyFilter, FormatError};

use super::limits::{limited, reserve};
use super::{Family, Held, Notes, Value};
use crate::clock;
use crate::error::{EXISTS, Error, Result};
use crate::server::Role;

/// More than any header takes.
const HEAD_BYTES: usize = 1024;

/// The start of a file.
#[derive(Default)]
pub(super) struct Upload {
    bytes: Vec<u8>,
    /// That of the whole file, once its header is here.
    len: Option<u64>,
}

/// The length of a file that starts like this, if that is enough to say.
fn file_len(head: &[u8]) -> Result<Option<u64>> {
    AnyFilter::file_bytes_of(head).map_err(|cause| match cause {
        maybeset::Error::Format(FormatError::NotAFilter) => {
            Error::of("ERR the data is not a maybeset file. A dump from another Bloom module cannot be loaded")
        }
        cause => cause.into(),
    })
}

impl Upload {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn memory(&self) -> usize {
        self.bytes.capacity()
    }

    pub(super) fn unfinished(&self) -> Error {
        format!("ERR the filter is still being loaded: {} bytes have come so far", self.bytes.len()).into()
    }

    /// Adds the next bytes, and returns the filter if they complete it. A failure changes nothing.
    pub(super) fn push(&mut self, chunk: &[u8], family: Family, role: Role) -> Result<Option<AnyFilter>> {
        let (had, end) = (self.bytes.len(), (self.bytes.len() + chunk.len()) as u64);
        let head = || self.bytes.iter().chain(chunk).take(HEAD_BYTES).copied().collect::<Vec<_>>();
        let len = self.len.map_or_else(|| file_len(&head()), |len| Ok(Some(len)))?;
        match len {
            Some(expected) if end > expected => {
                return Err(maybeset::Error::from(FormatError::Length { expected, found: end }).into());
            }
            // All the room is taken now, so that a file which cannot fit fails at once, and no chunk moves the others.
            Some(len) => reserve(role, &mut self.bytes, len)?,
            None => {}
        }
        self.bytes.extend_from_slice(chunk);
        if Some(end) != len {
            self.len = len;
            return Ok(None);
        }
        self.finish(family, role).map(Some).inspect_err(|_| self.bytes.truncate(had))
    }

    fn finish(&self, family: Family, role: Role) -> Result<AnyFilter> {
        let filter = limited(role, None, || AnyFilter::from_bytes(&self.bytes))?;
        if family == Family::Cuckoo && !filter.kind().removes() {
            return Err(format!("ERR a {} filter cannot delete: load it with BF.LOADCHUNK", filter.kind()).into());
        }
        clock::watch(&filter);
        Ok(filter)
    }
}

impl Value {
    /// A value with the first chunk of a file, which its iterator says ends at `end`.
    pub fn from_chunk(family: Family, end: u64, chunk: &[u8], role: Role) -> Result<Self> {
        let mut value = Self::new(Held::Loading(Upload::default()), Notes::new(family));
        Self::made(value.load_chunk(end, chunk, role).map(|()| value), family, role)
    }

    /// Adds the next chunk. The first one starts the load again.
    pub fn load_chunk(&mut self, end: u64, chunk: &[u8], role: Role) -> Result<()> {
        let (family, Held::Loading(upload)) = (self.notes.family, &mut self.held) else { return Err(EXISTS) };
        let (had, mut fresh) = (upload.bytes.len() as u64, Upload::default());
        let target = match end.checked_sub(chunk.len() as u64) {
            Some(0) => &mut fresh,
            Some(start) if start == had => &mut *upload,
            // RedisBloom numbers its header 1.
            None if end == 1 && !chunk.starts_with(&AnyFilter::SIGNATURE) => {
                return Err(Error::of(
                    "ERR this is a dump from RedisBloom, whose hash is not ours: add the items again",
                ));
            }
            _ => {
                let cause = format!("the key has {had} bytes, so the iterator should be {}", had + chunk.len() as u64);
                return Err(format!("ERR a chunk is missing or out of order: {cause}").into());
            }
        };
        match target.push(chunk, family, role)? {
            Some(filter) => (self.notes, self.held) = (Notes::of(family, &filter), Held::of(filter)),
            None if end == chunk.len() as u64 => *upload = fresh,
            None => {}
        }
        Ok(())
    }
}
