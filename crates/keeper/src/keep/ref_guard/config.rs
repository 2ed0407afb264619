//! Telling the person of the settings that a run has changed in the config which they share.

use std::collections::BTreeSet;
use std::path::Path;

use baton_core::text::{self, shell_word};
use baton_workspace::GitConfig;

use super::notes::git_in;
use super::trace::GitCommand;

/// The sections to which git adds by itself, for a new branch, a submodule or a large file.
const BOOKKEEPING: [&str; 3] = ["branch.", "submodule.", "lfs."];

/// The note for the changes that one of the run's `commands` can have made, if there are any.
pub fn note(
    before: &GitConfig,
    now: &GitConfig,
    commands: &[GitCommand],
    checkout: &Path,
) -> Option<String> {
    let mut keys: BTreeSet<&String> = before.keys().chain(now.keys()).collect();
    keys.retain(|key| {
        before.get(*key) != now.get(*key)
            && (before.contains_key(*key) || !BOOKKEEPING.iter().any(|it| key.starts_with(it)))
            && commands.iter().any(|command| command.can_set(key))
    });
    let mut steps = Vec::new();
    for key in &keys {
        let (git, name) = (git_in(checkout), shell_word(key));
        steps.extend(now.contains_key(*key).then(|| format!("{git} config --unset-all {name}")));
        let values = before.get(*key).into_iter().flatten();
        steps.extend(values.map(|it| format!("{git} config --add {name} {}", shell_word(it))));
    }
    let names = Vec::from_iter(keys.iter().map(|key| key.as_str())).join(", ");
    (!steps.is_empty()).then(|| {
        format!(
            "The run changed your repository's git config: {}. `{}` restores it.",
            text::gist(&names, 600),
            steps.join(" && ")
        )
    })
}
