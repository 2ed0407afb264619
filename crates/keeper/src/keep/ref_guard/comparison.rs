//! Comparing the refs with the record: who changed each, and keeping what the run has dropped.

use std::collections::BTreeSet;
use std::path::Path;

use baton_core::failure::{Failure, FailureKind};
use baton_core::ids::CommitId;
use baton_core::run::Spec;
use baton_workspace::{DROPPED_REFS, GitConfig, MadeThere, ObjectBackup, RefName, Refs, Workspace};

use super::config;
use super::notes::{self, Report};
use super::observer::Clues;
use super::record::{Loss, Record};
use super::trace::{GitCommand, RefChange};

pub struct Comparison<'a> {
    pub spec: &'a Spec,
    pub run_branch: Option<&'a RefName>,
    pub checkout: &'a Workspace,
    pub backup: &'a ObjectBackup,
    pub now: &'a Refs,
    pub record: &'a mut Record,
}

impl Comparison<'_> {
    /// Brings the record up to date. Returns whether a ref has a new commit of the person's.
    pub fn apply(&mut self, clues: &Clues) -> Result<bool, Failure> {
        let (now, is_guarding) = (self.now, self.record.is_guarding);
        let mut has_new = false;
        for (name, id) in clues.sightings.iter().filter(|(name, id)| now.ids.get(name) != Some(id))
        {
            if self.record.refs.get(name).is_none_or(|entry| entry.seen.as_ref() != Some(id)) {
                has_new |= self.set_by_person(name, Some(id));
            }
        }
        let seen = |name| self.record.refs.get(name).and_then(|entry| entry.seen.as_ref());
        let names = self.record.refs.keys().chain(now.ids.keys());
        let changed: BTreeSet<RefName> =
            names.filter(|name| seen(*name) != now.ids.get(name)).cloned().collect();
        let commands = if changed.is_empty() { Vec::new() } else { self.commands(clues) };
        let checked_out = (!commands.is_empty()).then(|| self.checkout.checked_out_branches());
        let checked_out = checked_out.transpose()?.unwrap_or_default();

        let mut by_run = Vec::new();
        for name in &changed {
            let checked_out_in = checked_out.get(name.full()).map(|top| top.as_path());
            let before = self.record.refs.get(name).and_then(|entry| entry.seen.as_ref());
            let ends = before.zip(now.ids.get(name)).filter(|_| !commands.is_empty());
            let moves =
                ends.and_then(|(from, to)| self.checkout.branch_moves(name.full(), from, to));
            let tops = commands.iter().filter_map(|command| command.worktree.as_deref());
            let tops =
                BTreeSet::from_iter(tops.chain(checked_out_in).chain([&*self.spec.project.root]));
            let made_in = |top| Some((top, moves.as_ref()?.made_in(top)?));
            let change = RefChange {
                name,
                now: now.ids.get(name),
                checked_out_in,
                made_in: tops.into_iter().filter_map(made_in).collect(),
                followed_a_rebase: moves.as_ref().is_some_and(|it| it.followed_a_rebase()),
            };
            let is_runs = commands.iter().any(|command| command.can_cause(&change))
                || clues.was_written_without_git(name)
                || clues.incomplete
                    && name.branch().is_some()
                    && self.checkout.disagrees_with_log(name.full(), change.now);
            let entry = self.record.refs.entry(name.clone()).or_default();
            if is_guarding && is_runs {
                let is_first_move = entry.seen == entry.persons;
                let left_behind = checked_out_in.filter(|top| {
                    is_first_move
                        && *top != self.spec.workdir
                        && change.made_in.get(top) == Some(&MadeThere::None)
                });
                entry.seen = change.now.cloned();
                by_run.extend(entry.persons.clone().map(|id| (name, id, left_behind)));
                continue;
            }
            let before = entry.persons.clone().filter(|_| is_guarding && clues.run_was_busy);
            self.record.dropped.extend(before.map(|id| (name.clone(), id)));
            has_new |= self.set_by_person(name, change.now);
        }
        for (name, id, left_behind) in by_run {
            if !self.still_holds(name, &id)? {
                self.lose(name, id);
            } else if let Some(top) = left_behind {
                self.record.notes.push(notes::moved_under(name, &id, top));
            }
        }
        self.record.refs.retain(|_, entry| entry.seen.is_some() || entry.persons.is_some());
        Ok(has_new)
    }

    /// Takes note of the config as it is now, and tells of what the run has changed in it.
    pub fn apply_config(&mut self, now: GitConfig, clues: &Clues) {
        if let Some(before) = self.record.config.as_ref().filter(|before| **before != now) {
            let note = config::note(before, &now, &self.commands(clues), &self.spec.project.root);
            self.record.notes.extend(note);
        }
        self.record.config = Some(now);
    }

    /// The run's git commands that worked on the project during a change.
    fn commands(&self, clues: &Clues) -> Vec<GitCommand> {
        let traces = clues.traces.iter().filter(|_| self.record.is_guarding);
        let commands = traces.filter_map(|trace| GitCommand::read(trace));
        commands.filter(|it| it.worktree.as_deref().is_none_or(|it| self.is_here(it))).collect()
    }

    /// Whether git in `folder` works on the project, and not on a repository such as a test's.
    fn is_here(&self, folder: &Path) -> bool {
        // With `--git-dir`, git takes any folder for its working copy.
        folder == self.spec.workdir
            || folder.exists() && !folder.join(".git").exists()
            || self.checkout.shares_refs_with(folder)
    }

    fn set_by_person(&mut self, name: &RefName, id: Option<&CommitId>) -> bool {
        let entry = self.record.refs.entry(name.clone()).or_default();
        entry.persons = id.cloned();
        // When Baton brings back the run's deleted branch, that is not the person's doing.
        if id.is_some() || Some(name) != self.run_branch {
            entry.seen = id.cloned();
        }
        if let RefName::Stash(id) = name {
            entry.stash_message = self.now.stash_messages.get(id).cloned();
        }
        id.is_some()
    }

    /// Whether the person has lost nothing by where `name` is now, having put it at `id`.
    fn still_holds(&self, name: &RefName, id: &CommitId) -> Result<bool, Failure> {
        let now = self.now.ids.get(name);
        Ok(match now {
            Some(now) if now == id => true,
            // The run's branch is the agent's to move, as long as their commits stay somewhere.
            _ if Some(name) == self.run_branch => {
                self.backup.is_held(id, self.record.intact().chain(now))?
            }
            Some(now) if name.tag().is_none() => self.backup.is_held(id, [now])?,
            _ => false,
        })
    }

    fn lose(&mut self, name: &RefName, id: CommitId) {
        let under = self.record.report_refs(&self.spec.unique_name());
        let mut kept_as = format!("{under}/{}", name.full());
        let is_second = self.record.losses.iter().any(|loss| loss.name == *name);
        if is_second || matches!(name, RefName::Stash(_)) || Some(name) == self.run_branch {
            kept_as = format!("{under}/{}", id.short());
        }
        let entry = self.record.refs.entry(name.clone()).or_default();
        entry.persons = None;
        let stash_message = entry.stash_message.take();
        self.record.losses.push(Loss { name: name.clone(), id, stash_message, kept_as });
    }

    /// Puts the losses under their refs.
    pub fn keep(&self, losses: &[Loss]) -> Result<(), Failure> {
        let refs: Vec<_> = losses.iter().map(|it| (it.kept_as.clone(), it.id.clone())).collect();
        self.restore(&refs)
    }

    fn restore(&self, refs: &[(String, CommitId)]) -> Result<(), Failure> {
        let intact = self.record.refs.iter().filter(|(name, it)| {
            it.persons.is_some() && it.persons.as_ref() == self.now.ids.get(name)
        });
        let intact: Vec<_> = intact.filter_map(|(_, entry)| entry.persons.as_ref()).collect();
        Ok(self.backup.restore(refs, &intact)?)
    }

    /// Turns the losses into notes, apart from those that have been put back.
    pub fn report(&mut self) -> Result<(), Failure> {
        let (mut lost, mut needless) = (Vec::new(), Vec::new());
        for loss in std::mem::take(&mut self.record.losses) {
            if self.still_holds(&loss.name, &loss.id)? {
                let entry = self.record.refs.entry(loss.name).or_default();
                entry.persons.get_or_insert(loss.id);
                entry.stash_message = loss.stash_message;
                needless.push(loss.kept_as);
            } else {
                lost.push(loss);
            }
        }
        self.checkout.delete_refs(needless)?;
        if lost.is_empty() {
            return Ok(());
        }
        // One that can't be kept must not cost the others their refs.
        let are_kept = self.keep(&lost).is_ok();
        let mut losses = Vec::new();
        for loss in lost {
            let kept = if are_kept { Ok(()) } else { self.keep(std::slice::from_ref(&loss)) };
            match kept {
                Err(failure) if failure.kind != FailureKind::Other => return Err(failure),
                kept => losses.push((loss, kept.err())),
            }
        }
        let kept_under = self.record.report_refs(&self.spec.unique_name());
        let Self { spec, run_branch, now, .. } = *self;
        self.record.notes.extend(Report { spec, run_branch, now, kept_under }.notes(&losses));
        self.record.kept.extend(losses.into_iter().map(|(loss, _)| loss));
        self.record.reports += 1;
        Ok(())
    }

    /// Before the backup goes: brings back the refs of losses that the run has since deleted too,
    /// and keeps what was dropped by nobody knows whom, where git has no other trace of it.
    pub fn settle(&mut self) -> Result<(), Failure> {
        let kept = std::mem::take(&mut self.record.kept);
        if self.keep(&kept).is_err() {
            kept.chunks(1).for_each(|loss| drop(self.keep(loss)));
        }
        let dropped = std::mem::take(&mut self.record.dropped);
        if dropped.is_empty() {
            return Ok(());
        }
        let abandoned = self.backup.abandoned(dropped.iter().map(|(_, id)| id))?;
        let dropped =
            dropped.iter().filter(|(name, id)| name.tag().is_some() || abandoned.contains(id));
        let ids: BTreeSet<&CommitId> = dropped.map(|(_, id)| id).collect();
        let run = self.spec.unique_name();
        let name = |id: &CommitId| format!("{DROPPED_REFS}/{run}/{}", id.short());
        self.restore(&Vec::from_iter(ids.into_iter().map(|id| (name(id), id.clone()))))
    }
}
