//! The refs that hold a person's work, and those with which Baton keeps what they have lost.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use baton_core::ids::{CommitId, RunId};
use serde::{Deserialize, Serialize};

use crate::{Result, Workspace, git};

pub const STASH_REF: &str = "refs/stash";
/// The refs under this hold what a run took from the person.
pub const LOST_REFS: &str = "refs/baton/lost";
/// The refs under this hold what was dropped during a run, as far as is known by the person.
pub const DROPPED_REFS: &str = "refs/baton/dropped";

/// Copies of a remote's refs, and the working state of git and Baton.
const NOBODYS_WORK: [&str; 7] =
    ["baton", "bisect", "original", "prefetch", "remotes", "rewritten", "worktree"];

/// A place that holds a commit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefName {
    /// A full name, such as `refs/heads/main`.
    Ref(String),
    /// An entry of the stash. Its number changes with the entries above it, so its commit names it.
    Stash(CommitId),
}

impl RefName {
    /// The place that the ref `name` is while it points at `id`. `None` if it holds nobody's work.
    pub fn of(name: &str, id: &CommitId) -> Option<Self> {
        match name {
            STASH_REF => Some(Self::Stash(id.clone())),
            _ => may_hold_work(name).then(|| Self::Ref(name.into())),
        }
    }

    pub fn full(&self) -> &str {
        match self {
            Self::Ref(name) => name,
            Self::Stash(_) => STASH_REF,
        }
    }

    pub fn branch(&self) -> Option<&str> {
        self.full().strip_prefix("refs/heads/")
    }

    pub fn tag(&self) -> Option<&str> {
        self.full().strip_prefix("refs/tags/")
    }
}

/// Whether the ref or folder of refs with this full name can hold somebody's work.
pub fn may_hold_work(name: &str) -> bool {
    let first = name.strip_prefix("refs/").and_then(|rest| rest.split('/').next());
    first.is_some_and(|first| !NOBODYS_WORK.contains(&first))
}

/// The values of each key in a repository's own config.
pub type GitConfig = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, Default)]
pub struct Refs {
    /// An annotated tag has the id of the tag itself.
    pub ids: BTreeMap<RefName, CommitId>,
    pub stash_messages: BTreeMap<CommitId, String>,
    /// Where `refs/stash` points, which is no entry once its log has expired.
    pub stash_tip: Option<CommitId>,
}

impl Workspace {
    /// Lists the refs that can hold somebody's work, and every entry of the stash.
    pub fn refs(&self) -> Result<Refs> {
        let format = "--format=%(objectname) %(refname) %(symref)";
        let listed = git::text(&self.offline(&["for-each-ref", format]).bytes()?);
        let mut refs = Refs::default();
        for (id, name) in listed.lines().filter_map(|line| line.strip_suffix(' ')?.split_once(' '))
        {
            let id = CommitId(id.into());
            match RefName::of(name, &id) {
                Some(RefName::Stash(id)) => refs.stash_tip = Some(id),
                Some(name) => drop(refs.ids.insert(name, id)),
                None => {}
            }
        }
        if refs.stash_tip.is_some() {
            let log = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs"];
            let log = self.offline(&log).args(["--ignore-missing", STASH_REF, "--"]).bytes()?;
            for (id, message) in git::text(&log).lines().filter_map(|line| line.split_once(' ')) {
                let id = CommitId(id.into());
                refs.ids.insert(RefName::Stash(id.clone()), id.clone());
                refs.stash_messages.insert(id, message.into());
            }
        }
        Ok(refs)
    }

    /// The full name of each branch that is checked out, with the working copy that is on it.
    pub fn checked_out_branches(&self) -> Result<BTreeMap<String, PathBuf>> {
        let worktrees = self.list_worktrees()?.into_iter();
        Ok(worktrees.filter_map(|it| Some((it.branch?, it.top))).collect())
    }

    /// Whether the ref's log does not end at `now`, which means that git was not what changed it.
    pub fn disagrees_with_log(&self, name: &str, now: Option<&CommitId>) -> bool {
        let log = self.common_dir().ok().and_then(|it| fs::read(it.join("logs").join(name)).ok());
        log.map(|log| git::text(&log)).is_some_and(|log| {
            let last = log.lines().last().and_then(|line| line.split(' ').nth(1));
            now.is_none_or(|now| last.is_some_and(|last| last != now.0))
        })
    }

    /// The commits that linked worktrees are on without a branch. Each goes with its worktree.
    pub fn detached_heads(&self) -> Result<Vec<CommitId>> {
        let worktrees = fs::read_dir(self.common_dir()?.join("worktrees"));
        let heads = worktrees.into_iter().flatten().flatten().map(|it| it.path().join("HEAD"));
        let heads = heads.filter_map(|head| fs::read_to_string(head).ok());
        let is_id =
            |id: &CommitId| !id.0.is_empty() && id.0.bytes().all(|it| it.is_ascii_hexdigit());
        Ok(heads.map(|head| CommitId(head.trim_end().into())).filter(is_id).collect())
    }

    /// The config that all of the repository's worktrees share.
    pub fn shared_config(&self) -> Result<GitConfig> {
        let mut config = GitConfig::new();
        let listed = self.offline(&["config", "--local", "--list", "-z"]).bytes()?;
        for setting in git::fields(&listed).map(git::text) {
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            config.entry(key.into()).or_default().push(value.into());
        }
        Ok(config)
    }

    pub fn delete_refs(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        let lines = names.into_iter().map(|name| format!("delete {}\n", name.as_ref()));
        match lines.collect::<String>() {
            input if input.is_empty() => Ok(()),
            input => self.git(&["update-ref", "--stdin"]).input(input.into()).run(),
        }
    }

    /// Deletes what these runs have under [`DROPPED_REFS`], and each ref there or
    /// under [`LOST_REFS`] whose commit one of the person's refs holds.
    pub fn release_kept_refs(&self, cleaned: &[RunId]) -> Result<()> {
        let format = "--format=%(objecttype) %(objectname) %(refname)";
        let kept =
            git::text(&self.offline(&["for-each-ref", format, LOST_REFS, DROPPED_REFS]).bytes()?);
        let kept: Vec<[&str; 3]> = kept
            .lines()
            .filter_map(|line| Vec::from_iter(line.split(' ')).try_into().ok())
            .collect();
        if kept.is_empty() {
            return Ok(());
        }
        let holders: BTreeSet<String> = self.refs()?.ids.into_values().map(|id| id.0).collect();
        let revisions = kept.iter().map(|[_, id, _]| format!("{id}\n"));
        let revisions: String =
            revisions.chain(holders.iter().map(|id| format!("^{id}\n"))).collect();
        let unheld = self.offline(&["rev-list", "--stdin"]).input(revisions.into()).bytes()?;
        let unheld = git::text(&unheld);
        let unheld: BTreeSet<&str> = unheld.lines().collect();
        let needless = kept.iter().filter(|[kind, id, name]| {
            cleaned.iter().any(|run| name.starts_with(&format!("{DROPPED_REFS}/{run}-")))
                || holders.contains(*id)
                || *kind == "commit" && !unheld.contains(id)
        });
        self.delete_refs(needless.map(|[.., name]| name))
    }
}
