//! Where a file's bytes come from: memory, a file or a stream. Every format's reader takes them from here.

#[cfg(feature = "std")]
use alloc::vec::Vec;
use core::ops::Deref;
#[cfg(feature = "std")]
use std::fs::File;
#[cfg(feature = "std")]
use std::io::{Read, Seek, SeekFrom};

use super::{Load, check_length};
use crate::error::{FormatError, Result};
use crate::raw::Buffer;

/// The bytes of one filter's file.
pub struct Source<'a> {
    pub(crate) load: Load,
    origin: Origin<'a>,
    /// The start of a file or a stream, as far as its header has needed.
    #[cfg(feature = "std")]
    head: Vec<u8>,
    /// The length that the header implies.
    expected: u64,
}

pub(super) enum Origin<'a> {
    Memory(&'a [u8]),
    /// A regular file, and its length.
    #[cfg(feature = "std")]
    File(&'a File, u64),
    /// It is never read past the filter's end, and its parts must be taken in order.
    #[cfg(feature = "std")]
    Stream(&'a mut dyn Read),
}

/// A part of a file.
pub(crate) enum Part<'a> {
    Borrowed(&'a [u8]),
    /// Read or mapped for this filter alone, so a table can stay where it is.
    Owned(Buffer),
}

impl<'a> Source<'a> {
    pub(crate) fn of_bytes(bytes: &'a [u8], load: Load) -> Self {
        Self::new(Origin::Memory(bytes), load)
    }

    pub(super) fn new(origin: Origin<'a>, load: Load) -> Self {
        Self {
            load,
            origin,
            #[cfg(feature = "std")]
            head: Vec::new(),
            expected: 0,
        }
    }

    /// The whole length, which a stream does not have.
    pub(crate) fn len(&self) -> Option<u64> {
        match self.origin {
            Origin::Memory(bytes) => Some(bytes.len() as u64),
            #[cfg(feature = "std")]
            Origin::File(_, len) => Some(len),
            #[cfg(feature = "std")]
            Origin::Stream(_) => None,
        }
    }

    /// The length that [`expect`](Self::expect) was given.
    pub(super) fn expected(&self) -> u64 {
        self.expected
    }

    /// The first `len` bytes or more, or all that there are. It must be called before any part is taken.
    #[cfg_attr(not(feature = "std"), expect(unused_variables))]
    fn head(&mut self, len: u64) -> Result<&[u8]> {
        match &mut self.origin {
            Origin::Memory(bytes) => Ok(bytes),
            #[cfg(feature = "std")]
            Origin::File(file, _) => read_up_to(file, len, &mut self.head).map(|()| &self.head[..]),
            #[cfg(feature = "std")]
            Origin::Stream(reader) => read_up_to(reader, len, &mut self.head).map(|()| &self.head[..]),
        }
    }

    /// What `parse` makes of the start of the file. If it fails for want of bytes, it gets as many as it asks for.
    pub(crate) fn peek<T>(&mut self, parse: impl Fn(&[u8]) -> Result<T, FormatError>) -> Result<T> {
        /// Enough to tell the formats apart, and less than any filter has.
        const MAGIC_BYTES: u64 = 8;
        let (mut wanted, mut had) = (MAGIC_BYTES, None);
        loop {
            let head = self.head(wanted)?;
            match parse(head) {
                Err(FormatError::Length { expected, .. }) if had.replace(head.len()) != Some(head.len()) => {
                    wanted = expected
                }
                parsed => return Ok(parsed?),
            }
        }
    }

    /// Takes note of the length that the header implies. Where the real one is known, the two must
    /// agree, so that no lying header leads to a large allocation.
    pub(crate) fn expect(&mut self, len: u64) -> Result<()> {
        self.expected = len;
        Ok(check_length(len, self.len().unwrap_or(len))?)
    }

    /// The `len` bytes from `start`, mapped if the caller has asked for that.
    pub(crate) fn take(&mut self, start: u64, len: u64) -> Result<Part<'a>> {
        #[cfg(feature = "mmap")]
        if let Origin::File(file, file_len) = self.origin
            && self.load.mapped
            && len >= crate::raw::PAGE_BYTES
            && start + len <= file_len
        {
            return Buffer::map(file, start, len).map(Part::Owned);
        }
        let part = self.take_up_to(start, len)?;
        let found = start + part.len() as u64;
        if found < start + len {
            return Err(FormatError::Length { expected: self.expected.max(start + len), found }.into());
        }
        Ok(part)
    }

    /// The `most` bytes from `start`, or as many of them as there are.
    pub(crate) fn take_up_to(&mut self, start: u64, most: u64) -> Result<Part<'a>> {
        let len = self.len().map_or(most, |len| most.min(len.saturating_sub(start)));
        match &mut self.origin {
            _ if len == 0 => Ok(Part::Borrowed(&[])),
            Origin::Memory(bytes) => Ok(Part::Borrowed(&bytes[start as usize..][..len as usize])),
            #[cfg(feature = "std")]
            Origin::File(file, _) => {
                let mut buffer = Buffer::zeroed(len)?;
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(&mut buffer)?;
                Ok(Part::Owned(buffer))
            }
            #[cfg(feature = "std")]
            Origin::Stream(reader) => {
                // Nothing vouches for the header, so memory grows only as bytes arrive.
                let peeked = usize::try_from(start).ok().and_then(|start| self.head.get(start..)).unwrap_or_default();
                let mut bytes = peeked[..len.min(peeked.len() as u64) as usize].to_vec();
                read_up_to(reader, len, &mut bytes)?;
                Buffer::copy_of(&bytes).map(Part::Owned)
            }
        }
    }
}

/// Appends to `bytes` until it has `len` of them, or the reader ends.
#[cfg(feature = "std")]
fn read_up_to(reader: impl Read, len: u64, bytes: &mut Vec<u8>) -> Result<()> {
    reader.take(len.saturating_sub(bytes.len() as u64)).read_to_end(bytes)?;
    Ok(())
}

impl Part<'_> {
    pub(crate) fn into_buffer(self) -> Result<Buffer> {
        match self {
            Self::Borrowed(bytes) => Buffer::copy_of(bytes),
            Self::Owned(buffer) => Ok(buffer),
        }
    }
}

impl Deref for Part<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Owned(buffer) => buffer,
        }
    }
}
