//! The public type of this kind.

use core::marker::PhantomData;
use core::time::Duration;

use super::table::Expiring;
use crate::error::{BatchError, Error, Result};
use crate::key::{AsKey, Key};
use crate::raw::batch::FEW;
use crate::sizing::Builder;
use crate::traits::methods::*;
use crate::traits::table::{Inner, Table};
use crate::traits::{Ask, Build, Insert, Merge, answers_for};

/// A filter that forgets. A key is found for at least a window after its last insert, and is a stranger again
/// by a window and a quarter. It keeps its rate through any burst, and its memory follows the live keys.
///
/// Each call takes the time, as a `Duration` since any fixed moment, so tests, replays and replicas agree. For a
/// file that Python or the command line will open, that moment is `UNIX_EPOCH`. A time before the latest
/// one that a change was given counts as that one, so a clock that steps back loses nothing.
///
/// ```
/// use std::time::Duration;
///
/// let minutes = Duration::from_mins;
/// let mut seen = maybeset::ExpiringFilter::<str>::new(minutes(60), 1e-6)?;
/// assert!(seen.insert_if_absent("order-17", minutes(0))?);
/// assert!(seen.contains("order-17", minutes(60)));
/// assert!(!seen.contains("order-17", minutes(75)));
/// # Ok::<(), maybeset::Error>(())
/// ```
///
/// A [`capacity`](Builder::capacity), in keys to the window, gives it one table of that size to start with and
/// to come back to. The traits and the views take no time, and work at the filter's [`clock`](Self::clock).
pub struct ExpiringFilter<K: ?Sized>(pub(crate) Inner<Expiring>, PhantomData<fn(&K)>);

plain_filter_type!(ExpiringFilter, Expiring);

/// A time as a table takes it.
#[inline(always)]
pub(crate) fn nanoseconds(now: Duration) -> Result<u64> {
    const TOO_LATE: Error = Error::InvalidArgument("the time is more than 584 years on: is it in the wrong unit?");
    Some(saturating_nanoseconds(now)).filter(|&now| now < u64::MAX).ok_or(TOO_LATE)
}

/// A time as a lookup takes it.
#[inline(always)]
pub(crate) fn saturating_nanoseconds(now: Duration) -> u64 {
    now.as_secs().saturating_mul(1_000_000_000).saturating_add(now.subsec_nanos().into())
}

impl<K: ?Sized> ExpiringFilter<K> {
    /// An empty filter that remembers each key for a `window`, at the false-positive `rate`.
    pub fn new(window: Duration, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().window(window).rate(rate).build()
    }

    /// A builder, for a capacity, a memory limit and a seed. It must be given a [`window`](Builder::window).
    pub fn builder() -> Builder<Self>
    where
        K: Key,
    {
        <Self as Build<K>>::builder()
    }

    /// Sets the clock, and frees the tables whose keys have all expired. Every insert does this.
    #[inline]
    pub fn advance(&mut self, now: Duration) -> Result<()> {
        nanoseconds(now).map(|now| self.0.table.advance(now))
    }

    /// The latest time that it has been advanced to.
    pub fn clock(&self) -> Option<Duration> {
        self.0.table.clock.map(Duration::from_nanos)
    }

    /// How long a key is certain to be remembered.
    pub fn window(&self) -> Duration {
        Duration::from_nanos(self.0.table.plan.window)
    }

    /// Adds a key, or renews it. It fails only at the memory limit, or if memory cannot be had.
    #[inline]
    pub fn insert<Q: AsKey<K> + ?Sized>(&mut self, key: &Q, now: Duration) -> Result<()> {
        self.advance(now).and_then(|()| self.try_insert(key))
    }

    /// [`insert`](Self::insert) for each key in order, only faster. The error says how many went in.
    pub fn insert_many<Q: AsKey<K>>(&mut self, keys: &[Q], now: Duration) -> Result<(), BatchError> {
        self.advance(now).map_err(|cause| cause.after(0)).and_then(|()| self.try_insert_many(keys))
    }

    /// [`insert_many`](Self::insert_many) from an iterator, on the terms of [`Insert::try_insert_iter`].
    pub fn insert_iter(&mut self, keys: impl IntoIterator<Item: AsKey<K>>, now: Duration) -> Result<(), BatchError> {
        self.advance(now).map_err(|cause| cause.after(0)).and_then(|()| self.try_insert_iter(keys))
    }

    /// Adds the key unless it seems present, and says whether it did. A key that is present is not renewed,
    /// so one that keeps coming is new again once in each window.
    #[inline]
    pub fn insert_if_absent<Q: AsKey<K> + ?Sized>(&mut self, key: &Q, now: Duration) -> Result<bool> {
        self.advance(now).and_then(|()| Insert::insert_if_absent(self, key))
    }

    /// [`insert_if_absent`](Self::insert_if_absent) for each key in order, with its result in `answers`.
    pub fn first_seen<Q: AsKey<K>>(
        &mut self,
        keys: &[Q],
        answers: &mut [bool],
        now: Duration,
    ) -> Result<(), BatchError> {
        self.advance(now).map_err(|cause| cause.after(0)).and_then(|()| Insert::first_seen(self, keys, answers))
    }

    /// Whether the key may have been inserted lately. `false` is certain. Asking does not move the clock.
    #[inline]
    pub fn contains<Q: AsKey<K> + ?Sized>(&self, key: &Q, now: Duration) -> bool {
        self.0.table.contains_at(self.0.hash(key), saturating_nanoseconds(now))
    }

    /// Sets `answers[i]` to whether it [`contains`](Self::contains) `keys[i]`, and returns the number of keys.
    ///
    /// # Panics
    ///
    /// If there are fewer answers than keys.
    #[track_caller]
    pub fn contains_many<Q: AsKey<K>>(&self, keys: &[Q], answers: &mut [bool], now: Duration) -> usize {
        let answers = answers_for(keys.len(), answers);
        if keys.len() < FEW {
            answers.iter_mut().zip(keys).for_each(|(answer, key)| *answer = self.contains(key, now));
        } else {
            self.0.table.contains_many_at(&self.0.hashes(keys), answers, saturating_nanoseconds(now));
        }
        keys.len()
    }

    /// Adds the keys that are live in `other`, or fails and changes nothing. Each keeps the later of its two
    /// times, and so does the clock. Merging again adds nothing.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.try_merge(other)
    }

    /// The keys that are live by its clock. For a window after it has changed tables, a key that was renewed
    /// meanwhile counts twice.
    pub fn len(&self) -> u64 {
        self.0.table.live_entries()
    }

    /// Whether no key is live by its clock.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Forgets every key, frees the tables, and keeps the clock.
    pub fn clear(&mut self) {
        Insert::clear(self);
    }

    /// The seed of the hash.
    pub fn seed(&self) -> u64 {
        Ask::seed(self)
    }

    shared_methods!(
        K,
        "# use std::time::Duration;
let mut filter = maybeset::ExpiringFilter::<u64>::new(Duration::from_secs(60), 1e-4)?;
filter.insert_many(&[3, 5, 8], Duration::ZERO)?;",
        [raise_methods, size_methods, store_methods]
    );
}
