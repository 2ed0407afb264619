//! What happens to an issue or a pull request, as its events record it.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::data::{Data, Outcome, RepoCall};
use super::schema::list;
use super::wire::Reply;

impl Data {
    /// `fields` has the event's name as `event`, and whatever else that kind has.
    pub(super) fn add_event(&mut self, at: &RepoCall<'_>, mut fields: Value) -> Result<(), Reply> {
        (fields["id"], fields["created_at"]) = (self.next_id().into(), json!(self.now()));
        if fields["actor"].is_null() {
            fields["actor"] = self.account(at.user);
        }
        self.issue(at)?.events.push(fields);
        Ok(())
    }

    /// The update of an issue or a pull request.
    pub(super) fn update_issue(&mut self, at: &RepoCall<'_>) -> Result<(), Reply> {
        let issue = self.issue(at)?;
        let (was_closed, before) = (issue.is_closed, issue.assignees.clone());
        issue.update(at.call);
        let (is_closed, after) = (issue.is_closed, issue.assignees.clone());
        if is_closed != was_closed {
            self.add_event(at, json!({ "event": if is_closed { "closed" } else { "reopened" } }))?;
        }
        for (name, from, to) in [("unassigned", &after, &before), ("assigned", &before, &after)] {
            for login in to.iter().filter(|login| !from.contains(login)) {
                let (assignee, assigner) = (self.account(login), self.account(at.user));
                // GitHub gives the assignee as the actor here.
                let event = json!({
                    "event": name, "actor": assignee, "assignee": assignee, "assigner": assigner,
                });
                self.add_event(at, event)?;
            }
        }
        Ok(())
    }

    pub(super) fn request_reviewers(&mut self, at: &RepoCall<'_>) -> Outcome {
        for login in list(&at.call.body["reviewers"]).iter().filter_map(Value::as_str) {
            let (reviewer, requester) = (self.account(login), self.account(at.user));
            self.pull(at)?.reviewers.push(reviewer.clone());
            let event = json!({
                "event": "review_requested",
                "requested_reviewer": reviewer, "review_requester": requester,
            });
            self.add_event(at, event)?;
        }
        let pull = self.repos[at.repo].issues[at.issue_number() - 1].pull.as_ref();
        let pull = pull.ok_or_else(Reply::not_found)?;
        Ok(Reply::new(201, self.short_pull(at.repo, at.issue_number(), pull)))
    }

    /// With the pull requests, by number.
    pub(super) fn list_issues(&self, at: &RepoCall<'_>) -> Outcome {
        let state = at.call.parameter("state").unwrap_or("open");
        let since: Option<Timestamp> = at.call.parameter("since").and_then(|it| it.parse().ok());
        let mut issues: Vec<Value> = (self.repos[at.repo].issues.iter().zip(1..))
            .filter(|(issue, _)| state == "all" || state == issue.state())
            .filter(|(issue, _)| since.is_none_or(|since| issue.updated_at > since))
            .map(|(_, number)| self.full_issue(at.repo, number))
            .collect();
        if at.call.parameter("direction") != Some("asc") {
            issues.reverse();
        }
        Ok(Reply::new(200, issues.into()))
    }
}
