//! How recorded text and times are written in a Pack.

use std::fmt::Display;

use jiff::Timestamp;

use crate::text;

/// Somebody's text between `「` and `」`. It can neither end the line nor close the quotation.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('「');
    for c in text::escaped(text).chars() {
        match c {
            // The half-width and vertical forms read like the real marks.
            '「' | '」' | '｢' | '｣' | '﹁' | '﹂' => quoted.extend(c.escape_unicode()),
            _ => quoted.push(c),
        }
    }
    quoted.push('」');
    quoted
}

/// Formats a time as RFC 3339, to the second.
pub fn utc(time: Timestamp) -> impl Display {
    time.strftime("%Y-%m-%dT%H:%M:%SZ")
}

/// A text's length in UTF-16 units, in which the budget of a Pack is given.
pub fn units(text: &str) -> usize {
    text.encode_utf16().count()
}
