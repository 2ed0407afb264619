//! Finds the issues and pull requests that have been updated, and reads only their histories.

use std::cell::RefCell;
use std::collections::HashMap;

use baton_core::forge::RepoName;
use baton_core::forge_event::EventKind;
use baton_core::record::Digest;
use jiff::{SignedDuration, Timestamp};

use super::history::{self, EventRoutes, Subject};
use crate::error::{Error, Result};
use crate::http::{encode, repo_path};
use crate::types::Event;
use crate::wire::ListedIssue;

const SECOND: SignedDuration = SignedDuration::from_secs(1);
/// For this long after an update, a history may still grow without another one.
const SETTLING: SignedDuration = SignedDuration::from_secs(60);
const MAX_TEXTS: usize = 20_000;

/// What earlier polls have found, by the issue's id. Without it a poll only asks and doubts more.
#[derive(Default)]
pub(crate) struct IssueTracker {
    settled: RefCell<HashMap<u64, Settled>>,
    texts: RefCell<HashMap<u64, Text>>,
}

/// A history that need not be read again until its issue is updated.
struct Settled {
    repo: RepoName,
    updated_at: Timestamp,
    kinds: Vec<EventKind>,
    since: Timestamp,
    events: Vec<Event>,
}

/// An issue's title and body, with a pull request's commit.
struct Text {
    digest: Digest,
    /// Whoever acted at this time or later has acted on this very text.
    unchanged_since: Timestamp,
}

impl IssueTracker {
    pub fn events<F: EventRoutes>(
        &self,
        forge: &F,
        repo: &RepoName,
        kinds: &[EventKind],
        since: Timestamp,
    ) -> Result<Vec<Event>> {
        self.settled.borrow_mut().retain(|_, it| it.repo != *repo || it.updated_at >= since);
        // GitHub's docs leave open whether that very second counts.
        let after = format!("{:.0}", since - SECOND);
        let path =
            format!("{}/issues?{}&since={}", repo_path(repo), F::ISSUES_QUERY, encode(&after));
        let updated: Vec<ListedIssue> =
            forge.client().get_list(&path, &format!("issues in {repo}"))?;
        let mut events = Vec::new();
        for issue in updated.iter().filter(|issue| can_have(issue, kinds)) {
            match self.history(forge, repo, issue, kinds, since) {
                // It has been deleted since it was listed, unless it is the token that is at fault.
                Err(Error::NotFound { .. }) if is_gone(forge, repo, issue) => {}
                found => events.extend(found?),
            }
        }
        Ok(events)
    }

    fn history<F: EventRoutes>(
        &self,
        forge: &F,
        repo: &RepoName,
        issue: &ListedIssue,
        kinds: &[EventKind],
        since: Timestamp,
    ) -> Result<Vec<Event>> {
        let updated_at = issue.updated_at;
        if let Some(known) = self.settled.borrow().get(&issue.id)
            && (known.updated_at, &known.kinds[..]) == (updated_at, kinds)
            && known.since <= since
        {
            return Ok(known.events.clone());
        }
        let is_settled = Timestamp::now() + forge.clock_skew() > updated_at + SETTLING;
        let pull = issue.issue.pull_request.map(|_| forge.get_pull(repo, issue.issue.number));
        let subject = Subject { repo, issue, pull: pull.transpose()? };
        let mut events = history::events(forge, &subject, kinds, since)?;
        let unchanged_since = self.unchanged_since(&subject, F::UPDATE_LAG);
        for event in events.iter_mut().filter(|it| it.data.occurred_at < unchanged_since) {
            event.unreviewed_author = Some(forge.author(issue.issue.user.clone())?);
        }
        if is_settled {
            let (repo, kinds, events) = (repo.clone(), kinds.to_vec(), events.clone());
            let settled = Settled { repo, updated_at, kinds, since, events };
            self.settled.borrow_mut().insert(issue.id, settled);
        }
        Ok(events)
    }

    /// Neither forge's REST API says when a body was edited. So a text counts as written at the
    /// issue's last update, unless an earlier poll saw the same.
    fn unchanged_since(&self, subject: &Subject<'_>, lag: SignedDuration) -> Timestamp {
        let ListedIssue { id, issue, updated_at, .. } = subject.issue;
        let commit = subject.pull.as_ref().map(|pull| &pull.head.sha);
        let digest = Digest::of(format!("{:?}", (&issue.title, &issue.body, commit)));
        let updated_at =
            subject.pull.iter().filter_map(|it| it.updated_at).fold(*updated_at, Ord::max);
        let mut texts = self.texts.borrow_mut();
        let unchanged_since = match texts.get(id) {
            Some(known) if known.digest == digest => return known.unchanged_since,
            // The edit may have followed an event of the same second.
            Some(_) => updated_at + SECOND,
            None => updated_at - lag,
        };
        if texts.len() >= MAX_TEXTS {
            texts.clear();
        }
        texts.insert(*id, Text { digest, unchanged_since });
        unchanged_since
    }
}

fn can_have(issue: &ListedIssue, kinds: &[EventKind]) -> bool {
    let is_pull = issue.issue.pull_request.is_some();
    kinds.iter().any(|kind| match kind {
        EventKind::IssueComment => true,
        EventKind::Issues => !is_pull,
        _ => is_pull && kind.has_issue(),
    })
}

fn is_gone(forge: &impl EventRoutes, repo: &RepoName, issue: &ListedIssue) -> bool {
    matches!(forge.get_issue(repo, issue.issue.number), Err(Error::NotFound { .. }))
}
