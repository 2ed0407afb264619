//! Git repositories and plain folders: snapshots, worktrees, commits and diffs.
