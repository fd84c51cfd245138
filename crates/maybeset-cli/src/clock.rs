//! The system's clock, as an expiring filter takes it.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use humantime::format_duration;
use maybeset::AnyFilter;

use crate::output;

/// The time since 1970. A clock before that counts as one that has stepped back.
pub fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Tells a filter the time, which must come before each change.
pub fn advance(filter: &mut AnyFilter) -> Result<()> {
    Ok(filter.advance(now())?)
}

/// Says so if the filter from `path` will forget nothing for a long time, having once been given a wrong time.
pub fn note_if_ahead(filter: &AnyFilter, path: &Path) {
    if let Some(window) = filter.plan().and_then(|plan| plan.window())
        && lead(filter) > window.max(Duration::from_secs(60))
    {
        let (path, lead) = (path.display(), format_duration(lead(filter)));
        output::note(format_args!(
            "{path}: its clock is {lead} ahead of this machine's, so no key expires until this machine catches up"
        ));
    }
}

/// The whole seconds by which a filter's clock is ahead of ours.
fn lead(filter: &AnyFilter) -> Duration {
    Duration::from_secs(filter.clock().unwrap_or_default().saturating_sub(now()).as_secs())
}
