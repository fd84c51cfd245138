//! The version of Unicode that loose text is folded by.
//!
//! A stored filter finds its keys only while they fold as they did. So other data must not compile, and a later
//! version has to be added beside this one, as `docs/file-format.md` describes.

/// As a file records it: `major << 16 | minor << 8 | update`.
pub(super) const UNICODE_VERSION: u64 = 18 << 16;

#[cfg(feature = "loose")]
const _: () = assert!(
    is_ours(icu_casemap_data::unicode_tag!())
        && is_ours(icu_normalizer_data::unicode_tag!())
        && is_ours(icu_properties_data::unicode_tag!()),
    "the ICU data is not of Unicode 18.0.0, so stored filters of loose keys would lose some: \
     keep the icu_*_data crates at 2.4, and see \"Later versions of Unicode\" in docs/file-format.md"
);

#[cfg(feature = "loose")]
const fn is_ours(version: &str) -> bool {
    matches!(version.as_bytes(), b"18.0.0")
}
