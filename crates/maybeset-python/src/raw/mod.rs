//! All the `unsafe` code, each piece behind a safe face.
#![allow(unsafe_code)]

pub mod capsule;
pub mod lock;
pub mod method;
pub mod objects;
