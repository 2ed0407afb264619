//! Starting a run.

use std::path::PathBuf;

use baton_config::{Config, Gate, Job};
use baton_core::failure::{Context, Failure};
use baton_core::ids::{CommitId, RunId, StreamId};
use baton_core::record::Digest;
use baton_core::run::wire::Order;
use baton_core::run::{Mode, OnAsk, Spec, Worktree};
use baton_core::text;
use baton_keeper::os;
use baton_ledger::RunFilter;
use baton_workspace::Workspace;
use uuid::Uuid;

use crate::find::LAST;
use crate::orders::{check_text, with_settings};
use crate::placement::Placement;
use crate::{Outcome, Runs};

/// The longest name of a run, in characters.
const NAME_LIMIT: usize = 60;

#[derive(Clone, Debug)]
pub struct NewRun {
    pub prompt: String,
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
        check_text("prompt", &new.prompt)?;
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
        let base = project.is_git().then(|| self.base(&here)).transpose()?;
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
            prompt: new.prompt,
            mode: new.mode,
            model: new.model,
            project: project.clone(),
            workdir,
            worktree,
            task: StreamId(Uuid::new_v4()),
            agent: format!("{id}@{}-{mark}", text::clip(&os::hostname(), 32)),
            budget,
            on_ask: new.on_ask,
        };
        self.send(&spec, Order::Start(Box::new(spec.clone())), turn)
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
