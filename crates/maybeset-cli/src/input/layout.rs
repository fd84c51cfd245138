//! The options that say where the keys are.

use anyhow::{Result, bail, ensure};
use maybeset::FieldTypes;
use regex::bytes::Regex;

use super::lines::{Fields, JsonPath};
use super::table::Column;

/// Where the keys are in an input. By default, each line is one.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Layout {
    /// Take the key from this blank-separated field, counted from 1. N- takes every field from N on. Repeat it for a key of several fields
    #[arg(long, value_name = "N[-]", group = "place")]
    pub field: Vec<Fields>,

    /// Read JSON Lines, and take keys from this path, such as user.email. Repeat it for a key of several fields
    #[arg(long, value_name = "PATH", group = "place")]
    pub json: Vec<JsonPath>,

    /// Read CSV or TSV, and take keys from the column with this name, or this number from 1. Repeat it for a key of several fields
    #[arg(long, value_name = "NAME|NUMBER", group = "place")]
    pub column: Vec<Column>,

    /// Take each match as a key, or its first group if it has one. With --field, --json or --column, search only that value
    #[arg(long = "match", value_name = "REGEX", allow_hyphen_values = true)]
    pub pattern: Option<Regex>,

    /// Ignore the rest of a line from this character, and lines that hold nothing else
    #[arg(long, value_name = "CHAR", conflicts_with = "json", value_parser = parse_comment)]
    pub comment: Option<u8>,

    /// Treat a malformed line as having no key, and report how many there were
    #[arg(long)]
    pub skip_bad: bool,

    /// Lines end in NUL, not in a newline
    #[arg(short = 'z', long, conflicts_with = "column")]
    pub null: bool,

    /// How to read the table that `column` is in.
    #[command(flatten)]
    pub table: TableOptions,
}

/// What the user has said about a table, which then need not be worked out.
#[derive(Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Tables")]
#[group(requires = "column", conflicts_with_all = ["field", "json", "null"])]
pub struct TableOptions {
    /// The character between columns [default: whichever of comma, semicolon and tab the table uses]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    pub delimiter: Option<u8>,

    /// The table has a header row, on line LINE if that is given. --column NAME implies this, but --column NUMBER does not
    #[arg(long, value_name = "LINE", require_equals = true, value_parser = clap::value_parser!(u64).range(1..))]
    pub header: Option<Option<u64>>,

    /// Quotes are ordinary characters, and every line is a row
    #[arg(long)]
    pub no_quotes: bool,

    /// A quoted cell is one cell, even where its lines look like rows
    #[arg(long, conflicts_with = "no_quotes")]
    pub quotes: bool,
}

impl Layout {
    /// The number of values that make one key.
    pub fn places(&self) -> usize {
        (self.field.len() + self.json.len() + self.column.len()).max(1)
    }

    /// Fails if a key of several fields could have no single meaning.
    pub fn check(&self) -> Result<()> {
        if self.places() > 1 {
            ensure!(self.places() <= FieldTypes::MAX, "a key has {} fields at most", FieldTypes::MAX);
            ensure!(self.pattern.is_none(), "--match searches one value, so it cannot make a key of several fields");
            ensure!(
                !self.field.iter().any(Fields::is_range),
                "in a key of several fields, give each as --field N, not N-"
            );
        }
        Ok(())
    }

    /// The byte that ends a line.
    pub fn terminator(&self) -> u8 {
        if self.null { 0 } else { b'\n' }
    }
}

fn parse_delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => bail!("expected `tab`, or one ASCII character other than a quote or a line end"),
    }
}

fn parse_comment(text: &str) -> Result<u8> {
    match text.as_bytes() {
        &[byte] if byte.is_ascii_graphic() && byte != b'"' => Ok(byte),
        _ => bail!("expected one ASCII character other than a quote or a blank, such as '#'"),
    }
}
