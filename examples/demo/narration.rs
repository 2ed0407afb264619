//! How the demo looks: narration, commands with their output, exhibits and checked claims.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use baton::output::{BOLD, DIM};
use baton_testkit::{Cmd, Scene, interrupt};

/// Of the narration, and of the panes that are shown.
pub const WIDTH: u16 = 96;

const HEADING: Style = AnsiColor::Cyan.on_default().bold();
const HELD: Style = AnsiColor::Green.on_default();

fn print(line: impl Display) {
    // The reader has gone, as after `| head`.
    if writeln!(anstream::stdout(), "{line}").is_err() {
        interrupt::unwind();
    }
}

pub fn heading(title: &str) {
    print(format_args!("\n{HEADING}{title}\n{}{HEADING:#}", "━".repeat(title.chars().count())));
}

pub fn say(paragraph: &str) {
    print(format_args!("\n{}", fold(paragraph).join("\n")));
}

/// Breaks a long line at spaces, and keeps its indent.
fn fold(line: &str) -> Vec<String> {
    let (indent, mut rest) = line.split_at(line.len() - line.trim_start().len());
    let room = usize::from(WIDTH).saturating_sub(indent.len());
    let mut lines = Vec::new();
    while let Some((edge, _)) = rest.char_indices().nth(room)
        && let Some(space) = rest[..edge].rfind(' ')
    {
        lines.push(format!("{indent}{}", &rest[..space]));
        rest = &rest[space + 1..];
    }
    lines.push(format!("{indent}{rest}"));
    lines
}

/// Shows a command without running it.
pub fn suggest(line: &str) {
    print(format_args!("\n  {DIM}${DIM:#} {BOLD}{}{BOLD:#}", line.replace('\n', "\n    ")));
}

/// Shows a shell line, and prepares exactly that line.
pub fn typed(scene: &Scene, line: &str) -> Cmd {
    suggest(line);
    scene.sh(&format!("exec 2>&1\n{line}"))
}

/// Shows a shell line, which must succeed, and all that it prints.
#[track_caller]
pub fn run(scene: &Scene, line: &str) -> String {
    let output = typed(scene, line).ok().stdout;
    output.trim_end().lines().for_each(|line| print(format!("  {line}").trim_end()));
    output
}

/// Shows a text that no command printed. Long lines are folded and runs of blank ones closed up.
pub fn exhibit(title: &str, text: &str) {
    let mut lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
    lines.dedup_by(|next, last| next.is_empty() && last.is_empty());
    print(format_args!("\n  {DIM}╭─{DIM:#} {BOLD}{title}{BOLD:#}"));
    for line in lines.into_iter().flat_map(fold) {
        print(format!("  {DIM}│{DIM:#} {line}").trim_end());
    }
    print(format_args!("  {DIM}╰─{DIM:#}"));
}

/// Prints each claim, and stops the demo at the first that is false.
#[track_caller]
pub fn check<const N: usize>(claims: [(&str, bool); N]) {
    print("");
    for (claim, holds) in claims {
        assert!(holds, "this does not hold: {claim}");
        print(format_args!("  {HELD}✓{HELD:#} {claim}"));
    }
}

/// The part of `text` from `first` through `last`.
#[track_caller]
pub fn passage<'t>(text: &'t str, first: &str, last: &str) -> &'t str {
    let rest = text.find(first).map(|start| &text[start..]);
    let found = rest.and_then(|rest| Some(&rest[..rest.find(last)? + last.len()]));
    found.unwrap_or_else(|| panic!("nothing from {first:?} to {last:?} in:\n{text}"))
}
