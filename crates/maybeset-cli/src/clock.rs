//! The system's clock, as an expiring filter takes it.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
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
    let lead = filter.clock().and_then(|clock| clock.checked_sub(now()));
    if let Some((lead, window)) = lead.zip(filter.plan().and_then(|plan| plan.window()))
        && lead > window.max(Duration::from_secs(60))
    {
        let (path, lead) = (path.display(), humantime::format_duration(Duration::from_secs(lead.as_secs())));
        output::note(format_args!("{path}: its clock is {lead} ahead of this machine's, so until then no key expires"));
    }
}
