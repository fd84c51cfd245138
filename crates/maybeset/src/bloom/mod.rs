//! The Bloom family: a key sets a few cells, and is present if all of them are set.
//!
//! Each kind has a folder, with its [`Layout`] and its public type. A layout says where a key's cells
//! lie, and [`Bloom`] does everything that does not depend on that, under the overfill [`guard`].

#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub(crate) mod atomic;
mod bits;
pub(crate) mod blocked;
pub(crate) mod classic;
pub(crate) mod counting;
pub(crate) mod fill;
pub(crate) mod guard;
pub(crate) mod inline;
mod layout;
mod methods;
#[cfg(feature = "rayon")]
mod regions;
pub(crate) mod split;
mod table;

#[cfg(feature = "alloc")]
pub(crate) use bits::combine;
pub(crate) use bits::{Bits, BitsHeader};
use layout::states;
pub(crate) use layout::{BitLayout, Layout};
use table::{Bloom, Cells};
#[cfg(feature = "foreign")]
pub(crate) use {blocked::Block, split::HalfLine};
