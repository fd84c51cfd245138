//! A filter as a key keeps it.

use std::mem;

use maybeset::{AnyFilter, ScalableBloomFilter, Untyped};

use super::upload::Upload;
use crate::error::{Error, Result};
use crate::server::{PADDING, warn};

pub(super) enum Held {
    /// The default kind. Users keep millions, and an [`AnyFilter`] is larger than the table of a small one.
    Scalable(ScalableBloomFilter<Untyped>),
    Other(Box<AnyFilter>),
    Loading(Upload),
    /// A change stopped halfway, or a replica could not repeat one.
    Lost,
}

const LOST: Error = Error::of(
    "ERR this server's copy of the filter is incomplete (see its log): sync the replica again, or delete the key",
);

impl Held {
    pub(super) fn of(filter: AnyFilter) -> Self {
        match filter {
            AnyFilter::Scalable(filter) => Self::Scalable(filter),
            other => Self::Other(Box::new(other)),
        }
    }

    /// What a replica holds once it has failed to repeat a change.
    pub(super) fn out_of_step(cause: &Error) -> Self {
        warn(&format!("a filter is out of step with its primary: {}", cause.0));
        Self::Lost
    }

    /// Lends out the filter for something that leaves its items as they are.
    pub(super) fn lend<T>(&mut self, work: impl FnOnce(&mut AnyFilter) -> Result<T>) -> Result<T> {
        /// Puts the filter back, even after a panic.
        struct Loan<'a>(&'a mut Held, Option<AnyFilter>);
        impl Drop for Loan<'_> {
            fn drop(&mut self) {
                *self.0 = self.1.take().map_or(Held::Lost, Held::of);
            }
        }
        match self {
            Self::Other(filter) => work(filter),
            Self::Loading(upload) => Err(upload.unfinished()),
            Self::Scalable(_) | Self::Lost => {
                let Self::Scalable(filter) = mem::replace(self, Self::Lost) else { return Err(LOST) };
                work(Loan(self, None).1.insert(AnyFilter::Scalable(filter)))
            }
        }
    }

    /// Lends out the filter to change it. After a panic it might lack items, so it is lost.
    pub(super) fn change<T>(&mut self, work: impl FnOnce(&mut AnyFilter) -> Result<T>) -> Result<T> {
        let mut held = mem::replace(self, Self::Lost);
        let outcome = held.lend(work);
        *self = held;
        outcome
    }

    /// The bytes that it holds outside itself.
    pub(super) fn memory(&self) -> usize {
        match self {
            Self::Scalable(filter) => {
                filter.memory_bytes() + PADDING + usize::from(filter.has_grown()) * (size_of::<AnyFilter>() + PADDING)
            }
            Self::Other(filter) => filter.memory_bytes() + PADDING + size_of::<AnyFilter>(),
            Self::Loading(upload) => upload.memory(),
            Self::Lost => 0,
        }
    }
}
