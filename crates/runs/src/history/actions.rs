//! What the person can do with a run, by the rules that its keeper applies.

use baton_core::ids::EngineId;
use baton_core::run::wire::Order;
use baton_core::run::{Run, Switch};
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
            Self::Resume => resume(None),
            Self::FollowUp => resume(Some(String::new())),
            Self::Steer => Order::Steer { text: String::new() },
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
