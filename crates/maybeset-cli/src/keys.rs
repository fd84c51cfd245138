//! Keys: the `--keys` option, and what their hash can tell apart.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use maybeset::{AnyFilter, Encoding, KeyBatch, Kind};

/// How a line becomes a key.
#[derive(Clone, Copy, ValueEnum)]
pub enum Keys {
    /// The exact bytes
    Text,
    /// Text in which letter case, Unicode spelling and outer blanks do not matter
    Loose,
    /// Hex digests in either letter case
    Hex,
    /// Decimal integers of up to 64 bits
    Int,
    /// For foreign formats: decimal integers of up to 32 bits
    Int32,
    /// For foreign formats: hex digests, hashed as upper-case text
    HexUpper,
}

impl Keys {
    /// The encoding that a new filter records.
    pub fn encoding(self) -> Encoding {
        match self {
            Self::Text => Encoding::Bytes,
            Self::Loose => Encoding::Loose,
            Self::Hex => Encoding::Hex,
            Self::Int => Encoding::Integer,
            Self::Int32 => Encoding::Int32,
            Self::HexUpper => Encoding::HexUpper,
        }
    }
}

/// The encoding for a filter of `kind` that has none yet.
pub fn choose(asked: Option<Keys>, kind: Kind) -> Result<Encoding> {
    match asked {
        // A wrong guess would answer "no" to every key.
        None if kind.is_foreign() => {
            bail!("a {kind} filter does not record its key type, so give it: --keys text, int, int32 or hex-upper")
        }
        _ => Ok(asked.unwrap_or(Keys::Text).encoding()),
    }
}

/// An empty batch for the keys of a saved filter, which must be of the type `asked` for, if any.
pub fn batch_for(filter: &mut AnyFilter, asked: Option<Keys>, path: &Path) -> Result<KeyBatch> {
    let mut settle = || match filter.encoding() {
        Encoding::Undecided => Ok(filter.set_keys(Some(choose(asked, filter.kind())?))?),
        Encoding::Custom(_) => bail!("its keys are Rust tuples or structs, which cannot be written as lines"),
        held if asked.is_some_and(|asked| asked.encoding() != held) => {
            bail!("it holds {held} keys, so leave out --keys")
        }
        _ => Ok(()),
    };
    settle().with_context(|| path.display().to_string())?;
    Ok(filter.batch())
}
