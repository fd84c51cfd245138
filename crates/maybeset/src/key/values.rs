//! The keys that are neither strings nor 64-bit integers.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[cfg(feature = "foreign")]
use super::AnyKey;
use super::{Decimal, Key, KeyHasher};
use crate::encoding::Encoding;

/// Makes a type a key, by way of the value that the `AnyKey` of its encoding holds, and the hash of that value.
macro_rules! value_key {
    ($type:ty, $encoding:ident, $hash:expr, |$key:ident| $value:expr) => {
        impl Key for $type {
            const ENCODING: Encoding = Encoding::$encoding;

            #[inline]
            fn hash_key(&self, hasher: KeyHasher) -> u64 {
                let $key = self;
                $hash(hasher, $value)
            }

            #[cfg(feature = "foreign")]
            #[inline]
            fn as_any(&self) -> Option<AnyKey<'_>> {
                let $key = self;
                Some(AnyKey::$encoding($value))
            }
        }
    };
}

value_key!(i128, Int128, KeyHasher::wide, |key| *key);
value_key!(u128, Int128, KeyHasher::wide, |key| key.cast_signed());
value_key!(bool, Bool, |hasher, key| KeyHasher::integer(hasher, u64::from(key)), |key| *key);
value_key!(Decimal, Decimal, KeyHasher::decimal, |key| *key);
value_key!(IpAddr, Ip, KeyHasher::address, |key| *key);
value_key!(Ipv4Addr, Ip, KeyHasher::address, |key| IpAddr::V4(*key));
value_key!(Ipv6Addr, Ip, KeyHasher::address, |key| IpAddr::V6(*key));

#[cfg(feature = "std")]
value_key!(std::time::SystemTime, Time, KeyHasher::instant, |key| match key.duration_since(std::time::UNIX_EPOCH) {
    Ok(after) => after.as_nanos().cast_signed(),
    Err(before) => -before.duration().as_nanos().cast_signed(),
});

#[cfg(feature = "uuid")]
value_key!(uuid::Uuid, Uuid, KeyHasher::uuid, |key| key.as_u128());

#[cfg(feature = "jiff")]
pub(super) mod calendar {
    use jiff::civil::{Date, DateTime, Time};

    use super::*;

    const EPOCH: Date = Date::constant(1970, 1, 1);

    value_key!(jiff::Timestamp, Time, KeyHasher::instant, |key| key.as_nanosecond());
    value_key!(jiff::ZonedDateTime, Time, KeyHasher::instant, |key| key.timestamp().as_nanosecond());
    value_key!(DateTime, Time, KeyHasher::instant, |key| as_utc(*key));
    value_key!(Date, Date, |hasher, days| KeyHasher::integer(hasher, days as u64), |key| {
        key.duration_since(EPOCH).as_hours() / 24
    });
    value_key!(Time, TimeOfDay, KeyHasher::integer, |key| since_midnight(*key));

    /// The nanoseconds from 1970. A `Timestamp` would stop short of 9999-12-31, which tables use for "never".
    pub(crate) fn as_utc(time: DateTime) -> i128 {
        time.duration_since(EPOCH.into()).as_nanos()
    }

    pub(crate) fn since_midnight(time: Time) -> u64 {
        time.duration_since(Time::midnight()).as_nanos() as u64
    }
}

/// A field that may be null. `Some` is its value's key, and `None` equals only another `None`.
impl<K: Key> Key for Option<K> {
    const ENCODING: Encoding = K::ENCODING;

    #[inline(always)]
    fn hash_key(&self, hasher: KeyHasher) -> u64 {
        self.as_ref().map_or_else(|| hasher.null(), |key| key.hash_key(hasher))
    }
}
