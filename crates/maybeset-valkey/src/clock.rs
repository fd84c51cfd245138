//! The time by which items expire.
//!
//! Only a primary reads the system's clock. A write sends its filter's time ahead of it, so every copy of the
//! filter changes alike. Reads change nothing, so for their sake the primary also *publishes* its time, whenever
//! some filter's items may have expired. A replica answers by the last time that was published.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use crate::server::{Context, Loader, Part, Role};

/// `nanoseconds`: publishes the time.
pub const PUBLISH: &CStr = c"maybeset.clock";
/// `key nanoseconds`: moves one filter's clock.
pub const ADVANCE: &CStr = c"maybeset.advance";

/// With the shortest window, a replica then still forgets an item within 1.25 windows.
const PERIOD: Duration = Duration::from_millis(50);

/// Only the main thread uses it, so it is never locked at a fork.
static SCHEDULE: Mutex<Schedule> = Mutex::new(Schedule { published: Duration::ZERO, due: BTreeMap::new() });

struct Schedule {
    published: Duration,
    /// For each length of tick in use, the start of the next one, and the time by which all such filters are empty.
    due: BTreeMap<(Duration, Duration), Duration>,
}

impl Schedule {
    fn add(&mut self, after: Duration, tick: Duration, until: Duration) {
        let latest = self.due.entry((start_of_tick(after, tick) + tick, tick)).or_default();
        *latest = until.max(*latest);
    }

    /// Moves on to a time, and says whether any tick has started since the last.
    fn pass(&mut self, now: Duration) -> bool {
        let mut has_ticked = false;
        while let Some(first) = self.due.first_entry().filter(|first| first.key().0 <= now) {
            let ((_, tick), until) = first.remove_entry();
            if now < until {
                self.add(now, tick, until);
            }
            has_ticked = true;
        }
        has_ticked
    }
}

fn schedule() -> MutexGuard<'static, Schedule> {
    SCHEDULE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn start_of_tick(time: Duration, tick: Duration) -> Duration {
    time - Duration::from_nanos((time.as_nanos() % tick.as_nanos()) as u64)
}

/// The time to answer by. It is never before the published one, which a snapshot may already hold.
pub fn now() -> Duration {
    match Role::of_server() {
        Role::Decides => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().max(published()),
        Role::Replays => published(),
    }
}

pub fn published() -> Duration {
    schedule().published
}

/// Takes the time that a primary has published.
pub fn follow(time: Duration) {
    let mut schedule = schedule();
    schedule.published = time;
    schedule.pass(time);
}

/// Keeps the time published until a filter's present items have expired. A replica notes it too, in case of a failover.
pub fn watch(filter: &maybeset::AnyFilter) {
    if let (Some(clock), Some(tick), Some(window)) =
        (filter.clock(), filter.tick(), filter.plan().and_then(|plan| plan.window()))
    {
        schedule().add(clock, tick, clock + window + 2 * tick);
    }
}

pub fn register(loader: &Loader) {
    loader.repeat(PERIOD, publish);
}

fn publish(context: &Context) {
    if Role::of_server() == Role::Decides && !context.is_paused() {
        let now = now();
        if schedule().pass(now) {
            follow(now);
            context.replicate(PUBLISH, &[Part::Text(&now.as_nanos().to_string())]);
        }
    }
}
