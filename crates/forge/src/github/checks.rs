//! GitHub's check runs, which Actions and other apps report.

use baton_core::forge::RepoName;
use baton_core::ids::CommitId;
use serde::Deserialize;

use crate::error::Result;
use crate::http::Client;
use crate::routes::commit_route;
use crate::types::FailedCheck;

/// A check run of this app has the id of its job.
const ACTIONS_APP: &str = "github-actions";

#[derive(Deserialize)]
struct Page {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    conclusion: Option<Conclusion>,
    html_url: Option<String>,
    output: Output,
    app: Option<App>,
}

/// `cancelled` and `action_required` are no failures: they say nothing about the code.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Conclusion {
    #[serde(alias = "startup_failure")]
    Failure,
    TimedOut,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
}

#[derive(Deserialize)]
struct App {
    slug: Option<String>,
}

pub(super) fn failed_check_runs(
    client: &Client,
    repo: &RepoName,
    commit: &CommitId,
) -> Result<Vec<FailedCheck>> {
    let (path, what) = commit_route(repo, commit);
    let path = format!("{path}/check-runs?filter=latest");
    let mut runs = client.get_pages(&path, &what, |page: Page| page.check_runs)?;
    runs.retain(|run| matches!(run.conclusion, Some(Conclusion::Failure | Conclusion::TimedOut)));
    runs.sort_by_key(|run| run.id);
    Ok(runs.into_iter().map(failed_check).collect())
}

fn failed_check(run: CheckRun) -> FailedCheck {
    let timed_out =
        (run.conclusion == Some(Conclusion::TimedOut)).then(|| "It timed out.".to_owned());
    let parts = [timed_out, run.output.title, run.output.summary].into_iter().flatten();
    let is_job = run.app.is_some_and(|app| app.slug.as_deref() == Some(ACTIONS_APP));
    FailedCheck {
        name: run.name,
        summary: parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"),
        url: run.html_url,
        job: is_job.then_some(run.id),
    }
}
