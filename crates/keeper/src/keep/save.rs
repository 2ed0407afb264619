//! The job that saves the work for a change of hands, and reports what a take-over changed.
//!
//! The engine is gone by now, unless its pane stays open. All of this can be repeated after a crash.

use std::sync::{Arc, mpsc};
use std::thread;

use baton_core::content::ContentId;
use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::machine::SaveReport;
use baton_core::run::notes::{PersonsChanges, TakeoverReport};
use baton_core::run::{Baseline, Change, CommitKind, Message, Phase, Run, Saved, Update, Worktree};
use baton_core::text;
use baton_process::Limit;
use baton_tasks::run_bridge::{self, FactStatus};
use baton_workspace::{Checkpoint, Merge, Workspace};

use super::checkpoint::running_git;
use super::log::log;
use super::settings::Settings;
use super::task_access::TaskAccess;
use super::{check, checkpoint, hand_over, relink};

/// A hand-back in the middle of a merge would give the agent conflict markers for finished work.
pub fn check_can_hand_back(settings: &Settings, limit: &Limit) -> Result<(), Failure> {
    let (spec, workspace) = (&settings.context.spec, settings.workspace(limit)?);
    let obstacle = match running_git(&workspace) {
        None => off_branch(spec.worktree.as_ref(), &workspace)?,
        running => running,
    };
    let Some(Failure { message, hint, .. }) = obstacle else { return Ok(()) };
    let (id, workdir) = (spec.id, spec.workdir.display());
    Err(Failure::new(format!("{id} can't be handed back yet: {message} in {workdir}"))
        .hint(format!("{}; then `lk hand-back {id}`", hint.unwrap_or_default())))
}

/// What keeps the workdir's files from going on the run's branch.
fn off_branch(
    worktree: Option<&Worktree>,
    workspace: &Workspace,
) -> Result<Option<Failure>, Failure> {
    let is_linked = workspace.top().join(".git").exists() && !workspace.has_lost_link();
    let Some(Worktree { branch, .. }) = worktree.filter(|_| is_linked) else {
        return Ok(None);
    };
    if let Some(unfinished) = workspace.unfinished()? {
        return Ok(Some(Failure::new(unfinished.to_string()).hint(unfinished.advice())));
    }
    let stuck = workspace.branch()?.as_ref() != Some(branch) && !workspace.can_commit_to(branch)?;
    Ok(stuck.then(|| {
        Failure::new(format!("git has left {branch} for a commit that can't go on it"))
            .hint(format!("run `git switch {branch}` there, and merge what should stay"))
    }))
}

pub fn save(
    change: &Change,
    settings: &Arc<Settings>,
    run: &Run,
    limit: &Limit,
) -> Result<SaveReport, Failure> {
    let job = SaveJob { settings, run, limit, workspace: settings.workspace(limit)? };
    let mut report = SaveReport {
        forgotten: job.forgotten().unwrap_or_default(),
        cost_usd: job.saved_cost(),
        ..Default::default()
    };
    job.workspace.remove_half_made()?;
    report.warnings.extend(job.repair_link()?);
    job.workspace.undo_interrupted_merge()?;
    if matches!(change, Change::HandBack { .. }) {
        check_can_hand_back(settings, limit)?;
    }
    if matches!(
        change,
        Change::HandBack { .. } | Change::TakeOver | Change::Update(_) | Change::Switch(_)
    ) {
        settings.ensure_workdir(run, limit)?;
    } else if change.may_complete() && run.work.merging {
        let files = text::clip(&job.workspace.conclude_merge()?.join(", "), 300).into_owned();
        report.off_branch = (!files.is_empty()).then(|| format!("conflicts are left in {files}"));
    }
    // Beside the commit, since the person waits for both.
    let checkout =
        (*change == Change::TakeOver).then(|| (job.checkout_content(), job.stale_facts()));
    let checkpoint = job.commit(change, &mut report)?;
    if let Change::Update(update) = change {
        job.merge(update, &mut report)?;
        let merged = report.merge.as_ref().map(|merge| &merge.commit);
        let before =
            report.commits.last().map(|it| &it.last.commit).or(run.work.last_commit.as_ref());
        report.needs_setup = job.outdates_setup(before, merged)?;
    } else if change.may_complete() && run.work.merging && report.off_branch.is_none() {
        let merged = checkpoint.as_ref().map(|it| &it.commit);
        report.needs_setup = job.outdates_setup(run.work.last_commit.as_ref(), merged)?;
    } else if let Change::Switch(switch) = change {
        let saved = checkpoint.as_ref().map(|it| &it.commit);
        *report.hand_over = hand_over::report(switch.engine, saved, settings, run, &job.workspace);
    } else if let Some((checkout, stale_facts)) = checkout {
        report.baseline = Baseline {
            commit: checkpoint.map(|checkpoint| checkpoint.commit),
            unsaved: false,
            stale: stale_facts().iter().map(|fact| fact.number).collect(),
            checkout: checkout(),
        };
    } else if let Some(baseline) =
        run.work.takeover.as_ref().filter(|_| *change != Change::CheckNow)
    {
        report.takeover = job.takeover_report(baseline, checkpoint, &mut report.warnings)?;
    }
    Ok(report)
}

