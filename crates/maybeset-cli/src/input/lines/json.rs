//! `--json`: values from JSON Lines. The whole of each line is parsed, so a truncated one never passes.

use std::str::FromStr;

use anyhow::{Error, Result, ensure};
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use maybeset::FieldTypes;

use crate::input::records::Found;

/// The most arrays and objects around a value on the path. The parser has the same limit for the values that it skips.
const MAX_DEPTH: usize = 200;

/// Names joined by dots, which lead from a line's object to its keys.
#[derive(Clone)]
pub struct JsonPath(String);

impl FromStr for JsonPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        ensure!(!text.is_empty(), "expected names joined by dots, such as user.email");
        ensure!(!text.contains("[]"), "leave out the []: a path goes through every element of an array");
        // Users of jq start a path with a dot, and a dot alone is the line's own value.
        Ok(Self(text.strip_prefix('.').unwrap_or(text).into()))
    }
}

/// What takes each value at a path, or `None` for a null.
trait Take: FnMut(Option<&[u8]>) -> Result<(), String> {}

impl<F: FnMut(Option<&[u8]>) -> Result<(), String>> Take for F {}

/// Why a line was given up.
enum Stop {
    Malformed(JiterError),
    Unusable(String),
}

impl From<JiterError> for Stop {
    fn from(cause: JiterError) -> Self {
        Self::Malformed(cause)
    }
}

impl JsonPath {
    /// Gives `found` every value at this path.
    pub(super) fn find(&self, line: &[u8], found: &mut Found) -> Result<(), String> {
        self.each(line, |value: Option<&[u8]>| value.map_or(Ok(()), |value| found.take(value)))
    }

    /// Gives `found` the key that the values at several paths make. A missing one is null, unless all are.
    pub(super) fn find_key(paths: &[Self], line: &[u8], found: &mut Found) -> Result<(), String> {
        let (mut text, mut spans, mut has_any) = (Vec::with_capacity(256), [const { None }; FieldTypes::MAX], false);
        for (index, (path, span)) in paths.iter().zip(&mut spans).enumerate() {
            let mut is_taken = false;
            path.each(line, |value: Option<&[u8]>| {
                if std::mem::replace(&mut is_taken, true) {
                    return Err(format!("{} has several values here, and a field of a key takes one", path.0));
                }
                *span = value.map(|value| text.len()..text.len() + value.len());
                text.extend_from_slice(value.unwrap_or_default());
                Ok(())
            })?;
            has_any |= is_taken;
            found.filled_fields |= u32::from(is_taken) << index;
        }
        let values = spans[..paths.len()].iter().map(|span| Some(&text[span.clone()?]));
        if has_any { found.take_fields(values) } else { Ok(()) }
    }

    fn each(&self, line: &[u8], mut take: impl Take) -> Result<(), String> {
        self.parse(&mut parser(line), &mut take).map_err(|stop| match stop {
            Stop::Malformed(JiterError { error_type, index }) => {
                format!("malformed JSON at byte {}: {error_type}; --json needs one whole value on each line", index + 1)
            }
            Stop::Unusable(cause) => cause,
        })
    }

    fn parse(&self, json: &mut Jiter<'_>, take: &mut impl Take) -> Result<(), Stop> {
        let first = json.peek()?;
        visit(json, first, &self.0, 0, take)?;
        json.finish()?;
        if !self.0.is_empty() && ![Peek::Object, Peek::Array, Peek::Null].contains(&first) {
            return Err(Stop::Unusable("this line is not a JSON object".into()));
        }
        Ok(())
    }
}

/// Python writes `NaN` and `Infinity`, though JSON has neither.
fn parser(line: &[u8]) -> Jiter<'_> {
    Jiter::new(line).with_allow_inf_nan()
}

/// Reads the value that starts with `first`, and takes what `path` leads to within it.
fn visit(json: &mut Jiter<'_>, first: Peek, path: &str, depth: usize, take: &mut impl Take) -> Result<(), Stop> {
    if depth > MAX_DEPTH {
        return Err(Stop::Unusable(format!("this line is nested deeper than the limit of {MAX_DEPTH}")));
    }
    match first {
        Peek::Array => {
            let mut next = json.known_array()?;
            while let Some(element) = next {
                visit(json, element, path, depth + 1, take)?;
                next = json.array_step()?;
            }
        }
        Peek::Object if path.is_empty() => {
            return Err(Stop::Unusable("the value is an object: add the name of one of its members to --json".into()));
        }
        Peek::Object => {
            let mut next = json.known_object()?;
            while let Some(name) = next {
                let (rest, value) = (after(name, path), json.peek()?);
                match rest {
                    Some(rest) => visit(json, value, rest, depth + 1, take)?,
                    None => json.known_skip(value)?,
                }
                next = json.next_key()?;
            }
        }
        _ if !path.is_empty() => json.known_skip(first)?,
        // NaN is how pandas writes a missing value.
        Peek::Null | Peek::NaN => {
            json.known_skip(first)?;
            take(None).map_err(Stop::Unusable)?;
        }
        Peek::String => take(Some(json.known_str()?.as_bytes())).map_err(Stop::Unusable)?,
        _ => {
            let start = json.current_index();
            json.known_skip(first)?;
            take(Some(json.slice_to_current(start))).map_err(Stop::Unusable)?;
        }
    }
    Ok(())
}

/// The rest of `path`, if it starts with this member. A name may have dots of its own, as Zeek's `id.orig_h` does.
#[inline(always)]
fn after<'a>(name: &str, path: &'a str) -> Option<&'a str> {
    // Looking at where the name would end rules out most members without comparing them.
    let rest = match path.as_bytes().get(name.len()) {
        None => "",
        Some(b'.') => &path[name.len() + 1..],
        Some(_) => return None,
    };
    path.starts_with(name).then_some(rest)
}

/// Whether a line is a JSON object or array, or the start of one.
pub(in crate::input) fn starts_json(line: &[u8]) -> bool {
    use JsonErrorType::{EofWhileParsingList, EofWhileParsingObject, EofWhileParsingValue};

    let mut json = parser(line);
    matches!(json.peek(), Ok(Peek::Object | Peek::Array))
        && matches!(
            json.next_skip().and_then(|()| json.finish()).map_err(|stop| stop.error_type),
            Ok(()) | Err(JiterErrorType::JsonError(EofWhileParsingList | EofWhileParsingObject | EofWhileParsingValue))
        )
}
