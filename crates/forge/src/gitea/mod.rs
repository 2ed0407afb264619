//! Gitea's API.

mod access;
mod actions;
mod drafts;
mod events;
mod reviews;

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use baton_core::forge::{ForgeKind, IssueNumber, RepoName};
use baton_core::forge_event::EventKind;
use baton_core::ids::CommitId;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use self::drafts::{title, without_draft_prefix};
use crate::error::{Error, Result};
use crate::events::{Change, EventRoutes, IssueTracker, Subject};
use crate::forge::Forge;
use crate::http::{Client, encode, repo_path};
use crate::labels;
use crate::routes::{CommonRoutes, issue_route};
use crate::types::{
    Comment, Event, FailedCheck, Issue, NewPullRequest, PullRequest, Repository, Review, User,
};
use crate::wire::{self, Account, Texts};

/// Gitea takes in a push after the push has returned.
const PUSH_TIMEOUT: Duration = Duration::from_secs(10);
const PUSH_POLL: Duration = Duration::from_millis(250);

pub(crate) struct Gitea {
    client: Client,
    tracker: IssueTracker,
    /// For the links that Gitea gives without a host.
    origin: String,
    /// Whether an account is a bot's, by its id.
    bots: RefCell<HashMap<i64, bool>>,
}

#[derive(Serialize)]
struct CreatePull<'a> {
    base: &'a str,
    head: String,
    title: String,
    body: &'a str,
}

impl Gitea {
    pub fn new(client: Client, origin: String) -> Self {
        Self { client, tracker: IssueTracker::default(), origin, bots: RefCell::default() }
    }
}

impl CommonRoutes for Gitea {
    fn client(&self) -> &Client {
        &self.client
    }

    fn is_bot(&self, account: &Account) -> Result<bool> {
        if let Some(is_bot) = self.bots.borrow().get(&account.id) {
            return Ok(*is_bot);
        }
        let is_bot = access::is_bot(&self.client, account)?;
        self.bots.borrow_mut().insert(account.id, is_bot);
        Ok(is_bot)
    }
}

impl EventRoutes for Gitea {
    const ISSUES_QUERY: &str = "state=all";
    const UPDATE_LAG: SignedDuration = SignedDuration::ZERO;

    fn changes(&self, subject: &Subject<'_>, _: Timestamp) -> Result<Vec<Change>> {
        events::changes(&self.client, subject)
    }

    fn pushes(&self, repo: &RepoName, since: Timestamp) -> Result<Vec<Event>> {
        events::pushes(self, repo, since)
    }

    fn ci_runs(&self, repo: &RepoName, since: Timestamp) -> Result<Vec<Event>> {
        events::ci_runs(self, &self.origin, repo, since)
    }
}

impl Forge for Gitea {
    fn kind(&self) -> ForgeKind {
        ForgeKind::Gitea
    }

    fn signed_in(&self) -> Result<String> {
        self.get_own_login()
    }

    fn repository(&self, repo: &RepoName) -> Result<Repository> {
        self.get_repository(repo).map(Repository::from)
    }

    fn can_write(&self, repo: &RepoName, user: &User) -> Result<bool> {
        access::can_write(self, repo, user)
    }

    fn issue(&self, repo: &RepoName, number: IssueNumber) -> Result<Issue> {
        self.get_issue(repo, number)
    }

    fn comments(&self, repo: &RepoName, number: IssueNumber) -> Result<Vec<Comment>> {
        let (path, what) = issue_route(repo, number);
        // This list has no pages.
        let comments: Vec<wire::Comment> = self.client.get(&format!("{path}/comments"), &what)?;
        comments.into_iter().map(|comment| self.comment(comment)).collect()
    }

    fn add_comment(&self, repo: &RepoName, number: IssueNumber, body: &str) -> Result<()> {
        self.post_comment(repo, number, body)
    }

