//! Everything that can go wrong, each with its cause.

use core::fmt;

use crate::encoding::Encoding;

/// The result of a call that can fail.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a call failed. Unless its documentation says otherwise, a failed call has changed nothing.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range, missing, or at odds with another.
    InvalidArgument(&'static str),
    /// A key is not valid in the filter's encoding.
    InvalidKey(&'static str),
    /// The hash or the fingerprints are too short for the rate asked for.
    RateTooLow {
        /// The lowest rate that can be had.
        best: f64,
    },
    /// The filter would be larger than its kind allows.
    TooLarge {
        /// The stated limit.
        limit: &'static str,
    },
    /// The allocator refused.
    OutOfMemory {
        /// The size of the request.
        bytes: u64,
    },
    /// The filter holds all the keys that it can. A [`ScalableBloomFilter`](crate::ScalableBloomFilter) would
    /// grow, as would a [`GrowingCuckooFilter`](crate::GrowingCuckooFilter), which also removes.
    Full {
        /// The number of keys that it was built for.
        capacity: u64,
    },
    /// A limit that the caller set has been reached.
    Limit {
        /// The limit.
        limit: u64,
        /// What it counts: bytes or buckets.
        unit: &'static str,
    },
    /// Two filters cannot be combined, or a filter is not of the type asked for.
    Mismatch {
        /// The setting that differs.
        what: &'static str,
        /// Its value in the target filter or type.
        expected: Setting,
        /// Its value in the other.
        found: Setting,
    },
    /// Merging two filters that grow could break the promised rate.
    MergeBreaksRate {
        /// The rate that the result could reach. [`Merge::try_merge_at_rate`](crate::Merge::try_merge_at_rate)
        /// accepts it, unless it is above 2%, the most that a growing cuckoo table can work with.
        rate: f64,
    },
    /// One of two expiring filters has been given a time that is still to come.
    ClockAhead {
        /// How far a merge would move the other's clock into the future.
        seconds: u64,
    },
    /// The filter has skipped keys that seemed present, so a removal could take another key's entry.
    RemovalUnsound,
    /// A key to be removed is certainly not in the filter.
    Absent {
        /// Its position in the batch.
        index: usize,
    },
    /// This kind of filter cannot do that.
    Unsupported(&'static str),
    /// A Parquet file has no such column, or none that can be asked, or several to choose from.
    #[cfg(feature = "foreign")]
    Column(alloc::string::String),
    /// The bytes are not an intact filter.
    Format(FormatError),
    /// Reading or writing failed.
    #[cfg(feature = "std")]
    Io(std::io::Error),
}

/// The value of a setting in an [`Error::Mismatch`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting {
    /// A size, a width or a seed.
    Number(u64),
    /// A false-positive rate.
    Rate(f64),
    /// The name of a kind or a layout.
    Name(&'static str),
    /// A key encoding.
    Encoding(Encoding),
    /// A window.
    Time(core::time::Duration),
}

/// What is wrong with a stored filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FormatError {
    /// The bytes do not start like any filter.
    NotAFilter,
    /// The header names something that this release does not know.
    Unknown {
        /// The header field.
        what: &'static str,
        /// Its value.
        value: u64,
    },
    /// The length is not the one that the header implies.
    Length {
        /// The length implied.
        expected: u64,
        /// The length found.
        found: u64,
    },
    /// The contents do not match their checksum.
    Checksum,
    /// A field is out of range, or disagrees with the contents.
    Invalid(&'static str),
}

/// A batch that stopped partway: the leading keys are in the filter, and the rest are not.
#[derive(Debug)]
pub struct BatchError {
    /// How many leading keys went in.
    pub inserted: usize,
    /// Why the next one was refused.
    pub cause: Error,
}

/// A filter that could not be converted: to its shared kind, or from [`AnyFilter`](crate::AnyFilter) to a typed one.
#[derive(Debug)]
pub struct ShareError<F> {
    /// The filter, unchanged.
    pub filter: F,
    /// Why it was refused.
    pub cause: Error,
}

impl Error {
    /// Fails with a [`Mismatch`](Self::Mismatch) unless the two values are equal.
    pub(crate) fn unless_same<T: Into<Setting>>(what: &'static str, expected: T, found: T) -> Result<()> {
        let (expected, found) = (expected.into(), found.into());
        if expected == found { Ok(()) } else { Err(Self::Mismatch { what, expected, found }) }
    }

    /// This error as the end of a batch of which `inserted` keys went in.
    pub(crate) fn after(self, inserted: usize) -> BatchError {
        BatchError { inserted, cause: self }
    }
}

impl FormatError {
    /// Fails with the name of the first field whose check has not passed.
    pub(crate) fn unless_all<const N: usize>(checks: [(bool, &'static str); N]) -> Result<(), Self> {
        checks.into_iter().find(|&(passed, _)| !passed).map_or(Ok(()), |(_, what)| Err(Self::Invalid(what)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidArgument(cause) | Self::InvalidKey(cause) | Self::Unsupported(cause) => f.write_str(cause),
            Self::RateTooLow { best } => {
                write!(f, "the rate is too low: the best possible for this kind and capacity is {best:.1e}")
            }
            Self::TooLarge { limit } => write!(f, "the filter would be too large: the limit is {limit}"),
            Self::OutOfMemory { bytes } => write!(f, "cannot allocate {bytes} bytes of memory"),
            Self::Full { capacity } => {
                write!(
                    f,
                    "the filter is full: it was built for {capacity} keys; give it a larger capacity, or use the scalable or growing kind"
                )
            }
            Self::Limit { limit, unit } => write!(f, "the filter would pass the limit of {limit} {unit}"),
            Self::Mismatch { what, expected, found } => {
                write!(f, "the {what} differs: expected {expected}, found {found}")
            }
            Self::MergeBreaksRate { rate } => write!(
                f,
                "the merged filter's rate could reach {rate:.1e}, which is too high: \
                 build each shard with the capacity for the keys of all"
            ),
            Self::ClockAhead { seconds } => write!(
                f,
                "one filter's clock is {seconds} seconds ahead of this machine's, so a merge would expire the other's keys early"
            ),
            Self::RemovalUnsound => f.write_str(
                "keys cannot be removed after first_seen or dedup: those skip keys that seem present, \
                 so removing a skipped key would take out another",
            ),
            Self::Absent { index } => write!(f, "the key at index {index} is certainly not in the filter"),
            #[cfg(feature = "foreign")]
            Self::Column(cause) => f.write_str(cause),
            Self::Format(cause) => cause.fmt(f),
            #[cfg(feature = "std")]
            Self::Io(cause) => cause.fmt(f),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Rate(rate) => write!(f, "{rate:e}"),
            Self::Name(name) => name.fmt(f),
            Self::Encoding(encoding) => encoding.fmt(f),
            Self::Time(time) => write!(f, "{time:?}"),
        }
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAFilter => f.write_str("not a filter file"),
            Self::Unknown { what, value } => {
                write!(f, "unknown {what} {value}: the file is damaged or comes from a newer release")
            }
            Self::Length { expected, found } if found < expected => {
                write!(f, "the filter is truncated: it needs {expected} bytes and has {found}")
            }
            Self::Length { expected, .. } => write!(f, "the filter ends after {expected} bytes, but more follow"),
            Self::Checksum => f.write_str("the filter is damaged: its checksum does not match"),
            Self::Invalid(what) => write!(f, "the filter is damaged: invalid {what}"),
        }
    }
}

impl fmt::Display for BatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (the first {} keys of the batch went in)", self.cause, self.inserted)
    }
}

impl<F> fmt::Display for ShareError<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

/// Each message already includes that of its source, so that printing an error alone says enough.
impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        match self {
            Self::Format(cause) => Some(cause),
            #[cfg(feature = "std")]
            Self::Io(cause) => Some(cause),
            _ => None,
        }
    }
}

impl core::error::Error for FormatError {}

impl core::error::Error for BatchError {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        Some(&self.cause)
    }
}

impl<F: fmt::Debug> core::error::Error for ShareError<F> {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        Some(&self.cause)
    }
}

impl From<FormatError> for Error {
    fn from(cause: FormatError) -> Self {
        Self::Format(cause)
    }
}

impl<F> From<ShareError<F>> for Error {
    fn from(refusal: ShareError<F>) -> Self {
        refusal.cause
    }
}

impl From<BatchError> for Error {
    fn from(batch: BatchError) -> Self {
        batch.cause
    }
}

#[cfg(feature = "std")]
impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::Io(cause)
    }
}

impl From<u64> for Setting {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

impl From<Encoding> for Setting {
    fn from(encoding: Encoding) -> Self {
        Self::Encoding(encoding)
    }
}
