//! What the person can do with a run, by the rules that its keeper applies.

use baton_core::forge::PullRequestState;
use baton_core::ids::EngineId;
use baton_core::run::wire::Order;
use baton_core::run::{QueuedFor, Run, Switch, Update};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Finish,
    TakeOver,
    HandBack,
    Pause,
    Resume,
    /// A resume with a prompt.
    FollowUp,
    Steer,
    /// Takes back unread guidance.
    Withdraw,
    Abort,
    /// To another engine.
    Switch,
}

impl Action {
    pub fn is_allowed_for(self, run: &Run) -> bool {
        let resume = |prompt| Order::Resume {
            prompt,
            budget: run.budget,
            until: None,
            model: Default::default(),
        };
        let order = match self {
            Self::Finish => Order::Finish,
            Self::TakeOver => Order::TakeOver { here: false },
            Self::HandBack => Order::HandBack { summary: None },
            Self::Pause => Order::Pause,
            Self::Resume if run.queued_for() == Some(QueuedFor::Room) => Order::Launch,
            Self::Resume if run.queued.is_some() => Order::Requeue,
            Self::Resume => resume(None),
            Self::FollowUp => resume(Some(String::new())),
            Self::Steer => Order::Steer { text: String::new() },
            Self::Withdraw => Order::Withdraw { message: None },
            Self::Abort => Order::Abort,
            Self::Switch => Order::Switch(Switch {
                engine: EngineId::ALL.into_iter().find(|it| *it != run.engine).unwrap_or_default(),
                model: Default::default(),
                prompt: None,
                budget: run.budget,
                cause: None,
            }),
        };
        run.permits(&order).is_ok()
    }
}

/// What can be done with a run's work, as opposed to its agent. Each may take long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WorkAction {
    Land,
    PullRequest,
    Unfollow,
    Update,
    Check,
    Clean,
}

impl WorkAction {
    /// Whether it makes sense in the run's state. The operation itself may still refuse.
    pub fn is_offered_for(self, run: &Run) -> bool {
        let has_branch = run.spec.worktree.is_some() && run.queued.is_none();
        let has_ended = run.state().has_ended();
        let is_unlanded = has_branch && run.work.landed.is_none();
        let link = run.pull_request.link.as_ref();
        let is_open = link.is_some_and(|link| link.state == PullRequestState::Open);
        match self {
            Self::Land => is_unlanded && has_ended,
            Self::PullRequest => is_open || is_unlanded && has_ended,
            Self::Unfollow => is_open && run.pull_request.automatic.is_some(),
            Self::Update => run.work.base.clone().filter(|_| is_unlanded).is_some_and(|base| {
                run.permits(&Order::Update(Update::new(base, String::new()))).is_ok()
            }),
            Self::Check => run.permits(&Order::Check).is_ok(),
            Self::Clean => has_branch && has_ended && run.spec.workdir.exists(),
        }
    }
}
