//! Replays the deterministic cuckoo contract: one input object per line in, one `[results, buckets]` per line out.

mod contract;

use std::error::Error;
use std::io::{Write, stdin, stdout};
use std::process::ExitCode;

fn answer(line: std::io::Result<String>) -> Result<(), Box<dyn Error>> {
    let line = line?;
    let input = line.trim_start_matches('\u{feff}').trim();
    if !input.is_empty() {
        writeln!(stdout(), "{}", contract::replay(input)?)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    for (number, line) in (1..).zip(stdin().lines()) {
        if let Err(cause) = answer(line) {
            eprintln!("line {number}: {cause}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
