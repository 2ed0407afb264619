//! What a run and `lk doctor` say of a repository that uses git-crypt.

use baton_core::failure::Failure;
use baton_engine::check::{Outcome, good, warn};
use baton_workspace::{GitCrypt, Workspace};

const LOCKED: &str = "git-crypt is locked, so a run finds its files encrypted, and no checkpoint \
                      commit takes what is written to them";
const UNLOCK: &str = "run `git-crypt unlock`";

/// Fails where no worktree could be checked out.
fn state(here: &Workspace) -> Result<Option<GitCrypt>, Failure> {
    here.git_crypt().map_err(|error| match error {
        baton_workspace::Error::Git { ref verb, .. } if verb == "hash-object" => {
            Failure::caused("git-crypt is set up here, and does not work", &error)
                .hint("install git-crypt, then run `git-crypt unlock` in this checkout")
        }
        error => error.into(),
    })
}

pub(crate) fn warning(here: &Workspace) -> Result<Option<String>, Failure> {
    Ok((state(here)? == Some(GitCrypt::Locked)).then(|| format!("{LOCKED}; {UNLOCK}")))
}

/// `None` for a project that does without.
pub(crate) fn check(here: &Workspace) -> Option<Outcome> {
    Some(state(here).transpose()?.and_then(|state| match state {
        GitCrypt::Unlocked => good("unlocked"),
        GitCrypt::Locked => warn(LOCKED, UNLOCK),
    }))
}
