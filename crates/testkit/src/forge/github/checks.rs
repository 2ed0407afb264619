//! CI results: check runs, the logs of Actions jobs, and commit statuses.

use serde_json::{Value, json};

use super::data::{Data, Outcome, RepoCall};
use super::wire::Reply;

impl Data {
    /// The app is the one whose bot calls.
    pub(super) fn create_check_run(&mut self, at: &RepoCall<'_>) -> Outcome {
        let app = at.user.strip_suffix("[bot]");
        let app =
            app.ok_or_else(|| Reply::error(403, "You must authenticate via a GitHub App."))?;
        let (id, given) = (self.next_id(), &at.call.body);
        let run = json!({
            "id": id, "name": given["name"], "head_sha": given["head_sha"],
            "status": given["status"].as_str().unwrap_or("queued"),
            "conclusion": given["conclusion"], "details_url": given["details_url"],
            "html_url": format!("{}/{}/runs/{id}", self.url, self.repos[at.repo].full_name()),
            "output": { "title": given["output"]["title"], "summary": given["output"]["summary"] },
            "app": { "slug": app, "owner": self.account(app) },
        });
        self.repos[at.repo].check_runs.push(run.clone());
        Ok(Reply::new(201, run))
    }

    pub(super) fn list_check_runs(&self, at: &RepoCall<'_>) -> Outcome {
        let commit = at.call.parameter("ref");
        let runs = self.repos[at.repo].check_runs.iter();
        let runs = runs.filter(|run| run["head_sha"].as_str() == commit);
        let key: &[&str] =
            if at.call.parameter("filter") == Some("all") { &["id"] } else { &["name", "app"] };
        let runs = latest(runs, key);
        Ok(Reply::new(200, json!({ "total_count": runs.len(), "check_runs": runs })))
    }

    pub(super) fn job_log(&self, at: &RepoCall<'_>) -> Outcome {
        let job = at.call.number("job_id").filter(|job| self.logs.contains_key(job));
        let location = format!("{}/logs/{}", self.logs_url, job.ok_or_else(Reply::not_found)?);
        Ok(Reply::new(302, Value::Null).with("location", location))
    }

    pub(super) fn create_status(&mut self, at: &RepoCall<'_>) -> Outcome {
        let given = &at.call.body;
        let status = json!({
            "id": self.next_id(), "state": given["state"], "description": given["description"],
            "target_url": given["target_url"],
            "context": given["context"].as_str().unwrap_or("default"),
        });
        let commit = at.call.parameter("sha").unwrap_or_default().to_owned();
        self.repos[at.repo].statuses.push((commit, status.clone()));
        Ok(Reply::new(201, status))
    }

    pub(super) fn combined_status(&self, at: &RepoCall<'_>) -> Outcome {
        let commit = at.call.parameter("ref").unwrap_or_default();
        let statuses = self.repos[at.repo].statuses.iter().filter(|(of, _)| of == commit);
        let statuses = latest(statuses.map(|(_, status)| status), &["context"]);
        let has = |state: &str| statuses.iter().any(|status| status["state"] == state);
        let state = match () {
            () if has("failure") || has("error") => "failure",
            () if has("pending") || statuses.is_empty() => "pending",
            () => "success",
        };
        let total = statuses.len();
        let body =
            json!({ "sha": commit, "state": state, "total_count": total, "statuses": statuses });
        Ok(Reply::new(200, body))
    }
}

/// The last of those that agree in the properties of `key`, newest first.
fn latest<'a>(items: impl DoubleEndedIterator<Item = &'a Value>, key: &[&str]) -> Vec<&'a Value> {
    let mut kept: Vec<&Value> = Vec::new();
    for item in items.rev() {
        if !kept.iter().any(|newer| key.iter().all(|name| newer[name] == item[name])) {
            kept.push(item);
        }
    }
    kept
}
