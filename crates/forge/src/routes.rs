//! The routes that GitHub and Gitea have in common.

use baton_core::forge::{IssueNumber, RepoName};
use baton_core::ids::CommitId;
use serde::Serialize;
use ureq::http::Method;

use crate::error::Result;
use crate::http::{Client, Reply, encode, repo_path};
use crate::types;
use crate::wire::{
    Account, CombinedStatus, Comment, Issue, IssueLabel, PullRequest, Repository, State,
    StatusState, Texts,
};

/// The name under which both forges show a deleted account. Nobody can have it.
const GHOST: &str = "ghost";

pub(crate) fn is_ghost(user: &types::User) -> bool {
    user.login.is_empty() || user.login.eq_ignore_ascii_case(GHOST)
}

/// The requests that are the same on both forges, which differ in how they mark a bot.
pub(crate) trait CommonRoutes {
    fn client(&self) -> &Client;

    fn is_bot(&self, account: &Account) -> Result<bool>;

    fn author(&self, account: Option<Account>) -> Result<types::User> {
        let Some(account) = account else {
            return Ok(types::User { login: GHOST.to_owned(), is_bot: false });
        };
        Ok(types::User { is_bot: self.is_bot(&account)?, login: account.login })
    }

    fn comment(&self, comment: Comment) -> Result<types::Comment> {
        let author = self.author(comment.user)?;
        Ok(types::Comment {
            id: comment.id,
            author,
            body: comment.body.unwrap_or_default(),
            url: comment.html_url.unwrap_or_default(),
            time: comment.created_at.unwrap_or_default(),
        })
    }

    fn get_own_login(&self) -> Result<String> {
        self.client().get("/user", "the token's user").map(|own: Account| own.login)
    }

    fn get_repository(&self, repo: &RepoName) -> Result<Repository> {
        self.client().get(&repo_path(repo), &format!("repository {repo}"))
    }

    fn get_permission(&self, repo: &RepoName, user: &types::User) -> Result<Reply> {
        let login = encode(&user.login);
        self.client().try_get(&format!("{}/collaborators/{login}/permission", repo_path(repo)))
    }

    fn get_issue(&self, repo: &RepoName, number: IssueNumber) -> Result<types::Issue> {
        let (path, what) = issue_route(repo, number);
        let issue: Issue = self.client().get(&path, &what)?;
        Ok(types::Issue {
            number: issue.number,
            url: issue.html_url,
            title: issue.title,
            body: issue.body.unwrap_or_default(),
            author: self.author(issue.user)?,
            is_open: issue.state == State::Open,
            is_pull_request: issue.pull_request.is_some(),
            labels: issue.labels.into_iter().flatten().map(IssueLabel::into_name).collect(),
        })
    }

    fn post_comment(&self, repo: &RepoName, number: IssueNumber, body: &str) -> Result<()> {
        let (path, what) = issue_route(repo, number);
        let texts = Texts { title: None, body: Some(body) };
        let reply = self.client().write(Method::POST, &format!("{path}/comments"), &texts)?;
        self.client().accepted(&reply, &format!("comment on {repo}#{number}"), &what)
    }

    fn get_pull(&self, repo: &RepoName, number: IssueNumber) -> Result<PullRequest> {
        let (path, what) = pull_route(repo, number);
        self.client().get(&path, &what)
    }

    fn post_pull(&self, repo: &RepoName, request: &impl Serialize) -> Result<Reply> {
        self.client().write(Method::POST, &format!("{}/pulls", repo_path(repo)), request)
    }

    fn created_pull(&self, repo: &RepoName, branch: &str, reply: &Reply) -> Result<PullRequest> {
        let what = format!("repository {repo} with these branches");
        self.client().accepted(reply, &format!("open a pull request from {branch}"), &what)?;
        self.client().parse(reply, &what)
    }

    fn patch_pull(&self, repo: &RepoName, number: IssueNumber, texts: &Texts<'_>) -> Result<()> {
        if texts.title.is_none() && texts.body.is_none() {
            return Ok(());
        }
        let (path, what) = pull_route(repo, number);
        let reply = self.client().write(Method::PATCH, &path, texts)?;
        self.client().accepted(&reply, &format!("edit {what}"), &what)
    }

    /// The combined status has only the latest of each context.
    fn failed_statuses(
        &self,
        repo: &RepoName,
        commit: &CommitId,
    ) -> Result<Vec<types::FailedCheck>> {
        let (path, what) = commit_route(repo, commit);
        let items = |page: CombinedStatus| page.statuses.unwrap_or_default();
        let mut statuses = self.client().get_pages(&format!("{path}/status"), &what, items)?;
        statuses.retain(|status| status.state == StatusState::Failure);
        statuses.sort_by_key(|status| status.id);
        let checks = statuses.into_iter().map(|status| types::FailedCheck {
            name: status.context,
            summary: status.description.unwrap_or_default(),
            url: status.target_url.filter(|url| !url.is_empty()),
            job: None,
        });
        Ok(checks.collect())
    }

    fn job_log_tail(
        &self,
        repo: &RepoName,
        check: &types::FailedCheck,
        limit: usize,
    ) -> Option<String> {
        let path = format!("{}/actions/jobs/{}/logs", repo_path(repo), check.job?);
        self.client().download_tail(&path, limit)
    }
}

/// Its path, and its name for an error.
pub(crate) fn issue_route(repo: &RepoName, number: IssueNumber) -> (String, String) {
    (format!("{}/issues/{number}", repo_path(repo)), format!("issue {number} in {repo}"))
}

pub(crate) fn pull_route(repo: &RepoName, number: IssueNumber) -> (String, String) {
    (format!("{}/pulls/{number}", repo_path(repo)), format!("pull request {number} in {repo}"))
}

pub(crate) fn commit_route(repo: &RepoName, commit: &CommitId) -> (String, String) {
    let path = format!("{}/commits/{}", repo_path(repo), encode(&commit.0));
    (path, format!("CI results of {} in {repo}", commit.short()))
}
