//! Tests that run the real binary, each in a folder of its own.

mod changes;
mod dedup;
mod filters;
mod foreign;
mod habits;
mod keys;
mod lines;
#[cfg(unix)]
mod manual;
mod sandbox;
#[cfg(unix)]
mod survival;
mod tables;
