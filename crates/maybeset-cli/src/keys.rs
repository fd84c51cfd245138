//! The `--keys` option.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use maybeset::{AnyFilter, Encoding, KeyBatch};

/// How a line becomes a key.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Keys {
    /// The exact bytes
    Text,
    /// Text in which letter case, Unicode spelling and outer blanks do not matter
    Loose,
    /// Hex digests in either letter case
    Hex,
    /// Decimal integers of up to 64 bits
    Int,
}

impl Keys {
    /// The encoding that a new filter records.
    pub fn encoding(self) -> Encoding {
        match self {
            Self::Text => Encoding::Bytes,
            Self::Loose => Encoding::Loose,
            Self::Hex => Encoding::Hex,
            Self::Int => Encoding::Integer,
        }
    }
}

/// An empty batch for the keys of a saved filter, which must be of the type `asked` for, if any.
pub fn batch_for(filter: &AnyFilter, asked: Option<Keys>, path: &Path) -> Result<KeyBatch> {
    let (path, asked) = (path.display(), asked.map(Keys::encoding));
    match filter.encoding() {
        Encoding::Undecided => Ok(KeyBatch::new(asked.unwrap_or(Encoding::Bytes), filter.seed())),
        Encoding::Custom(_) => bail!("{path}: its keys are Rust tuples or structs, which cannot be written as lines"),
        held => {
            ensure!(asked.is_none_or(|asked| asked == held), "{path}: it holds {held} keys, so leave out --keys");
            Ok(filter.batch())
        }
    }
}
