//! A reply of the API that has been read whole, and what its headers say.

use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use ureq::http::HeaderMap;

/// GitHub's docs ask for a minute where no header says how long.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
/// GitHub's limits are by the hour, so a longer wait comes from a wrong clock.
const MAX_WAIT: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(crate) struct Reply {
    pub status: u16,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
    /// The forge answered 304, and this is the reply that it gave before.
    pub(super) is_cached: bool,
}

#[derive(Default, Deserialize)]
struct Failure {
    message: Option<String>,
    errors: Option<Vec<Detail>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Detail {
    Text(String),
    Message { message: String },
    Field { field: String, code: String },
    Other(serde::de::IgnoredAny),
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn number(&self, name: &str) -> Option<u64> {
        self.header(name)?.parse().ok()
    }

    pub(super) fn next_link(&self) -> Option<&str> {
        let headers = self.headers.get_all("link").iter().filter_map(|links| links.to_str().ok());
        headers.flat_map(|links| links.split('<')).find(|link| link.contains("rel=\"next\""))
    }

    pub(super) fn next_cursor(&self) -> Option<String> {
        let mut pairs = self.next_link()?.split(['?', '&', '>']);
        let cursor = pairs.find_map(|pair| pair.strip_prefix("after="))?;
        Some(percent_decode_str(cursor).decode_utf8_lossy().into_owned())
    }

    fn date(&self) -> Option<Timestamp> {
        DateTimeParser::new().parse_timestamp(self.header("date")?).ok()
    }

    /// How far the forge's clock is ahead at least, or behind at least. Its date is in whole seconds
    /// and from some moment of the exchange, so two clocks that agree always give zero.
    pub(super) fn clock_skew(
        &self,
        sent: Timestamp,
        received: Timestamp,
    ) -> Option<SignedDuration> {
        let date = self.date()?;
        let most = date.duration_since(sent) + SignedDuration::from_secs(1);
        let least = date.duration_since(received);
        Some(SignedDuration::ZERO.min(most).max(least))
    }

    /// What the forge says went wrong.
    pub fn message(&self) -> String {
        let failure: Failure = serde_json::from_slice(&self.body).unwrap_or_default();
        let details = failure.errors.into_iter().flatten().filter_map(|detail| match detail {
            Detail::Text(message) | Detail::Message { message } => Some(message),
            Detail::Field { field, code } => Some(format!("{field} is {code}")),
            Detail::Other(_) => None,
        });
        let parts = failure.message.into_iter().chain(details).filter(|part| !part.is_empty());
        parts
            .reduce(|all, part| format!("{all}: {part}"))
            .unwrap_or(format!("HTTP {}", self.status))
    }

    /// How long to wait, if this is a rate limit.
    pub(super) fn rate_limit(&self) -> Option<Duration> {
        if ![403, 429].contains(&self.status) {
            return None;
        }
        let until_reset = || {
            self.number("x-ratelimit-remaining").filter(|remaining| *remaining == 0)?;
            let now = self.date().unwrap_or_else(Timestamp::now).as_second().try_into().ok()?;
            Some(self.number("x-ratelimit-reset")?.saturating_sub(now))
        };
        match self.number("retry-after").or_else(until_reset) {
            Some(seconds) => Some(Duration::from_secs(seconds.max(1)).min(MAX_WAIT)),
            None => (self.status == 429 || self.message().to_lowercase().contains("rate limit"))
                .then_some(DEFAULT_WAIT),
        }
    }
}
