//! `lk trust`: shows what changed in a project's files since the last trust, and trusts that.

use std::io::{IsTerminal, stdin};

use anstyle::Style;
use baton::output::{self, BAD, BOLD, GOOD};
use baton_config::{FileChange, Home, TrustReview};
use baton_core::failure::Failure;
use baton_core::project::Project;
use baton_core::text;
use similar::TextDiff;

use crate::console;

#[derive(clap::Args)]
pub struct Args {
    /// Do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: &Args, home: &Home, project: &Project) -> Result<(), Failure> {
    let review = TrustReview::open(home, project)?;
    review.warnings.iter().for_each(|warning| output::warn(warning));
    if review.changes.is_empty() {
        output::line(match review.is_empty() {
            true => "This project has no policy or config to trust. `lk init` writes a starter.",
            false => "Already trusted: nothing has changed.",
        });
        return Ok(());
    }
    review.changes.iter().for_each(show);
    if !args.yes
        && stdin().is_terminal()
        && !console::confirm("Trust these files as they are now?")?
    {
        return Err(
            Failure::new("the changes were not trusted").hint("run lk trust to review them again")
        );
    }
    review.accept(home)?;
    // The trust holds all the same, and a daemon notices it by itself a moment later.
    _ = baton_triggers::daemon::reload(home);
    output::line(
        "Trusted, for runs that start from now on. An edit to a file withdraws its trust.",
    );
    Ok(())
}

fn show(change: &FileChange) {
    let is_same = change.before == change.now;
    let state = match (&change.before, &change.now) {
        (None, _) => "not trusted before".into(),
        (_, None) => "removed since the last trust".into(),
        _ if is_same => format!(
            "unchanged, but this was ignored and would now act: {}",
            change.new_features.join(", ")
        ),
        _ => "changed since the last trust".into(),
    };
    output::line(format_args!(
        "{BOLD}{}{BOLD:#}: {state}",
        text::one_line(&change.file.to_string_lossy())
    ));
    let [before, now] =
        [&change.before, &change.now].map(|text| text.as_deref().unwrap_or_default());
    let before = if is_same { "" } else { before };
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(before, now);
    for line in diff.unified_diff().missing_newline_hint(false).to_string().lines() {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => Style::new(),
        };
        output::line(format_args!("{style}{}{style:#}", text::visible(line)));
    }
}