struct SaveJob<'a> {
    settings: &'a Arc<Settings>,
    run: &'a Run,
    limit: &'a Limit,
    workspace: Workspace,
}

impl<'a> SaveJob<'a> {
    /// What is left of a deleted worktree is not committed, as if the agent had deleted every file.
    fn repair_link(&self) -> Result<Option<String>, Failure> {
        let Self { run, workspace, .. } = self;
        match &run.work.last_commit {
            Some(last) if workspace.has_lost_link() && !workspace.is_remnant_of(last)? => {
                running_git(workspace).map_or(Ok(()), Err)?;
                relink::repair(workspace, run)
            }
            _ => Ok(None),
        }
    }

    fn commit(
        &self,
        change: &Change,
        report: &mut SaveReport,
    ) -> Result<Option<Checkpoint>, Failure> {
        let Self { run, workspace, .. } = self;
        let (exists, workdir) =
            (run.spec.workdir.join(".git").exists(), run.spec.workdir.display());
        report.vanished = !exists
            && run.spec.worktree.is_some()
            && run.has_begun()
            && run.status.phase == Phase::Live;
        let Some(worktree) = run.spec.worktree.as_ref().filter(|_| exists) else { return Ok(None) };
        running_git(workspace).map_or(Ok(()), Err)?;
        let (checkpoint, commits) =
            checkpoint::commit(change, worktree, self.settings, run, self.limit)?;
        if checkpoint.aside
            && let Some(why) = off_branch(Some(worktree), workspace)?
        {
            let keep_ref = checkpoint::keep_ref(worktree);
            report.warnings.push(format!(
                "The files of {workdir} are saved under {keep_ref}, and not on the run's branch: {why}"
            ));
            report.off_branch.get_or_insert(why.to_string());
        }
        if !checkpoint.left_out.is_empty() {
            let files = text::clip(&checkpoint.left_out.join(", "), 1_000).into_owned();
            report
                .warnings
                .push(format!("Left out of the checkpoint commit, and only in {workdir}: {files}"));
        }
        report.commits = commits;
        Ok(Some(checkpoint))
    }

    fn merge(&self, update: &Update, report: &mut SaveReport) -> Result<(), Failure> {
        let name = text::gist(&update.name, 80);
        let subject = format!("loopkeep: merge {name} into {}", self.run.spec.id);
        let message = format!("{subject}\n\n{}", CommitKind::Merge.trailer());
        match self.workspace.merge(&update.commit, &update.bases, &message)? {
            // A keeper has made the merge, and died before it could record that.
            Merge::UpToDate
                if let Some(last) = &self.run.work.last_commit
                    && self.workspace.is_unreachable_from(&update.commit, [last])? =>
            {
                report.merge = report.commits.pop().map(|commits| commits.last);
            }
            Merge::UpToDate => {}
            Merge::Done(commit) => report.merge = Some(Saved { commit, subject }),
            Merge::Conflicts(files) => report.conflicts = files,
        }
        Ok(())
    }

    /// Whether a merge has changed what `setup` depends on. The worktree then counts as not set up.
    fn outdates_setup(
        &self,
        before: Option<&CommitId>,
        after: Option<&CommitId>,
    ) -> Result<bool, Failure> {
        let (Some(setup), Some(before), Some(after)) = (&self.settings.config.setup, before, after)
        else {
            return Ok(false);
        };
        let is_outdated = check::affects_setup(setup, before, after, &self.workspace)?;
        is_outdated.then(|| self.workspace.mark_not_set_up()).transpose()?;
        Ok(is_outdated)
    }

