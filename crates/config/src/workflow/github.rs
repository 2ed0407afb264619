//! Reading one set of filters of `on.github`.

use std::fmt;

use baton_core::forge::RepoName;
use baton_core::forge_event::{Action, EventKind};
use baton_core::text;

use super::github_filters::{ANY_BOT, ForgeTrigger, Login, Ownership};
use super::{Patterns, Problems};
use crate::Error;
use crate::yaml::{Node, same_key};

/// The trigger's key under `on`, the `type` of its events, and its name among added features.
pub const GITHUB: &str = "github";

const KEYS: [&str; 16] = [
    "repos",
    "actions",
    "types",
    "labels",
    "assignee",
    "mentions",
    "on",
    "reviewer",
    "branches",
    "workflows",
    "conclusions",
    "from",
    "from_not",
    "from_bot",
    "if",
    "coalesce",
];
const OWNERSHIP: [(&str, Ownership); 2] =
    [("my-issue", Ownership::MyIssue), ("my-pr", Ownership::MyPullRequest)];
const FAILURES: [&str; 3] = ["failure", "timed_out", "startup_failure"];
const CONCLUSIONS: [&str; 9] = [
    "failure",
    "timed_out",
    "startup_failure",
    "success",
    "cancelled",
    "skipped",
    "neutral",
    "stale",
    "action_required",
];

/// The event that a key under `on` or `on.github` names.
pub(super) fn event_kind(key: &str) -> Option<EventKind> {
    EventKind::ALL.into_iter().find(|kind| same_key(&kind.to_string(), key))
}

/// The keys under `on.github`, each with its sets of filters.
pub(super) fn events(github: Node<'_>) -> Result<Vec<(&str, Node<'_>)>, Error> {
    let events = each(github, Node::entries)?.concat();
    if events.is_empty() {
        return Err(github.invalid("`github` names no event", "add one, like `issues:`"));
    }
    Ok(events)
}

pub(super) fn add_unknown_event(node: Node<'_>, key: &str, problems: &mut Problems) {
    let names = EventKind::ALL.map(|kind| kind.to_string());
    let names = names.each_ref().map(String::as_str);
    problems.add_unknown_trigger(node, key, &names);
}

fn has_filter(event: EventKind, key: &str) -> bool {
    match key {
        "actions" | "types" => event != EventKind::Push,
        "labels" | "assignee" | "mentions" | "on" => event.has_issue(),
        "reviewer" => event == EventKind::PullRequest,
        "branches" => event == EventKind::PullRequest || !event.has_issue(),
        "workflows" | "conclusions" => event == EventKind::WorkflowRun,
        _ => true,
    }
}

/// An event's actions: those that polling sees, and the names of those that it does not.
fn actions_of(event: EventKind) -> (Vec<Action>, &'static str) {
    use Action::*;
    let shared = [Opened, Closed, Reopened, Labeled, Unlabeled, Assigned, Unassigned];
    let shared = [&shared[..], &[Locked, Unlocked, Milestoned, Demilestoned]].concat();
    match event {
        EventKind::Issues => (shared, "edited deleted transferred pinned unpinned typed untyped"),
        EventKind::PullRequest => {
            let own = [ReviewRequested, ReviewRequestRemoved, ReadyForReview, ConvertedToDraft];
            let unseen = "edited enqueued dequeued auto_merge_enabled auto_merge_disabled";
            ([&shared[..], &own, &[Synchronize]].concat(), unseen)
        }
        EventKind::IssueComment | EventKind::PullRequestReviewComment => {
            (vec![Created], "edited deleted")
        }
        EventKind::PullRequestReview => (vec![Submitted], "edited dismissed"),
        EventKind::WorkflowRun => (vec![Completed], "requested in_progress"),
        EventKind::Push => (Vec::new(), ""),
    }
}

impl ForgeTrigger {
    /// Whatever is wrong with the set is a block in `problems`.
    pub(super) fn read(event: EventKind, set: Node<'_>, problems: &mut Problems) -> Self {
        let mut trigger = Self { event, ..Self::default() };
        let fields = problems.limits(Some(set), KEYS);
        let Some(fields) = problems.or_block(fields) else { return trigger };
        let mut warnings = Vec::new();
        for (key, node) in KEYS.into_iter().zip(fields) {
            problems.or_block(
                node.map_or(Ok(()), |node| trigger.read_filter(key, node, &mut warnings)),
            );
        }
        problems.warnings.extend(warnings);
        if event == EventKind::WorkflowRun && trigger.conclusions.is_empty() {
            trigger.conclusions = FAILURES.map(String::from).into();
        }
        trigger
    }

