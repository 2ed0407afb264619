//! Git repositories and plain folders: snapshots, worktrees, commits and diffs.
//!
//! Git's own command does the work, started through a [`Runner`]. Reading never takes the lock of
//! a working copy's index, and nothing but a landing or the push of a branch runs a hook or a signer.

mod checkpoint;
mod credential_copies;
mod credentials;
mod diff;
mod discover;
mod engine_files;
mod error;
mod git;
mod git_crypt;
mod git_crypt_merge;
mod git_version;
mod hash_cache;
mod history;
mod index_hashes;
mod kept_out;
mod land;
mod large_file;
mod lock;
mod merge;
mod merged_tree;
mod object_backup;
mod own_refs;
mod parallel;
mod patch;
mod plain;
mod racy_entries;
mod reflog;
mod refs;
mod relink;
mod remote;
mod remote_branches;
mod removal;
mod runner;
mod scope;
mod secret_values;
mod setup;
mod snapshot;
mod state;
mod subfolder;
mod submodules;
mod temp_folder;
mod temp_index;
mod trees;
mod working_tree;
mod worktree;
mod worktree_list;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use baton_core::ids::CommitId;
use baton_core::project::Project;
use baton_process::Limit;

use hash_cache::HashCache;

pub use checkpoint::{Checkpoint, CheckpointRequest};
pub use diff::{ChangeSize, CommitLine, Delta, DiffForm, MAX_DELTA_COMMITS};
pub use engine_files::normalize;
pub use error::{Error, Result};
pub use git::installed_git;
pub use git_crypt::GitCrypt;
pub use git_version::GitVersion;
pub use hash_cache::KnownHashes;
pub use history::{AuthoredCommit, Head};
pub use land::{LandRequest, Landing, LandingCommit, Obstacle, Recovery, UndoCause};
pub use merge::Merge;
pub use object_backup::ObjectBackup;
pub use own_refs::{ListedRef, OwnRefs};
pub use plain::{MAX_PLAIN_BYTES, MAX_PLAIN_FILES};
pub use reflog::{BranchMoves, MadeThere};
pub use refs::{DROPPED_REFS, GitConfig, LOST_REFS, RefName, Refs, STASH_REF, may_hold_work};
pub use relink::Relinked;
pub use remote_branches::{Remote, RemoteBranch};
pub use removal::{RemovalBlocker, UncommittedChanges, disk_bytes};
pub use runner::{Direct, Runner};
pub use state::Unfinished;
pub use temp_folder::temp_folder;
pub use trees::{TreeEntry, TreeFiles, set_file};
pub use working_tree::MAX_UNTRACKED_BYTES;

/// One working copy: a checkout, a linked worktree or a plain folder.
#[derive(Clone)]
pub struct Workspace {
    project: Project,
    top: PathBuf,
    runner: Arc<dyn Runner>,
    /// Replaces the runner's limit.
    limit: Option<Limit>,
    manifests: Option<PathBuf>,
    hashes: HashCache,
    /// Whether nothing may be started that would outlast the limit.
    is_hurried: bool,
    /// If set, a snapshot reads this commit's files instead of those on disk.
    pinned: Option<CommitId>,
    /// Untracked files that are no part of the content.
    unseen: BTreeSet<String>,
}

impl Workspace {
    /// Opens a working copy that was discovered or created earlier, without reading anything.
    pub fn at(project: Project, top: PathBuf, runner: Arc<dyn Runner>) -> Self {
        Self {
            project,
            top,
            runner,
            limit: None,
            manifests: None,
            hashes: HashCache::None,
            is_hurried: false,
            pinned: None,
            unseen: BTreeSet::new(),
        }
    }

    /// Sets where a plain folder's snapshots keep their file lists, which [`Self::changes`] needs.
    #[must_use]
    pub fn with_manifests(self, folder: PathBuf) -> Self {
        Self { manifests: Some(folder), ..self }
    }

    /// Sets where the hashes of large files are kept. No run's agent may be able to write there.
    #[must_use]
    pub fn with_hashes(self, folder: PathBuf) -> Self {
        Self { hashes: HashCache::Folder { folder, used: None }, ..self }
    }

    /// Takes the hashes of large files from `ask`, which is only called when one is needed. It
    /// should give the [`Self::known_hashes`] of a process that keeps them.
    #[must_use]
    pub fn with_hashes_from(self, ask: impl Fn() -> KnownHashes + Send + Sync + 'static) -> Self {
        Self { hashes: HashCache::Remote { known: Arc::default(), ask: Arc::new(ask) }, ..self }
    }

    /// This working copy, for a caller that must have answered soon after `timeout`.
    #[must_use]
    pub fn within(&self, timeout: Duration) -> Self {
        Self { is_hurried: true, ..self.with_limit(self.limit().at_most(timeout)) }
    }

    /// Whether its limit is reached, so that all further work would be stopped.
    pub fn is_out_of_time(&self) -> bool {
        self.limit().check().is_err()
    }

    /// This working copy, with the snapshots that a clean checkout of `commit` would give.
    #[must_use]
    pub fn as_of(&self, commit: &CommitId) -> Self {
        Self { pinned: Some(commit.clone()), ..self.clone() }
    }

    /// This working copy, with its work stopped at `limit` instead of at the runner's.
    #[must_use]
    pub fn with_limit(&self, limit: Limit) -> Self {
        Self { limit: Some(limit), ..self.clone() }
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The version of the git that this working copy runs.
    fn git_version(&self) -> Result<GitVersion> {
        self.git(&[]).version()
    }

    /// The working copy at `path`, which is absolute or relative to this one's top.
    fn with_top(&self, path: &Path) -> Self {
        Self { top: self.top.join(path), pinned: None, unseen: BTreeSet::new(), ..self.clone() }
    }

    fn git(&self, args: &[&str]) -> git::Git {
        git::Git::new(&self.runner, self.limit(), &self.top, args)
    }

    fn limit(&self) -> Limit {
        self.limit.clone().unwrap_or_else(|| self.runner.limit())
    }

    /// The git directory that the project's worktrees share.
    fn common_dir(&self) -> Result<&Path> {
        self.project.git_dir.as_deref().ok_or_else(|| Error::NotGit(self.top.clone()))
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workspace")
            .field("project", &self.project)
            .field("top", &self.top)
            .finish_non_exhaustive()
    }
}
