//! A read-write lock that costs nothing for as long as the GIL is lock enough.
//!
//! An atomic lock would stall each `add` and `in` until its cache miss is over. So work that may
//! release the GIL takes a [`Lease`] first, and the real lock is used only while there is one.
//!
//! A forked child inherits leases and guards whose threads it does not have. Its first lease starts
//! the lock afresh, so the path without a lease has nothing to check.

use std::cell::UnsafeCell;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use pyo3::prelude::*;

use super::fork;

/// A value that Python threads share.
pub struct Lock<T> {
    value: UnsafeCell<T>,
    lock: UnsafeCell<RwLock<()>>,
    leases: AtomicUsize,
    /// The process that `lock` and `leases` describe, as a [`fork::generation`].
    generation: AtomicUsize,
}

// SAFETY: `value` is reached only through `unless_leased` and the guards, which exclude one another.
// `lock` is written only by `forget_parent`, while nobody uses it.
unsafe impl<T: Send + Sync> Sync for Lock<T> {}

impl<T> Lock<T> {
    /// Wraps a value.
    pub fn new(value: T) -> Self {
        Self {
            value: UnsafeCell::new(value),
            lock: UnsafeCell::new(RwLock::new(())),
            leases: AtomicUsize::new(0),
            generation: AtomicUsize::new(fork::generation()),
        }
    }

    /// Calls `run` with `work` and the value under the GIL alone, or hands `work` back if there is a lease.
    ///
    /// It must not call Python. Being `Send`, `work` cannot hold the token that it would need.
    #[inline(always)]
    pub fn unless_leased<W: Send, R>(&self, _: Python<'_>, work: W, run: fn(W, &mut T) -> R) -> Result<R, W> {
        if cfg!(Py_GIL_DISABLED) || self.leases.load(Ordering::Acquire) > 0 {
            return Err(work);
        }
        // SAFETY: with no lease there is no guard. Taking a lease or entering here needs the GIL,
        // which this thread holds until `run` returns.
        Ok(run(work, unsafe { &mut *self.value.get() }))
    }

    /// The right to use the real lock, from any thread.
    pub fn lease(&self, py: Python<'_>) -> Lease<'_, T> {
        Lease { owner: self, generation: AtomicUsize::new(self.count_lease(py)) }
    }

    /// Counts one more lease, and returns the generation that it belongs to.
    #[inline]
    fn count_lease(&self, py: Python<'_>) -> usize {
        if self.generation.load(Ordering::Acquire) != fork::generation() {
            self.forget_parent(py);
        }
        self.leases.fetch_add(1, Ordering::Acquire);
        fork::generation()
    }

    /// Drops the leases and guards of the process that this one was forked from.
    #[cold]
    fn forget_parent(&self, _: Python<'_>) {
        // Where the GIL is turned off, two threads can get here at once.
        static ALONE: Mutex<()> = Mutex::new(());
        let _alone = ALONE.lock();
        if self.generation.load(Ordering::Acquire) != fork::generation() {
            // SAFETY: nobody is using the lock. The parent's other threads are gone. The one that
            // forked was running Python, so it had no guard. This process's leases all come later.
            unsafe { self.lock.get().write(RwLock::new(())) };
            self.leases.store(0, Ordering::Relaxed);
            self.generation.store(fork::generation(), Ordering::Release);
        }
    }
}

/// While it lives, every use of the value takes the real lock.
pub struct Lease<'a, T> {
    owner: &'a Lock<T>,
    generation: AtomicUsize,
}

impl<T> Drop for Lease<'_, T> {
    fn drop(&mut self) {
        if self.is_counted() {
            self.owner.leases.fetch_sub(1, Ordering::Release);
        }
    }
}

impl<T> Lease<'_, T> {
    /// Waits for shared access.
    pub fn read(&self) -> Guard<'_, T, RwLockReadGuard<'_, ()>> {
        self.guard(self.lock().read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Waits for sole access.
    pub fn write(&self) -> Guard<'_, T, RwLockWriteGuard<'_, ()>> {
        self.guard(self.lock().write().unwrap_or_else(PoisonError::into_inner))
    }

    /// Shared access, if there is no wait.
    #[inline]
    pub fn try_read(&self) -> Option<Guard<'_, T, RwLockReadGuard<'_, ()>>> {
        self.lock().try_read().ok().map(|held| self.guard(held))
    }

    /// Sole access, if there is no wait.
    #[inline]
    pub fn try_write(&self) -> Option<Guard<'_, T, RwLockWriteGuard<'_, ()>>> {
        self.lock().try_write().ok().map(|held| self.guard(held))
    }

    fn is_counted(&self) -> bool {
        self.generation.load(Ordering::Relaxed) == fork::generation()
    }

    #[inline]
    fn lock(&self) -> &RwLock<()> {
        if !self.is_counted() {
            self.renew();
        }
        // SAFETY: the lock is replaced only before the first lease of a generation is counted.
        unsafe { &*self.owner.lock.get() }
    }

    /// A generator or a signal handler has forked in the middle of a call, which goes on in the child.
    #[cold]
    fn renew(&self) {
        Python::attach(|py| self.generation.store(self.owner.count_lease(py), Ordering::Relaxed));
    }

    fn guard<G>(&self, held: G) -> Guard<'_, T, G> {
        Guard { value: &self.owner.value, _held: held }
    }
}

/// Access to the value. It borrows its lease.
pub struct Guard<'a, T, G> {
    value: &'a UnsafeCell<T>,
    _held: G,
}

impl<T, G> Deref for Guard<'_, T, G> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lease shuts out `unless_leased`, and the lock shuts out other writers.
        unsafe { &*self.value.get() }
    }
}

impl<T> Guard<'_, T, RwLockWriteGuard<'_, ()>> {
    /// Changes the value, so that a forked child has all of the change or none. `work` must take no lock.
    #[inline]
    pub fn change<R>(&mut self, gil: Option<Python<'_>>, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the lease shuts out `unless_leased`, and the write lock every other guard.
        let value = unsafe { &mut *self.value.get() };
        // Python forks only with the GIL.
        if gil.is_some() { work(value) } else { fork::postponed(|| work(value)) }
    }
}
