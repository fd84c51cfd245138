//! Filters whose kind is known only at run time, for the command line, Python and any other program
//! that opens whatever file it is given. This is the only folder that knows every kind.

#[cfg(feature = "alloc")]
mod batch;
#[cfg(feature = "alloc")]
mod fields;
#[cfg(feature = "alloc")]
mod filter;
#[cfg(feature = "alloc")]
mod freezer;
mod kinds;
mod plan;
#[cfg(feature = "alloc")]
mod reader;
mod sniff;
mod view;

#[cfg(feature = "alloc")]
pub use freezer::Freezer;
pub use kinds::Kind;
pub use view::{FilterView, OwnedView};
#[cfg(feature = "alloc")]
pub use {batch::KeyBatch, filter::Untyped, kinds::AnyFilter, reader::RangeReader};
