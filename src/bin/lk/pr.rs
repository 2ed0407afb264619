//! `lk pr`

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::run::PullRequestOptions;
use baton_core::text::one_line;

use crate::console::Target;
use crate::render::landing::wording;

/// Push a run's own work and open its pull request, or bring that up to date
///
/// Prints the pull request's address. It never forces a push, and never merges.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Target,
    /// The branch to merge into. Default: the one that the run started from, else the repository's
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// The name of the new branch, in place of one made from the title
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The title, in place of the agent's
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Open it as a draft
    #[arg(long)]
    draft: bool,
    /// Until it is merged or closed, wake the agent for reviews, failed CI and conflicts
    #[arg(long)]
    follow: bool,
    /// Only stop following it, and stop pushing to it when the run completes
    #[arg(long, conflicts_with_all = ["base", "branch", "title", "draft", "follow", "json"])]
    unfollow: bool,
    /// Print an object with `number`, `url`, `state`, the `pushed` commit and its `proof`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let Args { run, base, branch, title, draft, follow, unfollow, json } = args;
    let (mut runs, id) = run.open()?;
    if unfollow {
        output::progress(match runs.unfollow(id)? {
            true => format!("The pull request of {id} is no longer followed."),
            false => format!("{id} follows no pull request."),
        });
        return Ok(ExitCode::SUCCESS);
    }
    let options = PullRequestOptions { base, branch, title, draft, follow, ..Default::default() };
    let published = runs.pull_request(id, &options)?;
    published.report(&wording()).iter().for_each(output::progress);
    if json {
        output::json(&published)?;
    } else {
        output::line(one_line(&published.link.url));
    }
    Ok(ExitCode::SUCCESS)
}
