//! Starting a run.

use baton_config::{BranchTemplate, Config, Gate, GateContext, Mux, with_limits};
use baton_core::failure::Failure;
use baton_core::forge::IssueNumber;
use baton_core::ids::{RunId, StreamId, TaskNumber};
use baton_core::launch::MuxOptions;
use baton_core::run::wire::Order;
use baton_core::run::{
    CONTINUE, CheckOptions, IssueLink, Mode, ModelOptions, OnAsk, PullRequestOptions, Queued,
    QueuedFor, Spec, StartingPoint, Workflow,
};
use baton_core::text;
use baton_ledger::RunFilter;
use baton_tasks::Store;
use baton_workspace::Workspace;
use uuid::Uuid;

use crate::after::may_build_on;
use crate::find::{LAST, verified_or_listed};
use crate::folder::FolderLock;
use crate::orders::{ATTENDED_HAS_NO_CHECK, check_text};
use crate::placement::Placement;
use crate::{EngineRequest, Origin, Outcome, Runs};

/// The longest name of a run, in characters.
const NAME_LIMIT: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct NewRun {
    /// Required, unless the run continues a Task or a conversation, or has an issue.
    pub prompt: Option<String>,
    /// The issue that is its goal. `prompt` then adds to that.
    pub issue: Option<IssueNumber>,
    /// The issue or pull request that fired its workflow. The prompt stays as it is.
    pub fired_by: Option<IssueLink>,
    /// `Some` if it opens a pull request when it completes.
    pub pull_request: Option<PullRequestOptions>,
    pub origin: Origin,
    /// Untracked files that are handed over like any other, although they look like credentials.
    pub credentials: Vec<String>,
    pub task: Option<TaskNumber>,
    pub until: Option<String>,
    pub check: CheckOptions,
    /// Recover from failures even with no check.
    pub recover: bool,
    pub workflow: Option<Workflow>,
    pub name: Option<String>,
    pub mode: Mode,
    pub engine: EngineRequest,
    /// `KEY=VALUE` limits that override the config's.
    pub budget: Vec<String>,
    pub on_ask: OnAsk,
    /// The caller wants its terminal back at once.
    pub detach: bool,
    /// `Some` if it starts only once the person approves: why it waits, and what fired it.
    pub hold: Option<String>,
    /// Overrides the config's.
    pub branch_template: Option<BranchTemplate>,
    /// What this sets overrides the config.
    pub mux: MuxOptions,
}

