//! Asking a saved filter where it lies.

use core::fmt;
use core::marker::PhantomData;

use super::Kind;
use super::kinds::Viewed;
use super::sniff::known_kind;
use crate::container::Load;
use crate::error::Result;
use crate::key::Key;
use crate::raw::Hashes;
use crate::traits::Ask;
use crate::traits::methods::ask_methods;
use crate::traits::table::{Inner, Lookup, Sealed, TypedFilter};

/// A saved filter of any kind, asked in place from bytes that it owns or shares: a `Vec<u8>`, an
/// `Arc<[u8]>`, a `Bytes`, a mapping, or anything else that is `AsRef<[u8]>`. They need no alignment.
///
/// Having no lifetime, it can be a field of the table that it guards:
///
/// ```
/// use std::sync::Arc;
/// use maybeset::{BloomFilter, OwnedView};
///
/// struct Table { filter: OwnedView<u64, Arc<[u8]>> }
///
/// let block: Arc<[u8]> = BloomFilter::<u64>::from_keys([3, 5, 8], 0.01)?.to_bytes()?.into();
/// let table = Table { filter: OwnedView::new(block)? };
/// assert!(table.filter.contains(&5));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct OwnedView<K: ?Sized, B>(Inner<File<B>>, PhantomData<fn(&K)>);

/// An [`OwnedView`] of bytes that it only borrows. It needs no allocator.
///
/// ```
/// # let bytes = &maybeset::CuckooFilter::<str>::from_keys(["hunter2"], 1e-4)?.to_bytes()?[..];
/// // For example: let bytes = include_bytes!("passwords.mbs");
/// let leaked = maybeset::FilterView::<str>::new(bytes)?;
/// assert!(leaked.contains("hunter2"));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type FilterView<'a, K> = OwnedView<K, &'a [u8]>;

/// The table of a view: a whole file, and what its header has said.
#[derive(Clone)]
pub struct File<B> {
    bytes: B,
    header: Viewed,
}

impl<K: ?Sized, B: AsRef<[u8]>> OwnedView<K, B> {
    /// Verifies the bytes of a file, and keeps them. [`Load::owned_view`] has more choices.
    pub fn new(bytes: B) -> Result<Self>
    where
        K: Key,
    {
        Load::new().owned_view(bytes)
    }

    /// The kind of the saved filter.
    pub fn kind(&self) -> Kind {
        self.0.table.header.kind()
    }

    /// The bytes of the file.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.table.bytes.as_ref()
    }

    /// Gives the bytes back.
    pub fn into_bytes(self) -> B {
        self.0.table.bytes
    }

    ask_methods!(
        K,
        "let bytes = maybeset::BloomFilter::<u64>::from_keys([3, 5, 8], 0.01)?.to_bytes()?;
let filter = maybeset::OwnedView::<u64, _>::new(bytes)?;"
    );
}

impl Load {
    /// Borrows a filter from the bytes of its file.
    pub fn view<K: Key + ?Sized>(self, bytes: &[u8]) -> Result<FilterView<'_, K>> {
        self.owned_view(bytes)
    }

    /// Makes a filter of the bytes of its file, without copying them.
    pub fn owned_view<K: Key + ?Sized, B: AsRef<[u8]>>(self, bytes: B) -> Result<OwnedView<K, B>> {
        let (hashing, header) = Viewed::of(known_kind(bytes.as_ref())?, bytes.as_ref(), self)?;
        Ok(OwnedView::from_inner(Inner { hashing: hashing.for_keys(K::ENCODING)?, table: File { bytes, header } }))
    }
}

impl<B: AsRef<[u8]>> Lookup for File<B> {
    fn contains(&self, hash: u64) -> bool {
        self.header.contains(self.bytes.as_ref(), hash)
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.header.contains_many(self.bytes.as_ref(), hashes, answers);
    }
}

impl<K: ?Sized, B> TypedFilter for OwnedView<K, B> {
    type Key = K;
}

impl<K: ?Sized, B> Sealed for OwnedView<K, B> {
    type Table = File<B>;

    #[inline(always)]
    fn inner(&self) -> &Inner<File<B>> {
        &self.0
    }

    fn inner_mut(&mut self) -> &mut Inner<File<B>> {
        &mut self.0
    }

    fn from_inner(inner: Inner<File<B>>) -> Self {
        Self(inner, PhantomData)
    }
}

impl<K: ?Sized, B: AsRef<[u8]>> Ask<K> for OwnedView<K, B> {}

impl<K: ?Sized, B: Clone> Clone for OwnedView<K, B> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<K: ?Sized, B> fmt::Debug for OwnedView<K, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.with(self.0.table.header.kind()).describe("OwnedView", f)
    }
}
