//! The triggers under a workflow's `on` key.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use baton_core::run::State;
use baton_core::text;
use globset::{GlobBuilder, GlobMatcher};

use super::Schedule;
use crate::Error;
use crate::yaml::{Node, same_key};

const KINDS: [&str; 5] = ["manual", "schedule", "file-watch", "git", "run-completed"];
const DEBOUNCE: Duration = Duration::from_millis(500);
const MAX_DEBOUNCE_MS: u64 = 86_400_000;
const STATUSES: [(&str, &[State]); 7] = [
    ("completed", &[State::Completed]),
    ("failed", &[State::Failed]),
    ("interrupted", &[State::Interrupted]),
    ("aborted", &[State::Aborted]),
    ("any", &[State::Completed, State::Failed, State::Interrupted, State::Aborted]),
    ("success", &[State::Completed]),
    ("failure", &[State::Failed]),
];

#[derive(Clone, Debug)]
pub enum Trigger {
    Schedule(Schedule),
    FileWatch {
        paths: Patterns,
        debounce: Duration,
    },
    /// A new commit on a matching branch, or on any branch if there are no patterns.
    Commit {
        branches: Option<Patterns>,
    },
    /// The end of a run of a listed workflow or, if none is listed, of any run but this one's.
    RunCompleted {
        workflows: Vec<String>,
        states: Vec<State>,
    },
}

/// Shows every setting that decides when the trigger fires. The daemon uses this text as a key.
impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Schedule(schedule) => write!(f, "schedule {}", schedule.lines().join(" | ")),
            Self::FileWatch { paths, .. } => write!(f, "file-watch {paths}"),
            Self::Commit { branches: None } => f.write_str("git commit"),
            Self::Commit { branches: Some(branches) } => write!(f, "git commit on {branches}"),
            Self::RunCompleted { workflows, states } => {
                let states: Vec<_> = states.iter().map(State::to_string).collect();
                let of = if workflows.is_empty() { "any".into() } else { workflows.join(" ") };
                write!(f, "run-completed {of} ({})", states.join(", "))
            }
        }
    }
}

/// Globs, in which only `**` crosses a slash.
#[derive(Clone, Debug)]
pub struct Patterns(Vec<GlobMatcher>);

impl Patterns {
    fn read(node: Node<'_>) -> Result<Self, Error> {
        let pattern = |node: Node<'_>| {
            let glob = node.text()?.trim().trim_start_matches("./");
            let invalid = |why: &dyn fmt::Display| {
                let problem = format!("`{}` can't be watched: {why}", text::gist(glob, 60));
                node.invalid(problem, "write a pattern within the project, like \"src/**/*.rs\"")
            };
            if glob.starts_with(['/', '~']) || glob.split('/').any(|step| step == "..") {
                return Err(invalid(&"it leaves the project"));
            } else if glob.starts_with('!') {
                return Err(invalid(&"a pattern can't exclude"));
            }
            let glob = match glob {
                "" | "." => "**".to_owned(),
                folder if folder.ends_with('/') => format!("{folder}**"),
                _ => glob.to_owned(),
            };
            let built = GlobBuilder::new(&glob).literal_separator(true).build();
            Ok(built.map_err(|error| invalid(error.kind()))?.compile_matcher())
        };
        node.one_or_more()?.into_iter().map(pattern).collect::<Result<_, _>>().map(Self)
    }

    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        self.0.iter().any(|glob| glob.is_match(&path))
    }

    pub fn globs(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|matcher| matcher.glob().glob())
    }
}

impl fmt::Display for Patterns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.globs().collect::<Vec<_>>().join(" "))
    }
}

/// `on` is a word, a map or a list of either, and each kind has one entry or a list of them.
pub(super) fn read(on: Node<'_>, warnings: &mut Vec<String>) -> Result<Vec<Trigger>, Error> {
    let (mut triggers, mut schedule) = (Vec::new(), Schedule::default());
    let kinds: Vec<_> =
        on.one_or_more()?.into_iter().map(Node::entries).collect::<Result<_, _>>()?;
    for (key, node) in kinds.into_iter().flatten() {
        let Some(kind) = KINDS.into_iter().find(|kind| same_key(kind, key)) else {
            warnings.push(node.unsupported_warning(key, &KINDS));
            continue;
        };
        for entry in node.one_or_more()? {
            match kind {
                "schedule" => schedule.add(cron(entry, warnings)?)?,
                "file-watch" => triggers.push(file_watch(entry, warnings)?),
                "git" => triggers.extend(git(entry, warnings)?),
                "run-completed" => triggers.push(run_completed(entry, warnings)?),
                _ => {}
            }
        }
    }
    if !schedule.lines().is_empty() {
        triggers.insert(0, Trigger::Schedule(schedule));
    }
    Ok(triggers)
}

fn cron<'a>(entry: Node<'a>, warnings: &mut Vec<String>) -> Result<Node<'a>, Error> {
    let [cron] =
        if entry.is_text() { [Some(entry)] } else { entry.known_fields(["cron"], warnings)? };
    cron.ok_or_else(|| entry.invalid("a schedule needs a cron line", "add `- cron: \"0 3 * * *\"`"))
}

fn file_watch(entry: Node<'_>, warnings: &mut Vec<String>) -> Result<Trigger, Error> {
    let [paths, debounce] = entry.known_fields(["paths", "debounce_ms"], warnings)?;
    let paths = paths
        .ok_or_else(|| entry.invalid("file-watch needs paths", "add `paths: [\"src/**\"]`"))?;
    let milliseconds = |node: Node<'_>| {
        let count = node.text()?.trim().replace('_', "").parse().ok();
        let problem = "debounce_ms needs milliseconds, up to a day";
        let length = count.filter(|count| *count <= MAX_DEBOUNCE_MS).map(Duration::from_millis);
        length.ok_or_else(|| node.invalid(problem, "write digits, like 2000"))
    };
    let debounce = debounce.map_or(Ok(DEBOUNCE), milliseconds)?;
    Ok(Trigger::FileWatch { paths: Patterns::read(paths)?, debounce })
}

/// Parses a `git` trigger. Returns `None` if it names only events that are not supported.
fn git(entry: Node<'_>, warnings: &mut Vec<String>) -> Result<Option<Trigger>, Error> {
    let [events, branch] = entry.known_fields(["events", "branch"], warnings)?;
    let mut commits = events.is_none();
    for event in events.map_or(Ok(Vec::new()), Node::one_or_more)? {
        match event.text()? {
            word if same_key("commit", word) => commits = true,
            word => warnings.push(event.unsupported_warning(word, &["commit"])),
        }
    }
    let branches = branch.map(Patterns::read).transpose()?;
    Ok(commits.then_some(Trigger::Commit { branches }))
}

fn run_completed(entry: Node<'_>, warnings: &mut Vec<String>) -> Result<Trigger, Error> {
    let [workflow, status] = entry.known_fields(["workflow", "status"], warnings)?;
    let mut states = Vec::new();
    for status in status.map_or(Ok(Vec::new()), Node::one_or_more)? {
        states.extend(status.choice(&STATUSES)?);
    }
    if states.is_empty() {
        states.push(State::Completed);
    }
    Ok(Trigger::RunCompleted { workflows: workflow.map_or(Ok(Vec::new()), Node::texts)?, states })
}
