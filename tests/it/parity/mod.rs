//! What works in plain `claude` works in a run: both start in the same folder, with the same script.

mod comparison;
mod ignored_files;
mod inline_commands;
mod own_folders;
mod subfolders;
mod uncommitted_rules;
