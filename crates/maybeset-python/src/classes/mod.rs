//! The base classes, one for each thing that a kind can do. Their methods are the ones that users
//! call, so that a key meets no Python code on its way, and their comments are the docstrings.

mod inserts;
mod layers;
mod queries;
mod removals;
mod timed;

pub use inserts::Inserts;
pub use layers::Layers;
pub use queries::Queries;
pub use removals::Removals;
pub use timed::Timed;
