//! All the `unsafe` code, each piece behind a safe face.
#![allow(unsafe_code)]

pub mod capsule;
pub mod fork;
pub mod lock;
pub mod method;
pub mod objects;

/// The choice that `load(mmap=True)` makes.
pub fn mapped(load: maybeset::Load) -> maybeset::Load {
    // SAFETY: as with Python's own `mmap`, the caller who asks for it vouches that nothing rewrites the file.
    unsafe { load.mapped() }
}
