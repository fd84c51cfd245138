//! A read-write lock that costs nothing for as long as the GIL is lock enough.
//!
//! An atomic lock would stall each `add` and `in` until its cache miss is over. So work that may
//! release the GIL takes a [`Lease`] first, and the real lock is used only while there is one.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use pyo3::prelude::*;

/// A value that Python threads share.
pub struct Lock<T> {
    value: UnsafeCell<T>,
    lock: RwLock<()>,
    leases: AtomicUsize,
}

// SAFETY: `value` is reached only through `unless_leased` and the guards, which exclude one another.
unsafe impl<T: Send + Sync> Sync for Lock<T> {}

impl<T> Lock<T> {
    /// Wraps a value.
    pub fn new(value: T) -> Self {
        Self { value: UnsafeCell::new(value), lock: RwLock::new(()), leases: AtomicUsize::new(0) }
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
    pub fn lease(&self, _: Python<'_>) -> Lease<'_, T> {
        self.leases.fetch_add(1, Ordering::Acquire);
        Lease(self)
    }
}

/// While it lives, every use of the value takes the real lock.
pub struct Lease<'a, T>(&'a Lock<T>);

impl<T> Drop for Lease<'_, T> {
    fn drop(&mut self) {
        self.0.leases.fetch_sub(1, Ordering::Release);
    }
}

impl<T> Lease<'_, T> {
    /// Waits for shared access.
    pub fn read(&self) -> Guard<'_, T, RwLockReadGuard<'_, ()>> {
        self.guard(self.0.lock.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Waits for sole access.
    pub fn write(&self) -> Guard<'_, T, RwLockWriteGuard<'_, ()>> {
        self.guard(self.0.lock.write().unwrap_or_else(PoisonError::into_inner))
    }

    /// Shared access, if there is no wait.
    pub fn try_read(&self) -> Option<Guard<'_, T, RwLockReadGuard<'_, ()>>> {
        self.0.lock.try_read().ok().map(|held| self.guard(held))
    }

    /// Sole access, if there is no wait.
    pub fn try_write(&self) -> Option<Guard<'_, T, RwLockWriteGuard<'_, ()>>> {
        self.0.lock.try_write().ok().map(|held| self.guard(held))
    }

    fn guard<G>(&self, held: G) -> Guard<'_, T, G> {
        Guard { value: &self.0.value, _held: held }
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

impl<T> DerefMut for Guard<'_, T, RwLockWriteGuard<'_, ()>> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the lease shuts out `unless_leased`, and the write lock every other guard.
        unsafe { &mut *self.value.get() }
    }
}
