//! Putting off Ctrl-C and `kill` until a run has recorded or discarded its work.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::output;

/// The signal that has come, or 0.
static PENDING: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on, these signals only make [`check`] fail.
pub fn defer() -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, PENDING.clone(), signal as usize)?;
    }
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// A reader that has stopped taking our output would put a signal off for ever. Giving up leaves the state as it
/// was last saved, so lines may be printed again, and none is lost.
fn watch() {
    const PATIENCE: Duration = Duration::from_secs(5);
    while check().is_ok() {
        std::thread::sleep(PATIENCE / 20);
    }
    loop {
        std::thread::sleep(PATIENCE);
        if output::is_unread() {
            resume();
        }
    }
}

/// Fails if a signal has come.
pub fn check() -> Result<()> {
    ensure!(PENDING.load(Ordering::Relaxed) == 0, Interrupted);
    Ok(())
}

/// Dies of the signal that was put off, if there is one, so that a shell can see why we stopped.
pub fn resume() {
    if let signal @ 1.. = PENDING.load(Ordering::Relaxed) {
        _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
}

/// A signal has ended the run. That needs no message.
#[derive(Debug)]
pub struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("interrupted")
    }
}
