//! The limits on a filter's memory: `maxmemory`, and the module's own.

use crate::error::{Error, Result};
use crate::server::{Budget, Refusal, Role};
use crate::settings::MAX_FILTER_SIZE;

/// Runs a call of the library's for a filter that `holds` so many bytes already. With `None`, only `maxmemory`
/// counts. A replay has no limits, since it must do what was done.
pub(super) fn within<T, E>(
    role: Role,
    holds: Option<usize>,
    call: impl FnOnce() -> Result<T, E>,
) -> Result<T, (E, Option<Error>)> {
    let limit = MAX_FILTER_SIZE.get();
    let room = holds.map_or(u64::MAX, |bytes| limit.saturating_sub(bytes as u64));
    let budget = if role == Role::Replays { Budget::UNLIMITED } else { Budget { room, heeds_maxmemory: true } };
    let (outcome, refusal) = budget.run(call);
    let reply = |refusal| match refusal {
        Refusal::Room => format!("ERR the filter would pass maybeset.max-filter-size, which is {limit} bytes").into(),
        Refusal::Maxmemory => Error::of("OOM the filter would take the server past 'maxmemory'"),
    };
    outcome.map_err(|cause| (cause, refusal.map(reply)))
}

/// [`within`], where any failure is just an error reply.
pub(super) fn limited<T>(role: Role, holds: Option<usize>, call: impl FnOnce() -> maybeset::Result<T>) -> Result<T> {
    within(role, holds, call).map_err(|(cause, refusal)| refusal.unwrap_or_else(|| cause.into()))
}

/// Gives a vector room for `len` bytes in all.
pub(super) fn reserve(role: Role, bytes: &mut Vec<u8>, len: u64) -> Result<()> {
    let more = usize::try_from(len).unwrap_or(usize::MAX).saturating_sub(bytes.len());
    limited(role, Some(0), || bytes.try_reserve_exact(more).map_err(|_| maybeset::Error::OutOfMemory { bytes: len }))
}
