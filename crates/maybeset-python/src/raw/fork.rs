//! Keeping a fork from copying a table in the middle of a change.
//!
//! Only the forking thread lives on in the child, so nobody there would finish the change, and a
//! cuckoo table may have a key in mid-air. The counters here are bare atomics, since a real lock
//! would bring its dead waiters into the child.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::thread::sleep;
use std::time::Duration;

static CHANGES: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);
static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// A number that is higher in a forked child than in its parent.
#[inline]
pub fn generation() -> usize {
    GENERATION.load(Relaxed)
}

/// Runs `change`, making any fork wait for its end. The fork may hold the GIL, so `change` must
/// wait neither for that nor for a filter's lock.
pub fn postponed<T>(change: impl FnOnce() -> T) -> T {
    loop {
        // Each side counts itself in before it looks for the other, so they cannot both go ahead.
        let counted = Change::begin();
        if FORKS.load(SeqCst) == 0 {
            return change();
        }
        drop(counted);
        wait_for_none(&FORKS);
    }
}

/// One of the `CHANGES`, which ends even in a panic.
struct Change;

impl Change {
    fn begin() -> Self {
        CHANGES.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for Change {
    fn drop(&mut self) {
        CHANGES.fetch_sub(1, SeqCst);
    }
}

fn wait_for_none(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        sleep(Duration::from_micros(50));
    }
}

/// Hooks into every fork from now on. Python's own hooks would not do: other Python code runs
/// between them and the fork, and it may use a filter.
#[cfg(unix)]
pub fn watch() -> std::io::Result<()> {
    extern "C" fn before() {
        FORKS.fetch_add(1, SeqCst);
        wait_for_none(&CHANGES);
    }
    extern "C" fn in_parent() {
        FORKS.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        FORKS.store(0, SeqCst);
        CHANGES.store(0, SeqCst);
        GENERATION.fetch_add(1, SeqCst);
    }
    // SAFETY: Python never unloads a module, so the handlers stay valid, and the child's is signal-safe.
    match unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) } {
        0 => Ok(()),
        errno => Err(std::io::Error::from_raw_os_error(errno)),
    }
}
