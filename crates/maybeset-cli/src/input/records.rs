//! Turning the values found in each record into hashed keys.

use std::ops::Range;

use maybeset::{AnyKey, Encoding, FieldTypes, KeyBatch};
use regex::bytes::Regex;

use super::Layout;
use super::fault::{Fault, quoted};

/// Each key takes eight bytes or more, so a line of tiny keys would otherwise need many times its own size.
const MAX_KEYS_PER_RECORD: usize = 10_000_000;

/// What a command does with the keys, which decides what it can accept.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Looks them up.
    Ask,
    /// Looks them up, and prints their text.
    AskAndShow,
    /// Puts them in a filter, or takes them out.
    Store,
    /// Drops the records that repeat one.
    Dedup {
        /// The hash that stands for an empty line, which is a line like any other even among integers and digests.
        empty_line: u64,
    },
}

/// A record's place in the text, and where its keys end among the batch's.
///
/// The limits on a record keep all three within 32 bits.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub start: u32,
    pub end: u32,
    pub keys_end: u32,
}

/// What has been found in a batch's text.
#[derive(Clone)]
pub(super) struct Records {
    pub header: Option<Range<usize>>,
    pub entries: Vec<Entry>,
    pub keys: KeyBatch,
    /// Whether every record has exactly one key.
    pub one_key_each: bool,
    /// The records that `--skip-bad` let pass, and what was wrong with the first.
    pub skipped: u64,
    pub first_skipped: Option<Fault>,
    pub found: Found,
    pub purpose: Purpose,
    skip_bad: bool,
    /// Whether a value can be hashed as it stands, with nothing to match, keep or look for in it.
    direct: bool,
}

/// The keys of the record under way. They are held apart until the whole record is known to be good.
#[derive(Clone)]
pub(super) struct Found {
    keys: KeyBatch,
    pattern: Option<Regex>,
    refuses_nul: bool,
    /// For each field of a key, whether it is text, in which blanks alone are a value.
    text_fields: Vec<bool>,
    /// A bit for each field that has ever had a value, be it only a JSON `null`.
    pub filled_fields: u32,
    /// The text of all the batch's keys, if it will be printed.
    pub spellings: Option<Spellings>,
}

/// Strings end to end, and where each ends.
#[derive(Clone, Default)]
pub(super) struct Spellings {
    text: Vec<u8>,
    ends: Vec<u32>,
}

impl Records {
    pub fn new(keys: KeyBatch, purpose: Purpose, layout: &Layout) -> Self {
        let found = Found {
            keys: keys.clone(),
            pattern: layout.pattern.clone(),
            refuses_nul: !matches!(purpose, Purpose::Ask | Purpose::AskAndShow),
            text_fields: text_fields(keys.encoding()),
            filled_fields: 0,
            spellings: (purpose == Purpose::AskAndShow).then(Spellings::default),
        };
        Self {
            header: None,
            entries: Vec::new(),
            keys,
            one_key_each: true,
            skipped: 0,
            first_skipped: None,
            found,
            purpose,
            skip_bad: layout.skip_bad,
            direct: false,
        }
    }

    pub fn clear(&mut self) {
        (self.header, self.one_key_each, self.skipped, self.first_skipped) = (None, true, 0, None);
        self.entries.clear();
        self.keys.clear();
    }

    /// Gets ready for the records of `text`. One search of it all for a NUL is far quicker than one for each key.
    pub fn prepare(&mut self, text: &[u8], terminator: u8) {
        let has_nul = self.found.refuses_nul && terminator != 0 && memchr::memchr(0, text).is_some();
        self.direct = !has_nul && self.found.pattern.is_none() && self.found.spellings.is_none();
    }

    /// Whether blanks alone make a key, as they do only in a filter of exact text.
    pub fn blanks_count(&self) -> bool {
        self.keys.encoding() == Encoding::Bytes
    }

    /// Takes in a record with one value, which is a piece of the text and not empty.
    #[inline(always)]
    pub fn push(&mut self, span: Range<usize>, value: &[u8]) -> Result<(), Fault> {
        if self.direct && self.keys.push(AnyKey::Typed(value)).is_ok() {
            self.close(span, 1);
            return Ok(());
        }
        self.push_found(span, |found| found.take_exact(value))
    }

    /// Takes in a record with any number of values, which `find` gives. If that fails, the record is a bad one.
    #[inline(never)]
    pub fn push_found(
        &mut self,
        span: Range<usize>,
        find: impl FnOnce(&mut Found) -> Result<(), String>,
    ) -> Result<(), Fault> {
        self.found.keys.clear();
        if let Some(spellings) = &mut self.found.spellings {
            spellings.truncate(self.keys.len());
        }
        match find(&mut self.found).and_then(|()| self.accept_found()) {
            Ok(()) => {
                self.close(span, self.found.keys.len());
                Ok(())
            }
            Err(cause) => self.reject(span, cause),
        }
    }

    fn accept_found(&mut self) -> Result<(), String> {
        let count = self.found.keys.len();
        if count > 1 && matches!(self.purpose, Purpose::Dedup { .. }) {
            return Err(format!("dedup needs one key a line, and this line has {count}"));
        }
        self.keys.extend_from_hashes(self.found.keys.hashes()).map_err(|cause| cause.to_string())
    }

