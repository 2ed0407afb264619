//! What a run has used, and what it may use.

use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The agent's working time, without the person's turns, waits, pauses and take-overs.
    pub active_ms: u64,
    /// Tool calls, subagents' included.
    pub steps: u64,
    /// Input, cache writes and output, subagents' included. Cache reads repeat what was counted.
    pub tokens: u64,
    pub cost_usd: f64,
}

impl Usage {
    pub fn active(&self) -> Duration {
        Duration::from_millis(self.active_ms)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.active_ms = self.active_ms.saturating_add(more.active_ms);
        self.steps = self.steps.saturating_add(more.steps);
        self.tokens = self.tokens.saturating_add(more.tokens);
        self.cost_usd += more.cost_usd;
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = text::count(self.steps as usize, "step");
        write!(f, "{}, {steps}, {} tokens", text::duration(self.active()), self.tokens)?;
        if self.cost_usd > 0.0 {
            write!(f, ", ${:.2}", self.cost_usd)?;
        }
        Ok(())
    }
}

/// Limits on a run's whole life. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    pub time_ms: Option<u64>,
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BudgetKey {
    Time,
    Steps,
    Tokens,
}

impl BudgetKey {
    pub const ALL: [Self; 3] = [Self::Time, Self::Steps, Self::Tokens];

    /// An amount as `--budget` takes it.
    pub fn amount(self, amount: u64) -> String {
        match self {
            Self::Time => text::duration(Duration::from_millis(amount)),
            Self::Steps | Self::Tokens => amount.to_string(),
        }
    }
}

impl fmt::Display for BudgetKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Time => "time",
            Self::Steps => "steps",
            Self::Tokens => "tokens",
        })
    }
}

impl Budget {
    pub fn limit(&self, key: BudgetKey) -> Option<u64> {
        match key {
            BudgetKey::Time => self.time_ms,
            BudgetKey::Steps => self.steps,
            BudgetKey::Tokens => self.tokens,
        }
    }

    pub fn left(&self, key: BudgetKey, usage: &Usage) -> Option<u64> {
        let used = match key {
            BudgetKey::Time => usage.active_ms,
            BudgetKey::Steps => usage.steps,
            BudgetKey::Tokens => usage.tokens,
        };
        Some(self.limit(key)?.saturating_sub(used))
    }

    /// The first of `keys` that has nothing left.
    pub fn spent(&self, keys: &[BudgetKey], usage: &Usage) -> Option<BudgetKey> {
        keys.iter().copied().find(|&key| self.left(key, usage) == Some(0))
    }

    /// `1h20m, 40 steps`, or `None` where nothing is limited.
    pub fn describe_left(&self, usage: &Usage) -> Option<String> {
        let part = |key: BudgetKey| {
            let left = key.amount(self.left(key, usage)?);
            Some(if key == BudgetKey::Time { left } else { format!("{left} {key}") })
        };
        let parts: Vec<String> = BudgetKey::ALL.into_iter().filter_map(part).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}