    fn read_filter(
        &mut self,
        key: &str,
        node: Node<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        let event = self.event;
        if !has_filter(event, key) {
            let own: Vec<_> = KEYS.into_iter().filter(|key| has_filter(event, key)).collect();
            let fix = format!("its filters are {}", own.join(", "));
            return Err(node.invalid(format_args!("`{event}` can't have the filter `{key}`"), fix));
        }
        match key {
            "repos" => self.repos = each(node, repo)?,
            "actions" | "types" if !self.actions.is_empty() => {
                return Err(node.invalid("`actions` and `types` are one filter", "keep one"));
            }
            "actions" | "types" => self.actions = actions(event, node, warnings)?,
            "labels" => self.labels = each(node, Node::trimmed)?,
            "assignee" => self.assignee = each(node, login)?,
            "mentions" => self.mentions = each(node, login_or_team)?,
            "on" => self.on = each(node, |node| ownership(event, node))?,
            "reviewer" => self.reviewer = each(node, login)?,
            "branches" => self.branches = Some(Patterns::read(node)?),
            "workflows" => self.workflows = each(node, Node::trimmed)?,
            "conclusions" => self.conclusions = each(node, conclusion)?,
            "from" => self.from = each(node, login)?,
            "from_not" => self.from_not = each(node, login)?,
            "from_bot" => self.from_bot = each(node, bot)?,
            _ => {}
        }
        Ok(())
    }
}

fn each<'a, T>(
    node: Node<'a>,
    read: impl Fn(Node<'a>) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    node.one_or_more()?.into_iter().map(read).collect()
}

fn repo(node: Node<'_>) -> Result<RepoName, Error> {
    RepoName::parse(node.text()?.trim())
        .ok_or_else(|| node.invalid("that is no repository's name", "write OWNER/NAME"))
}

/// An action that polling can't see gets a warning, unless it leaves nothing to fire for.
fn actions(
    event: EventKind,
    list: Node<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Action>, Error> {
    let (seen, unseen) = actions_of(event);
    let names: Vec<_> = seen.iter().map(Action::to_string).collect();
    let choices: Vec<_> = names.iter().map(String::as_str).zip(seen).collect();
    let (mut actions, mut dead) = (Vec::new(), Vec::new());
    for node in list.one_or_more()? {
        let written = node.text()?;
        match unseen.split(' ').find(|name| same_key(name, written)) {
            Some(name) => dead.push(format!("`{name}`")),
            None => actions.push(node.choice(&choices)?),
        }
    }
    let problem = format!("polling can't see {} of `{event}`", dead.join(" or "));
    if actions.is_empty() {
        return Err(list.invalid(problem, format!("it sees {}", names.join(", "))));
    } else if !dead.is_empty() {
        warnings.push(format!("{}: {problem}, so only the other actions fire", list.origin()));
    }
    Ok(actions)
}

fn conclusion(node: Node<'_>) -> Result<String, Error> {
    node.choice(&CONCLUSIONS.map(|name| (name, name))).map(String::from)
}

fn ownership(event: EventKind, node: Node<'_>) -> Result<Ownership, Error> {
    let choices = match event {
        EventKind::Issues => &OWNERSHIP[..1],
        EventKind::IssueComment => &OWNERSHIP,
        _ => &OWNERSHIP[1..],
    };
    node.choice(choices)
}

fn login(node: Node<'_>) -> Result<Login, Error> {
    login_with(node, "-_.")
}

fn login_or_team(node: Node<'_>) -> Result<Login, Error> {
    login_with(node, "-_./")
}

fn login_with(node: Node<'_>, punctuation: &str) -> Result<Login, Error> {
    let name = node.text()?.trim().trim_start_matches('@');
    let plain = name.trim_end_matches("[bot]");
    let is_valid = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    if plain.is_empty() || !plain.chars().all(is_valid) {
        let problem = format!("`{}` is no user's name", text::gist(name, 40));
        return Err(node.invalid(problem, "write a login, a list of them, or me"));
    }
    Ok(if name.eq_ignore_ascii_case("me") { Login::Me } else { Login::Named(name.to_owned()) })
}

fn bot(node: Node<'_>) -> Result<Login, Error> {
    if node.text()?.trim() == ANY_BOT { Ok(Login::Named(ANY_BOT.into())) } else { login(node) }
}

impl fmt::Display for ForgeTrigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn list(items: &[impl ToString]) -> String {
            items.iter().map(ToString::to_string).collect::<Vec<_>>().join(" | ")
        }
        let on = OWNERSHIP.iter().filter(|(_, it)| self.on.contains(it)).map(|(name, _)| name);
        let filters = [
            ("repos", list(&self.repos)),
            ("actions", list(&self.actions)),
            ("labels", list(&self.labels)),
            ("assignee", list(&self.assignee)),
            ("mentions", list(&self.mentions)),
            ("on", list(&Vec::from_iter(on))),
            ("reviewer", list(&self.reviewer)),
            ("branches", list(self.branches.as_slice())),
            ("workflows", list(&self.workflows)),
            ("conclusions", list(&self.conclusions)),
            ("from", list(&self.from)),
            ("from_not", list(&self.from_not)),
            ("from_bot", list(&self.from_bot)),
        ];
        let given = filters.iter().filter(|(_, values)| !values.is_empty());
        let given: Vec<_> = given.map(|(key, values)| format!("{key}: {values}")).collect();
        write!(f, "{GITHUB} {}", self.event)?;
        if given.is_empty() { Ok(()) } else { write!(f, " ({})", given.join(", ")) }
    }
}
