//! Which files decide a check, and what they were as the person last had them.
//!
//! `reach` follows the check's command line through scripts and targets, `roles` knows files by
//! their names, and `manifests`, `make` and `inline` split the files that are only partly tests.
//! `plan` puts these together. Nothing here does I/O: a commit's files are a [`Tree`] argument.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"));
        &*PATTERN
    }};
}

mod build_inputs;
mod folders;
mod formatting;
mod functions;
mod glob;
mod ignored;
mod inline;
mod make;
mod manifests;
mod paths;
mod plan;
mod reach;
mod roles;
mod setup;
mod shell;
mod test_names;
#[cfg(test)]
mod tests;
mod tools;
mod tree;

pub use folders::{FolderUse, folder_use};
pub use glob::check_glob;
pub use ignored::{IgnoredKind, ignored_kind};
pub use plan::{Content, Plan, Rules, plan};
pub use setup::setup_depends_on;
pub use tree::Tree;
