//! The ways in which a test can make the stand-in misbehave.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{SystemTime, UNIX_EPOCH};

use super::wire::Reply;
use crate::wait_until;

#[derive(Clone, Debug)]
pub enum Fault {
    /// The primary rate limit: 403, with nothing remaining until so many seconds from now.
    RateLimit { seconds: u64 },
    /// A secondary rate limit: 429 with `retry-after` in seconds, or else 403 with only a message.
    SecondaryRateLimit { retry_after: Option<u64> },
    /// 502.
    Outage,
    /// 401.
    BadToken,
    /// The request takes effect, and the connection is closed without a reply.
    DropReply,
    /// The request takes effect, and its reply waits.
    HoldReply(HeldReply),
}

impl Fault {
    /// The reply that is sent in place of acting on the request.
    pub(super) fn refusal(&self) -> Option<Reply> {
        const SECONDARY: &str = "You have exceeded a secondary rate limit.";
        Some(match self {
            Self::RateLimit { seconds } => {
                let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
                Reply::error(403, "API rate limit exceeded")
                    .with("x-ratelimit-remaining", 0)
                    .with("x-ratelimit-reset", now.as_secs() + seconds)
            }
            Self::SecondaryRateLimit { retry_after: Some(seconds) } => {
                Reply::error(429, SECONDARY).with("retry-after", seconds)
            }
            Self::SecondaryRateLimit { retry_after: None } => Reply::error(403, SECONDARY),
            Self::Outage => Reply::error(502, "Server Error"),
            Self::BadToken => Reply::error(401, "Bad credentials"),
            Self::DropReply | Self::HoldReply(_) => return None,
        })
    }
}

/// Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct HeldReply {
    pub(super) is_reached: Arc<AtomicBool>,
    pub(super) is_released: Arc<AtomicBool>,
}

impl HeldReply {
    /// Waits until the request has taken effect.
    #[track_caller]
    pub fn wait(&self) {
        wait_until("the request whose reply is held", || self.is_reached.load(SeqCst));
    }

    pub fn release(&self) {
        self.is_released.store(true, SeqCst);
    }
}
