//! Finds the job of Gitea Actions behind a commit status, which names it only by a link.

use baton_core::forge::RepoName;
use baton_core::ids::CommitId;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::http::{Client, encode, repo_path};
use crate::types::FailedCheck;

/// Gitea's own statuses link to a path with this, and without a host.
const RUNS: &str = "/actions/runs/";

#[derive(Deserialize)]
struct Page {
    #[serde(alias = "workflow_runs")]
    jobs: Option<Vec<Linked>>,
}

/// A run or a job. The numbers in its link are not ids.
#[derive(Deserialize)]
struct Linked {
    id: u64,
    html_url: String,
}

pub(super) fn find_jobs(
    client: &Client,
    repo: &RepoName,
    commit: &CommitId,
    checks: &mut [FailedCheck],
) -> Result<()> {
    if !checks.iter().any(|check| job_link(check).is_some()) {
        return Ok(());
    }
    let runs = format!("{}/actions/runs", repo_path(repo));
    for run in list(client, &format!("{runs}?head_sha={}", encode(&commit.0)))? {
        for job in list(client, &format!("{runs}/{}/jobs", run.id))? {
            for check in checks.iter_mut() {
                if job_link(check).is_some_and(|link| job.html_url.ends_with(link)) {
                    check.job = Some(job.id);
                }
            }
        }
    }
    Ok(())
}

fn job_link(check: &FailedCheck) -> Option<&str> {
    check.url.as_deref().filter(|url| is_job_link(url))
}

pub(super) fn is_job_link(url: &str) -> bool {
    url.starts_with('/') && url.contains(RUNS)
}

/// Empty on a Gitea before 1.25, and for a token that may not see Actions.
fn list(client: &Client, path: &str) -> Result<Vec<Linked>> {
    match client.get_pages(path, "jobs", |page: Page| page.jobs.unwrap_or_default()) {
        Err(Error::NotFound { .. } | Error::Refused { .. }) => Ok(Vec::new()),
        listed => listed,
    }
}
