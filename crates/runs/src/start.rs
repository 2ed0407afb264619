//! Starting a run.

use std::path::PathBuf;

use baton_config::{Config, Gate, Job};
use baton_core::failure::{Context, Failure};
use baton_core::ids::{CommitId, RunId, StreamId, TaskNumber};
use baton_core::record::Digest;
use baton_core::run::wire::Order;
use baton_core::run::{Mode, OnAsk, Spec, Workflow, Worktree, notes};
use baton_core::text;
use baton_keeper::os;
use baton_ledger::RunFilter;
use baton_tasks::kept::{self, Standing};
use baton_workspace::Workspace;
use uuid::Uuid;

use crate::find::LAST;
use crate::orders::{check_text, with_settings};
use crate::placement::Placement;
use crate::{Outcome, Runs};

/// The longest name of a run, in characters.
const NAME_LIMIT: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct NewRun {
    /// Only a run that continues a Task can do without.
    pub prompt: Option<String>,
    pub task: Option<TaskNumber>,
    pub until: Option<String>,
    pub workflow: Option<Workflow>,
    pub name: Option<String>,
    pub mode: Mode,
    pub model: Option<String>,
    /// `KEY=VALUE` settings, over the config's.
    pub budget: Vec<String>,
    pub on_ask: OnAsk,
    /// The caller wants its terminal back at once.
    pub detach: bool,
}

impl Runs {
    /// Returns when the engine has started, or has left this terminal again.
    pub fn start(&mut self, new: NewRun) -> Result<Outcome, Failure> {
        let continuing = new.task.map(|_| notes::CONTINUE.into());
        let prompt = new.prompt.or(continuing).unwrap_or_default();
        check_text("prompt", &prompt)?;
        new.until.iter().try_for_each(|check| check_text("check", check))?;
        if new.until.is_some() && new.mode == Mode::Attended {
            return Err(Failure::new("an attended run ends when you say so, and takes no check")
                .hint("make it headless; `lk take-over` lets you step in"));
        }
        let here = self.here()?;
        let project = here.project().clone();
        if let Some(name) = &new.name {
            self.check_name(name, &here)?;
        }
        // The keeper reads both again. A broken one should not use up a run's number.
        let config = Config::load(&self.home, &project)?;
        let job =
            Job { workdir: project.root.clone(), workflow: None, tags: Vec::new(), env: &self.env };
        Gate::load(&self.home, &project, job)?;
        let budget = with_settings(config.budget, &new.budget)?;
        if new.mode == Mode::Attended
            && self.placement(&project, false)? == Placement::Here
            && new.detach
        {
            return Err(Failure::new("with no multiplexer an attended run takes this terminal")
                .hint("leave out `--detach`, or install tmux"));
        }
        let task =
            new.task.map(|task| self.continued(task, &here, new.until.is_some())).transpose()?;
        let base = match task.as_ref().and_then(|task| task.commit.clone()) {
            None => project.is_git().then(|| self.base(&here)).transpose()?,
            commit => commit,
        };
        let turn = self.claim_folder(&project, None)?;

        let stream = StreamId(Uuid::new_v4());
        let id = self.ledger.reserve_run(stream)?;
        let mark = &stream.to_string()[..8];
        let (workdir, worktree) = match base {
            None => (project.root.clone(), None),
            Some(base) => {
                let (workdir, branch) = self.free_place(&here, id, mark)?;
                (workdir, Some(Worktree { branch, base }))
            }
        };
        let spec = Spec {
            id,
            name: new.name.unwrap_or_else(|| id.to_string()),
            prompt,
            mode: new.mode,
            model: new.model,
            project: project.clone(),
            workdir,
            worktree,
            task: task.as_ref().map_or_else(|| StreamId(Uuid::new_v4()), |task| task.stream),
            continues_task: task.is_some(),
            until: new.until,
            workflow: new.workflow,
            agent: format!("{id}@{}-{mark}", text::clip(&os::hostname(), 32)),
            budget,
            on_ask: new.on_ask,
        };
        self.send(&spec, Order::Start(Box::new(spec.clone())), turn)
    }

