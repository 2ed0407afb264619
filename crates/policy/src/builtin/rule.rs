//! A built-in rule: its id, its level and its reason.

use baton_core::call::Level;

use crate::finding::{Basis, Finding};

pub(super) const UNREADABLE: &str = "builtin:unreadable";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BuiltInRule {
    pub id: &'static str,
    pub level: Level,
    pub reason: &'static str,
}

impl BuiltInRule {
    pub fn finding(self, subject: String) -> Finding {
        Finding::new(subject, self.level, self.id, self.reason, Basis::BuiltIn)
    }
}

pub(super) const fn approve(id: &'static str, reason: &'static str) -> BuiltInRule {
    BuiltInRule { id, level: Level::AutoApprove, reason }
}

pub(super) const fn ask(id: &'static str, reason: &'static str) -> BuiltInRule {
    BuiltInRule { id, level: Level::AskFirst, reason }
}

pub(super) const PUSH: BuiltInRule = ask("builtin:push", "a push changes a remote repository");
pub(super) const MERGE: BuiltInRule = ask("builtin:merge", "it merges a pull request");
pub(super) const PUBLISH: BuiltInRule =
    ask("builtin:publish", "it publishes a package or a release");
pub(super) const DEPLOY: BuiltInRule = ask("builtin:deploy", "it deploys");
pub(super) const CLOUD: BuiltInRule =
    ask("builtin:cloud", "it can change a cloud service or another machine");
pub(super) const CODE_HOST: BuiltInRule =
    ask("builtin:code-host", "it changes something on GitHub or another code host");
pub(super) const HTTP: BuiltInRule =
    ask("builtin:http", "it sends data to another machine, or deletes there");
pub(super) const DATABASE: BuiltInRule = ask("builtin:database", "it can change a database");
pub(super) const CONTAINER: BuiltInRule =
    ask("builtin:container", "it can destroy containers or their data, or gives one this machine");
pub(super) const SYSTEM: BuiltInRule =
    ask("builtin:system", "it changes this machine's services, software, disks or accounts");
pub(super) const SUDO: BuiltInRule = ask("builtin:sudo", "it runs as another user");
pub(super) const DESTRUCTIVE: BuiltInRule =
    ask("builtin:destructive", "the gate does not know the program, and its subcommand destroys");

pub(super) const SHARED_GIT: &str = "builtin:shared-git";
pub(super) const STASH: BuiltInRule =
    ask(SHARED_GIT, "the stash is shared with the person's checkout, and the entry may be theirs");
pub(super) const REFS: BuiltInRule = ask(
    SHARED_GIT,
    "it can overwrite or delete branches, tags or worktrees that are not the run's",
);
pub(super) const COMMITS: BuiltInRule =
    ask(SHARED_GIT, "it can drop commits, which may be the person's");
pub(super) const GIT_CONFIG: BuiltInRule =
    ask(SHARED_GIT, "it changes git's config, which is shared with the person's checkout");
pub(super) const GIT_LINK: BuiltInRule =
    ask(SHARED_GIT, "it changes .git, which ties the workdir to the repository");
