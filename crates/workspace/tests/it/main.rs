//! The workspace against real git, in scratch folders with a cleared environment.

mod checkpoints;
mod diffs;
mod discovery;
mod git_crypt;
mod inner_repositories;
mod landings;
mod large_files;
mod limits;
mod merges;
mod plain_folders;
mod recovery;
mod remotes;
mod settings;
mod setup;
mod snapshots;
mod support;
