//! Lengths of time as people write them.

use std::time::Duration;

use baton_core::text;
use jiff::SpanRelativeTo;
use jiff::fmt::friendly::SpanParser;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DurationError {
    #[error("`{0}` has no unit, as {0}s, {0}m or {0}h would")]
    NoUnit(String),
    #[error("`{0}` is not a length of time like 90s, 30 min or 1h30m")]
    Malformed(String),
}

/// Reads `30m`, `30 min`, `1h30m` or `2 days`. A day has 24 hours.
pub fn parse_duration(text: &str) -> Result<Duration, DurationError> {
    let text = text.trim();
    if text.parse::<f64>().is_ok_and(f64::is_finite) {
        return Err(DurationError::NoUnit(text::gist(text, 40)));
    }
    let span = SpanParser::new().parse_span(text.to_lowercase());
    let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    signed.and_then(Duration::try_from).map_err(|_| DurationError::Malformed(text::gist(text, 40)))
}
