//! Keys, and how each becomes a hash.
//!
//! `std::hash::Hash` may change between releases and platforms, so filters use [`Key`] instead,
//! and record the [`Encoding`] that they hold.

mod adapters;
mod encoding;
pub(crate) mod hash;
#[cfg(feature = "alloc")]
pub(crate) mod text;

#[cfg(feature = "alloc")]
use alloc::{borrow::Cow, boxed::Box, string::String, vec::Vec};

pub use adapters::{Hashed, Prehashed};
pub use encoding::Encoding;
pub use hash::{Fields, KeyHasher};
#[cfg(feature = "alloc")]
pub use text::Hex;
#[cfg(feature = "loose")]
pub use text::Loose;

/// A type of key, with a hash that is the same in every process.
///
/// Strings, byte strings, integers up to 64 bits and tuples of keys have it. A struct names its
/// encoding, which is saved with the filter and checked on loading, and lists its fields:
///
/// ```
/// use maybeset::{BloomFilter, Encoding, Key, KeyHasher};
///
/// struct Visit { user: u64, page: String }
///
/// impl Key for Visit {
///     const ENCODING: Encoding = Encoding::custom("shop.Visit.v1");
///
///     fn hash_key(&self, hasher: KeyHasher) -> u64 {
///         hasher.fields().field(&self.user).field(&self.page).finish()
///     }
/// }
///
/// let mut seen = BloomFilter::<Visit>::new(1000, 0.01)?;
/// assert!(seen.insert(&Visit { user: 7, page: "/cart".into() }));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub trait Key {
    /// The encoding. Types that share one are the same keys, and can open each other's filters.
    const ENCODING: Encoding;

    /// The key's hash, which must come from one of `hasher`'s methods.
    fn hash_key(&self, hasher: KeyHasher) -> u64;

    /// The slice itself, if these are 64-bit integers, which kernels hash as they go.
    #[doc(hidden)]
    fn integers(_: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }

    /// The key itself, if it is a string or an integer, for formats that have a hash of their own.
    #[cfg(feature = "foreign")]
    #[doc(hidden)]
    fn as_any(&self) -> Option<crate::AnyKey<'_>> {
        None
    }
}

/// A value that stands for a key of type `K`: a `K`, a `&K`, or its owned or borrowed form.
///
/// Asking with any other type does not compile:
///
/// ```compile_fail,E0277
/// let ids = maybeset::BloomFilter::<u64>::new(1000, 0.01).unwrap();
/// ids.contains("42");
/// ```
#[diagnostic::on_unimplemented(message = "a filter of `{K}` keys cannot be asked about `{Self}`")]
pub trait AsKey<K: ?Sized> {
    /// The hash of the key that this value stands for.
    fn hash_as_key(&self, hasher: KeyHasher) -> u64;

    /// The slice itself, if these are 64-bit integers, which kernels hash as they go.
    #[doc(hidden)]
    fn as_integers(_: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }
}

impl<K: Key + ?Sized> AsKey<K> for K {
    #[inline(always)]
    fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
        self.hash_key(hasher)
    }

    fn as_integers(keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        K::integers(keys)
    }
}

impl<K: Key + ?Sized> AsKey<K> for &K {
    #[inline(always)]
    fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
        K::hash_key(self, hasher)
    }
}

impl<K: Key + ?Sized> Key for &K {
    const ENCODING: Encoding = K::ENCODING;

    #[inline(always)]
    fn hash_key(&self, hasher: KeyHasher) -> u64 {
        K::hash_key(self, hasher)
    }

    #[cfg(feature = "foreign")]
    #[inline(always)]
    fn as_any(&self) -> Option<crate::AnyKey<'_>> {
        K::as_any(self)
    }
}

macro_rules! integer_keys {
    ($($integer:ty),*) => {$(
        impl Key for $integer {
            const ENCODING: Encoding = Encoding::Integer;

            #[inline(always)]
            fn hash_key(&self, hasher: KeyHasher) -> u64 {
                // The cast extends the sign, so a value is one key at every width.
                hasher.integer(*self as u64)
            }

            fn integers(keys: &[Self]) -> Option<&[u64]> {
                bytemuck::try_cast_slice(keys).ok().filter(|_| Self::BITS == 64)
            }

            #[cfg(feature = "foreign")]
            #[inline(always)]
            fn as_any(&self) -> Option<crate::AnyKey<'_>> {
                Some(crate::AnyKey::Integer(*self as u64))
            }
        }
    )*};
}
integer_keys!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

macro_rules! byte_keys {
    ($($([$($generic:tt)*])? <$bytes:ty>),*) => {$(
        impl$(<$($generic)*>)? Key for $bytes {
            const ENCODING: Encoding = Encoding::Bytes;

            #[inline(always)]
            fn hash_key(&self, hasher: KeyHasher) -> u64 {
                hasher.bytes(self.as_ref())
            }

            #[cfg(feature = "foreign")]
            #[inline(always)]
            fn as_any(&self) -> Option<crate::AnyKey<'_>> {
                Some(crate::AnyKey::Bytes(self.as_ref()))
            }
        }
    )*};
}
byte_keys!(<str>, <[u8]>, [const N: usize] <[u8; N]>);
#[cfg(feature = "alloc")]
byte_keys!(<String>, <Vec<u8>>);

macro_rules! other_forms {
    ($key:ty: $($([$($generic:tt)*])? <$form:ty>),*) => {$(
        impl$(<$($generic)*>)? AsKey<$key> for $form {
            #[inline(always)]
            fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
                self[..].hash_key(hasher)
            }
        }
    )*};
}
other_forms!([u8]: [const N: usize] <[u8; N]>, [const N: usize] <&[u8; N]>);
#[cfg(feature = "alloc")]
other_forms!([u8]: <Vec<u8>>, <&Vec<u8>>, <Box<[u8]>>, <Cow<'_, [u8]>>);
#[cfg(feature = "alloc")]
other_forms!(str: <String>, <&String>, <Box<str>>, <Cow<'_, str>>);
#[cfg(feature = "alloc")]
other_forms!(String: <str>, <&str>);
#[cfg(feature = "alloc")]
other_forms!(Vec<u8>: <[u8]>, <&[u8]>, [const N: usize] <[u8; N]>);

macro_rules! tuple_keys {
    ($(($($field:ident $index:tt),*))*) => {$(
        impl<$($field: Key),*> Key for ($($field,)*) {
            const ENCODING: Encoding = Encoding::tuple(&[$($field::ENCODING),*]);

            #[inline(always)]
            fn hash_key(&self, hasher: KeyHasher) -> u64 {
                hasher.fields()$(.field(&self.$index))*.finish()
            }
        }
    )*};
}
tuple_keys! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
