//! Keys: the `--keys` option, and what their hash can tell apart.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValue, TypedValueParser, ValueParserFactory};
use maybeset::{AnyFilter, Encoding, FieldTypes, KeyBatch, Kind};

use crate::input::Layout;

/// The types that the help lists.
const TYPES: [(Encoding, &str); 14] = [
    (Encoding::Bytes, "The exact bytes"),
    (Encoding::Loose, "Text in which letter case, Unicode spelling and outer blanks do not matter"),
    (Encoding::Hex, "Hex digests in either letter case"),
    (Encoding::Integer, "Decimal integers of up to 64 bits"),
    (Encoding::Int128, "Decimal integers of up to 128 bits"),
    (Encoding::Decimal, "Decimal numbers by value, so 1.5 is 1.50"),
    (Encoding::Uuid, "UUIDs, with or without hyphens"),
    (Encoding::Ip, "IPv4 and IPv6 addresses"),
    (Encoding::Time, "Instants as in ISO 8601, in UTC unless they have an offset"),
    (Encoding::Date, "Dates as YYYY-MM-DD"),
    (Encoding::TimeOfDay, "Times such as 09:30:00"),
    (Encoding::Bool, "True or false"),
    (Encoding::Int32, "For foreign formats: decimal integers of up to 32 bits"),
    (Encoding::HexUpper, "For foreign formats: hex digests, hashed as upper-case text"),
];

/// How a line becomes a key: one type, or one for each field.
#[derive(Clone, Copy)]
pub struct Keys(Encoding);

/// Reads `--keys`, and lists its single types for the help and for completions.
#[derive(Clone)]
pub struct KeysParser;

impl ValueParserFactory for Keys {
    type Parser = KeysParser;

    fn value_parser() -> KeysParser {
        KeysParser
    }
}

impl TypedValueParser for KeysParser {
    type Value = Keys;

    fn parse_ref(&self, command: &clap::Command, arg: Option<&clap::Arg>, value: &OsStr) -> Result<Keys, clap::Error> {
        let parse = |name: &str| {
            let names = TYPES.map(|(encoding, _)| encoding.name()).join(", ");
            let expected = format!("expected one of {names}; or one for each of 2 to 16 fields, such as text,int");
            Encoding::from_name(name).map(Keys).ok_or(expected)
        };
        parse.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(TYPES.into_iter().map(|(encoding, help)| PossibleValue::new(encoding.name()).help(help))))
    }
}

/// The encoding for a filter of `kind` that has none yet.
pub fn choose(asked: Option<Keys>, kind: Kind, layout: &Layout) -> Result<Encoding> {
    layout.check()?;
    let encoding = match asked {
        Some(Keys(encoding)) => encoding,
        // A wrong guess would answer "no" to every key.
        None if kind.is_foreign() => {
            bail!("a {kind} filter does not record its key type, so give it: --keys text, int, int32 or hex-upper")
        }
        None => FieldTypes::new(&vec![Encoding::Bytes; layout.places()]).map_or(Encoding::Bytes, Encoding::Fields),
    };
    check_places(encoding, layout).map(|()| encoding)
}

/// An empty batch for the keys of a saved filter, which must be of the type `asked` for, if any.
pub fn batch_for(filter: &mut AnyFilter, asked: Option<Keys>, layout: &Layout, path: &Path) -> Result<KeyBatch> {
    layout.check()?;
    let mut settle = || {
        match (filter.encoding(), asked) {
            (Encoding::Undecided, _) => filter.set_keys(Some(choose(asked, filter.kind(), layout)?))?,
            (Encoding::Custom(_), None) => bail!(
                "its keys are Rust structs or nested tuples: structs cannot be read from text, \
                 and nested tuples need their types, as in --keys 'text,(int,int)'"
            ),
            (Encoding::Custom(_), Some(Keys(asked))) => filter.set_keys(Some(asked))?,
            (held, Some(Keys(asked))) if asked != held => bail!("it holds {held} keys, so leave out --keys"),
            _ => {}
        }
        check_places(filter.encoding(), layout)
    };
    settle().with_context(|| path.display().to_string())?;
    Ok(filter.batch())
}

/// Fails unless the options give a place for each field of a key.
fn check_places(encoding: Encoding, layout: &Layout) -> Result<()> {
    let (fields, places) = (encoding.values(), layout.places());
    ensure!(
        fields == places || fields > 1,
        "{encoding} keys have one field, but {places} were selected: give one type for each, as in --keys text,int"
    );
    ensure!(fields == places, "{encoding} keys have {fields} fields: give --column, --field or --json once for each");
    Ok(())
}
