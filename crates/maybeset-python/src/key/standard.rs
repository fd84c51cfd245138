//! The standard library's UUIDs, addresses, times and decimals. The stable ABI shows them only by their attributes.

use std::net::{Ipv4Addr, Ipv6Addr};

use maybeset::AnyKey;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::error::raise;

/// What `date.toordinal` gives for 1970-01-01.
const EPOCH_ORDINAL: i64 = 719_163;

/// Reads an object of one class as a key, or as `None` for a null.
type Read = fn(&Standard, &Bound<'_, PyAny>) -> PyResult<Option<AnyKey<'static>>>;

/// The classes, and the objects that reading them takes.
pub struct Standard {
    classes: Vec<(Py<PyAny>, Read)>,
    /// The start of 1970, without a zone and in UTC.
    epochs: [Py<PyAny>; 2],
    /// The attributes that are read for every key, interned.
    int: Py<PyString>,
    tzinfo: Py<PyString>,
    toordinal: Py<PyString>,
    delta_parts: [Py<PyString>; 3],
}

impl Standard {
    /// Imports the classes.
    pub fn load(py: Python<'_>) -> PyResult<Self> {
        let readers: [(_, _, Read); _] = [
            ("datetime", "datetime", Self::instant),
            ("datetime", "date", Self::date),
            ("datetime", "time", Self::time_of_day),
            ("uuid", "UUID", Self::uuid),
            ("decimal", "Decimal", Self::decimal),
            ("ipaddress", "IPv4Address", Self::ipv4),
            ("ipaddress", "IPv6Address", Self::ipv6),
        ];
        let classes =
            readers.into_iter().map(|(module, name, read)| Ok((py.import(module)?.getattr(name)?.unbind(), read)));
        let parse = py.import("datetime")?.getattr("datetime")?.getattr("fromisoformat")?;
        let name = |name| PyString::intern(py, name).unbind();
        Ok(Self {
            classes: classes.collect::<PyResult<_>>()?,
            epochs: [parse.call1(("1970-01-01T00:00",))?.unbind(), parse.call1(("1970-01-01T00:00+00:00",))?.unbind()],
            int: name("int"),
            tzinfo: name("tzinfo"),
            toordinal: name("toordinal"),
            delta_parts: ["days", "seconds", "microseconds"].map(name),
        })
    }

    /// The key, if `value` is exactly of one of the classes. A subclass may hold more, as pandas' times do.
    #[inline(always)]
    pub fn key(&self, value: &Bound<'_, PyAny>) -> Option<PyResult<Option<AnyKey<'static>>>> {
        let (_, read) = self.classes.iter().find(|(class, _)| class.as_ptr() == value.get_type_ptr().cast())?;
        Some(read(self, value))
    }

    fn instant(&self, value: &Bound<'_, PyAny>) -> PyResult<Option<AnyKey<'static>>> {
        let has_zone = !value.getattr(&self.tzinfo)?.is_none();
        let delta = value.sub(&self.epochs[usize::from(has_zone)])?;
        let part = |index: usize| delta.getattr(&self.delta_parts[index])?.extract::<i64>();
        let microseconds = (part(0)? * 86_400 + part(1)?) * 1_000_000 + part(2)?;
        Ok(Some(AnyKey::Time(i128::from(microseconds) * 1000)))
    }

    fn date(&self, value: &Bound<'_, PyAny>) -> PyResult<Option<AnyKey<'static>>> {
        Ok(Some(AnyKey::Date(value.call_method0(&self.toordinal)?.extract::<i64>()? - EPOCH_ORDINAL)))
    }

    fn time_of_day(&self, value: &Bound<'_, PyAny>) -> PyResult<Option<AnyKey<'static>>> {
        if !value.getattr(&self.tzinfo)?.is_none() {
            return Err(PyValueError::new_err("a time of day has no zone: drop it with replace(tzinfo=None)"));
        }
        let part = |name| value.getattr(name)?.extract::<u64>();
        let seconds = (part("hour")? * 60 + part("minute")?) * 60 + part("second")?;
        Ok(Some(AnyKey::TimeOfDay((seconds * 1_000_000 + part("microsecond")?) * 1000)))
    }

    fn uuid(&self, value: &Bound<'_, PyAny>) -> PyResult<Option<AnyKey<'static>>> {
        Ok(Some(AnyKey::Uuid(value.getattr(&self.int)?.extract()?)))
    }

    fn decimal(&self, value: &Bound<'_, PyAny>) -> PyResult<Option<AnyKey<'static>>> {
        match value.str()?.to_str()?.parse() {
            Ok(decimal) => Ok(Some(AnyKey::Decimal(decimal))),
            Err(_) if value.call_method0("is_nan")?.is_truthy()? => Ok(None),
            Err(cause) => Err(raise(cause)),
        }
    }

    fn ipv4(&self, value: &Bound<'_, PyAny>) -> PyResult<Option<AnyKey<'static>>> {
        Ok(Some(AnyKey::Ip(Ipv4Addr::from_bits(value.call_method0("__int__")?.extract()?).into())))
    }

    fn ipv6(&self, value: &Bound<'_, PyAny>) -> PyResult<Option<AnyKey<'static>>> {
        if !value.getattr("scope_id")?.is_none() {
            return Err(PyValueError::new_err("an address is a key without its zone: use IPv6Address(int(address))"));
        }
        Ok(Some(AnyKey::Ip(Ipv6Addr::from_bits(value.call_method0("__int__")?.extract()?).into())))
    }
}
