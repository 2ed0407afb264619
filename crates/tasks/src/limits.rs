//! What a request may hold. It is checked here, since not every request comes through clap.

use baton_core::failure::Failure;

/// The most characters in a statement, title or reason.
pub const TEXT: usize = 4_096;
/// The most characters in an agent's name, which a Pack never shortens.
pub const NAME: usize = 200;
/// The most statements that one checkpoint makes, reaffirms by number or retires.
pub const STATEMENTS: usize = 200;
/// The most Evidence that one fact cites.
pub const CITATIONS: usize = 16;
/// The most bytes of a hook's input or of one MCP message.
pub const INPUT_BYTES: usize = 1 << 20;
/// The most bytes of one line of an export. The largest event fits with every character escaped.
pub const EXPORT_LINE_BYTES: u64 = 8 << 20;
/// The most bytes of an export that is imported.
pub const EXPORT_BYTES: u64 = 512 << 20;

/// The text without the space around it, if it is neither empty nor too long.
pub(crate) fn text(what: &str, text: &str) -> Result<String, Failure> {
    within(what, text, TEXT)
}

pub(crate) fn optional(what: &str, given: Option<&str>) -> Result<Option<String>, Failure> {
    given.map(|given| text(what, given)).transpose()
}

pub(crate) fn within(what: &str, text: &str, limit: usize) -> Result<String, Failure> {
    let text = text.trim();
    match text.chars().count() {
        0 => Err(Failure::new(format!("{what} is empty"))
            .hint("say it in a few words; nothing was recorded")),
        length if length > limit => {
            Err(Failure::new(format!("{what} has {length} characters, and the limit is {limit}"))
                .hint(
                    "shorten it, or put the detail in a file and name that; nothing was recorded",
                ))
        }
        _ => Ok(text.to_owned()),
    }
}
