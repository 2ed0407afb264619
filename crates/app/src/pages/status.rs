//! A run's status, as the words and meters that its row and its page share.

use baton_core::run::{BudgetKey, Holder, State, Summary};
use baton_core::task::{FAILED_SINCE_COMPLETION, ProofWords};

use crate::text::{amount, local, sentence};

pub struct Meter {
    pub label: &'static str,
    pub used: String,
    pub limit: Option<String>,
    pub percent: u64,
}

impl Meter {
    fn of(run: &Summary, label: &'static str, key: BudgetKey) -> Self {
        let is_count = matches!(key, BudgetKey::Steps | BudgetKey::Tokens);
        let show = |n| if is_count { amount(n) } else { key.words(n) };
        let (used, limit) = (run.usage.of(key), run.budget.limit(key));
        let percent = limit.map_or(0, |limit| used.saturating_mul(100) / limit.max(1));
        Self { label, used: show(used), limit: limit.map(show), percent: percent.min(100) }
    }
}

/// Twice each limit that has run out, as a budget field takes it.
pub fn higher_budget(Summary { budget, usage, .. }: &Summary) -> String {
    let spent = BudgetKey::ALL.into_iter().filter_map(|key| budget.spent(&[key], usage));
    spent.map(|key| format!("{key}={}", budget.doubled(key))).collect::<Vec<_>>().join(" ")
}

pub struct StatusView {
    pub state: State,
    /// Whose turn it is, or why the run has stopped.
    pub words: String,
    pub is_yours: bool,
    /// It has a check, and no proof that is both confirmed and current.
    pub is_doubtful: bool,
    pub meters: [Meter; 3],
    /// Apart from the others, since a cost may be unknown.
    cost: Meter,
    pub higher_budget: String,
}

impl StatusView {
    pub fn of(run: &Summary) -> Self {
        let yours = |words: &str| (words.to_owned(), true);
        let (mut words, is_yours) = match (run.state, run.turn) {
            (State::Running, Some(Holder::Person)) => yours("Your turn"),
            (State::Waiting, _) => yours("Needs your decision"),
            (State::TakenOver, _) => yours("You hold it"),
            (State::Running, _) => ("Agent's turn".into(), false),
            _ => (sentence(run.reason.as_deref().unwrap_or_default()), false),
        };
        let proof = run.proof.as_ref().map(|proof| ProofWords::new(proof, "present"));
        let is_doubtful = run.check.is_some() && !proof.as_ref().is_some_and(|it| it.is_good);
        if run.has_failed_since_completion() {
            words = format!("No proof: {FAILED_SINCE_COMPLETION}");
        } else if run.state == State::Completed && run.check.is_some() {
            words = format!("Proof: {}", proof.map_or("none".into(), |proof| proof.status));
        }
        if let Some(time) = run.resume_at {
            words += &local(time, "; goes on by itself at %a %H:%M");
        }
        let meter = |label, key| Meter::of(run, label, key);
        let meters = [
            meter("Time", BudgetKey::Time),
            meter("Steps", BudgetKey::Steps),
            meter("Tokens", BudgetKey::Tokens),
        ];
        let (cost, higher_budget) = (meter("Cost", BudgetKey::Cost), higher_budget(run));
        Self { state: run.state, words, is_yours, is_doubtful, meters, cost, higher_budget }
    }

    /// The limit that is nearest.
    pub fn tightest(&self) -> Option<&Meter> {
        self.meters
            .iter()
            .chain([&self.cost])
            .filter(|meter| meter.limit.is_some())
            .max_by_key(|meter| meter.percent)
    }
}
