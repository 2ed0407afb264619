//! What a run starts from: a commit, the checkout as it is, a Task, another run or a conversation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_checks::{IgnoredKind, ignored_kind};
use baton_core::content::ChangeKind;
use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId, StreamId};
use baton_core::run::{Run, StartingPoint, Worktree, hand_over_message};
use baton_core::text;
use baton_workspace::{Head, Workspace};

use crate::Runs;
use crate::earlier::last_work;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Head,
    /// Any revision that git resolves to a commit.
    Revision(String),
    /// The working copy, with its uncommitted and untracked files.
    Dirty,
    /// The working copy, and a conversation that the person had with the engine alone: the one with
    /// this name or id, or this folder's latest.
    Conversation(Option<String>),
    /// The work of a run that has ended.
    Run(RunId),
    /// The work of a run, once that has completed. Until then the new run is queued.
    After(RunId),
}

impl Origin {
    pub(crate) fn earlier_run(&self) -> Option<RunId> {
        if let Self::Run(id) | Self::After(id) = self { Some(*id) } else { None }
    }
}

pub(crate) struct Base {
    pub commit: CommitId,
    /// The branch or revision that `lk update` merges.
    pub from: Option<String>,
    /// See [`baton_core::run::Worktree::kept_out`].
    pub kept_out: Vec<String>,
    /// What `commit` was resolved from, if a run that starts later should resolve that again.
    pub revision: Option<String>,
    /// The Task whose runs' work `commit` holds.
    pub work_of: Option<StreamId>,
}

impl Base {
    fn at(commit: CommitId, from: Option<String>) -> Self {
        Self { commit, from, kept_out: Vec::new(), revision: None, work_of: None }
    }

    pub fn following(commit: CommitId, revision: Option<String>) -> Self {
        Self { revision: revision.clone(), ..Self::at(commit, revision) }
    }

    /// The work that `earlier` has so far. `None` in a plain folder.
    pub fn work_of_run(earlier: &Run, here: &Workspace) -> Result<Option<Self>, Failure> {
        let Some(worktree) = &earlier.spec.worktree else { return Ok(None) };
        let base = Self::at(last_work(earlier, here)?, worktree.from.clone());
        Ok(Some(Self { work_of: Some(earlier.spec.task), ..base }))
    }
}

impl Runs {
    /// The commit that a new run starts from, or `None` in a plain folder. `checkpoint` is the Task
    /// that the run continues with its last checkpoint commit, and `credentials` are those that the
    /// person wants committed.
    pub(crate) fn base(
        &mut self,
        origin: Origin,
        checkpoint: Option<(StreamId, CommitId)>,
        credentials: &[String],
        is_pushed: bool,
        here: &Workspace,
    ) -> Result<Option<Base>, Failure> {
        let is_git = here.project().is_git();
        if !credentials.is_empty() && !matches!(origin, Origin::Dirty | Origin::Conversation(_)) {
            return Err(Failure::new("`--commit-credential` is for a file that you hand over")
                .hint("add `--dirty`"));
        }
        match origin {
            Origin::Revision(_) if !is_git => {
                return Err(Failure::new("this is a plain folder, so it has no commits")
                    .hint("leave out `--from`"));
            }
            Origin::After(id) => return Base::work_of_run(&self.earlier_run(id, here)?, here),
            Origin::Run(id) => return self.base_on_ended(id, here),
            _ if !is_git => return Ok(None),
            Origin::Revision(revision) => {
                return Ok(Some(Base::following(
                    self.resolve_fetched(here, &revision)?,
                    Some(revision),
                )));
            }
            Origin::Head if let Some((task, commit)) = checkpoint => {
                let short = commit.short();
                self.frontend
                    .say(&format!("It starts from the Task's last checkpoint commit, {short}."));
                return Ok(Some(Base { work_of: Some(task), ..Base::at(commit, here.branch()?) }));
            }
            _ => {}
        }
        let Head { commit, branch } = here.head_and_branch()?.ok_or_else(no_commit)?;
        if origin != Origin::Head {
            let kept_out = credentials_to_keep_out(credentials, here)?;
            let commit = self.hand_over(&commit, is_pushed, &here.without(&kept_out))?;
            if !kept_out.is_empty() {
                self.frontend.say(&format!(
                    "The agent gets a copy of these, but they look like credentials, so they are \
                     kept out of commits, pushes and landings: {}. `--commit-credential PATH`, \
                     here or on `lk land`, lets one in.",
                    text::gist(&kept_out.join(", "), 600)
                ));
            }
            return Ok(Some(Base { kept_out, ..Base::at(commit, branch) }));
        } else if here.is_plainly_dirty()? {
            self.frontend.warn(&format!(
                "the run starts from HEAD ({}), and the agent does not see your uncommitted \
                 changes; with `--dirty` it would",
                commit.short()
            ));
        }
        Ok(Some(Base::following(commit, branch)))
    }

    pub(crate) fn base_on_ended(
        &mut self,
        id: RunId,
        here: &Workspace,
    ) -> Result<Option<Base>, Failure> {
        let earlier = self.earlier_run(id, here)?;
        earlier.require_started()?;
        if !earlier.state().has_ended() {
            let problem = format!("{id} is {}, so its work is not final", earlier.state());
            return Err(Failure::new(problem).hint(format!("`lk run --after {id}` waits for it")));
        }
        let base = Base::work_of_run(&earlier, here)?;
        if let Some(Base { commit, .. }) = &base {
            self.frontend.say(&format!("It starts from the work of {id}, {}.", commit.short()));
        }
        Ok(base)
    }

