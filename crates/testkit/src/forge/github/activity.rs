//! A repository's pushes, and its runs of GitHub Actions.

use serde_json::{Value, json};

use super::data::{Data, Outcome, RepoCall};
use super::wire::Reply;

impl Data {
    /// Records each branch that has moved as this user's doing.
    pub(super) fn record_pushes(&mut self, repo: usize, user: &str) {
        let tips = self.repos[repo].git.branches();
        let before = std::mem::replace(&mut self.repos[repo].tips, tips.clone());
        let (none, deleted) = ("0".repeat(40), before.keys().filter(|it| !tips.contains_key(*it)));
        for name in tips.keys().chain(deleted).filter(|it| before.get(*it) != tips.get(*it)) {
            let kind = match (before.get(name), tips.get(name)) {
                (None, _) => "branch_creation",
                (_, None) => "branch_deletion",
                _ => "push",
            };
            let activity = json!({
                "id": self.next_id(), "ref": name, "activity_type": kind, "timestamp": self.now(),
                "before": before.get(name).unwrap_or(&none), "after": tips.get(name).unwrap_or(&none),
                "actor": self.account(user),
            });
            self.repos[repo].activity.push(activity);
        }
        self.follow_branches();
    }

    pub(super) fn list_activity(&self, at: &RepoCall<'_>) -> Outcome {
        let all = self.repos[at.repo].activity.iter().rev();
        let wanted = all.filter(|it| at.call.parameter("ref").is_none_or(|name| it["ref"] == name));
        Ok(Reply::new(200, wanted.cloned().collect()))
    }

    /// Adds a finished run of a workflow, for the last push to a branch.
    pub(super) fn add_ci_run(&mut self, repo: usize, branch: &str, name: &str, conclusion: &str) {
        let (id, now, full_name) = (self.next_id(), self.now(), format!("refs/heads/{branch}"));
        let push = self.repos[repo].activity.iter().rfind(|it| it["ref"] == full_name);
        let push = push.expect("the branch was pushed");
        let mut own = self.short_repo(repo);
        own.as_object_mut().map(|own| own.remove("default_branch"));
        let run = json!({
            "id": id, "name": name, "display_title": name, "run_attempt": 1,
            "status": "completed", "conclusion": conclusion,
            "head_branch": branch, "head_sha": push["after"], "head_repository": own,
            "html_url": format!("{}/{}/actions/runs/{id}", self.url, self.repos[repo].full_name()),
            "created_at": now, "run_started_at": now, "updated_at": now,
            "actor": push["actor"], "triggering_actor": push["actor"],
        });
        self.repos[repo].ci_runs.push(run);
    }

    pub(super) fn list_ci_runs(&self, at: &RepoCall<'_>) -> Outcome {
        let runs: Vec<&Value> = self.repos[at.repo].ci_runs.iter().rev().collect();
        Ok(Reply::new(200, json!({ "total_count": runs.len(), "workflow_runs": runs })))
    }
}