    fn continued(
        &mut self,
        number: TaskNumber,
        here: &Workspace,
        checked: bool,
    ) -> Result<Standing, Failure> {
        let task = kept::find(&mut self.ledger, here, number)?;
        let mut live =
            self.ledger.runs(RunFilter::NotEnded, None)?.into_iter().map(|row| row.summary);
        if let Some(run) =
            live.find(|run| run.task == Some(number) && run.project == here.project().root)
        {
            let id = run.id;
            return Err(Failure::new(format!("{id} is on Task {number}, and is {}", run.state))
                .hint(format!("go on with that run, or end it with `lk abort {id}`")));
        }
        if let Some(commit) = &task.commit {
            if !here.has_commit(commit)? {
                let failure = format!(
                    "Task {number}'s last checkpoint commit, {commit}, is not in this clone"
                );
                return Err(Failure::new(failure).hint("fetch it from the clone that made it"));
            }
            self.audience.say(&format!(
                "It starts from Task {number}'s last checkpoint commit, {}.",
                commit.short()
            ));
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

    fn check_name(&self, name: &str, here: &Workspace) -> Result<(), Failure> {
        let namesakes = self.ledger.runs(RunFilter::Named(name), None)?;
        let mut namesakes = namesakes.iter().map(|row| &row.summary);
        let problem = if name == LAST || name.parse::<RunId>().is_ok() {
            "it would be read as another run".into()
        } else if name.trim().is_empty() || name.chars().count() > NAME_LIMIT {
            format!("a name has 1 to {NAME_LIMIT} characters")
        } else if text::one_line(name) != name {
            "it has a control character".into()
        } else if let Some(run) =
            namesakes.find(|run| !run.state.has_ended() && run.project == here.project().root)
        {
            format!("{} has that name, and is {}", run.id, run.state)
        } else {
            return Ok(());
        };
        let name = text::gist(name, NAME_LIMIT);
        Err(Failure::new(format!("a run can't be named `{name}`: {problem}"))
            .hint("choose another `--name`"))
    }

    fn base(&mut self, here: &Workspace) -> Result<CommitId, Failure> {
        let head = head(here)?;
        if here.is_dirty()? {
            self.audience.warn(&format!(
                "the run starts from HEAD ({}); your uncommitted changes stay here, and the agent \
                 does not see them",
                head.short()
            ));
        }
        Ok(head)
    }

    /// A folder and a branch that nothing has. Run numbers repeat across homes, and after a reset.
    fn free_place(
        &self,
        here: &Workspace,
        id: RunId,
        mark: &str,
    ) -> Result<(PathBuf, String), Failure> {
        let project = here.project();
        let name = project.root.file_name().unwrap_or_default().to_string_lossy();
        let hash = Digest::of(&project.key.0);
        let parent = self.home.worktrees.join(format!("{}-{hash:.8}", text::clip(&name, 40)));
        let parent = std::fs::create_dir_all(&parent)
            .and_then(|()| parent.canonicalize())
            .context(format_args!("could not create {}", parent.display()))?;
        // Git can't have both a branch `loopkeep` and branches under it.
        let prefix = if here.has_branch("loopkeep")? { "loopkeep-" } else { "loopkeep/" };
        let taken =
            parent.join(id.to_string()).exists() || here.has_branch(&format!("{prefix}{id}"))?;
        let leaf = if taken { format!("{id}-{mark}") } else { id.to_string() };
        Ok((parent.join(&leaf), format!("{prefix}{leaf}")))
    }
}

pub(crate) fn head(here: &Workspace) -> Result<CommitId, Failure> {
    here.head()?.ok_or_else(|| {
        Failure::new("this repository has no commit yet, and a run starts from one")
            .hint("make the first with `git add -A && git commit -m 'Start'`")
    })
}