impl Runs {
    /// Returns when the engine has started or has left this terminal again, or the run is queued.
    pub fn start(&mut self, mut new: NewRun) -> Result<Outcome, Failure> {
        new.prompt.iter().try_for_each(|prompt| check_text("prompt", prompt))?;
        new.until.iter().try_for_each(|check| check_text("check", check))?;
        if new.until.is_some() && new.mode == Mode::Attended {
            return Err(Failure::new(ATTENDED_HAS_NO_CHECK)
                .hint("make it headless; `lk take-over` lets you step in"));
        }
        if new.recover && new.mode == Mode::Attended {
            return Err(Failure::new("an attended run is yours to resume, and does not recover")
                .hint("add `--headless`, or leave out `--recover`"));
        }
        let here = self.here()?;
        let project = here.project().clone();
        if let Some(name) = &new.name {
            self.check_name(name, &here)?;
        }
        let waits_for = self.what_to_wait_for(&mut new, &here)?;
        // The keeper reads both again. A broken one should not use up a run's number.
        let config = Config::load(&self.home, &project)?;
        let (engines, model) = self.choose_engines(&new.engine, &config, new.mode)?;
        let job = GateContext {
            workdir: project.root.clone(),
            workflow: None,
            tags: Vec::new(),
            env: &self.env,
        };
        Gate::load(&self.home, &project, job)?;
        let budget = with_limits(config.budget, &new.budget)?;
        if new.mode == Mode::Attended && new.hold.is_none() {
            self.check_terminal(config.mux.with(&new.mux), new.detach, waits_for.is_some())?;
        }
        let pull_request = new
            .pull_request
            .map(|options| self.prepare_pull_request(options, new.workflow.is_some(), &here))
            .transpose()?;
        let (prompt, issue) = match new.issue {
            Some(number) => self
                .issue_prompt(number, new.prompt.as_deref(), &here)
                .map(|(prompt, issue)| (Some(prompt), Some(issue)))?,
            None => (new.prompt, new.fired_by),
        };
        let prepare = |workflow| self.prepare_safe_outputs(workflow, issue.as_ref(), &here);
        let workflow = new.workflow.map(prepare).transpose()?;
        crate::git_crypt::warning(&here)?.iter().for_each(|warning| self.frontend.warn(warning));
        if waits_for.is_none() {
            self.self_test_engines(&engines)?;
        }
        let store = Store::locate(&self.home, &here, &self.env)?;
        // Fails now, and not later in the inbox, if the team's server is unreachable.
        store.is_shared().then(|| store.open()).transpose()?;
        let remote = config.team.remote.as_deref();
        let continued = |task| self.continued(task, &store, remote, &here, new.until.is_some());
        let (task, task_lock) = new.task.map(continued).transpose()?.unzip();
        let (adopted, folder) = match &new.origin {
            Origin::Conversation(name) => {
                let (adopted, folder) = self.adopted(engines.first, name.as_deref(), &here)?;
                (Some(adopted), folder)
            }
            // A workflow is the project's, and does the same by hand as when it fires.
            _ if workflow.is_some() => (None, here.top().to_owned()),
            _ => (None, self.cwd.clone()),
        };
        let prompt = match (prompt, &adopted) {
            (Some(prompt), _) => prompt,
            (None, Some(adopted)) => {
                format!("Finish what this conversation began: {}", adopted.about)
            }
            (None, None) if task.is_some() => CONTINUE.into(),
            (None, None) => return Err(Failure::new("the prompt is empty")),
        };
        let checkpoint = task.as_ref().and_then(|task| Some((task.stream, task.commit.clone()?)));
        let builds_on = new.origin.earlier_run();
        let mut base =
            self.base(new.origin, checkpoint, &new.credentials, remote.is_some(), &here)?;
        if let Some(base) = &mut base {
            let task = task.as_ref().map(|task| task.stream);
            self.add_kept_out(base, task, &new.credentials, &here)?;
        }
        let revision = base.as_ref().and_then(|base| base.revision.clone());
        // A folder that is in use should not use up a run's number.
        waits_for.is_none().then(|| self.claim_folder(&project, None)).transpose()?;

        let stream = StreamId(Uuid::new_v4());
        let id = self.reader.ledger.reserve_run(stream)?;
        task_lock.iter().try_for_each(|lock| lock.name_run(id))?;
        let mark = &stream.to_string()[..8];
        let (workdir, StartingPoint { worktree, persons_base, persons_edits }) = match base {
            None => (project.root.clone(), StartingPoint::default()),
            Some(base) => {
                let branch = new.branch_template.unwrap_or(config.branch_template).expand(
                    workflow.as_ref().map(|workflow| &*workflow.name),
                    id,
                    &project.root.file_name().unwrap_or_default().to_string_lossy(),
                );
                let workdir = self.unused_worktree(&here, id, mark)?;
                (workdir, self.starting_point(base, branch, &folder, &here)?)
            }
        };
        let ModelOptions { model, effort } = model;
        let mut spec = Spec {
            id,
            name: new.name.unwrap_or_else(|| id.to_string()),
            prompt,
            mode: new.mode,
            engines,
            model,
            effort,
            project: project.clone(),
            workdir,
            worktree,
            task: task.as_ref().map_or_else(|| StreamId(Uuid::new_v4()), |task| task.stream),
            continues_task: task.is_some(),
            shared_ledger: store.is_shared(),
            adopted,
            issue,
            pull_request,
            until: new.until,
            check: CheckOptions { persons_base, persons_edits, ..new.check },
            builds_on,
            mux: new.mux,
            recover: (new.recover || config.always_recover) && new.mode == Mode::Headless,
            workflow,
            agent: format!("{id}@{}-{mark}", text::clip(&baton_platform::hostname(), 32)),
            budget,
            on_ask: new.on_ask,
        };
        if let Some(waits_for) = waits_for {
            let (queued, hold) = (Queued { waits_for, revision }, new.hold);
            let order = Order::Queue { spec: Box::new(spec.clone()), queued, hold };
            let is_followed = matches!(waits_for, QueuedFor::Run(_));
            let follower = is_followed.then(|| self.reserve_follower(id)).transpose()?;
            let outcome = self.send(&spec, order, FolderLock::default(), task_lock)?;
            follower.map(|follower| follower.start(&self.forge_env)).transpose()?;
            return Ok(outcome);
        }
        let lock = self.claim_place(&mut spec, &here)?;
        // Said first: from here on, a Ctrl-C no longer keeps the run from starting.
        self.frontend.say(&format!("Starting {id}."));
        self.send(&spec, Order::Start(Box::new(spec.clone())), lock, task_lock)
    }

    /// `None` for a run that starts now. One after a run that has completed starts from its work.
    fn what_to_wait_for(
        &self,
        new: &mut NewRun,
        here: &Workspace,
    ) -> Result<Option<QueuedFor>, Failure> {
        new.hold.iter().try_for_each(|words| check_text("reason to hold the run", words))?;
        if let Origin::After(id) = new.origin {
            if new.hold.is_some() || new.task.is_some() {
                return Err(Failure::new("a run after another can't also be held, or take a Task"));
            }
            if !may_build_on(&self.masked_run(self.earlier_run(id, here)?.spec.id)?)? {
                return Ok(Some(QueuedFor::Run(id)));
            }
            new.origin = Origin::Run(id);
        }
        Ok(new.hold.is_some().then_some(QueuedFor::Approval))
    }

    fn check_terminal(&self, mux: Mux, detaches: bool, is_queued: bool) -> Result<(), Failure> {
        let hint = match self.placement(mux, false)? {
            Placement::Here(_) if is_queued => "leave out `--after`, or install tmux",
            Placement::Here(_) if detaches => "leave out `--detach`, or install tmux",
            _ => return Ok(()),
        };
        Err(Failure::new("with no multiplexer an attended run takes this terminal").hint(hint))
    }

    fn check_name(&self, name: &str, here: &Workspace) -> Result<(), Failure> {
        let listed = self.summaries(RunFilter::Named(name))?.into_iter();
        let mut same_name = listed
            .filter(|run| !run.state.has_ended())
            .map(|run| verified_or_listed(&self.ledger, run));
        let problem = if name == LAST || name.parse::<RunId>().is_ok() {
            "it would be read as another run".into()
        } else if name.trim().is_empty() || name.chars().count() > NAME_LIMIT {
            format!("a name has 1 to {NAME_LIMIT} characters")
        } else if text::one_line(name) != name {
            "it has a control character".into()
        } else if let Some(run) =
            same_name.find(|run| !run.state.has_ended() && run.project == here.project().root)
        {
            format!("{} has that name, and is {}", run.id, run.state)
        } else {
            return Ok(());
        };
        let name = text::gist(name, NAME_LIMIT);
        Err(Failure::new(format!("a run can't be named `{name}`: {problem}"))
            .hint("choose another `--name`"))
    }
}
