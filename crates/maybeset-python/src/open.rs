//! Making and loading filters.

use std::path::PathBuf;

use maybeset::{AnyFilter, Builder, DEFAULT_RATE, Encoding, Kind, LayeredCuckooFilter, Load};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyString};

use crate::classes::Queries;
use crate::clock::{Now, duration};
use crate::column;
use crate::error::{raise, raise_for_file, raise_opening};
use crate::shared::Shared;

/// An empty filter of the named kind. Each setting that is not `None` goes to the builder.
#[pyfunction]
#[pyo3(signature = (kind, keys, **settings))]
pub fn build(py: Python<'_>, kind: &str, keys: Option<&str>, settings: Option<Bound<'_, PyDict>>) -> PyResult<Shared> {
    let kind = Kind::NATIVE.into_iter().chain(Kind::FOREIGN).find(|known| known.name() == kind);
    let kind = kind.ok_or_else(|| PyValueError::new_err("unknown kind of filter"))?;
    let mut builder = AnyFilter::builder(kind, keys.map_or(Ok(Encoding::Undecided), encoding)?);
    let settings: Vec<_> = settings.into_iter().flatten().filter(|(_, value)| !value.is_none()).collect();
    for (name, value) in &settings {
        builder = set(builder, name.extract()?, value)?;
    }
    let given = |wanted| settings.iter().any(|(name, _)| name.extract::<&str>().is_ok_and(|name| name == wanted));
    let chose_rate =
        given("rate") || given("bits") || given("fingerprint_bits") || given("capacity") && given("memory");
    let filter = py.detach(|| builder.build()).map_err(raise_opening)?;
    Ok(Shared::from(filter).with_default_rate(!chose_rate))
}

