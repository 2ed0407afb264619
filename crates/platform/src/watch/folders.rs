//! A watcher that tells of changes soon, in no particular order.

use std::time::Duration;

use notify::{Config, EventHandler, EventKindMask, PollWatcher, Watcher};

use crate::Platform;

/// What to do when the system refuses another watch.
pub const LIMIT_HINT: &str = "on Linux, raise fs.inotify.max_user_watches";

const POLL: Duration = Duration::from_secs(1);

pub fn folder_watcher(handler: impl EventHandler) -> notify::Result<Box<dyn Watcher + Send>> {
    // Without the mask, the caller's own reading would wake it.
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    Ok(match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => Box::new(notify::INotifyWatcher::new(handler, config)?),
        Platform::Portable => Box::new(PollWatcher::new(handler, config.with_poll_interval(POLL))?),
    })
}
