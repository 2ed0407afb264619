//! GitHub's REST API, on github.com and in its Enterprise forms.

mod checks;
mod events;
mod reviews;

use std::time::Duration;

use baton_core::forge::{ForgeKind, IssueNumber, RepoName};
use baton_core::forge_event::EventKind;
use baton_core::ids::CommitId;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::error::Result;
use crate::events::{Change, EventRoutes, IssueTracker, Subject};
use crate::forge::Forge;
use crate::http::{Client, encode, repo_path};
use crate::labels;
use crate::routes::{CommonRoutes, is_ghost, issue_route};
use crate::types::{
    Comment, Event, FailedCheck, Issue, NewPullRequest, PullRequest, Repository, Review, User,
};
use crate::wire::{self, Access, Account, AccountKind, Permission, Texts};

pub(crate) struct GitHub {
    client: Client,
    tracker: IssueTracker,
}

#[derive(Serialize)]
struct CreatePull<'a> {
    base: &'a str,
    head: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    head_repo: Option<String>,
    title: &'a str,
    body: &'a str,
    draft: bool,
    /// It is on by default, and GitHub refuses that for an organization's fork.
    #[serde(skip_serializing_if = "Option::is_none")]
    maintainer_can_modify: Option<bool>,
}

impl GitHub {
    pub fn new(client: Client) -> Self {
        Self { client, tracker: IssueTracker::default() }
    }

    /// For a token that may not ask for permissions, such as a contributor's.
    ///
    /// The assignees of a person's repository are its writers, since it has no lesser role. An
    /// organization's has readers among them, so nothing there proves write access.
    fn is_known_writer(&self, repo: &RepoName, user: &User) -> Result<bool> {
        if self.get_repository(repo)?.owner.kind != Some(AccountKind::User) {
            return Ok(false);
        }
        let path = format!("{}/assignees", repo_path(repo));
        let assignees: Vec<Account> = self.client.get_list(&path, &format!("repository {repo}"))?;
        Ok(assignees.iter().any(|account| account.login.eq_ignore_ascii_case(&user.login)))
    }
}

impl CommonRoutes for GitHub {
    fn client(&self) -> &Client {
        &self.client
    }

    fn is_bot(&self, account: &Account) -> Result<bool> {
        Ok(account.kind == Some(AccountKind::Bot))
    }
}

impl EventRoutes for GitHub {
    const ISSUES_QUERY: &str = "state=all&sort=created&direction=asc";
    const UPDATE_LAG: SignedDuration = SignedDuration::from_secs(1);

    fn changes(&self, subject: &Subject<'_>, since: Timestamp) -> Result<Vec<Change>> {
        events::changes(&self.client, subject, since)
    }

    fn pushes(&self, repo: &RepoName, since: Timestamp) -> Result<Vec<Event>> {
        events::pushes(self, repo, since)
    }

    fn ci_runs(&self, repo: &RepoName, since: Timestamp) -> Result<Vec<Event>> {
        events::ci_runs(self, repo, since)
    }
}

impl Forge for GitHub {
    fn kind(&self) -> ForgeKind {
        ForgeKind::GitHub
    }

    fn signed_in(&self) -> Result<String> {
        self.get_own_login()
    }

    fn repository(&self, repo: &RepoName) -> Result<Repository> {
        self.get_repository(repo).map(Repository::from)
    }

    fn can_write(&self, repo: &RepoName, user: &User) -> Result<bool> {
        if is_ghost(user) {
            return Ok(false);
        }
        let reply = self.get_permission(repo, user)?;
        match reply.status {
            403 => self.is_known_writer(repo, user),
            // It is a "no" only if the user is what is missing.
            404 => self.get_repository(repo).map(|_| false),
            _ => {
                let found: Permission =
                    self.client.parse(&reply, &format!("permissions in {repo}"))?;
                Ok(found.permission != Access::Less)
            }
        }
    }

    fn issue(&self, repo: &RepoName, number: IssueNumber) -> Result<Issue> {
        self.get_issue(repo, number)
    }

    fn comments(&self, repo: &RepoName, number: IssueNumber) -> Result<Vec<Comment>> {
        let (path, what) = issue_route(repo, number);
        let comments = self.client.get_list(&format!("{path}/comments"), &what)?;
        comments.into_iter().map(|comment| self.comment(comment)).collect()
    }

    fn add_comment(&self, repo: &RepoName, number: IssueNumber, body: &str) -> Result<()> {
        self.post_comment(repo, number, body)
    }

    fn add_labels(&self, repo: &RepoName, number: IssueNumber, names: &[String]) -> Result<()> {
        let known = labels::of_repository(&self.client, repo)?;
        labels::add(&self.client, repo, number, names, &known, |label| &label.name)
    }

    fn pull_request(&self, repo: &RepoName, number: IssueNumber) -> Result<PullRequest> {
        self.get_pull(repo, number).map(PullRequest::from)
    }

    fn pull_requests_from(
        &self,
        repo: &RepoName,
        head_repo: &RepoName,
        branch: &str,
    ) -> Result<Vec<PullRequest>> {
        // The filter and the replies use the present name, also after a rename.
        let head_repo = self.get_repository(head_repo)?.repo_name();
        let head = format!("{}:{branch}", head_repo.owner);
        let query = format!("state=all&sort=created&direction=asc&head={}", encode(&head));
        let path = format!("{}/pulls?{query}", repo_path(repo));
        let mut pulls: Vec<wire::PullRequest> =
            self.client.get_list(&path, &format!("repository {repo}"))?;
        pulls.retain(|pull| pull.head.name == branch && pull.head.is_in(&head_repo));
        Ok(pulls.into_iter().map(PullRequest::from).collect())
    }

    fn create_pull_request(
        &self,
        repo: &RepoName,
        new: &NewPullRequest<'_>,
    ) -> Result<PullRequest> {
        let is_fork = !new.head_repo.is_same(repo);
        let fork = is_fork.then(|| self.get_repository(new.head_repo)).transpose()?;
        let mut request = CreatePull {
            base: new.base,
            head: match &fork {
                Some(fork) => format!("{}:{}", fork.owner.login, new.branch),
                None => new.branch.to_owned(),
            },
            head_repo: fork.as_ref().map(|fork| fork.repo_name().to_string()),
            title: new.title,
            body: new.body,
            draft: new.is_draft,
            maintainer_can_modify: fork.map(|fork| fork.owner.kind == Some(AccountKind::User)),
        };
        let mut reply = self.post_pull(repo, &request)?;
        if new.is_draft
            && reply.status == 422
            && reply.message().contains("Draft pull requests are not supported")
        {
            request.draft = false;
            reply = self.post_pull(repo, &request)?;
        }
        self.created_pull(repo, new.branch, &reply).map(PullRequest::from)
    }

    fn edit_pull_request(
        &self,
        repo: &RepoName,
        pull_request: &PullRequest,
        title: Option<&str>,
        body: Option<&str>,
    ) -> Result<()> {
        self.patch_pull(repo, pull_request.number, &Texts { title, body })
    }

    fn reviews(&self, repo: &RepoName, number: IssueNumber) -> Result<Vec<Review>> {
        reviews::submitted(self, repo, number)
    }

    fn failed_checks(&self, repo: &RepoName, commit: &CommitId) -> Result<Vec<FailedCheck>> {
        let mut failed = checks::failed_check_runs(&self.client, repo, commit)?;
        failed.extend(self.failed_statuses(repo, commit)?);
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
