//! A Valkey and Redis module that serves maybeset filters through the `BF.*` and `CF.*` commands.
//!
//! Each of these imports only from those above it:
//!
//! | Part | Job |
//! | --- | --- |
//! | `error` | The error replies. |
//! | `server/` | The server's C API, made safe. It has all the `unsafe` code, and knows no filter. |
//! | `settings`, `clock` | What all keys share. |
//! | `value/` | What a key holds: a filter, or the part of one that has been loaded. |
//! | `commands/` | Arguments, replies, and what replicas are told. |

mod clock;
mod commands;
mod error;
mod server;
mod settings;
mod value;

use server::Loader;

/// Runs once, when the server loads the module.
fn start(loader: &Loader) -> error::Result<()> {
    maybeset::set_huge_pages(false);
    settings::register(loader)?;
    value::register(loader)?;
    commands::register(loader)?;
    clock::register(loader);
    Ok(())
}
