//! Finds the handler of each operation that the stand-in has.

use super::data::{Data, Outcome, RepoCall};
use super::description::Call;
use super::wire::{Reply, Request};

/// The status for an operation that the stand-in lacks. No route describes it, so the test fails.
const NOT_IMPLEMENTED: u16 = 501;

impl Data {
    pub(super) fn handle(&mut self, request: &Request, call: &Call) -> Outcome {
        let token = request.header("authorization").and_then(|value| value.split_once(' '));
        let user = token.and_then(|(_, token)| self.users.get(token)).cloned();
        let user = user.ok_or_else(|| Reply::error(401, "Bad credentials"))?;
        if ["repos/create-for-authenticated-user", "repos/create-in-org"]
            .contains(&call.operation_id())
        {
            let owner = call.parameter("org").unwrap_or(&user);
            return Ok(Reply::new(201, self.create_repo(&user, owner, call.text("name"), None)));
        }
        if call.operation_id() == "users/get-authenticated" {
            let mut own = self.account(&user);
            // What only the user's own view has.
            own["two_factor_authentication"] = false.into();
            return Ok(Reply::new(200, own));
        }
        let named = call.parameter("owner").zip(call.parameter("repo"));
        let (owner, name) =
            named.ok_or_else(|| Reply::error(NOT_IMPLEMENTED, "Not implemented"))?;
        let repo = self.find_repo(owner, name).ok_or_else(Reply::not_found)?;
        if !self.repos[repo].name.eq_ignore_ascii_case(name) {
            let present = self.repos[repo].full_name();
            let target = request.target.replacen(&format!("{owner}/{name}"), &present, 1);
            let status = if request.method == "GET" { 301 } else { 307 };
            return Err(Reply::error(status, "Moved").with("location", self.url.clone() + &target));
        }
        let (at, now) = (RepoCall { call, user: &user, repo }, self.now());
        let reply = self.handle_in_repo(&at)?;
        if let Some(issue) = self.issue(&at).ok().filter(|_| request.method != "GET") {
            issue.updated_at = now;
        }
        Ok(reply)
    }

    fn handle_in_repo(&mut self, at: &RepoCall<'_>) -> Outcome {
        match at.call.operation_id() {
            "repos/get" => Ok(Reply::new(200, self.full_repo(at.repo, at.user))),
            "repos/update" => self.rename(at),
            "repos/create-fork" => self.fork(at),
            "repos/add-collaborator" => self.add_collaborator(at),
            "repos/get-collaborator-permission-level" => self.permission(at),
            "repos/create-commit-status" => self.create_status(at),
            "repos/get-combined-status-for-ref" => self.combined_status(at),
            "issues/list-assignees" => self.list_assignees(at),
            "issues/create" => self.create_issue(at),
            "issues/get" => self.get_issue(at),
            "issues/update" => {
                self.update_issue(at)?;
                self.get_issue(at)
            }
            "issues/create-comment" => self.create_comment(at),
            "issues/list-comments" => Ok(Reply::new(200, self.issue(at)?.comments.clone().into())),
            "issues/create-label" => Ok(Reply::new(201, self.label(at.repo, at.call.text("name")))),
            "issues/list-labels-for-repo" => {
                Ok(Reply::new(200, self.repos[at.repo].labels.clone().into()))
            }
            "issues/add-labels" => self.add_labels(at),
            "issues/remove-label" => self.remove_label(at),
            "issues/list-for-repo" => self.list_issues(at),
            "issues/list-events" => Ok(Reply::new(200, self.issue(at)?.events.clone().into())),
            "repos/list-activities" => self.list_activity(at),
            "actions/list-workflow-runs-for-repo" => self.list_ci_runs(at),
            "pulls/request-reviewers" => self.request_reviewers(at),
            "pulls/create" => self.create_pull(at),
            "pulls/get" => self.get_pull(at),
            "pulls/list" => self.list_pulls(at),
            "pulls/update" => {
                self.update_issue(at)?;
                self.follow_branches();
                self.get_pull(at)
            }
            "pulls/merge" => self.merge_pull(at),
            "pulls/create-review" => self.create_review(at),
            "pulls/dismiss-review" => self.dismiss_review(at),
            "pulls/list-reviews" => self.list_reviews(at),
            "pulls/list-review-comments" => self.list_line_comments(at),
            "pulls/create-reply-for-review-comment" => self.create_reply(at),
            "checks/create" => self.create_check_run(at),
            "checks/list-for-ref" => self.list_check_runs(at),
            "actions/download-job-logs-for-workflow-run" => self.job_log(at),
            _ => Err(Reply::error(NOT_IMPLEMENTED, "Not implemented")),
        }
    }
}
