//! Issues, and the comments on them and on pull requests.

use serde_json::{Value, json};

use super::data::{Data, Issue, Outcome, RepoCall};
use super::wire::Reply;

impl Data {
    pub(super) fn create_issue(&mut self, at: &RepoCall<'_>) -> Outcome {
        let number = self.add_issue(at);
        Ok(Reply::new(201, self.full_issue(at.repo, number)))
    }

    /// Returns its number.
    pub(super) fn add_issue(&mut self, at: &RepoCall<'_>) -> usize {
        let (id, author, now) = (self.next_id(), at.user.to_owned(), self.now());
        let mut issue = Issue { id, author, created_at: now, updated_at: now, ..Issue::default() };
        issue.update(at.call);
        self.repos[at.repo].issues.push(issue);
        self.repos[at.repo].issues.len()
    }

    pub(super) fn get_issue(&mut self, at: &RepoCall<'_>) -> Outcome {
        self.issue(at)?;
        Ok(Reply::new(200, self.full_issue(at.repo, at.issue_number())))
    }

    pub(super) fn full_issue(&self, repo: usize, number: usize) -> Value {
        let (issue, mut reply) =
            (&self.repos[repo].issues[number - 1], self.issue_fields(repo, number));
        (reply["id"], reply["comments"]) = (issue.id.into(), issue.comments.len().into());
        if issue.pull.is_some() {
            reply["pull_request"] = json!({ "html_url": reply["html_url"] });
        }
        reply
    }

    /// What an issue and a pull request have in common.
    pub(super) fn issue_fields(&self, repo: usize, number: usize) -> Value {
        let (repo, issue) = (&self.repos[repo], &self.repos[repo].issues[number - 1]);
        let closing = issue.events.iter().rfind(|event| event["event"] == "closed");
        let kind = if issue.pull.is_some() { "pull" } else { "issues" };
        json!({
            "number": number, "title": issue.title, "body": issue.body, "state": issue.state(),
            "user": self.account(&issue.author), "labels": issue.labels,
            "assignees": Value::from_iter(issue.assignees.iter().map(|it| self.account(it))),
            "created_at": issue.created_at, "updated_at": issue.updated_at,
            "closed_at": closing.filter(|_| issue.is_closed).map(|event| &event["created_at"]),
            "html_url": format!("{}/{}/{kind}/{number}", self.url, repo.full_name()),
        })
    }

    pub(super) fn create_comment(&mut self, at: &RepoCall<'_>) -> Outcome {
        let mut comment = self.authored(at, at.call.text("body"));
        comment["created_at"] = json!(self.now());
        self.issue(at)?.comments.push(comment.clone());
        Ok(Reply::new(201, comment))
    }

    /// What every kind of comment, and a review, starts from.
    pub(super) fn authored(&mut self, at: &RepoCall<'_>, body: &str) -> Value {
        let has_role = self.repos[at.repo].roles.contains_key(at.user);
        json!({
            "id": self.next_id(), "user": self.account(at.user), "body": body,
            "author_association": if has_role { "COLLABORATOR" } else { "NONE" },
        })
    }

    /// What the user wrote stays, without an author.
    pub(super) fn delete_user(&mut self, login: &str) {
        self.users.retain(|_, known| known != login);
        for issue in self.repos.iter_mut().flat_map(|repo| &mut repo.issues) {
            let pull = issue.pull.iter_mut();
            let in_reviews =
                pull.flat_map(|pull| pull.reviews.iter_mut().chain(&mut pull.line_comments));
            let written = issue.comments.iter_mut().chain(in_reviews);
            for item in written.filter(|item| item["user"]["login"] == login) {
                item["user"] = Value::Null;
            }
        }
    }
}
