//! What the stand-in holds. Whatever it only stores and gives back is kept as the API's JSON.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::description::Call;
use super::git::BareRepo;
use super::wire::Reply;

pub(super) type Outcome = Result<Reply, Reply>;

#[derive(Default)]
pub(super) struct Data {
    pub url: String,
    /// The other host, which serves the logs of jobs.
    pub logs_url: String,
    pub folder: PathBuf,
    /// Logins, by token.
    pub users: BTreeMap<String, String>,
    pub organizations: Vec<String>,
    pub repos: Vec<Repo>,
    /// By the id of the job.
    pub logs: BTreeMap<usize, String>,
    pub refuses_drafts: bool,
    pub last_id: usize,
    /// How far its clock is ahead of this machine's.
    pub clock_skew: SignedDuration,
}

pub(super) struct Repo {
    pub owner: String,
    pub name: String,
    pub former_names: Vec<String>,
    pub parent: Option<usize>,
    pub git: BareRepo,
    /// `pull`, `triage`, `push`, `maintain` or `admin`, by login. Anybody may read.
    pub roles: BTreeMap<String, String>,
    /// With the pull requests. An issue's number is its index plus one.
    pub issues: Vec<Issue>,
    pub labels: Vec<Value>,
    /// The commits of its branches, by full name, as `activity` knows them.
    pub tips: BTreeMap<String, String>,
    pub activity: Vec<Value>,
    pub ci_runs: Vec<Value>,
    pub check_runs: Vec<Value>,
    /// Each with its commit.
    pub statuses: Vec<(String, Value)>,
}

#[derive(Default)]
pub(super) struct Issue {
    pub id: usize,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub author: String,
    pub title: String,
    pub body: Value,
    pub is_closed: bool,
    pub labels: Vec<Value>,
    pub assignees: Vec<String>,
    pub events: Vec<Value>,
    pub comments: Vec<Value>,
    pub pull: Option<Pull>,
}

#[derive(Default)]
pub(super) struct Pull {
    pub base: String,
    pub base_commit: String,
    pub head_repo: usize,
    pub branch: String,
    pub head_commit: String,
    pub is_draft: bool,
    /// `None` is a conflict. GitHub shows this commit before the merge too.
    pub merge_commit: Option<String>,
    pub is_merged: bool,
    pub reviewers: Vec<Value>,
    pub reviews: Vec<Value>,
    pub line_comments: Vec<Value>,
}

/// A call on a repository's route, by a user who is signed in.
pub(super) struct RepoCall<'a> {
    pub call: &'a Call,
    pub user: &'a str,
    pub repo: usize,
}

impl RepoCall<'_> {
    pub fn issue_number(&self) -> usize {
        self.call.number("issue_number").or(self.call.number("pull_number")).unwrap_or_default()
    }
}

impl Data {
    pub fn next_id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    /// In whole seconds.
    pub fn now(&self) -> Timestamp {
        let second = (Timestamp::now() + self.clock_skew).as_second();
        Timestamp::from_second(second).expect("it was a time before")
    }

    pub fn find_repo(&self, owner: &str, name: &str) -> Option<usize> {
        self.repos.iter().position(|repo| {
            let mut names = repo.former_names.iter().chain([&repo.name]);
            repo.owner.eq_ignore_ascii_case(owner)
                && names.any(|known| known.eq_ignore_ascii_case(name))
        })
    }

    pub fn account(&self, login: &str) -> Value {
        let kind = match login {
            _ if login.ends_with("[bot]") => "Bot",
            _ if self.organizations.iter().any(|name| name == login) => "Organization",
            _ => "User",
        };
        json!({ "login": login, "type": kind })
    }

    pub fn issue(&mut self, at: &RepoCall<'_>) -> Result<&mut Issue, Reply> {
        let index = at.issue_number().wrapping_sub(1);
        self.repos[at.repo].issues.get_mut(index).ok_or_else(Reply::not_found)
    }

    pub fn pull(&mut self, at: &RepoCall<'_>) -> Result<&mut Pull, Reply> {
        self.issue(at)?.pull.as_mut().ok_or_else(Reply::not_found)
    }

    pub fn require_push(&self, at: &RepoCall<'_>, message: &str) -> Result<(), Reply> {
        if self.repos[at.repo].can_push(at.user) { Ok(()) } else { Err(Reply::error(403, message)) }
    }
}

impl Repo {
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    pub fn role(&self, login: &str) -> &str {
        self.roles.get(login).map_or("pull", String::as_str)
    }

    pub fn can_push(&self, login: &str) -> bool {
        ["push", "maintain", "admin"].contains(&self.role(login))
    }
}

impl Issue {
    pub fn state(&self) -> &'static str {
        if self.is_closed { "closed" } else { "open" }
    }

    pub fn update(&mut self, call: &Call) {
        if let Some(title) = call.body["title"].as_str() {
            title.clone_into(&mut self.title);
        }
        if let Some(body) = call.body.get("body") {
            self.body = body.clone();
        }
        if let Some(logins) = call.body["assignees"].as_array() {
            self.assignees = logins.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        }
        if let Some(state) = call.body["state"].as_str() {
            self.is_closed = state == "closed";
        }
    }
}
