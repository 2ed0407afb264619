//! A git command of the run, read from the trace that it left, and the refs that it can change.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;
use baton_workspace::{MadeThere, RefName};
use serde::Deserialize;

/// How much of a trace is read. What the command is comes first.
const MAX_BYTES: u64 = 4 << 20;

/// The verbs that move the branch which their working copy is on.
const MOVE_HEAD: [&str; 8] =
    ["am", "cherry-pick", "commit", "merge", "pull", "rebase", "reset", "revert"];
/// The quick verbs that change the refs which they name.
const MOVE_NAMED: [&str; 7] =
    ["branch", "checkout", "replace", "switch", "symbolic-ref", "tag", "update-ref"];

/// A line in git's trace2 event format.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum TraceEvent {
    Start { argv: Vec<String> },
    Alias { argv: Vec<String> },
    CmdName { name: String },
    DefRepo { worktree: PathBuf },
    Atexit,
}

#[derive(Debug, Default)]
pub struct GitCommand {
    verb: String,
    words: Vec<String>,
    /// The top of the working copy that it ran in.
    pub worktree: Option<PathBuf>,
    pub has_exited: bool,
}

/// What happened to a ref.
pub struct RefChange<'a> {
    pub name: &'a RefName,
    pub now: Option<&'a CommitId>,
    /// The working copy that is on it.
    pub checked_out_in: Option<&'a Path>,
    /// For each working copy of which git's logs tell, whether it moved the branch while on it.
    pub made_in: BTreeMap<&'a Path, MadeThere>,
    pub followed_a_rebase: bool,
}

impl GitCommand {
    pub fn read(trace: &Path) -> Option<Self> {
        let lines = BufReader::new(File::open(trace).ok()?.take(MAX_BYTES)).split(b'\n');
        let mut command = Self::default();
        for line in lines.map_while(Result::ok) {
            match serde_json::from_str(&String::from_utf8_lossy(&line)) {
                Ok(TraceEvent::Start { argv } | TraceEvent::Alias { argv }) => {
                    command.words.extend(argv);
                }
                Ok(TraceEvent::CmdName { name }) => command.verb = name,
                Ok(TraceEvent::DefRepo { worktree }) => {
                    command.worktree.get_or_insert(worktree);
                }
                Ok(TraceEvent::Atexit) => command.has_exited = true,
                Err(_) => {}
            }
        }
        Some(command)
    }

    /// Whether this command, which ran when the ref changed, can have been what changed it.
    pub fn can_cause(&self, change: &RefChange<'_>) -> bool {
        let (verb, name) = (self.verb.as_str(), change.name);
        let here = self.worktree.as_deref();
        let made_here = here.and_then(|here| change.made_in.get(here));
        if made_here.is_none_or(|made| *made == MadeThere::None)
            && change.made_in.values().any(|made| *made == MadeThere::All)
        {
            return false;
        }
        // A fetch is slow, and only writes to what follows a colon.
        let targets = self.words.iter().filter_map(|word| match word.rsplit_once(':') {
            Some((_, target)) if verb == "fetch" => Some(target),
            _ => MOVE_NAMED.contains(&verb).then_some(word.as_str()),
        });
        if matches!(verb, "fast-import" | "receive-pack")
            || verb == "update-ref" && self.has(&["--stdin"])
            || targets.into_iter().any(|word| stands_for(word, name))
        {
            return true;
        }
        if matches!(name, RefName::Stash(_)) {
            let drops = self.has(&["pop", "drop", "clear", "branch"]);
            return match change.now {
                Some(_) => verb == "stash" && !self.has(&["list", "show"]),
                None => {
                    verb == "stash" && drops || verb == "reflog" && self.has(&["expire", "delete"])
                }
            };
        }
        if name.branch().is_none() {
            let fetches = change.now.is_some() || self.has(&["--prune-tags", "-P", "-pP", "-Pp"]);
            return verb == "fetch" && fetches && name.tag().is_some()
                || name.full().starts_with(&format!("refs/{verb}/"));
        }
        // The person may have left the branch since, so that nobody is on it proves nothing.
        let is_its_own = here.is_some() && change.checked_out_in == here
            || verb == "rebase" && change.followed_a_rebase
            || made_here.map_or(change.checked_out_in.is_none(), |made| *made != MadeThere::None);
        match verb {
            "branch" => is_its_own && change.now.is_none() && self.has(&["-m", "-M", "--move"]),
            "update-ref" => is_its_own && self.has(&["HEAD"]),
            _ => is_its_own && change.now.is_some() && MOVE_HEAD.contains(&verb),
        }
    }

