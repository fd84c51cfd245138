//! `--field`: the parts of a line between runs of blanks, as awk cuts them.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use maybeset::FieldTypes;
use wide::u8x16;

use crate::input::fault::Fault;
use crate::input::records::{Found, Records};

/// The hex digits of MD5, the shortest digest in common use.
const SHORTEST_DIGEST: usize = 32;
/// The bytes that are searched for blanks at once: one for each bit of a word.
const WINDOW: usize = 64;

/// The fields that hold keys: `N` or `N-`.
#[derive(Clone, Copy)]
pub struct Fields {
    /// The number of fields before them.
    skipped: usize,
    to_the_end: bool,
}

impl FromStr for Fields {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = text.strip_suffix('-');
        let skipped = number.unwrap_or(text).parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let skipped = skipped.context("expected a field's number from 1, or N- for every field from N on")?;
        Ok(Self { skipped, to_the_end: number.is_some() })
    }
}

impl Fields {
    /// Whether it is `N-`.
    pub(in crate::input) fn is_range(&self) -> bool {
        self.to_the_end
    }

    /// Gives `found` the key that several single fields make. A line that is too short for one has no key.
    pub(super) fn find_key(wanted: &[Self], line: &[u8], found: &mut Found) -> Result<(), String> {
        let mut values = [None; FieldTypes::MAX];
        let reach = wanted.iter().map(|field| field.skipped + 1).max().unwrap_or(0);
        for (skipped, field) in Split::new(without_checksum_escape(line)).take(reach).enumerate() {
            let places = values.iter_mut().zip(wanted).filter(|(_, wanted)| wanted.skipped == skipped);
            places.for_each(|(value, _)| *value = Some(field));
        }
        let values = &values[..wanted.len()];
        if values.contains(&None) { Ok(()) } else { found.take_fields(values.iter().copied()) }
    }

    /// Takes in a line. One that is too short has no key.
    #[inline(always)]
    pub(super) fn push(self, records: &mut Records, span: Range<usize>, line: &[u8]) -> Result<(), Fault> {
        let mut fields = Split::new(without_checksum_escape(line));
        for _ in 0..self.skipped {
            if fields.next().is_none() {
                break;
            }
        }
        if self.to_the_end {
            return records.push_found(span, |found| fields.try_for_each(|field| found.take(field)));
        }
        match fields.next() {
            Some(field) => records.push(span, field)?,
            None => records.push_keyless(span),
        }
        Ok(())
    }
}

/// The fields of a line. A loop over its bytes would mispredict a branch at every field, so this finds where fields
/// start and end in a window at a time, as the bits of a word.
struct Split<'a> {
    line: &'a [u8],
    /// Where the next window starts.
    next_window: usize,
    /// One bit for each byte of the window at which a field starts or has just ended, less those already used.
    edges: u64,
    /// 1 if the byte before the next window is a blank, or there is none.
    after_blank: u64,
}

impl<'a> Split<'a> {
    fn new(line: &'a [u8]) -> Self {
        Self { line, next_window: 0, edges: 0, after_blank: 1 }
    }

    /// The offset of the next edge. Starts and ends take turns, and the line is taken to end in blanks.
    #[inline(always)]
    fn next_edge(&mut self) -> Option<usize> {
        while self.edges == 0 {
            let rest = self.line.get(self.next_window..)?;
            let blanks = match rest.first_chunk() {
                Some(window) => blank_bits(window),
                None => {
                    let mut padded = [b' '; WINDOW];
                    padded[..rest.len()].copy_from_slice(rest);
                    blank_bits(&padded)
                }
            };
            // An edge is a byte that differs from the one before it in being blank.
            self.edges = blanks ^ (blanks << 1 | self.after_blank);
            self.after_blank = blanks >> (WINDOW - 1);
            self.next_window += WINDOW;
        }
        let offset = self.next_window - WINDOW + self.edges.trailing_zeros() as usize;
        self.edges &= self.edges - 1;
        Some(offset)
    }
}

impl<'a> Iterator for Split<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.line.get(self.next_edge()?..self.next_edge()?)
    }
}

/// A word in which bit `i` says whether byte `i` is a space, or one of the controls from tab to CR.
#[inline(always)]
fn blank_bits(window: &[u8; WINDOW]) -> u64 {
    let sixteen_bits = |&bytes: &[u8; 16]| {
        let bytes = u8x16::from_array(bytes);
        // A byte is within a range if clamping it to that range leaves it as it was.
        let controls = bytes.max(u8x16::splat(b'\t')).min(u8x16::splat(b'\r'));
        (bytes.simd_eq(u8x16::splat(b' ')) | bytes.simd_eq(controls)).to_bitmask()
    };
    window.as_chunks().0.iter().rev().fold(0, |bits, bytes| bits << 16 | u64::from(sixteen_bits(bytes)))
}

/// `sha256sum` and its kin start a line with a backslash if they had to escape its file name. It is no part of the
/// digest, which is followed by a blank and then a blank or a `*`.
#[inline(always)]
fn without_checksum_escape(line: &[u8]) -> &[u8] {
    let [b'\\', rest @ ..] = line else { return line };
    let digits = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    if digits >= SHORTEST_DIGEST && matches!(rest[digits..], [b' ', b' ' | b'*', ..]) { rest } else { line }
}
