//! The `forge` section of the config.

use std::time::Duration;

use baton_core::forge::ForgeKind;

use crate::Error;
use crate::budget::{count_limit, dollar_limit, read_limit, time_limit};
use crate::yaml::{Node, section, set};

const INTERVAL: Duration = Duration::from_secs(30);
const KINDS: [(&str, ForgeKind); 2] = [("github", ForgeKind::GitHub), ("gitea", ForgeKind::Gitea)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ForgeConfig {
    pub kind: Option<ForgeKind>,
    /// The bots whose comments and reviews reach an agent.
    pub bots: Vec<String>,
    pub follow: FollowConfig,
    /// How often the daemon polls for the events of `on.github`.
    pub triggers_interval: Duration,
}

impl Default for ForgeConfig {
    fn default() -> Self {
        let follow = FollowConfig::default();
        Self { kind: None, bots: Vec::new(), follow, triggers_interval: INTERVAL }
    }
}

/// How a pull request is followed. The limits count from `lk pr --follow`, and `None` is no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FollowConfig {
    pub interval: Duration,
    pub rounds: Option<u64>,
    pub cost_cents: Option<u64>,
    pub tokens: Option<u64>,
}

impl Default for FollowConfig {
    fn default() -> Self {
        Self {
            interval: INTERVAL,
            rounds: Some(10),
            cost_cents: Some(2_000),
            tokens: Some(2_000_000),
        }
    }
}

impl ForgeConfig {
    pub(crate) fn apply(&mut self, node: Node<'_>) -> Result<(), Error> {
        let [kind, bots, follow, triggers] =
            section(Some(node), ["kind", "bots", "follow", "triggers"])?;
        let [interval] = section(triggers, ["interval"])?;
        set(&mut self.triggers_interval, interval, read_interval)?;
        set(&mut self.kind, kind, |node| node.choice(&KINDS).map(Some))?;
        set(&mut self.bots, bots, Node::texts)?;
        let [interval, rounds, cost, tokens] =
            section(follow, ["interval", "rounds", "cost", "tokens"])?;
        set(&mut self.follow.interval, interval, read_interval)?;
        set(&mut self.follow.rounds, rounds, |node| read_limit(node, count_limit))?;
        set(&mut self.follow.cost_cents, cost, |node| read_limit(node, dollar_limit))?;
        set(&mut self.follow.tokens, tokens, |node| read_limit(node, count_limit))
    }

    /// Whether `bots` has this login, with or without GitHub's `[bot]` at its end.
    pub fn names_bot(&self, login: &str) -> bool {
        let plain = |name: &str| name.trim_end_matches("[bot]").to_lowercase();
        self.bots.iter().any(|bot| plain(bot) == plain(login))
    }
}

fn read_interval(node: Node<'_>) -> Result<Duration, Error> {
    read_limit(node, time_limit)?
        .filter(|interval| interval.as_secs() > 0)
        .ok_or_else(|| node.invalid("it has to be a second or more", "write one, like 30s"))
}
