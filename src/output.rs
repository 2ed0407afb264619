//! Results go to standard output; progress and failures go to standard error.

use std::io::Write;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use baton_core::evidence::mask_prose;
use baton_core::failure::{Context, Failure};
use baton_core::text;
use serde::Serialize;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// Prints a line of the result. A reader that has gone, as with `| head`, ends the process quietly.
pub fn line(line: impl std::fmt::Display) {
    if let Err(error) = writeln!(anstream::stdout(), "{line}") {
        if error.kind() == std::io::ErrorKind::BrokenPipe {
            std::process::exit(0);
        }
        report(&Failure::caused("could not write the result", &error));
        std::process::exit(1);
    }
}

/// Prints a line of progress. Progress that nobody can read is no reason to fail.
pub fn progress(line: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Prints a warning, which may hold anybody's text.
pub fn warn(message: &str) {
    progress(format_args!("{WARN}warning:{WARN:#} {}", shown(message)));
}

pub fn json(value: &impl Serialize) -> Result<(), Failure> {
    let text = serde_json::to_string_pretty(value).context("could not write the result as JSON")?;
    json_text(&text);
    Ok(())
}

/// JSON allows a bare DEL, which [`line`] would drop.
pub fn json_text(text: &str) {
    line(text.replace('\u{7f}', "\\u007f"));
}

/// Says what happened, why, and what to run next.
pub fn report(failure: &Failure) {
    progress(format_args!("{BAD}error:{BAD:#} {}", shown(&failure.message)));
    for cause in &failure.causes {
        progress(format_args!("  because: {}", shown(cause)));
    }
    if let Some(hint) = &failure.hint {
        progress(format_args!("{BOLD}hint:{BOLD:#} {}", shown(hint)));
    }
}

fn shown(words: &str) -> String {
    text::visible(&mask_prose(words)).into_owned()
}

/// The end of both `main` functions.
pub fn exit(result: Result<ExitCode, Failure>) -> ExitCode {
    result.unwrap_or_else(|failure| {
        report(&failure);
        ExitCode::FAILURE
    })
}
