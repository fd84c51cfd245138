//! `maybeset._native`: conversions between Python and [`maybeset::AnyFilter`], which does the work.
//!
//! A key goes from [`key`] or [`column`] to a [`shared`] filter, by way of the [`classes`] that the
//! public ones in `python/maybeset` derive from. [`progress`] tells an exception how far its call got,
//! and [`file`](mod@file) holds the library's lock on a file. All `unsafe` code is in [`raw`].

mod classes;
mod clock;
mod column;
mod error;
mod file;
mod imports;
mod key;
mod open;
mod padded;
mod progress;
mod raw;
mod shared;

use pyo3::prelude::*;

/// The native half of maybeset. Import the public names from `maybeset`.
#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::classes::{Inserts, Layers, Queries, Removals, Timed};
    #[pymodule_export]
    use crate::column::threads::{set_thread_limit, thread_limit};
    #[pymodule_export]
    use crate::file::FileLock;
    #[pymodule_export]
    use crate::open::{build, build_layered, count, decode, fitted, freeze, open, size};
    #[pymodule_export]
    use crate::raw::method::add_method;
    #[pymodule_export]
    use crate::shared::Shared;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        #[cfg(unix)]
        crate::raw::fork::watch()?;
        crate::imports::load(module.py())
    }
}
