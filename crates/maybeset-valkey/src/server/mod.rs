//! The server's C API, made safe. Nothing here knows a filter.
//!
//! It uses the `valkey-module` crate's bindings but not its wrappers, which allocate for each argument and
//! each reply, and abort when memory runs out.
#![allow(unsafe_code)]

/// A function of the server's that every supported version has. The server sets them all before any other
/// code of ours runs, so reading one is no race.
macro_rules! api {
    ($name:ident) => {
        valkey_module::raw::$name.unwrap_unchecked()
    };
}

mod allocator;
mod config;
mod context;
mod data_type;
mod entry;
mod key;

pub use allocator::{Budget, PADDING, Refusal};
pub use config::{Fraction, Number};
pub use context::{Arg, Context, Part, Role};
pub use data_type::{DataType, Log, Snapshot, Stored};
pub use entry::{Access, Command, Loader};

use std::ffi::{CString, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use valkey_module::raw;

use crate::error::{Error, Result};

const OK: c_int = raw::REDISMODULE_OK as c_int;
const FAILED: c_int = raw::REDISMODULE_ERR as c_int;

/// Runs a callback, so that a panic stops here and does not unwind into the server.
fn guarded<T>(callback: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(callback)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let error = Error::from(format!("ERR a bug in maybeset: {}", cause.unwrap_or("unknown")));
        warn(&error.0);
        Err(error)
    })
}

/// Text as one line of C.
fn c_line(text: &str) -> CString {
    CString::new(text.replace(['\0', '\r', '\n'], " ")).unwrap_or_default()
}

/// Writes to the server's log.
pub fn warn(text: &str) {
    // SAFETY: the context may be null, and the format takes one C string.
    unsafe { api!(RedisModule_Log)(std::ptr::null_mut(), c"warning".as_ptr(), c"%s".as_ptr(), c_line(text).as_ptr()) }
}

/// The server's own flags, with no client's.
fn server_flags() -> u32 {
    // SAFETY: the context may be null.
    unsafe { api!(RedisModule_GetContextFlags)(std::ptr::null_mut()) as u32 }
}

/// Whether the server is reading a whole snapshot or append-only file.
pub fn is_loading() -> bool {
    server_flags() & (raw::REDISMODULE_CTX_FLAGS_LOADING | raw::REDISMODULE_CTX_FLAGS_ASYNC_LOADING) != 0
}

/// Fails, saying what the server refused, unless its `status` is good.
fn check(status: c_int, what: &str) -> Result<()> {
    if status == OK { Ok(()) } else { Err(format!("the server refused {what}").into()) }
}
