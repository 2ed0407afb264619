//! The workspace against real git, in scratch folders with a cleared environment.

mod checkpoints;
mod diffs;
mod discovery;
mod furnishing;
mod inner_repositories;
mod landings;
mod merges;
mod plain_folders;
mod recovery;
mod remotes;
mod settings;
mod snapshots;
mod support;
