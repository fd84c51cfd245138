//! Records that are lines, or that end in NUL.

mod fields;
mod json;

use std::ops::Range;

use super::fault::Fault;
use super::records::Records;
use super::source::{BYTE_ORDER_MARK, starts_another_file};
use super::{Layout, Purpose};
pub use fields::Fields;
pub use json::JsonPath;
pub(super) use json::starts_json;

/// How to cut text into lines, and find the values in each.
#[derive(Clone)]
pub(super) struct Lines {
    terminator: u8,
    comment: Option<u8>,
    place: Place,
    /// Whether a whole line is a key, with nothing to search for in it.
    is_one_key: bool,
}

/// The part of a line that holds its values.
#[derive(Clone)]
enum Place {
    Whole,
    Fields(Fields),
    Json(JsonPath),
    /// The parts that together make one key.
    SeveralFields(Vec<Fields>),
    SeveralPaths(Vec<JsonPath>),
}

impl Lines {
    pub fn new(layout: &Layout) -> Self {
        let place = match (&layout.field[..], &layout.json[..]) {
            ([], []) => Place::Whole,
            (&[fields], _) => Place::Fields(fields),
            (_, [path]) => Place::Json(path.clone()),
            (fields, []) => Place::SeveralFields(fields.into()),
            (_, paths) => Place::SeveralPaths(paths.into()),
        };
        let is_one_key = matches!(place, Place::Whole) && layout.pattern.is_none();
        Self { terminator: layout.terminator(), comment: layout.comment, place, is_one_key }
    }

    /// Takes in the lines of `text`, which ends in a terminator.
    pub fn split(&self, text: &[u8], records: &mut Records) -> Result<(), Fault> {
        records.prepare(text, self.terminator);
        let blanks_count = matches!(self.place, Place::Whole) && records.blanks_count();
        match &self.place {
            Place::Whole => self.each(
                text,
                records,
                blanks_count,
                #[inline(always)]
                |records, span, line| records.push(span, line),
            ),
            Place::Fields(fields) => self.each(
                text,
                records,
                false,
                #[inline(always)]
                |records, span, line| fields.push(records, span, line),
            ),
            Place::Json(path) => self.each(text, records, false, |records, span, line| {
                records.push_found(span, |found| path.find(line, found))
            }),
            Place::SeveralFields(fields) => self.each(text, records, false, |records, span, line| {
                records.push_found(span, |found| Fields::find_key(fields, line, found))
            }),
            Place::SeveralPaths(paths) => self.each(text, records, false, |records, span, line| {
                records.push_found(span, |found| JsonPath::find_key(paths, line, found))
            }),
        }
    }

    /// Calls `push` with each line that is not empty, less its line end and its comment.
    #[inline(always)]
    fn each(
        &self,
        text: &[u8],
        records: &mut Records,
        blanks_count: bool,
        push: impl Fn(&mut Records, Range<usize>, &[u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let newlines = self.terminator == b'\n';
        // A list must lose no key, while a log may hold anything. JSON has its own check, in the parser.
        let is_list = match records.purpose {
            Purpose::Store => !matches!(self.place, Place::Json(_) | Place::SeveralPaths(_)),
            Purpose::Ask | Purpose::AskAndShow => self.is_one_key,
            Purpose::Dedup { .. } => false,
        };
        let may_hide_lines = newlines && is_list && (has_lone_cr(text) || has_mark(text));
        // Compressed data and UTF-16 nearly always have a NUL, which is quick to rule out.
        let may_be_joined = newlines && memchr::memchr(0, text).is_some();
        let mut start = 0;
        for end in memchr::memchr_iter(self.terminator, text) {
            let mut line = &text[start..end];
            // Files that were joined have a mark where each began.
            while let Some(rest) = line.strip_prefix(BYTE_ORDER_MARK) {
                line = rest;
            }
            let span = end - line.len()..end + 1;
            start = end + 1;
            // Windows makes CR CR LF of a CRLF that is written in text mode.
            while newlines && let [rest @ .., b'\r'] = line {
                line = rest;
            }
            if may_be_joined && starts_another_file(&text[span.start..]) {
                let cause = "a compressed or UTF-16 file starts here, after plain text: give each file by its name";
                return Err(Fault { offset: span.start, cause: cause.into() });
            } else if may_hide_lines && let Some(cause) = hidden_line(line) {
                records.reject(span, cause.into())?;
            } else if let Some(at) = self.comment.and_then(|comment| memchr::memchr(comment, line)) {
                let line = line[..at].trim_ascii_end();
                if !line.is_empty() {
                    push(records, span, line)?;
                }
            } else if !line.is_empty() && (blanks_count || !line.trim_ascii_start().is_empty()) {
                push(records, span, line)?;
            } else if matches!(self.place, Place::Whole) {
                records.push_empty_line(span)?;
            }
        }
        Ok(())
    }
}

/// The sign that a line is really several, if it has one.
fn hidden_line(line: &[u8]) -> Option<&'static str> {
    if memchr::memchr(b'\r', line).is_some() {
        return Some("a CR inside this line may hide other keys: end every line the same way");
    }
    has_mark(line).then_some(
        "two files have run together in this line, at a byte-order mark: end each with a newline before joining them",
    )
}

fn has_mark(text: &[u8]) -> bool {
    memchr::memchr_iter(BYTE_ORDER_MARK[0], text).any(|at| text[at..].starts_with(BYTE_ORDER_MARK))
}

/// Whether a CR stands anywhere but before an LF.
fn has_lone_cr(text: &[u8]) -> bool {
    // A fold, unlike `any`, has no early exit and so vectorises.
    let is_lone = |(&byte, &next): (&u8, &u8)| (byte == b'\r') & (next != b'\n');
    memchr::memchr(b'\r', text).is_some() && text.iter().zip(&text[1..]).fold(false, |any, pair| any | is_lone(pair))
}
