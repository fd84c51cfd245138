//! Querying a saved filter where it lies.

use core::fmt;

use super::Filter;
use crate::batch::Hashes;
use crate::file::{native, psc1};
use crate::kinds::Lookup;
use crate::kinds::bloom::Layout;
use crate::kinds::cuckoo::{overflow::Records, query::Query};
use crate::kinds::rollback::layered::Stacked;
use crate::plan::Geometry;
use crate::{Encoding, Key, KeyHasher, Kind, Load, Plan, Result};

/// A saved filter of any kind, queried in place from its bytes. It needs no allocator and no alignment.
///
/// ```
/// # let mut built = maybeset::CuckooFilter::<str>::new(100, 1e-4)?;
/// # built.insert("hunter2")?;
/// # let bytes = &built.to_bytes()?[..];
/// // For example: let bytes = include_bytes!("passwords.mbs");
/// let leaked = maybeset::FilterView::<str>::new(bytes)?;
/// assert!(leaked.contains("hunter2"));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type FilterView<'a, K> = Filter<K, View<'a>>;

/// The table of a [`FilterView`].
#[derive(Clone, Copy)]
pub struct View<'a>(Parts<'a>);

#[derive(Clone, Copy)]
enum Parts<'a> {
    Planned { plan: Plan, table: &'a [u8], overflow: Records<'a> },
    Layered(Stacked<'a>),
}

impl<'a, K: Key + ?Sized> FilterView<'a, K> {
    /// Verifies the bytes of a file, and borrows them.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Load::new().view(bytes)
    }

    /// The kind of the saved filter.
    pub fn kind(&self) -> Kind {
        self.table.kind()
    }
}

impl Load {
    /// Borrows a filter from the bytes of its file.
    pub fn view<K: Key + ?Sized>(self, bytes: &[u8]) -> Result<FilterView<'_, K>> {
        let (parts, hasher, encoding) = if psc1::recognises(bytes) {
            let (header, layers) = psc1::parse(bytes, self)?;
            (Parts::Layered(layers), KeyHasher::psc1(header.seed), Encoding::Integer)
        } else {
            let native::Parsed { header, table, overflow } = native::parse(bytes, self)?;
            let overflow = match header.plan.geometry {
                Geometry::Fixed(scheme) => Records::new(scheme, &bytes[overflow])?,
                Geometry::Growing(scheme) => Records::new(scheme, &bytes[overflow])?,
                _ => Records::default(),
            };
            (
                Parts::Planned { plan: header.plan, table: &bytes[table], overflow },
                KeyHasher::new(header.seed),
                header.encoding,
            )
        };
        Ok(Filter::of(View(parts), hasher, K::ENCODING.joined(encoding)?))
    }
}

impl View<'_> {
    fn kind(&self) -> Kind {
        match self.0 {
            Parts::Planned { plan, .. } => plan.kind(),
            Parts::Layered(_) => Kind::Layered,
        }
    }
}

/// Calls the method of that name on whatever the view holds.
macro_rules! ask {
    ($view:expr, $method:ident($($argument:expr),*)) => {
        match &$view.0 {
            Parts::Layered(layers) => layers.$method($($argument),*),
            Parts::Planned { plan, table, overflow } => match plan.geometry {
                Geometry::Blocked(layout) => layout.$method(table, $($argument),*),
                Geometry::Classic(layout) => layout.$method(table, $($argument),*),
                Geometry::Counting(layout) => layout.$method(table, $($argument),*),
                Geometry::Fixed(scheme) => Query { scheme, table, overflow }.$method($($argument),*),
                Geometry::Growing(scheme) => Query { scheme, table, overflow }.$method($($argument),*),
            },
        }
    };
}

impl Lookup for View<'_> {
    fn contains(&self, hash: u64) -> bool {
        ask!(self, contains(hash))
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        ask!(self, contains_many(hashes, answers));
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("View").field(&self.kind()).finish()
    }
}
