//! The values that stand for a key: its references, its owned and borrowed forms, and tuples of those.

#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
use alloc::sync::Arc;
#[cfg(feature = "alloc")]
use alloc::{borrow::Cow, boxed::Box, rc::Rc, string::String, vec::Vec};
use core::marker::PhantomData;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Key, KeyHasher};

/// A value that stands for a key of type `K`.
///
/// | Filter of | Is asked with |
/// | --- | --- |
/// | any `K` | `K`, `&K` |
/// | `str` or `String` | either, or `Box<str>`, `Arc<str>`, `Rc<str>` or `Cow<str>` |
/// | `[u8]` or `Vec<u8>` | either, or an array, `Box<[u8]>`, `Arc<[u8]>`, `Rc<[u8]>` or `Cow<[u8]>` |
/// | `IpAddr` | `Ipv4Addr` or `Ipv6Addr` |
/// | `Option<String>`, `Option<Vec<u8>>` | `Option<&str>`, `Option<&[u8]>` |
/// | a tuple | a tuple whose fields stand for its fields; a field that is itself a tuple keeps its own types |
///
/// ```
/// use std::sync::Arc;
///
/// let mut visits = maybeset::BloomFilter::<(String, u64)>::new(1000, 0.01)?;
/// visits.insert(&("/cart".to_owned(), 7));
/// assert!(visits.contains(&("/cart", 7)) && visits.contains(&(Arc::<str>::from("/cart"), &7)));
/// # Ok::<(), maybeset::Error>(())
/// ```
///
/// Asking with any other type does not compile:
///
/// ```compile_fail,E0277
/// let ids = maybeset::BloomFilter::<u64>::new(1000, 0.01).unwrap();
/// ids.contains("42");
/// ```
#[diagnostic::on_unimplemented(
    message = "a filter of `{K}` keys cannot be asked about `{Self}`",
    note = "convert the value to the filter's key type, or give the filter another",
    note = "keys are strings, byte strings, integers, tuples of those, and types that implement `maybeset::Key`",
    note = "a filter of `Hashed<T>` is asked about a `T` itself"
)]
pub trait AsKey<K: ?Sized> {
    /// The hash of the key that this value stands for.
    fn hash_as_key(&self, hasher: KeyHasher) -> u64;

    /// The integer itself, if it is one, which kernels hash as they go.
    #[doc(hidden)]
    #[inline(always)]
    fn as_integer(&self) -> Option<u64> {
        None
    }

    /// Its bytes, if it is a string that is hashed as it stands. A batch fetches them early, and groups by their length.
    #[doc(hidden)]
    #[inline(always)]
    fn as_string(&self) -> Option<&[u8]> {
        None
    }

    /// The slice itself, if these are 64-bit integers.
    #[doc(hidden)]
    fn as_integers(_: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<K: Key + ?Sized> AsKey<K> for K {
    #[inline(always)]
    fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
        self.hash_key(hasher)
    }

    #[inline(always)]
    fn as_integer(&self) -> Option<u64> {
        self.integer()
    }

    #[inline(always)]
    fn as_string(&self) -> Option<&[u8]> {
        self.string()
    }

    fn as_integers(keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        K::integers(keys)
    }
}

#[diagnostic::do_not_recommend]
impl<K: Key + ?Sized> AsKey<K> for &K {
    #[inline(always)]
    fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
        K::hash_key(self, hasher)
    }

    #[inline(always)]
    fn as_integer(&self) -> Option<u64> {
        K::integer(self)
    }

    #[inline(always)]
    fn as_string(&self) -> Option<&[u8]> {
        K::string(self)
    }
}

/// What an iterator over a slice of `&str` yields.
#[diagnostic::do_not_recommend]
impl<K: Key + ?Sized> AsKey<K> for &&K {
    #[inline(always)]
    fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
        K::hash_key(self, hasher)
    }
}

// A tuple of keys stands for itself by the first impl above, so the impl for tuples of other forms
// must provably leave that case out. `Differs` is the proof: it holds only where some field has a
// form that is not its key type. It is stated of a type of our own, for which no other crate can
// implement it, since only then will the compiler reason from an impl's absence.

/// A key type and a form of it, or a list of each as nested pairs.
pub struct Pair<K: ?Sized, Q: ?Sized>(PhantomData<K>, PhantomData<Q>);

/// Holds for a key type and a form that is not that type.
pub trait OtherForm {}

/// Holds for two lists if at least one place has another form.
pub trait Differs {}

impl<K> OtherForm for Pair<K, &K> {}
impl<K, Q, Keys, Forms> Differs for Pair<(K, Keys), (Q, Forms)> where Pair<K, Q>: OtherForm {}
impl<K, Keys, Forms> Differs for Pair<(K, Keys), (K, Forms)> where Pair<Keys, Forms>: Differs {}