    /// Also keeps out the credentials that `.worktreeinclude` brings, and those that the earlier
    /// runs on `task`, or on the Task that the base is from, had.
    pub(crate) fn add_kept_out(
        &self,
        base: &mut Base,
        task: Option<StreamId>,
        credentials: &[String],
        here: &Workspace,
    ) -> Result<(), Failure> {
        let is_generated =
            |path: &Path| ignored_kind(&path.to_string_lossy()) != IgnoredKind::Other;
        let mut included = here.included_credentials(&base.commit, &is_generated)?;
        included.retain(|path| !base.kept_out.contains(path));
        base.kept_out.extend(included);
        let mut runs = Vec::new();
        for task in task.into_iter().chain(base.work_of) {
            let listed = self.listed_on(task, here.project())?;
            runs.extend(listed.iter().filter_map(|run| self.read(run.id).ok()));
        }
        for path in kept_out_of(&runs) {
            let is_settled = base.kept_out.contains(&path) || credentials.contains(&path);
            if !is_settled && !here.is_tracked(Path::new(&path))? {
                base.kept_out.push(path);
            }
        }
        Ok(())
    }

    /// The worktree of a run on `base` that is started in `folder`, and whose files it holds.
    pub(crate) fn starting_point(
        &mut self,
        base: Base,
        branch: String,
        folder: &Path,
        here: &Workspace,
    ) -> Result<StartingPoint, Failure> {
        let Base { commit, from, kept_out, work_of, .. } = base;
        let (persons_base, persons_edits) = match work_of {
            Some(task) => self.persons_version(task, &commit, here)?,
            None => Default::default(),
        };
        let (subfolder, checkout) = (self.subfolder(folder, &commit, here)?, here.top().to_owned());
        let worktree = Worktree { branch, base: commit, from, checkout, subfolder, kept_out };
        Ok(StartingPoint { worktree: Some(worktree), persons_base, persons_edits })
    }

    /// Commits the working copy as it is, on no branch.
    fn hand_over(
        &mut self,
        head: &CommitId,
        is_pushed: bool,
        here: &Workspace,
    ) -> Result<CommitId, Failure> {
        if let Some(unfinished) = here.unfinished()? {
            return Err(Failure::new(format!("your checkout can't be handed over: {unfinished}"))
                .hint(unfinished.advice()));
        }
        let saved = here.commit_working_files(&hand_over_message())?;
        if !saved.left_out.is_empty() {
            self.frontend.warn(&format!("the run does not get: {}", saved.left_out.join(", ")));
        }
        // One of them may be a scratch file, or hold a key.
        let files = here.files_between(head, &saved.commit)?.into_iter();
        let new: Vec<_> =
            files.filter(|file| file.kind == ChangeKind::Added).map(|file| file.path).collect();
        if !new.is_empty() {
            let (count, names) =
                (text::count(new.len(), "new file"), text::gist(&new.join(", "), 600));
            let pushed = if is_pushed { ", which `sync.remote` will push" } else { "" };
            self.frontend.say(&format!("The run's branch gets {count} of yours{pushed}: {names}"));
        }
        Ok(saved.commit)
    }

    /// Where in a worktree of `base` the agent begins, for a run that is started in `folder`.
    fn subfolder(
        &mut self,
        folder: &Path,
        base: &CommitId,
        here: &Workspace,
    ) -> Result<Option<PathBuf>, Failure> {
        let Some(wanted) = here.subfolder(folder) else { return Ok(None) };
        let found = here.nearest_folder_in(base, &wanted)?;
        if found.as_ref() != Some(&wanted) {
            let name = |folder: &Path| text::one_line(&folder.to_string_lossy()).into_owned();
            let place =
                found.as_deref().map_or("at the top".into(), |it| format!("in {}", name(it)));
            self.frontend.warn(&format!(
                "the commit that the run starts from has no {}, so the agent begins {place}, \
                 without that folder's instructions and settings",
                name(&wanted)
            ));
        }
        Ok(found)
    }
}

/// The checkout's untracked credentials, less those that the person has `asked` to be committed.
fn credentials_to_keep_out(asked: &[String], here: &Workspace) -> Result<Vec<String>, Failure> {
    let mut found = here.untracked_credentials()?;
    for path in asked {
        if !here.top().join(path).is_file() || !here.is_untracked_and_unignored(Path::new(path))? {
            return Err(Failure::new(format!(
                "{path} is not an untracked file that would be handed over"
            ))
            .hint("give its path from the project's top, as `git status` there lists it"));
        }
    }
    found.retain(|path| !asked.contains(path));
    Ok(found)
}

/// The files that any of these runs keeps out.
pub(crate) fn kept_out_of(runs: &[Run]) -> Vec<String> {
    let all = runs.iter().flat_map(|run| &run.spec.worktree).flat_map(|it| &it.kept_out);
    all.cloned().collect::<BTreeSet<_>>().into_iter().collect()
}

pub(crate) fn head(here: &Workspace) -> Result<CommitId, Failure> {
    here.head()?.ok_or_else(no_commit)
}

fn no_commit() -> Failure {
    Failure::new("this repository has no commit yet, and a run starts from one")
        .hint("make the first with `git add -A && git commit -m 'Start'`")
}

pub(crate) fn resolve(here: &Workspace, revision: &str) -> Result<CommitId, Failure> {
    here.resolve(revision)?.ok_or_else(|| {
        Failure::new(format!("`{revision}` names no commit here"))
            .hint("`git log --all --oneline` lists them")
    })
}
