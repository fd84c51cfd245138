//! The error replies.

use std::borrow::Cow;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The text of an error reply, with its code.
#[derive(Debug, PartialEq)]
pub struct Error(pub Cow<'static, str>);

impl Error {
    pub const fn of(text: &'static str) -> Self {
        Self(Cow::Borrowed(text))
    }
}

pub const WRONG_TYPE: Error = Error::of("WRONGTYPE Operation against a key holding the wrong kind of value");
pub const NOT_FOUND: Error = Error::of("ERR not found");
pub const EXISTS: Error = Error::of("ERR item exists");
/// Dispatch adds the command's name.
pub const ARITY: Error = Error::of("ERR wrong number of arguments");
pub const UNKNOWN_ARGUMENT: Error = Error::of("Unknown argument received");

impl From<String> for Error {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<maybeset::Error> for Error {
    fn from(cause: maybeset::Error) -> Self {
        format!("ERR {cause}").into()
    }
}
