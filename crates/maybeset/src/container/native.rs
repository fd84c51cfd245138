//! Our own format: a header, the kind's sections, and a checksum of them all.

use xxhash_rust::xxh3::Xxh3Default;

use super::header::{HEADER_BYTES, Header, KindFields};
use super::{Load, Sink, check_length};
use crate::encoding::Encoding;
use crate::error::{FormatError, Result};
use crate::key::Hashing;
use crate::raw::{Hashes, read_word, words};
use crate::sizing::KindInfo;
#[cfg(feature = "alloc")]
use {super::Source, crate::raw::Buffer};

pub(crate) const CHECKSUM_BYTES: usize = 8;

/// Pieces of this size stay in the cache, so they are read from memory once for both the checksum and the sink.
const PIECE_BYTES: usize = 256 << 10;

/// Something for each of a file's sections, in order. Those that a kind does not use are empty.
pub(crate) type Sections<T> = [T; 4];

/// A kind's part of a header, decoded. That is enough to find the file's sections, check them, and ask them in place.
pub trait Stored: Copy {
    /// The kind that has such files.
    const KIND: &'static KindInfo;
    /// The flags that it knows.
    const FLAGS: u8;

    /// Checks the fields that the kind uses. It must bound the lengths, so that their sum cannot wrap.
    fn read(fields: &KindFields) -> Result<Self, FormatError>;

    /// The fields to write.
    fn fields(&self) -> KindFields;

    /// The bytes in each section, which are whole words.
    fn lengths(&self) -> Sections<u64>;

    /// Checks that the sections agree with the header and with each other. This may read all of them.
    fn verify(&self, sections: Sections<&[u8]>) -> Result<(), FormatError>;

    /// Learns whatever else the two calls below need, without reading the table.
    fn prepare(&mut self, _sections: Sections<&[u8]>) -> Result<(), FormatError> {
        Ok(())
    }

    /// Whether the key may be present.
    fn contains(&self, sections: Sections<&[u8]>, hash: u64) -> bool;

    /// Answers for a batch.
    fn contains_many(&self, sections: Sections<&[u8]>, hashes: &dyn Hashes, answers: &mut [bool]);

    /// The length of the whole file.
    fn file_len(&self) -> u64 {
        (HEADER_BYTES + CHECKSUM_BYTES) as u64 + self.lengths().iter().sum::<u64>()
    }

    /// The bytes that count against a caller's limit.
    fn size(&self) -> u64 {
        self.file_len()
    }

    /// The sections of a whole file of that length.
    #[inline(always)]
    fn sections<'a>(&self, file: &'a [u8]) -> Sections<&'a [u8]> {
        let mut rest = &file[HEADER_BYTES..];
        self.lengths().map(|len| rest.split_off(..len as usize).expect("the file's length has been checked"))
    }
}

/// The kind's reading of a header, if the caller's limit allows its file.
fn admit<S: Stored>(header: &Header, load: Load) -> Result<S> {
    debug_assert_eq!(header.kind, S::KIND.code);
    if header.fields.flags & !S::FLAGS != 0 {
        return Err(FormatError::Unknown { what: "flags", value: header.fields.flags.into() }.into());
    }
    let stored = S::read(&header.fields)?;
    // Whatever the kind has passed over must be what it would have written: zeros, mostly.
    FormatError::unless_all([(stored.fields() == header.fields, "header")])?;
    load.check_bytes(stored.size()).map(|()| stored)
}

/// The length of the file of the kind `S` that starts with this header.
#[cfg(feature = "alloc")]
pub(crate) fn file_len<S: Stored>(head: &[u8]) -> Result<u64> {
    admit(&Header::decode(head)?, Load::new()).map(|stored: S| stored.file_len())
}

fn verify(header: &Header, stored: &impl Stored, sections: Sections<&[u8]>, checksum: &[u8]) -> Result<()> {
    let mut sum = Xxh3Default::new();
    sum.update(&header.encode()?);
    sections.iter().for_each(|section| sum.update(section));
    if sum.digest() != read_word(checksum, 0) {
        return Err(FormatError::Checksum.into());
    }
    stored.verify(sections)?;
    let is_empty = || sections.iter().all(|section| words(section).all(|word| word == 0));
    Ok(FormatError::unless_all([(header.hashing.encoding != Encoding::Undecided || is_empty(), "key encoding")])?)
}

/// Checks a whole file of the kind `S`, without allocating, and makes ready to ask it in place.
pub(crate) fn view<S: Stored>(file: &[u8], load: Load) -> Result<(Hashing, S)> {
    let header = Header::decode(file)?;
    let mut stored: S = admit(&header, load)?;
    check_length(stored.file_len(), file.len() as u64)?;
    let sections = stored.sections(file);
    if load.verify {
        verify(&header, &stored, sections, &file[file.len() - CHECKSUM_BYTES..])?;
    }
    stored.prepare(sections)?;
    Ok((header.hashing, stored))
}

/// Reads and checks a file of the kind `S`. Each section gets a buffer of its own, so that one which
/// is only read while loading takes no memory afterwards.
#[cfg(feature = "alloc")]
pub(crate) fn read<S: Stored>(source: &mut Source<'_>) -> Result<(Hashing, S, Sections<Buffer>)> {
    let header = source.peek(Header::decode)?;
    let stored: S = admit(&header, source.load)?;
    source.expect(stored.file_len())?;
    let mut start = HEADER_BYTES as u64;
    let mut next = |len| {
        start += len;
        source.take(start - len, len)
    };
    let [a, b, c, d] = stored.lengths();
    let (sections, checksum) = ([next(a)?, next(b)?, next(c)?, next(d)?], next(CHECKSUM_BYTES as u64)?);
    if source.load.verify {
        verify(&header, &stored, sections.each_ref().map(|section| &**section), &checksum)?;
    }
    let [a, b, c, d] = sections.map(|section| section.into_buffer());
    Ok((header.hashing, stored, [a?, b?, c?, d?]))
}

/// Hands `sink` a file up to its checksum. Nothing is handed over if the header cannot be written.
pub(crate) fn write<S: Stored>(hashing: Hashing, stored: &S, sections: Sections<&[u8]>, sink: Sink<'_>) -> Result<()> {
    write_with(hashing, stored, &|sink| sections.into_iter().try_for_each(sink), sink)
}

/// [`write`], where `sections` hands over their bytes in as many parts as it likes.
pub(crate) fn write_with<S: Stored>(
    hashing: Hashing,
    stored: &S,
    sections: &dyn Fn(Sink<'_>) -> Result<()>,
    sink: Sink<'_>,
) -> Result<()> {
    sink(&Header { kind: S::KIND.code, hashing, fields: stored.fields() }.encode()?)?;
    sections(sink)
}

/// Hands `sink` what `contents` writes, and then the checksum, which makes a file of `len` bytes.
pub(crate) fn with_checksum(len: u64, contents: &dyn Fn(Sink<'_>) -> Result<()>, sink: Sink<'_>) -> Result<()> {
    let (mut sum, mut written) = (Xxh3Default::new(), CHECKSUM_BYTES as u64);
    contents(&mut |part| {
        written += part.len() as u64;
        part.chunks(PIECE_BYTES).try_for_each(|piece| {
            sum.update(piece);
            sink(piece)
        })
    })?;
    debug_assert_eq!(written, len);
    sink(&sum.digest().to_le_bytes())
}
