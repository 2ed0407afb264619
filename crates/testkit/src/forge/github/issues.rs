//! Issues, and the comments on them and on pull requests.

use serde_json::{Value, json};

use super::data::{Data, Issue, Outcome, RepoCall};
use super::wire::Reply;

impl Data {
    pub(super) fn create_issue(&mut self, at: &RepoCall<'_>) -> Outcome {
        let number = self.add_issue(at);
        Ok(Reply::new(201, self.issue_fields(at.repo, number)))
    }

    /// Returns its number.
    pub(super) fn add_issue(&mut self, at: &RepoCall<'_>) -> usize {
        let mut issue = Issue { author: at.user.to_owned(), ..Issue::default() };
        issue.update(at.call);
        self.repos[at.repo].issues.push(issue);
        self.repos[at.repo].issues.len()
    }

    pub(super) fn get_issue(&mut self, at: &RepoCall<'_>) -> Outcome {
        let is_pull = self.issue(at)?.pull.is_some();
        let mut issue = self.issue_fields(at.repo, at.issue_number());
        if is_pull {
            issue["pull_request"] = json!({ "html_url": issue["html_url"] });
        }
        Ok(Reply::new(200, issue))
    }

    /// What an issue and a pull request have in common.
    pub(super) fn issue_fields(&self, repo: usize, number: usize) -> Value {
        let (repo, issue) = (&self.repos[repo], &self.repos[repo].issues[number - 1]);
        let kind = if issue.pull.is_some() { "pull" } else { "issues" };
        json!({
            "number": number, "title": issue.title, "body": issue.body, "state": issue.state(),
            "user": self.account(&issue.author), "labels": issue.labels,
            "html_url": format!("{}/{}/{kind}/{number}", self.url, repo.full_name()),
        })
    }

    pub(super) fn create_comment(&mut self, at: &RepoCall<'_>) -> Outcome {
        let comment = self.authored(at, at.call.text("body"));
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