fn set(builder: Builder<AnyFilter>, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Builder<AnyFilter>> {
    Ok(match name {
        "capacity" => builder.capacity(count(name, value)?),
        "rate" => builder.rate(argument(name, value)?),
        "memory" => builder.memory(size(name, value)?),
        "seed" if value.eq("random")? => builder.random_seed(),
        "seed" => builder.seed(argument(name, value)?),
        "bits" => builder.bits(count(name, value)?),
        "hashes" => builder.hashes(argument(name, value)?),
        "fingerprint_bits" => builder.fingerprint_bits(argument(name, value)?),
        "semi_sorted" => builder.semi_sorted(argument(name, value)?),
        "eviction_limit" => builder.eviction_limit(argument(name, value)?),
        "memory_limit" => builder.memory_limit(size(name, value)?),
        "window" => builder.window(duration(name, value)?),
        _ => return Err(PyTypeError::new_err(format!("unknown setting {name}"))),
    })
}

/// Hashes a column as `model` would, and puts it in the filter that `make` gives for that many keys.
#[pyfunction]
pub fn fitted<'py>(
    model: &Queries,
    keys: &Bound<'py, PyAny>,
    make: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, Queries>> {
    let batch = column::read_whole(keys, &model.0)?;
    let filter = make.call1((batch.keys().len(),))?.cast_into::<Queries>()?;
    let leased = filter.get().0.lease(keys.py());
    let outcome = keys
        .py()
        .detach(|| leased.write(None, |filter| Ok(Now::default().advanced(filter)?.insert_many(batch.keys())?)));
    drop(leased);
    outcome.map(|()| filter).map_err(raise)
}

/// A frozen filter of a column's keys, with the settings of `model`, which has none.
#[pyfunction]
pub fn freeze(model: &Shared, keys: &Bound<'_, PyAny>) -> PyResult<Shared> {
    let (py, batch) = (keys.py(), column::read_whole(keys, model)?);
    let builder = model.read(py, |model| {
        let rate = model.plan().map_or(DEFAULT_RATE, |plan| plan.rate());
        AnyFilter::builder(Kind::Frozen, model.encoding()).rate(rate).seed(model.seed())
    });
    let filter = py.detach(|| builder.freeze(batch.into_keys())).map_err(raise_opening)?;
    Ok(Shared::from(filter).with_default_rate(model.default_rate))
}

/// An empty layered filter.
#[pyfunction]
pub fn build_layered(
    initial_buckets: &Bound<'_, PyAny>,
    max_buckets: &Bound<'_, PyAny>,
    seed: &Bound<'_, PyAny>,
) -> PyResult<Shared> {
    let filter = LayeredCuckooFilter::with_buckets(
        argument("initial_buckets", initial_buckets)?,
        argument("max_buckets", max_buckets)?,
        argument("seed", seed)?,
    );
    Ok(AnyFilter::Layered(filter.map_err(raise_opening)?).into())
}

/// The filter in a file.
#[pyfunction]
pub fn open(
    py: Python<'_>,
    path: PathBuf,
    mmap: bool,
    limit: Option<Bound<'_, PyAny>>,
    column: Option<&str>,
) -> PyResult<Shared> {
    let load = if mmap { crate::raw::mapped(loader(limit)?) } else { loader(limit)? };
    let filter = py.detach(|| column.map_or_else(|| load.open(&path), |column| load.open_column(&path, column)));
    filter.map(Shared::loaded).map_err(|cause| raise_for_file(&path, cause))
}

/// The filter in the bytes of a file. A pickle also knows whether it has the `default_rate`.
#[pyfunction]
#[pyo3(signature = (data, *, limit=None, column=None, default_rate=None))]
pub fn decode(
    py: Python<'_>,
    data: &[u8],
    limit: Option<Bound<'_, PyAny>>,
    column: Option<&str>,
    default_rate: Option<bool>,
) -> PyResult<Shared> {
    let load = loader(limit)?;
    let filter =
        py.detach(|| column.map_or_else(|| load.from_bytes(data), |column| load.column_from_bytes(data, column)));
    let shared = Shared::loaded(filter.map_err(raise_opening)?);
    let default_rate = default_rate.unwrap_or(shared.default_rate);
    Ok(shared.with_default_rate(default_rate))
}

/// The choices for reading a file of at most `limit` bytes.
pub fn loader(limit: Option<Bound<'_, PyAny>>) -> PyResult<Load> {
    limit.map_or(Ok(Load::new()), |limit| Ok(Load::new().limit(size("limit", &limit)?)))
}

/// The encoding that `keys=` names.
pub fn encoding(name: &str) -> PyResult<Encoding> {
    let known = "text, loose, hex, int, int128, decimal, uuid, ip, time, date, time-of-day or bool, \
                 or a list of those such as \"text,int\" (for a foreign format: text, int, int32 or hex-upper)";
    Encoding::from_name(name).ok_or_else(|| PyValueError::new_err(format!("keys must be {known}, not {name:?}")))
}

/// A number of things: an integer, a whole float, or text such as "10M".
#[pyfunction]
pub fn count(name: &str, value: &Bound<'_, PyAny>) -> PyResult<u64> {
    quantity(name, value, maybeset::parse_count)
}

/// A number of bytes: an integer, a float, or text such as "1GiB".
#[pyfunction]
pub fn size(name: &str, value: &Bound<'_, PyAny>) -> PyResult<u64> {
    quantity(name, value, maybeset::parse_size)
}

fn quantity(name: &str, value: &Bound<'_, PyAny>, parse: fn(&str) -> maybeset::Result<u64>) -> PyResult<u64> {
    if !(value.is_instance_of::<PyString>() || value.is_instance_of::<PyFloat>()) {
        return argument(name, value);
    }
    parse(value.str()?.to_str()?).map_err(|cause| PyValueError::new_err(format!("{name}: {cause}")))
}

/// Converts an argument, with an error that names it.
pub fn argument<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<T> {
    value.extract::<T>().map_err(|cause| {
        let cause: PyErr = cause.into();
        if cause.is_instance_of::<PyOverflowError>(value.py()) {
            PyValueError::new_err(format!("{name} is negative or too large"))
        } else {
            PyTypeError::new_err(format!("{name}: {}", cause.value(value.py())))
        }
    })
}
