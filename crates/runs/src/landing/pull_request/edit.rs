//! Opening a pull request on the forge, and rewriting its description.

use baton_core::forge::IssueNumber;
use baton_core::ids::CommitId;
use baton_core::run::{Event, FeedbackId, PullRequestTarget};
use baton_forge::{NewPullRequest, PullRequest};

use super::super::work::Source;
use super::body;
use super::error::Attempt;
use super::state::Connected;

impl Connected<'_> {
    /// Opens the pull request, unless somebody has done that since the push.
    pub fn open(
        &mut self,
        target: &PullRequestTarget,
        (title, part): (&str, &str),
        is_draft: bool,
        base_tip: &CommitId,
    ) -> Attempt<PullRequest> {
        let (api, PullRequestTarget { repo, head_repo, branch, base, .. }) =
            (&self.forge.api, target);
        if let Some(found) = api.pull_requests_from(repo, head_repo, branch)?.pop() {
            return self.edit(target, found.number, None, part);
        }
        self.record_lines(part)?;
        let body = &body::from_template(&body::template(&self.here, base_tip)?, part);
        let new = api.create_pull_request(
            repo,
            &NewPullRequest { base, head_repo, branch, title, body, is_draft },
        )?;
        self.note_state(&new).map(|()| new)
    }

    /// Reads the pull request just before it writes, since somebody may be editing it.
    pub fn edit(
        &mut self,
        target: &PullRequestTarget,
        number: IssueNumber,
        title: Option<&str>,
        part: &str,
    ) -> Attempt<PullRequest> {
        self.record_lines(part)?;
        let found = self.forge.api.pull_request(&target.repo, number)?;
        let body = body::with_part(&found.body, part, &self.run.pull_request.described);
        let title = title.filter(|title| *title != found.title);
        let body = Some(&*body).filter(|body| !body.lines().eq(found.body.trim().lines()));
        if title.or(body).is_some() {
            self.forge.api.edit_pull_request(&target.repo, &found, title, body)?;
        }
        self.note_state(&found).map(|()| found)
    }

    fn record_lines(&mut self, part: &str) -> Attempt {
        let lines = body::new_lines(part, &self.run.pull_request.described);
        if lines.is_empty() { Ok(()) } else { self.record([Event::PullRequestDescribed { lines }]) }
    }

    /// Takes the proof out of the description once others have pushed. Their commits come into the
    /// run only with its next round, since they may not be done.
    pub fn describe_others_push(
        &mut self,
        target: &PullRequestTarget,
        found: &PullRequest,
    ) -> Attempt {
        let (known, head) = (&self.run.pull_request, FeedbackId::Commit(found.head.clone()));
        let is_known = known.pushed.last().is_some_and(|last| last.commit == found.head)
            || known.heard.contains(&head);
        if is_known || known.is_due || !self.run.state().has_ended() {
            return Ok(());
        }
        // A forge may go on naming the old commit for a moment after a push.
        if self.fetch_own_branch(target)?.as_ref() != Some(&found.head) {
            return Ok(());
        }
        let work = self.runs.work(Source::Run(self.id()), &self.here)?;
        let part = self.describe(&work, &self.judge(&work, &found.head, 0)?, target)?;
        self.edit(target, found.number, None, &part)?;
        self.record([Event::FeedbackSkipped { feedback: vec![head] }])
    }
}
