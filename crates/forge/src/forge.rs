//! What Baton asks of a forge.

use baton_core::forge::{ForgeKind, IssueNumber, RepoName};
use baton_core::forge_event::EventKind;
use baton_core::ids::CommitId;
use jiff::{SignedDuration, Timestamp};

use crate::error::Result;
use crate::types::{
    Comment, Event, FailedCheck, Issue, NewPullRequest, PullRequest, Repository, Review, User,
};

/// One forge, as one signed-in user. Every list is whole, however many pages it takes, and oldest
/// first. No write is ever sent twice, so after an error the caller looks whether it took effect.
pub trait Forge {
    fn kind(&self) -> ForgeKind;
    /// The login of the token's user.
    fn signed_in(&self) -> Result<String>;
    fn repository(&self, repo: &RepoName) -> Result<Repository>;
    /// An error never stands for "no". Where the forge hides from this token what would prove a
    /// "yes", the answer is "no".
    fn can_write(&self, repo: &RepoName, user: &User) -> Result<bool>;
    fn issue(&self, repo: &RepoName, number: IssueNumber) -> Result<Issue>;
    /// The comments on an issue, or those on a pull request that belong to no review.
    fn comments(&self, repo: &RepoName, number: IssueNumber) -> Result<Vec<Comment>>;
    fn add_comment(&self, repo: &RepoName, number: IssueNumber, body: &str) -> Result<()>;
    /// Puts labels on an issue or a pull request, which keeps those that it has, so it can be
    /// repeated. If the repository lacks one of them, that is refused and none is put on.
    fn add_labels(&self, repo: &RepoName, number: IssueNumber, names: &[String]) -> Result<()>;
    fn pull_request(&self, repo: &RepoName, number: IssueNumber) -> Result<PullRequest>;
    /// The pull requests of `repo`, in any state, that come from this branch of `head_repo`.
    fn pull_requests_from(
        &self,
        repo: &RepoName,
        head_repo: &RepoName,
        branch: &str,
    ) -> Result<Vec<PullRequest>>;
    /// Waits a little for a forge that has yet to take in the push. Where the repository allows no
    /// drafts, it opens an ordinary one.
    fn create_pull_request(&self, repo: &RepoName, new: &NewPullRequest<'_>)
    -> Result<PullRequest>;
    /// Changes only what is given. A draft stays one.
    fn edit_pull_request(
        &self,
        repo: &RepoName,
        pull_request: &PullRequest,
        title: Option<&str>,
        body: Option<&str>,
    ) -> Result<()>;
    /// The reviews that were submitted, each with its comments on lines and the replies to those.
    fn reviews(&self, repo: &RepoName, number: IssueNumber) -> Result<Vec<Review>>;
    /// The CI results of a commit whose latest attempt has failed.
    fn failed_checks(&self, repo: &RepoName, commit: &CommitId) -> Result<Vec<FailedCheck>>;
    /// The last `limit` bytes of a check's log. `None` where the forge does not have or give it.
    fn log_tail(&self, repo: &RepoName, check: &FailedCheck, limit: usize) -> Option<String>;
    /// The events of these kinds from `since` on, by the forge's clock. `repo` is its present name.
    /// One can be listed twice, and one of the last moments may show only at a later call.
    fn events(&self, repo: &RepoName, kinds: &[EventKind], since: Timestamp) -> Result<Vec<Event>>;
    /// How far the forge's clock was ahead of this machine's at its last reply.
    fn clock_skew(&self) -> SignedDuration;
    /// The least time that the forge has asked for between two polls.
    fn poll_interval(&self) -> Option<std::time::Duration>;
}
