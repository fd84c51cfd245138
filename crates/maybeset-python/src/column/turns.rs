//! Threads that prepare numbered tasks side by side, and finish them one at a time and in order.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The number of the task that is due, once one has failed. It is past every real number.
const STOPPED: usize = usize::MAX;
/// A turn takes some ten microseconds, and waking a thread that has gone to sleep takes several times that.
const PATIENCE: Duration = Duration::from_micros(100);

/// Something that each task gets in its turn.
pub(super) struct Turns<T> {
    shared: Mutex<T>,
    /// It changes only while `shared` is locked, so no sleeper misses a change.
    due: AtomicUsize,
    changed: Condvar,
}

impl<T> Turns<T> {
    pub(super) fn new(shared: T) -> Self {
        Self { shared: Mutex::new(shared), due: AtomicUsize::new(0), changed: Condvar::new() }
    }

    /// Runs `task` after all those with lower numbers, unless one of them has failed.
    pub(super) fn take<E>(&self, number: usize, task: impl FnOnce(&mut T) -> Result<(), E>) -> Option<Result<(), E>> {
        let (is_early, arrived) = (|| self.due.load(Relaxed) < number, Instant::now());
        while is_early() && arrived.elapsed() < PATIENCE {
            std::hint::spin_loop();
        }
        let mut shared = self.changed.wait_while(self.shared.lock().ok()?, |_| is_early()).ok()?;
        if self.due.load(Relaxed) == STOPPED {
            return None;
        }
        let outcome = task(&mut shared);
        self.due.store(if outcome.is_ok() { number + 1 } else { STOPPED }, Relaxed);
        drop(shared);
        self.changed.notify_all();
        Some(outcome)
    }

    /// A guard for each thread, so that the others do not wait for a task that has panicked.
    pub(super) fn stop_on_panic(&self) -> impl Drop {
        struct Guard<'a, T>(&'a Turns<T>);
        impl<T> Drop for Guard<'_, T> {
            fn drop(&mut self) {
                if std::thread::panicking() {
                    let _locked = self.0.shared.lock().unwrap_or_else(PoisonError::into_inner);
                    self.0.due.store(STOPPED, Relaxed);
                    self.0.changed.notify_all();
                }
            }
        }
        Guard(self)
    }
}
