//! Forges on loopback, for one test: a real Gitea, and a stand-in for GitHub.

pub mod gitea;
pub mod github;

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewVerdict {
    Approve,
    RequestChanges,
    Comment,
    /// Started and not submitted.
    Pending,
}

/// What a test does on either forge, as the user whose token it gives. A `repo` is `owner/name`.
///
/// Issues, comments, forks, commit statuses, closing and renaming have the same routes on both, so
/// [`Self::api`] serves for those.
pub trait TestForge {
    /// Such as `http://127.0.0.1:3000`.
    fn url(&self) -> String;

    /// Its name for `forge.kind`.
    fn kind(&self) -> &'static str;

    /// Returns the user's token.
    fn add_user(&self, name: &str) -> String;

    /// Calls a route such as `/repos/ann/shop/issues`, and panics unless that succeeds.
    /// `Value::Null` stands for no body, both ways.
    fn api(&self, token: &str, method: &str, path: &str, body: Value) -> Value;

    /// Lets a user push.
    fn add_writer(&self, token: &str, repo: &str, user: &str);

    /// Reviews a pull request. Each comment is a path, a line of the new file, and a text.
    fn review(
        &self,
        token: &str,
        repo: &str,
        number: u64,
        verdict: ReviewVerdict,
        body: &str,
        comments: &[(&str, u64, &str)],
    ) -> Value;

    /// Merges a pull request by the method `merge` or `squash`.
    fn merge(&self, token: &str, repo: &str, number: u64, method: &str);

    /// Ends a CI run of a branch's tip, with `failure` or `success`.
    fn finish_ci(&self, token: &str, repo: &str, branch: &str, name: &str, conclusion: &str);

    /// Makes an empty public repository of the token's user, whose default branch is `main`.
    fn create_repo(&self, token: &str, name: &str) {
        self.api(token, "POST", "/user/repos", json!({ "name": name }));
    }

    fn create_label(&self, token: &str, repo: &str, name: &str) {
        let label = json!({ "name": name, "color": "ededed" });
        self.api(token, "POST", &format!("/repos/{repo}/labels"), label);
    }

    /// Puts on a label that the repository has.
    fn add_label(&self, token: &str, repo: &str, number: u64, name: &str) {
        let path = format!("/repos/{repo}/issues/{number}/labels");
        self.api(token, "POST", &path, json!({ "labels": [name] }));
    }

    fn remove_label(&self, token: &str, repo: &str, number: u64, name: &str) {
        let path = format!("/repos/{repo}/issues/{number}");
        let issue = self.api(token, "GET", &path, Value::Null);
        let label = issue["labels"].as_array().into_iter().flatten().find(|it| it["name"] == name);
        let id = label.expect("it has the label")["id"].to_string();
        let key = if self.kind() == "gitea" { &id } else { name };
        self.api(token, "DELETE", &format!("{path}/labels/{key}"), Value::Null);
    }

    /// The names of the labels on an issue or a pull request, sorted.
    fn labels(&self, token: &str, repo: &str, number: u64) -> Vec<String> {
        let issue = self.api(token, "GET", &format!("/repos/{repo}/issues/{number}"), Value::Null);
        let labels = issue["labels"].as_array().into_iter().flatten();
        let mut names: Vec<_> = labels.filter_map(|label| label["name"].as_str()).collect();
        names.sort_unstable();
        names.into_iter().map(str::to_owned).collect()
    }

    /// With the token in it, so that git can push.
    fn clone_url(&self, token: &str, repo: &str) -> String {
        format!("{}/{repo}.git", self.url().replace("://", &format!("://git:{token}@")))
    }
}