    /// Whether this command can have changed the setting `key` in the repository's config.
    pub fn can_set(&self, key: &str) -> bool {
        let section = key.rsplit_once('.').map_or(key, |(section, _)| section);
        let names = |name: &str| self.words.iter().any(|word| word.eq_ignore_ascii_case(name));
        match self.verb.as_str() {
            "config" => {
                let only_reads = self.words.last().is_some_and(|it| it.eq_ignore_ascii_case(key))
                    && !self.has(&["--unset", "--unset-all", "unset"]);
                names(key) && !only_reads || names(section)
            }
            "remote" => {
                section.strip_prefix("remote.").is_some_and(names)
                    && !self.has(&["show", "get-url", "update", "prune"])
            }
            _ => false,
        }
    }

    fn has(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }
}

/// Whether an argument is the ref's name, ends in it as `-Bfix` and `origin/fix` do, or matches it.
fn stands_for(word: &str, name: &RefName) -> bool {
    let full = name.full();
    let short = name.branch().or(name.tag()).or(full.strip_prefix("refs/")).unwrap_or(full);
    let is_prefix =
        |start: &str| start.is_empty() || start.ends_with('/') || start.starts_with('-');
    word.strip_suffix(short).is_some_and(is_prefix)
        || word.starts_with("@{-")
        || word
            .split_once('*')
            .is_some_and(|(start, _)| start.starts_with("refs/") && full.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_blamed_only_for_what_it_can_do() {
        let id = CommitId("1".repeat(40));
        let named = |name: &str| RefName::Ref(name.into());
        let (main, fix) = (named("refs/heads/main"), named("refs/heads/fix"));
        let (tag, stash) = (named("refs/tags/v1"), RefName::Stash(id.clone()));
        let cases = [
            ("branch -D fix", &fix, None, true),
            ("branch --show-current", &fix, None, false),
            ("checkout -Bfix", &fix, Some(&id), true),
            ("fetch . +main:fix", &fix, Some(&id), true),
            ("fetch origin main:fix", &main, Some(&id), false),
            ("fetch -p origin refs/heads/*:refs/heads/*", &fix, None, true),
            ("fetch origin main", &main, Some(&id), false),
            ("rebase main", &main, Some(&id), false),
            ("fetch --prune-tags", &tag, None, true),
            ("commit --amend", &fix, Some(&id), true),
            ("commit --amend", &fix, None, false),
            ("commit --amend", &main, Some(&id), false),
            ("diff main", &main, Some(&id), false),
            ("update-ref --stdin", &tag, None, true),
            ("stash pop", &stash, None, true),
            ("stash push", &stash, None, false),
            ("stash list", &stash, Some(&id), false),
            ("reflog expire --all", &stash, None, true),
        ];
        for (line, name, now, expected) in cases {
            let words: Vec<String> = line.split(' ').map(Into::into).collect();
            let (verb, worktree) = (words[0].clone(), Some("/run".into()));
            let command = GitCommand { verb, words, worktree, has_exited: true };
            let checked_out_in = (*name == main).then_some(Path::new("/checkout"));
            let change = RefChange {
                name,
                now,
                checked_out_in,
                made_in: BTreeMap::new(),
                followed_a_rebase: false,
            };
            assert_eq!(command.can_cause(&change), expected, "{line}, {name:?}");
        }
    }

    #[test]
    fn a_command_is_blamed_only_for_the_settings_that_it_writes() {
        for (line, key, expected) in [
            ("config core.hooksPath x", "core.hookspath", true),
            ("config --unset user.email", "user.email", true),
            ("config --remove-section user", "user.email", true),
            ("config --get user.email", "user.email", false),
            ("config user.name x", "user.email", false),
            ("remote set-url origin x", "remote.origin.url", true),
            ("remote get-url origin", "remote.origin.url", false),
        ] {
            let words: Vec<String> = line.split(' ').map(Into::into).collect();
            let command = GitCommand { verb: words[0].clone(), words, ..GitCommand::default() };
            assert_eq!(command.can_set(key), expected, "{line}");
        }
    }
}
