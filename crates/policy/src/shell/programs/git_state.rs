//! Whether a git command acts only on what is the run's own: a scratch repository or its own stash.

use std::path::{Path, PathBuf};

use super::options::Options;
use crate::paths::FileKind;
use crate::shell::expand::Arg;
use crate::shell::state::Values;
use crate::shell::walker::Walker;
use crate::words::{base_name, in_list};

impl Walker<'_, '_> {
    /// `tops` are the checkouts that the command may run in.
    pub(super) fn is_own_git_state(
        &mut self,
        verb: &str,
        options: &Options,
        tops: &Values,
    ) -> bool {
        if ["GIT_DIR", "GIT_COMMON_DIR"].iter().any(|name| self.variable(name).is_some()) {
            return false;
        }
        let is_scratch = |top: &String| {
            let git_dir = self.paths.resolve(&Path::new(top).join(".git"));
            self.run.is_work_area(&git_dir)
                && Some(&git_dir) != self.run.git_dir.as_ref()
                && self.paths.entry(&git_dir) == FileKind::Folder
        };
        tops.iter().all(is_scratch)
            || verb == "stash"
                && tops.iter().all(|top| Path::new(top) == self.run.workdir)
                && self.takes_own_stash(options)
    }

    /// Notes the repository that `git init` or `git clone` makes, for the rest of the line.
    pub(super) fn note_new_repository(&mut self, verb: &str, options: &Options) {
        let folder = match (verb, &options.operands[..]) {
            ("init", []) => Arg::new("."),
            ("init", [folder]) | ("clone", [_, folder]) => folder.clone(),
            ("clone", [url]) => Arg::new(base_name(&url.text).trim_end_matches(".git")),
            _ => return,
        };
        if let [Some(folder)] = &self.real_paths(&folder)[..]
            && !self.paths.exists(&folder.join(".git"))
            && (*folder != self.run.workdir || self.run.git_dir.is_none())
        {
            self.paths.assume(&folder.join(".git"), FileKind::Folder);
        }
    }

    /// `git stash` on a clean tree adds nothing, so a push earlier in the line does not make the top
    /// entry the run's. Only the stash's log shows that, by the branch that an entry was made on.
    fn takes_own_stash(&mut self, options: &Options) -> bool {
        let action = options.operands.first().map_or("push", |action| action.text.as_str());
        self.has_stashed |= in_list(action, "push save");
        if !in_list(action, "pop apply drop") {
            return false;
        }
        let is_first = !std::mem::replace(&mut self.has_unstashed, true) && !self.repeats;
        let Some(own) = self.stash_entries_are_own() else { return false };
        let takes_top = options.after(1).iter().all(|entry| in_list(&entry.text, "stash@{0} 0"));
        match own.last() {
            None => self.has_stashed,
            Some(&top) => own.iter().all(|own| *own) || top && takes_top && is_first,
        }
    }

    /// Returns for each entry, the oldest first, whether it was made on the run's own branch.
    fn stash_entries_are_own(&mut self) -> Option<Vec<bool>> {
        let git_dir: PathBuf = self.run.git_dir.clone()?;
        let log = git_dir.join("logs/refs/stash");
        if !self.paths.exists(&log) {
            let elsewhere = ["reftable", "refs/stash"].map(|name| git_dir.join(name));
            return (!elsewhere.iter().any(|path| self.paths.exists(path))).then(Vec::new);
        }
        let is_own = |line: &str| {
            let message = line.split_once('\t').map_or("", |(_, message)| message);
            let rest = message.strip_prefix("WIP on ").or(message.strip_prefix("On "));
            let branch = rest.and_then(|rest| rest.split_once(':')).map(|(branch, _)| branch);
            branch.is_some() && branch == self.run.branch.as_deref()
        };
        Some(self.paths.read(&log)?.lines().map(is_own).collect())
    }
}
