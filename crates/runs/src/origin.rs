//! What a run starts from: a commit, the checkout as it is, a Task or a conversation.

use baton_config::Config;
use baton_core::content::ChangeKind;
use baton_core::failure::Failure;
use baton_core::ids::{CommitId, TaskNumber};
use baton_core::run::{Adopted, sync_refs};
use baton_core::text;
use baton_keeper::engine::Claude;
use baton_ledger::RunFilter;
use baton_tasks::Store;
use baton_tasks::kept::{self, Standing};
use baton_workspace::Workspace;

use crate::Runs;

/// The subject of the commit that holds the uncommitted work which a run starts from.
pub(crate) const HANDED_OVER: &str = "loopkeep: work in progress, as it was handed over";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Head,
    /// Whatever git takes for a commit.
    Revision(String),
    /// The working copy, with its uncommitted and untracked files.
    Dirty,
    /// That, and a conversation of plain `claude`: the one so named, or this folder's latest.
    Conversation(Option<String>),
}

impl Runs {
    /// `None` in a plain folder.
    pub(crate) fn base(
        &mut self,
        origin: &Origin,
        here: &Workspace,
    ) -> Result<Option<CommitId>, Failure> {
        Ok(Some(match origin {
            Origin::Revision(_) if !here.project().is_git() => {
                return Err(Failure::new("this is a plain folder, so it has no commits")
                    .hint("leave out `--from`"));
            }
            _ if !here.project().is_git() => return Ok(None),
            Origin::Revision(revision) => resolve(here, revision)?,
            Origin::Head => {
                let head = head(here)?;
                if here.is_dirty()? {
                    self.audience.warn(&format!(
                        "the run starts from HEAD ({}), and the agent does not see your uncommitted \
                         changes; with `--dirty` it would",
                        head.short()
                    ));
                }
                head
            }
            Origin::Dirty | Origin::Conversation(_) => {
                let head = head(here)?;
                if let Some(unfinished) = here.unfinished()? {
                    return Err(Failure::new(format!(
                        "your checkout can't be handed over: {unfinished}"
                    ))
                    .hint(unfinished.advice()));
                }
                let saved = here.commit_as_is(HANDED_OVER)?;
                if !saved.left_out.is_empty() {
                    self.audience
                        .warn(&format!("the run does not get: {}", saved.left_out.join(", ")));
                }
                self.name_new_files(&head, &saved.commit, here)?;
                saved.commit
            }
        }))
    }

    /// One of them may be a scratch file, or hold a key.
    fn name_new_files(
        &mut self,
        head: &CommitId,
        saved: &CommitId,
        here: &Workspace,
    ) -> Result<(), Failure> {
        let files = here.delta(head, saved, 0)?.files;
        let new: Vec<_> = files
            .iter()
            .filter(|file| file.kind == ChangeKind::Added)
            .map(|file| file.path.as_str())
            .collect();
        if !new.is_empty() {
            let pushed = Config::load(&self.home, here.project())?.team.remote;
            let (count, names) =
                (text::count(new.len(), "new file"), text::gist(&new.join(", "), 600));
            self.audience.say(&format!(
                "The run's branch gets {count} of yours{}: {names}",
                pushed.map_or("", |_| ", which `sync.remote` will push")
            ));
        }
        Ok(())
    }

    pub(crate) fn adopted(
        &mut self,
        name: Option<&str>,
        here: &Workspace,
    ) -> Result<Adopted, Failure> {
        let runs = self.ledger.runs(RunFilter::Project(&here.project().key), None)?;
        let folder = self.cwd.canonicalize().unwrap_or_else(|_| self.cwd.clone());
        let found =
            Claude::find(&self.env, &self.home.user)?.conversations(here.top()).find(|found| {
                match name {
                    Some(name) => found.is_called(name),
                    None => {
                        found.folder == folder
                            && runs.iter().all(|run| run.summary.conversation != Some(found.id))
                    }
                }
            });
        let found = found.ok_or_else(|| {
            let problem = match name {
                Some(name) => format!(
                    "no conversation called `{name}` was started in {}",
                    here.top().display()
                ),
                None => format!("`claude` has no conversation in {}", folder.display()),
            };
            Failure::new(problem)
                .hint("run this where you started `claude`; there, `claude --resume` lists them")
        })?;
        let about = text::gist(&found.first_prompt, 200);
        self.audience.say(&format!("Adopting a fork of conversation {}: {about}", found.id));
        Ok(Adopted { conversation: found.id, folder: here.top().to_owned(), about })
    }

    /// With `sync.remote` set, this fetches the Task's last checkpoint commit if it is elsewhere.
    pub(crate) fn task_with_its_work(
        &self,
        number: TaskNumber,
        here: &Workspace,
    ) -> Result<Standing, Failure> {
        let task =
            kept::find(&mut *Store::locate(&self.home, here, &self.env)?.open()?, here, number)?;
        let Some(commit) = &task.commit else { return Ok(task) };
        let remote = Config::load(&self.home, here.project())?.team.remote;
        if let Some(remote) = remote.as_ref().filter(|_| !here.has_commit(commit).unwrap_or(false))
        {
            here.fetch_refs(remote, &format!("+{0}/*:{0}/*", sync_refs(task.stream)))?;
        }
        if here.has_commit(commit)? {
            return Ok(task);
        }
        let failure =
            format!("Task {number}'s last checkpoint commit, {commit}, is not in this clone");
        Err(Failure::new(failure).hint(match remote {
            Some(_) => "it was not pushed to `sync.remote`; fetch it from the clone that made it",
            None => "set `sync.remote` in both clones, or fetch it from the one that made it",
        }))
    }

    pub(crate) fn continued(
        &mut self,
        number: TaskNumber,
        here: &Workspace,
        checked: bool,
    ) -> Result<Standing, Failure> {
        let task = self.task_with_its_work(number, here)?;
        let mut live =
            self.ledger.runs(RunFilter::NotEnded, None)?.into_iter().map(|row| row.summary);
        if let Some(run) =
            live.find(|run| run.project == here.project().root && self.is_on(run, task.stream))
        {
            let id = run.id;
            return Err(Failure::new(format!("{id} is on Task {number}, and is {}", run.state))
                .hint(format!("go on with that run, or end it with `lk abort {id}`")));
        }
        // A command that somebody else stored is not run unasked.
        if let Some(check) = task.check.as_ref().filter(|_| !checked) {
            let until = text::shell_word(check);
            self.audience.warn(&format!(
                "Task {number} has a check, which this run does not use: `--until {until}` would"
            ));
        }
        Ok(task)
    }
}

pub(crate) fn head(here: &Workspace) -> Result<CommitId, Failure> {
    here.head()?.ok_or_else(|| {
        Failure::new("this repository has no commit yet, and a run starts from one")
            .hint("make the first with `git add -A && git commit -m 'Start'`")
    })
}

pub(crate) fn resolve(here: &Workspace, revision: &str) -> Result<CommitId, Failure> {
    here.resolve(revision)?.ok_or_else(|| {
        Failure::new(format!("`{revision}` names no commit here"))
            .hint("`git log --all --oneline` lists them")
    })
}
