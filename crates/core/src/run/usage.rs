//! What a run has used, and what it may use.

use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredUsage", into = "StoredUsage")]
pub struct Usage {
    /// The agent's working time, without the person's turns, waits, pauses and take-overs.
    pub active_ms: u64,
    /// Tool calls, subagents' included.
    pub steps: u64,
    /// Input, cache writes and output, subagents' included. Cache reads repeat what was counted.
    pub tokens: u64,
    /// As far as engines have reported it.
    pub cost_usd: f64,
    /// Some of the work was done by an engine that reports no cost.
    pub is_cost_unknown: bool,
}

/// An unknown cost is `null`, with the part that is known beside it.
#[derive(Serialize, Deserialize)]
struct StoredUsage {
    active_ms: u64,
    steps: u64,
    tokens: u64,
    cost_usd: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reported_cost_usd: Option<f64>,
}

impl From<Usage> for StoredUsage {
    fn from(Usage { active_ms, steps, tokens, cost_usd, is_cost_unknown }: Usage) -> Self {
        let reported_cost_usd = is_cost_unknown.then_some(cost_usd);
        let cost_usd = (!is_cost_unknown).then_some(cost_usd);
        Self { active_ms, steps, tokens, cost_usd, reported_cost_usd }
    }
}

impl From<StoredUsage> for Usage {
    fn from(stored: StoredUsage) -> Self {
        let StoredUsage { active_ms, steps, tokens, cost_usd, reported_cost_usd } = stored;
        Self {
            active_ms,
            steps,
            tokens,
            cost_usd: reported_cost_usd.or(cost_usd).unwrap_or_default(),
            is_cost_unknown: reported_cost_usd.is_some(),
        }
    }
}

impl Usage {
    pub fn active(&self) -> Duration {
        Duration::from_millis(self.active_ms)
    }

    /// In the unit of that key's limit.
    pub fn of(&self, key: BudgetKey) -> u64 {
        match key {
            BudgetKey::Time => self.active_ms,
            BudgetKey::Steps => self.steps,
            BudgetKey::Tokens => self.tokens,
            // A sum that is the limit but for a float's error has reached it.
            BudgetKey::Cost => (self.cost_usd * 100.0 + 1e-6) as u64,
        }
    }

    /// `$1.20`, `unknown`, or `unknown, over $1.20`. `None` while nothing has been spent.
    pub fn cost(&self) -> Option<String> {
        let dollars = self.cost_usd;
        match self.is_cost_unknown {
            false => (dollars > 0.0).then(|| format!("${dollars:.2}")),
            true if dollars < 0.005 => Some("unknown".into()),
            true => Some(format!("unknown, over ${dollars:.2}")),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.active_ms = self.active_ms.saturating_add(more.active_ms);
        self.steps = self.steps.saturating_add(more.steps);
        self.tokens = self.tokens.saturating_add(more.tokens);
        self.cost_usd += more.cost_usd;
        self.is_cost_unknown |= more.is_cost_unknown;
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = text::count(self.steps as usize, "step");
        write!(f, "{}, {steps}, {} tokens", text::duration(self.active()), self.tokens)?;
        let label = if self.is_cost_unknown { "cost " } else { "" };
        self.cost().iter().try_for_each(|cost| write!(f, ", {label}{cost}"))
    }
}

/// Limits on a run's whole life. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    pub time_ms: Option<u64>,
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
    /// In cents.
    #[serde(default, rename = "cost_usd", with = "dollars")]
    pub cost: Option<u64>,
}

/// Writes cents as dollars, as a run's usage has them.
mod dollars {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(cents: &Option<u64>, to: S) -> Result<S::Ok, S::Error> {
        cents.map(|cents| cents as f64 / 100.0).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<u64>, D::Error> {
        Ok(Option::<f64>::deserialize(from)?.map(|dollars| (dollars * 100.0).round() as u64))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BudgetKey {
    Time,
    Steps,
    Tokens,
    Cost,
}

impl BudgetKey {
    pub const ALL: [Self; 4] = [Self::Time, Self::Steps, Self::Tokens, Self::Cost];

    /// An amount as `--budget` takes it.
    pub fn amount(self, amount: u64) -> String {
        match self {
            Self::Time => text::duration(Duration::from_millis(amount)),
            Self::Steps | Self::Tokens => amount.to_string(),
            Self::Cost => format!("{}.{:02}", amount / 100, amount % 100),
        }
    }

    /// An amount in a sentence.
    pub fn words(self, amount: u64) -> String {
        format!("{}{}", if self == Self::Cost { "$" } else { "" }, self.amount(amount))
    }
}

impl fmt::Display for BudgetKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Time => "time",
            Self::Steps => "steps",
            Self::Tokens => "tokens",
            Self::Cost => "cost",
        })
    }
}

impl Budget {
    pub fn limit(&self, key: BudgetKey) -> Option<u64> {
        match key {
            BudgetKey::Time => self.time_ms,
            BudgetKey::Steps => self.steps,
            BudgetKey::Tokens => self.tokens,
            BudgetKey::Cost => self.cost,
        }
    }

    pub fn left(&self, key: BudgetKey, usage: &Usage) -> Option<u64> {
        Some(self.limit(key)?.saturating_sub(usage.of(key)))
    }

    /// Twice a limit, as `--budget` takes it.
    pub fn doubled(&self, key: BudgetKey) -> String {
        key.amount(self.limit(key).unwrap_or_default().saturating_mul(2))
    }

    /// The first of `keys` that has nothing left.
    pub fn spent(&self, keys: &[BudgetKey], usage: &Usage) -> Option<BudgetKey> {
        keys.iter().copied().find(|&key| self.left(key, usage) == Some(0))
    }

    /// `1h20m, 40 steps`, or `None` where nothing is limited.
    pub fn describe_left(&self, usage: &Usage) -> Option<String> {
        let part = |key: BudgetKey| {
            let left = key.words(self.left(key, usage)?);
            Some(if matches!(key, BudgetKey::Time | BudgetKey::Cost) {
                left
            } else {
                format!("{left} {key}")
            })
        };
        let parts: Vec<String> = BudgetKey::ALL.into_iter().filter_map(part).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}