    fn add_labels(&self, repo: &RepoName, number: IssueNumber, names: &[String]) -> Result<()> {
        let mut known = labels::of_repository(&self.client, repo)?;
        if !names.iter().all(|name| known.iter().any(|label| label.name == *name)) {
            let owner = self.get_repository(repo)?.owner.login;
            match self.client.get_list(&format!("/orgs/{}/labels", encode(&owner)), "labels") {
                // The owner is a person, or the token may not read organizations.
                Err(Error::NotFound { .. } | Error::Refused { .. }) => {}
                shared => known.extend(shared?),
            }
        }
        labels::add(&self.client, repo, number, names, &known, |label| &label.id)
    }

    fn pull_request(&self, repo: &RepoName, number: IssueNumber) -> Result<PullRequest> {
        self.get_pull(repo, number).map(without_draft_prefix)
    }

    fn pull_requests_from(
        &self,
        repo: &RepoName,
        head_repo: &RepoName,
        branch: &str,
    ) -> Result<Vec<PullRequest>> {
        let head_repo = self.get_repository(head_repo)?.repo_name();
        // The list has no filter for the head.
        let path = format!("{}/pulls?state=all&sort=oldest", repo_path(repo));
        let pulls: Vec<wire::PullRequest> =
            self.client.get_list(&path, &format!("repository {repo}"))?;
        // Only the label keeps the name of a branch that was deleted.
        let is_from_branch = |pull: &wire::PullRequest| {
            pull.head.label.as_deref() == Some(branch) && pull.head.is_in(&head_repo)
        };
        let mut pulls: Vec<_> =
            pulls.into_iter().filter(is_from_branch).map(without_draft_prefix).collect();
        pulls.sort_by_key(|pull| pull.number);
        Ok(pulls)
    }

    fn create_pull_request(
        &self,
        repo: &RepoName,
        new: &NewPullRequest<'_>,
    ) -> Result<PullRequest> {
        let head = if new.head_repo.is_same(repo) {
            new.branch.to_owned()
        } else {
            format!("{}:{}", self.get_repository(new.head_repo)?.owner.login, new.branch)
        };
        let request = CreatePull {
            base: new.base,
            head,
            title: title(new.title, new.is_draft),
            body: new.body,
        };
        let start = Instant::now();
        loop {
            let reply = self.post_pull(repo, &request)?;
            // A 404 has made nothing, so asking again can't make a second one.
            if reply.status != 404 || start.elapsed() > PUSH_TIMEOUT {
                return self.created_pull(repo, new.branch, &reply).map(without_draft_prefix);
            }
            std::thread::sleep(PUSH_POLL);
        }
    }

    fn edit_pull_request(
        &self,
        repo: &RepoName,
        pull_request: &PullRequest,
        new_title: Option<&str>,
        body: Option<&str>,
    ) -> Result<()> {
        let new_title = new_title.map(|text| title(text, pull_request.is_draft));
        self.patch_pull(repo, pull_request.number, &Texts { title: new_title.as_deref(), body })
    }

    fn reviews(&self, repo: &RepoName, number: IssueNumber) -> Result<Vec<Review>> {
        reviews::submitted(self, repo, number)
    }

    fn failed_checks(&self, repo: &RepoName, commit: &CommitId) -> Result<Vec<FailedCheck>> {
        let mut failed = self.failed_statuses(repo, commit)?;
        actions::find_jobs(&self.client, repo, commit, &mut failed)?;
        for url in failed.iter_mut().filter_map(|check| check.url.as_mut()) {
            if url.starts_with('/') {
                url.insert_str(0, &self.origin);
            }
        }
        Ok(failed)
    }

    fn log_tail(&self, repo: &RepoName, check: &FailedCheck, limit: usize) -> Option<String> {
        self.job_log_tail(repo, check, limit)
    }

    fn events(&self, repo: &RepoName, kinds: &[EventKind], since: Timestamp) -> Result<Vec<Event>> {
        crate::events::since(self, &self.tracker, repo, kinds, since)
    }

    fn clock_skew(&self) -> SignedDuration {
        self.client.clock_skew()
    }

    fn poll_interval(&self) -> Option<Duration> {
        self.client.poll_interval()
    }
}
