//! One set of filters of `on.github`, and which events pass it.

use std::fmt;

use baton_core::forge::RepoName;
use baton_core::forge_event::{Action, EventKind, ForgeEvent};
use serde::{Deserialize, Serialize};

use super::Patterns;

pub(super) const ANY_BOT: &str = "*";

/// Every filter has to hold, each for any one of its values. An empty one always holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ForgeTrigger {
    pub event: EventKind,
    /// Without any, that of the remote `origin`.
    pub repos: Vec<RepoName>,
    pub conclusions: Vec<String>,
    pub(super) actions: Vec<Action>,
    pub(super) labels: Vec<String>,
    pub(super) assignee: Vec<Login>,
    pub(super) mentions: Vec<Login>,
    pub(super) on: Vec<Ownership>,
    pub(super) reviewer: Vec<Login>,
    pub(super) branches: Option<Patterns>,
    pub(super) workflows: Vec<String>,
    pub(super) from: Vec<Login>,
    pub(super) from_not: Vec<Login>,
    pub(super) from_bot: Vec<Login>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Login {
    Me,
    Named(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Ownership {
    MyIssue,
    MyPullRequest,
}

/// What a forge says of an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccountType {
    Person,
    Bot,
    /// On Gitea a bot is mostly an ordinary account.
    PersonOrBot,
}

impl Login {
    fn name<'a>(&'a self, me: Option<&'a str>) -> Option<&'a str> {
        match self {
            Self::Me => me,
            Self::Named(name) => Some(name),
        }
    }
}

impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name(None).unwrap_or("me"))
    }
}

impl ForgeTrigger {
    /// Whether it can only be judged with the signed-in user's name.
    pub fn needs_me(&self) -> bool {
        let Self { assignee, mentions, reviewer, from, from_not, from_bot, .. } = self;
        let lists = [assignee, mentions, reviewer, from, from_not, from_bot];
        !self.on.is_empty() || lists.iter().any(|list| list.contains(&Login::Me))
    }

    /// Whether an event of one of its repositories passes. `me` is the signed-in user.
    pub fn matches(&self, event: &ForgeEvent, actor: AccountType, me: Option<&str>) -> bool {
        let has_person = |logins: &[Login], changed: &Option<String>, all: &[String]| {
            let people = if changed.is_some() { changed.as_slice() } else { all };
            holds(logins, |login| people.iter().any(|person| is_named(login, person, me)))
        };
        // The label that was put on, so that a second one does not fire for the first again.
        let labels = if event.label.is_some() { event.label.as_slice() } else { &event.labels };
        let branch = event.base.as_ref().or(event.branch.as_ref());
        self.event == event.event
            && holds(&self.actions, |action| Some(*action) == event.action)
            && holds(&self.labels, |wanted| labels.iter().any(|it| is_same(it, wanted)))
            && has_person(&self.assignee, &event.assignee, &event.assignees)
            && has_person(&self.reviewer, &event.reviewer, &event.reviewers)
            && holds(&self.mentions, |it| it.name(me).is_some_and(|name| mentions(event, name)))
            && holds(&self.on, |ownership| is_owned(event, *ownership, me))
            && self.branches.iter().all(|globs| branch.is_some_and(|it| globs.matches(it)))
            && holds(&self.workflows, |it| event.resource.workflow.iter().any(|w| is_same(w, it)))
            && holds(&self.conclusions, |it| event.conclusion.as_ref() == Some(it))
            && self.admits(&event.actor, actor, me)
    }

    /// Whether `from` or `from_bot` has this very account, which then needs no write access.
    pub fn names(&self, login: &str, account: AccountType, me: Option<&str>) -> bool {
        let as_person = self.from.iter().any(|it| is_named(it, login, me));
        let as_bot = self.from_bot.iter().any(|it| is_named_bot(it, login, me));
        // On GitHub anybody could take a bot's name, without its `[bot]`.
        (as_person && account != AccountType::Bot) || (as_bot && account != AccountType::Person)
    }

    fn admits(&self, actor: &str, account: AccountType, me: Option<&str>) -> bool {
        let is_excluded = self.from_not.iter().any(|it| is_named_bot(it, actor, me));
        let unnamed_pass = match account {
            AccountType::Bot => self.from_bot.contains(&Login::Named(ANY_BOT.into())),
            // A set that speaks only of bots is for them alone.
            _ => self.from.is_empty() && (self.from_bot.is_empty() || !self.from_not.is_empty()),
        };
        !is_excluded && (unnamed_pass || self.names(actor, account, me))
    }
}

fn holds<T>(values: &[T], is_met: impl FnMut(&T) -> bool) -> bool {
    values.is_empty() || values.iter().any(is_met)
}

fn is_same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

fn is_named(login: &Login, account: &str, me: Option<&str>) -> bool {
    login.name(me).is_some_and(|name| name.eq_ignore_ascii_case(account))
}

/// With or without GitHub's `[bot]` at its end.
fn is_named_bot(login: &Login, account: &str, me: Option<&str>) -> bool {
    let plain = |name: &str| name.trim_end_matches("[bot]").to_lowercase();
    login.name(me).is_some_and(|name| plain(name) == plain(account))
}

fn is_owned(event: &ForgeEvent, ownership: Ownership, me: Option<&str>) -> bool {
    event.resource.is_pull_request == (ownership == Ownership::MyPullRequest)
        && event.resource.author.as_ref().is_some_and(|author| is_named(&Login::Me, author, me))
}

/// Whether the event's own text has `@name` as a whole word. A comment's title is its issue's.
fn mentions(event: &ForgeEvent, name: &str) -> bool {
    let has_own_title = matches!(event.event, EventKind::Issues | EventKind::PullRequest);
    let title = if has_own_title { &event.title } else { "" };
    let text = format!("{title}\n{}", event.body).to_lowercase();
    let is_in_name = |c: char| c.is_alphanumeric() || "-_/".contains(c);
    let mention = format!("@{}", name.trim_end_matches("[bot]").to_lowercase());
    text.match_indices(&mention).any(|(start, _)| {
        // A name on Gitea can have a dot, but not at its end.
        let after = &text[start + mention.len()..];
        !text[..start].ends_with(is_in_name)
            && !after.strip_prefix('.').unwrap_or(after).starts_with(is_in_name)
    })
}
