//! The commands, one to a file, each with its arguments and its help.

mod build;
mod change;
mod check;
mod dedup;
mod info;
mod merge;
mod plan;
mod promise;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::output;

/// Bloom and cuckoo filters: "have I seen this key?" in a few bits per key
#[derive(Parser)]
#[command(name = "maybeset", version, max_term_width = 110, after_help = EXAMPLES)]
pub enum Command {
    /// Build a filter from keys
    #[command(after_help = build::EXAMPLES)]
    Build(build::Build),
    /// Print the lines that may be in a filter
    #[command(after_help = check::EXAMPLES)]
    Check(check::Check),
    /// Add keys to a filter: all of them, or none
    #[command(after_help = "Example:\n  maybeset add blocked.mbs more.txt")]
    Add(change::Add),
    /// Remove keys that were added: all of them, or none
    #[command(after_help = "Example:\n  maybeset remove sessions.mbs expired.txt")]
    Remove(change::Remove),
    /// Print each line the first time that it appears
    #[command(after_help = dedup::EXAMPLES)]
    Dedup(dedup::Dedup),
    /// Join filters that were built with the same settings
    #[command(after_help = merge::EXAMPLES)]
    Merge(merge::Merge),
    /// Describe a filter
    #[command(after_help = "Example:\n  maybeset info blocked.mbs --json")]
    Info(info::Info),
    /// Compare the kinds of filter for a number of keys
    #[command(after_help = plan::EXAMPLES)]
    Plan(plan::Compare),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(maybeset completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

const EXAMPLES: &str = "\
Examples:
  maybeset build blocklist.txt -o blocked.mbs
  maybeset check blocked.mbs visits.txt
  maybeset dedup urls.txt.gz
  maybeset plan 10M --rate 0.1%

Exit codes: 0 for success, 1 if check selects no line, 2 for an error.";

impl Command {
    /// Runs the command.
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Check(check) => return Ok(if check.run()? { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
            Self::Build(build) => build.run(),
            Self::Add(add) => add.run(),
            Self::Remove(remove) => remove.run(),
            Self::Dedup(dedup) => dedup.run(),
            Self::Merge(merge) => merge.run(),
            Self::Info(info) => info.run(),
            Self::Plan(compare) => compare.run(),
            Self::Completions { shell } => {
                // The generator panics if a write fails, so it gets a buffer.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "maybeset", &mut script);
                output::print(script)
            }
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
