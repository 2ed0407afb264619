//! What a run starts from: a commit, the checkout as it is, a Task or a conversation.

use baton_core::content::ChangeKind;
use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::{Adopted, hand_over_message};
use baton_core::text;
use baton_ledger::RunFilter;
use baton_workspace::{Head, Workspace};

use crate::Runs;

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
}

pub(crate) struct Base {
    pub commit: CommitId,
    /// The branch or revision that `lk update` merges.
    pub from: Option<String>,
}

impl Runs {
    /// The commit that a new run starts from, or `None` in a plain folder. `checkpoint` is the last
    /// checkpoint commit of the Task that the run continues.
    pub(crate) fn base(
        &mut self,
        origin: Origin,
        checkpoint: Option<CommitId>,
        is_pushed: bool,
        here: &Workspace,
    ) -> Result<Option<Base>, Failure> {
        let is_git = here.project().is_git();
        match origin {
            Origin::Revision(_) if !is_git => {
                return Err(Failure::new("this is a plain folder, so it has no commits")
                    .hint("leave out `--from`"));
            }
            _ if !is_git => return Ok(None),
            Origin::Revision(revision) => {
                return Ok(Some(Base { commit: resolve(here, &revision)?, from: Some(revision) }));
            }
            Origin::Head if let Some(commit) = checkpoint => {
                let short = commit.short();
                self.frontend
                    .say(&format!("It starts from the Task's last checkpoint commit, {short}."));
                return Ok(Some(Base { commit, from: here.branch()? }));
            }
            _ => {}
        }
        let Head { mut commit, branch } = here.head_and_branch()?.ok_or_else(no_commit)?;
        if origin != Origin::Head {
            commit = self.hand_over(&commit, is_pushed, here)?;
        } else if here.is_plainly_dirty()? {
            self.frontend.warn(&format!(
                "the run starts from HEAD ({}), and the agent does not see your uncommitted \
                 changes; with `--dirty` it would",
                commit.short()
            ));
        }
        Ok(Some(Base { commit, from: branch }))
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

    pub(crate) fn adopted(
        &mut self,
        name: Option<&str>,
        here: &Workspace,
    ) -> Result<Adopted, Failure> {
        let runs = self.summaries(RunFilter::Project(&here.project().key))?;
        let folder = self.cwd.canonicalize().unwrap_or_else(|_| self.cwd.clone());
        let engine = baton_engine::default_engine();
        let found =
            engine.find(&self.env, &self.home.user)?.conversations(here.top()).find(|found| {
                match name {
                    Some(name) => found.is_called(name),
                    None => {
                        found.folder == folder
                            && runs.iter().all(|run| run.conversation != Some(found.id))
                    }
                }
            });
        let found = found.ok_or_else(|| {
            let problem = match name {
                Some(name) => format!(
                    "no conversation called `{name}` was started in {}",
                    here.top().display()
                ),
                None => format!("`{}` has no conversation in {}", engine.id(), folder.display()),
            };
            Failure::new(problem).hint(engine.hints().list_conversations)
        })?;
        let about = text::gist(&self.secrets.mask_prose(&found.first_prompt), 200);
        self.frontend.say(&format!("Adopting a fork of conversation {}: {about}", found.id));
        Ok(Adopted { conversation: found.id, folder: here.top().to_owned(), about })
    }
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
