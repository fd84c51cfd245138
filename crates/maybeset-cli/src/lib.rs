//! The `maybeset` command line. `docs/cli.md` is its manual.
//!
//! The [`input`] arrives as batches of hashed keys; a command takes each, asks the filter
//! and prints. The modules that parse what users give us are public so that they can be fuzzed, and
//! are not a stable interface.

mod clock;
mod commands;
mod compression;
pub mod input;
mod interrupt;
mod keys;
mod mapping;
pub mod numbers;
mod output;
mod store;

use std::process::ExitCode;

use clap::Parser;

/// Runs the command in the process's arguments. The exit codes are those of grep.
pub fn main() -> ExitCode {
    // Left alone, this signal would kill us in mid-save. Caught, it becomes a write error.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());

    let code = match commands::Command::parse().run() {
        Ok(code) => code,
        Err(error) if error.is::<output::Closed>() || error.is::<interrupt::Interrupted>() => ExitCode::SUCCESS,
        Err(error) => {
            output::note(output::explain(&error));
            ExitCode::from(2)
        }
    };
    interrupt::resume();
    code
}