/// Lets a string type, and references to it, stand for a key of the same bytes.
#[cfg(feature = "alloc")]
macro_rules! string_form {
    ($key:ty, $form:ty) => {
        string_form!($key, $form, alone);
        string_form!($key, &$form, alone);
    };
    ($key:ty, $form:ty, alone) => {
        impl AsKey<$key> for $form {
            #[inline(always)]
            fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
                self[..].hash_key(hasher)
            }

            #[inline(always)]
            fn as_string(&self) -> Option<&[u8]> {
                self[..].string()
            }
        }

        impl OtherForm for Pair<$key, $form> {}
    };
}

/// The forms of a borrowed string type and of its owned one.
#[cfg(feature = "alloc")]
macro_rules! string_forms {
    ($borrowed:ty, $owned:ty) => {
        string_form!($borrowed, $owned);
        string_form!($owned, $borrowed);
        string_form!($owned, &&$borrowed, alone);
        string_forms!($borrowed, $owned, Box<$borrowed>);
        string_forms!($borrowed, $owned, Rc<$borrowed>);
        string_forms!($borrowed, $owned, Cow<'_, $borrowed>);
        #[cfg(target_has_atomic = "ptr")]
        string_forms!($borrowed, $owned, Arc<$borrowed>);
    };
    ($borrowed:ty, $owned:ty, $pointer:ty) => {
        string_form!($borrowed, $pointer);
        string_form!($owned, $pointer);
    };
}
#[cfg(feature = "alloc")]
string_forms!(str, String);
#[cfg(feature = "alloc")]
string_forms!([u8], Vec<u8>);

/// Lets an array stand for a key of the same bytes.
macro_rules! array_form {
    ($key:ty, $length:ident, $form:ty) => {
        impl<const $length: usize> AsKey<$key> for $form {
            #[inline(always)]
            fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
                self[..].hash_key(hasher)
            }
        }

        impl<const $length: usize> OtherForm for Pair<$key, $form> {}
    };
}
array_form!([u8], N, [u8; N]);
array_form!([u8], N, &[u8; N]);
#[cfg(feature = "alloc")]
array_form!(Vec<u8>, N, [u8; N]);
#[cfg(feature = "alloc")]
array_form!(Vec<u8>, N, &[u8; N]);

/// Lets a type of key stand for another that has the same encoding.
macro_rules! key_form {
    ($key:ty, $form:ty) => {
        impl AsKey<$key> for $form {
            #[inline(always)]
            fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
                self.hash_key(hasher)
            }
        }

        impl OtherForm for Pair<$key, $form> {}
    };
}
key_form!(IpAddr, Ipv4Addr);
key_form!(IpAddr, Ipv6Addr);
#[cfg(feature = "alloc")]
key_form!(Option<String>, Option<&str>);
#[cfg(feature = "alloc")]
key_form!(Option<Vec<u8>>, Option<&[u8]>);

/// Types as nested pairs: `(A, (B, ()))`.
macro_rules! nested {
    () => { () };
    ($first:ty $(, $rest:ty)*) => { ($first, nested!($($rest),*)) };
}

/// Makes a tuple a key, and lets tuples of its fields' other forms stand for it.
macro_rules! tuple_key {
    ($(($index:tt, $key:ident, $form:ident)),*) => {
        impl<$($key: Key),*> Key for ($($key,)*) {
            const ENCODING: crate::encoding::Encoding = crate::encoding::Encoding::tuple(&[$($key::ENCODING),*]);

            #[inline(always)]
            fn hash_key(&self, hasher: KeyHasher) -> u64 {
                hasher.fields()$(.field(&self.$index))*.finish()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($key, $form: AsKey<$key>),*> AsKey<($($key,)*)> for ($($form,)*)
        where
            Pair<nested!($($key),*), nested!($($form),*)>: Differs,
        {
            #[inline(always)]
            fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
                hasher.fields()$(.hashed_field(self.$index.hash_as_key(hasher)))*.finish()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($key, $form: AsKey<$key>),*> AsKey<($($key,)*)> for &($($form,)*)
        where
            Pair<nested!($($key),*), nested!($($form),*)>: Differs,
        {
            #[inline(always)]
            fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
                <($($form,)*) as AsKey<($($key,)*)>>::hash_as_key(self, hasher)
            }
        }
    };
}
tuple_key!((0, A, P), (1, B, Q));
tuple_key!((0, A, P), (1, B, Q), (2, C, R));
tuple_key!((0, A, P), (1, B, Q), (2, C, R), (3, D, S));
tuple_key!((0, A, P), (1, B, Q), (2, C, R), (3, D, S), (4, E, T));
tuple_key!((0, A, P), (1, B, Q), (2, C, R), (3, D, S), (4, E, T), (5, F, U));
