//! Tests that run the real binary, each in a folder of its own.

mod changes;
mod dedup;
#[cfg(unix)]
mod delivery;
mod fields;
mod filters;
mod foreign;
mod frozen;
mod habits;
mod json;
mod keys;
#[cfg(target_os = "linux")]
mod limits;
mod lines;
#[cfg(unix)]
mod manual;
mod overwriting;
mod sandbox;
mod selection;
mod several;
#[cfg(unix)]
mod survival;
mod syncing;
mod tables;
mod windows;