    fn takeover_report(
        &self,
        baseline: &Baseline,
        checkpoint: Option<Checkpoint>,
        warnings: &mut Vec<String>,
    ) -> Result<TakeoverReport, Failure> {
        let mut work = None;
        // Others may have worked in a stopped run before it was taken over.
        let seen = baseline.commit.as_ref().and(self.run.work.seen_by_agent.as_ref());
        if let Some((from, checkpoint)) = seen.zip(checkpoint) {
            // With the lists before it, the note then fits what the engine takes from one hook.
            let room = self.settings.engine(self.run.engine).capabilities().context_limit * 3 / 5;
            let to = &checkpoint.commit;
            let delta = self.workspace.delta(from, to, room)?;
            work = Some(PersonsChanges {
                files: delta.files,
                commits: delta
                    .commits
                    .iter()
                    .map(|c| format!("{} {}", c.id.short(), c.subject))
                    .collect(),
                patch: delta.patch,
                whole: delta.cut.then(|| format!("git diff {} {}", from.short(), to.short())),
                switched_from: checkpoint.switched_from,
            });
        }
        if work.as_ref().is_some_and(|work| work.files.is_empty())
            && baseline.checkout.is_some()
            && self.checkout_content()().is_some_and(|now| Some(now) != baseline.checkout)
        {
            let spec = &self.run.spec;
            warnings.push(format!(
                "You changed nothing in the run's workdir, {}, but the main checkout, {}, changed \
                 during the take-over. The agent does not see that. `lk take-over {}` lets you \
                 bring it across.",
                spec.workdir.display(),
                spec.project.root.display(),
                spec.id
            ));
        }
        let stale =
            self.stale_facts()().into_iter().filter(|fact| !baseline.stale.contains(&fact.number));
        Ok(TakeoverReport { work, stale: stale.map(|fact| fact.advice()).collect() })
    }

    fn saved_cost(&self) -> Option<f64> {
        let (conversation, is_live) =
            (&self.run.conversation, self.run.status.phase == Phase::Live);
        let id = conversation.id.filter(|_| is_live && conversation.engine.is_none())?;
        self.settings.installation(self.run.engine).ok()?.saved_cost(id)
    }

    /// The messages that a killed engine had read and not yet saved.
    fn forgotten(&self) -> Option<Vec<Message>> {
        let (conversation, read) = (&self.run.conversation, &self.run.messages.recently_read);
        let id = conversation.id.filter(|_| conversation.engine.is_none() && !read.is_empty())?;
        let installation = self.settings.installation(self.run.engine).map_err(log).ok()?;
        // One that can't be resumed gives way to a fresh one, which gets the Pack.
        installation.can_resume(id).then(|| installation.forgotten(id, read))
    }

    fn checkout_content(&self) -> impl FnOnce() -> Option<ContentId> + use<'a> {
        let spec = &self.run.spec;
        let saver =
            spec.worktree.as_ref().map(|_| self.settings.saver(&spec.project.root, self.limit));
        let content = self.optional(move || saver.map(|saver| saver?.fingerprint()).transpose());
        move || content().flatten()
    }

    fn stale_facts(&self) -> impl FnOnce() -> Vec<FactStatus> + use<'a> {
        let (access, task) = (TaskAccess::new(self.run, self.settings), self.run.spec.task);
        let limit = self.limit.clone();
        let read =
            move || access.with_store(&limit, |store, here| run_bridge::facts(store, here, task));
        let facts = self.optional(read);
        move || facts().into_iter().flatten().filter(|fact| fact.stale).collect()
    }

    /// Starts work that only adds to what is said, and gives a way to wait for it. Neither its
    /// failure nor a server that hangs keeps the work from changing hands.
    fn optional<T: Send + 'static, W: FnOnce() -> Result<T, Failure> + Send + 'static>(
        &self,
        work: W,
    ) -> impl FnOnce() -> Option<T> + use<'a, T, W> {
        let ((sender, result), limit) = (mpsc::channel(), self.limit);
        thread::spawn(move || sender.send(work()));
        move || limit.receive(&result).map_err(log).ok()??.map_err(log).ok()
    }
}
