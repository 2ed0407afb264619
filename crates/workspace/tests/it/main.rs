//! The workspace against real git, in scratch folders with a cleared environment.

mod checkpoints;
mod diffs;
mod discovery;
mod inner_repositories;
mod plain_folders;
mod recovery;
mod settings;
mod snapshots;
mod support;
