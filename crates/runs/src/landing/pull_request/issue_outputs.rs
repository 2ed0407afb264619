//! A workflow's `add-comment` and `add-labels`: judged and recorded, looked for, then made.

use std::time::Instant;

use baton_config::{Config, FollowConfig};
use baton_core::failure::Failure;
use baton_core::run::{
    Event, IssueLink, Item, NoteCause, Run, SafeOutput, SafeOutputKind, SafeOutputStage, Workflow,
};
use baton_core::text;
use baton_workspace::Workspace;

use super::error::{Attempt, PullRequestError};
use super::issue_content::{self, is_same_label};
use super::retry::Retry;
use super::state::note;
use crate::Runs;
use crate::forge::{ForgeRemote, marker_of, result_marker};

/// The follower's tries, which are timed apart from its looks at a pull request.
#[derive(Default)]
pub(super) struct IssueOutputs {
    failures: u32,
    next_try: Option<Instant>,
}

impl IssueOutputs {
    /// The effect that it is time to try.
    pub fn due(&self, run: &Run) -> Option<SafeOutputKind> {
        run.next_safe_output().filter(|_| self.next_try.is_none_or(|time| time <= Instant::now()))
    }

    /// Takes the effect one step further. Returns false if that needs another process's token.
    pub fn advance(
        &mut self,
        runs: &mut Runs,
        run: &Run,
        kind: SafeOutputKind,
    ) -> Result<bool, Failure> {
        let Err(error) = runs.advance_safe_output(run, kind) else {
            *self = Self::default();
            return Ok(true);
        };
        self.failures += 1;
        let config = Config::load(&runs.home, &run.spec.project);
        let limits = config.map_or_else(|_| FollowConfig::default(), |it| it.forge.follow);
        let retry = Retry::new(error, self.failures, limits.interval);
        let (id, failure) = (run.spec.id, &retry.failure);
        runs.frontend.warn(&failure.to_string());
        if retry.is_hopeless() {
            *self = Self::default();
            let told = note(format!("The {kind} of {id} was not done: {failure}"));
            runs.record(id, vec![finished(kind, Some(failure.to_string())), told])?;
            return Ok(true);
        }
        self.next_try = Some(Instant::now() + retry.wait);
        let again =
            if retry.needs_token() { " With a token, any `lk` command tries again." } else { "" };
        let text = format!("The {kind} of {id} waits: {failure}.{again}");
        if retry.is_news(run.safe_outputs.problem.as_deref(), &text) {
            runs.record(
                id,
                vec![Event::ItemOpened(Item::note(text, Some(NoteCause::SafeOutput)))],
            )?;
        }
        Ok(!retry.needs_token())
    }
}

impl Runs {
    /// Notes the forge's host for a run that will write to its issue, and warns if it has none.
    pub(crate) fn prepare_safe_outputs(
        &mut self,
        mut workflow: Workflow,
        issue: Option<&IssueLink>,
        here: &Workspace,
    ) -> Result<Workflow, Failure> {
        let names: Vec<_> = workflow.safe_outputs.on_issue().map(SafeOutputKind::name).collect();
        if names.is_empty() {
            return Ok(workflow);
        }
        match issue {
            Some(_) => {
                let remote = ForgeRemote::list(here, None, &self.env)?.swap_remove(0);
                workflow.safe_outputs.host = Some(remote.fetches.host);
            }
            None => self.frontend.warn(&format!(
                "this run has no issue, so it goes without {}; `--issue N` gives it one",
                names.join(" and ")
            )),
        }
        Ok(workflow)
    }

    fn advance_safe_output(&mut self, run: &Run, kind: SafeOutputKind) -> Attempt {
        let (id, root) = (run.spec.id, &run.spec.project.root);
        let Some(issue) = run.spec.issue.as_ref().filter(|_| root.exists()) else {
            let problem = format!("its project is no longer at {}", root.display());
            return Err(PullRequestError::Final(Failure::new(problem)));
        };
        match run.safe_outputs.pending.get(&kind) {
            Some(SafeOutputStage::Allowed(SafeOutput::AddComment { body })) => {
                self.post_comment(run, issue, body)?;
            }
            Some(SafeOutputStage::Allowed(SafeOutput::AddLabels { labels })) => {
                self.put_on_labels(run, issue, labels)?;
            }
            _ => return Ok(self.propose(run, issue, kind)?),
        }
        Ok(self.record(id, vec![finished(kind, None)]).map(drop)?)
    }

    fn propose(
        &mut self,
        run: &Run,
        issue: &IssueLink,
        kind: SafeOutputKind,
    ) -> Result<(), Failure> {
        let output = match kind {
            SafeOutputKind::AddLabels => SafeOutput::AddLabels { labels: self.choose_labels(run)? },
            _ => SafeOutput::AddComment { body: issue_content::comment(run) },
        };
        if matches!(&output, SafeOutput::AddLabels { labels } if labels.is_empty()) {
            let why = Some("the agent chose no allowed label".into());
            return self.record(run.spec.id, vec![finished(kind, why)]).map(drop);
        }
        self.judge_safe_output(run, output, &format!("{}#{}", issue.repo, issue.number)).map(drop)
    }

    fn choose_labels(&mut self, run: &Run) -> Result<Vec<String>, Failure> {
        let options = run.spec.workflow.as_ref().and_then(|it| it.safe_outputs.labels.as_ref());
        let output = run.dialogue.latest.output.as_deref();
        let choice = options.map(|it| issue_content::labels(it, output)).unwrap_or_default();
        let text = format!(
            "The agent asked for labels beyond the workflow's `allowed` and `max`, which are left out: {}",
            text::gist(&choice.left_out.join(", "), 300)
        );
        let is_told = run.inbox.items.values().any(|item| *item == Item::note(text.clone(), None));
        if !choice.left_out.is_empty() && !is_told {
            self.record(run.spec.id, vec![note(text)])?;
        }
        Ok(choice.labels)
    }

    fn post_comment(&self, run: &Run, issue: &IssueLink, body: &str) -> Attempt {
        let api = self.forge_of(run)?.api;
        // Nobody can know it before it is posted, so its author does not matter.
        let marker = result_marker(run);
        let comments = api.comments(&issue.repo, issue.number)?;
        if !comments.iter().any(|comment| marker_of(&comment.body) == Some(&marker)) {
            api.add_comment(&issue.repo, issue.number, &format!("{body}\n\n{marker}"))?;
        }
        Ok(())
    }

    fn put_on_labels(&mut self, run: &Run, issue: &IssueLink, labels: &[String]) -> Attempt {
        let api = self.forge_of(run)?.api;
        let lacking = |known: &[String], labels: &[String]| -> Vec<String> {
            let is_known = |label: &String| known.iter().any(|it| is_same_label(it, label));
            labels.iter().filter(|label| !is_known(label)).cloned().collect()
        };
        let missing = lacking(&api.issue(&issue.repo, issue.number)?.labels, labels);
        let unrecorded = lacking(&run.safe_outputs.labels_added, &missing);
        if !unrecorded.is_empty() {
            self.record(run.spec.id, vec![Event::LabelsPlanned { labels: unrecorded }])?;
        }
        if !missing.is_empty() {
            api.add_labels(&issue.repo, issue.number, &missing)?;
        }
        Ok(())
    }
}

fn finished(effect: SafeOutputKind, skipped: Option<String>) -> Event {
    Event::SafeOutputFinished { effect, skipped }
}
