//! Keys, and how each becomes a hash.
//!
//! `std::hash::Hash` may change between releases and platforms, so filters use [`Key`] instead,
//! and record the [`Encoding`] that they hold.

mod adapters;
mod decimal;
#[cfg(feature = "alloc")]
pub(crate) mod dynamic;
mod forms;
pub(crate) mod hash;
mod hashing;
#[cfg(feature = "loose")]
mod loose;
#[cfg(feature = "alloc")]
pub(crate) mod parse;
mod stored;
#[cfg(feature = "alloc")]
pub(crate) mod text;
mod unicode;
mod values;

#[cfg(feature = "alloc")]
use alloc::{string::String, vec::Vec};

pub use adapters::{Hashed, Prehashed};
pub use decimal::Decimal;
#[cfg(feature = "alloc")]
pub use dynamic::AnyKey;
pub use forms::AsKey;
pub use hash::{Fields, KeyHasher};
pub(crate) use hashing::Hashing;
#[cfg(feature = "loose")]
pub use loose::Loose;
#[cfg(feature = "alloc")]
pub use text::Hex;

use crate::encoding::Encoding;

/// A type of key, with a hash that is the same in every process.
///
/// | Keys | Types |
/// | --- | --- |
/// | text | `str`, `String`, and byte strings |
/// | integers | those of up to 64 bits; `u128` and `i128` have an encoding of their own |
/// | UUIDs | `uuid::Uuid`, with the `uuid` feature |
/// | addresses | `IpAddr`, `Ipv4Addr`, `Ipv6Addr` |
/// | instants | `SystemTime`; with the `jiff` feature, `Timestamp`, `ZonedDateTime`, and `civil::DateTime` as UTC |
/// | dates and times of day | `civil::Date` and `civil::Time`, with the `jiff` feature |
/// | decimals | [`Decimal`] |
/// | several fields | tuples of keys, whose fields may also be `bool` or `Option` |
///
/// A struct names its encoding, which is saved with the filter and checked on loading, and lists its fields:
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
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type of key",
    note = "keys are strings, byte strings, integers, addresses, times, `maybeset::Decimal`, and tuples of those",
    note = "UUIDs need the `uuid` feature, and jiff's times and dates the `jiff` feature",
    note = "implement `maybeset::Key` for a struct of your own, or convert the value, as a float is by `to_bits`",
    note = "if the filter need not be saved, `Hashed<T>` takes any `T` that has `Hash`"
)]
pub trait Key {
    /// The encoding. Types that share one are the same keys, and can open each other's filters.
    const ENCODING: Encoding;

    /// The key's hash, which must come from one of `hasher`'s methods.
    fn hash_key(&self, hasher: KeyHasher) -> u64;

    /// The integer itself, if it is one, which kernels hash as they go.
    #[doc(hidden)]
    #[inline(always)]
    fn integer(&self) -> Option<u64> {
        None
    }

    /// Its bytes, if it is a string that is hashed as it stands. A batch fetches them early, and groups by their length.
    #[doc(hidden)]
    #[inline(always)]
    fn string(&self) -> Option<&[u8]> {
        None
    }

    /// The slice itself, if these are 64-bit integers.
    #[doc(hidden)]
    fn integers(_: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }

    /// The key itself, if it is a single value, for formats that have a hash of their own.
    #[cfg(feature = "foreign")]
    #[doc(hidden)]
    fn as_any(&self) -> Option<AnyKey<'_>> {
        None
    }
}

impl<K: Key + ?Sized> Key for &K {
    const ENCODING: Encoding = K::ENCODING;

    #[inline(always)]
    fn hash_key(&self, hasher: KeyHasher) -> u64 {
        K::hash_key(self, hasher)
    }

    #[inline(always)]
    fn string(&self) -> Option<&[u8]> {
        K::string(self)
    }

    #[cfg(feature = "foreign")]
    #[inline(always)]
    fn as_any(&self) -> Option<AnyKey<'_>> {
        K::as_any(self)
    }
}

macro_rules! integer_key {
    ($integer:ty) => {
        impl Key for $integer {
            const ENCODING: Encoding = Encoding::Integer;

            #[inline(always)]
            fn hash_key(&self, hasher: KeyHasher) -> u64 {
                // The cast extends the sign, so a value is one key at every width.
                hasher.integer(*self as u64)
            }

            #[inline(always)]
            fn integer(&self) -> Option<u64> {
                Some(*self as u64)
            }

            #[inline]
            fn integers(keys: &[Self]) -> Option<&[u64]> {
                bytemuck::try_cast_slice(keys).ok().filter(|_| Self::BITS == 64)
            }

            #[cfg(feature = "foreign")]
            #[inline(always)]
            fn as_any(&self) -> Option<AnyKey<'_>> {
                Some(AnyKey::Integer(*self as u64))
            }
        }
    };
}
integer_key!(u8);
integer_key!(u16);
integer_key!(u32);
integer_key!(u64);
integer_key!(usize);
integer_key!(i8);
integer_key!(i16);
integer_key!(i32);
integer_key!(i64);
integer_key!(isize);

/// The items of [`Key`] for a type that is its bytes.
macro_rules! key_of_bytes {
    () => {
        const ENCODING: Encoding = Encoding::Bytes;

        #[inline(always)]
        fn hash_key(&self, hasher: KeyHasher) -> u64 {
            hasher.bytes(self.as_ref())
        }

        #[inline(always)]
        fn string(&self) -> Option<&[u8]> {
            Some(self.as_ref())
        }

        #[cfg(feature = "foreign")]
        #[inline(always)]
        fn as_any(&self) -> Option<AnyKey<'_>> {
            Some(AnyKey::Bytes(self.as_ref()))
        }
    };
}

impl Key for str {
    key_of_bytes!();
}

impl Key for [u8] {
    key_of_bytes!();
}

impl<const N: usize> Key for [u8; N] {
    key_of_bytes!();
}

#[cfg(feature = "alloc")]
impl Key for String {
    key_of_bytes!();
}

#[cfg(feature = "alloc")]
impl Key for Vec<u8> {
    key_of_bytes!();
}