    /// Takes in a record that has no key.
    pub fn push_keyless(&mut self, span: Range<usize>) {
        self.close(span, 0);
    }

    /// Takes in an empty line where whole lines are keys. Only to `dedup` is that a record.
    pub fn push_empty_line(&mut self, span: Range<usize>) -> Result<(), Fault> {
        if let (Purpose::Dedup { empty_line }, None) = (self.purpose, &self.found.pattern) {
            let fault = |cause: maybeset::Error| Fault { offset: span.start, cause: cause.to_string() };
            self.keys.extend_from_hashes(&[empty_line]).map_err(fault)?;
            self.close(span, 1);
        }
        Ok(())
    }

    /// Fails on a bad record, or with `--skip-bad` takes it in as having no key.
    #[cold]
    pub fn reject(&mut self, span: Range<usize>, cause: String) -> Result<(), Fault> {
        let fault = Fault { offset: span.start, cause };
        if !self.skip_bad {
            return Err(fault);
        }
        self.skipped += 1;
        self.first_skipped.get_or_insert(fault);
        self.push_keyless(span);
        Ok(())
    }

    #[inline(always)]
    fn close(&mut self, span: Range<usize>, keys: usize) {
        self.one_key_each &= keys == 1;
        let keys_end = self.entries.last().map_or(0, |last| last.keys_end) + keys as u32;
        self.entries.push(Entry { start: span.start as u32, end: span.end as u32, keys_end });
    }
}

impl Found {
    /// Takes a value as a key, or takes what `--match` finds in it. A blank value is a missing one.
    pub fn take(&mut self, value: &[u8]) -> Result<(), String> {
        if value.trim_ascii().is_empty() { Ok(()) } else { self.take_exact(value) }
    }

    /// Takes these values as the fields of one key. `None` is a null, and so are blanks where a field is not text.
    pub fn take_fields<'a>(&mut self, values: impl Iterator<Item = Option<&'a [u8]>> + Clone) -> Result<(), String> {
        let mut fields = [None; FieldTypes::MAX];
        for (index, (value, &is_text)) in values.clone().zip(&self.text_fields).enumerate() {
            let Some(value) = value.filter(|value| is_text || !value.trim_ascii().is_empty()) else { continue };
            if self.refuses_nul && value.contains(&0) {
                return Err(has_nul(value));
            }
            fields[index] = Some(AnyKey::Typed(value));
            self.filled_fields |= 1 << index;
        }
        let values = values.map(Option::unwrap_or_default);
        self.keys
            .push(AnyKey::Fields(&fields[..self.text_fields.len()]))
            .map_err(|cause| format!("{}: {cause}", Vec::from_iter(values.clone().map(quoted)).join(", ")))?;
        self.spellings.as_mut().map_or(Ok(()), |spellings| spellings.push(&Vec::from_iter(values).join(&b'\t')))
    }

    fn take_exact(&mut self, value: &[u8]) -> Result<(), String> {
        let mut add = |key: &[u8]| {
            if self.keys.len() == MAX_KEYS_PER_RECORD {
                return Err("this line has more keys than the limit of 10 million".into());
            }
            if self.refuses_nul && key.contains(&0) {
                return Err(has_nul(key));
            }
            self.keys.push(AnyKey::Typed(key)).map_err(|cause| format!("{}: {cause}", quoted(key)))?;
            self.spellings.as_mut().map_or(Ok(()), |spellings| spellings.push(key))
        };
        let Some(pattern) = &self.pattern else { return add(value) };
        if !pattern.as_str().starts_with("(?-u)") && str::from_utf8(value).is_err() {
            return Err("this line is not UTF-8, which could cut a match short: start the pattern with (?-u)".into());
        }
        let mut add_match = |key: &[u8]| if key.trim_ascii().is_empty() { Ok(()) } else { add(key) };
        if pattern.captures_len() == 1 {
            // Much quicker than asking for groups.
            return pattern.find_iter(value).try_for_each(|found| add_match(found.as_bytes()));
        }
        // In `src=(\S+)|dst=(\S+)`, a match's first group is whichever took part in it.
        let groups = pattern.captures_iter(value).filter_map(|groups| groups.iter().skip(1).flatten().next());
        groups.map(|group| group.as_bytes()).try_for_each(add_match)
    }
}

fn text_fields(encoding: Encoding) -> Vec<bool> {
    match encoding {
        Encoding::Fields(fields) => fields.iter().flat_map(text_fields).collect(),
        plain => vec![matches!(plain, Encoding::Bytes | Encoding::Loose)],
    }
}

#[cold]
fn has_nul(key: &[u8]) -> String {
    format!("{}: a key cannot hold a NUL: the file is damaged, or is not text", quoted(key))
}

impl Spellings {
    pub fn get(&self, index: usize) -> &[u8] {
        &self.text[self.start(index)..self.ends[index] as usize]
    }

    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
    }

    fn push(&mut self, key: &[u8]) -> Result<(), String> {
        self.text.try_reserve(key.len()).and(self.ends.try_reserve(1)).map_err(|cause| cause.to_string())?;
        self.text.extend_from_slice(key);
        self.ends.push(self.text.len() as u32);
        Ok(())
    }

    fn truncate(&mut self, len: usize) {
        self.text.truncate(self.start(len));
        self.ends.truncate(len);
    }
}
