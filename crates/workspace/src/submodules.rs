//! Bringing a worktree's submodules to the commits that its index records.
//!
//! Nothing is registered in the config, which the worktree shares with the person's checkout.

use std::fs;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use crate::discover::{git_dir, is_working_copy};
use crate::lock::ignore_missing;
use crate::temp_index::GITLINK;
use crate::{Error, Result, Workspace, git};

struct Submodule {
    name: String,
    path: PathBuf,
    commit: CommitId,
}

impl Workspace {
    /// Checks out the missing submodules, from `from`'s copies where those have the commit, and
    /// returns a warning for each that it could not get.
    pub fn init_submodules(&self, from: &Self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for submodule in self.declared_submodules()? {
            let (inner, source) = (self.with_top(&submodule.path), from.with_top(&submodule.path));
            let result = if inner.is_initialized() {
                Ok(())
            } else {
                self.init_submodule(&submodule, &source)
                    .or_else(|error| self.remove_half_made_submodule(&submodule).and(Err(error)))
            };
            match result {
                Ok(()) if inner.is_initialized() => {
                    warnings.extend(inner.init_submodules(&source)?)
                }
                Ok(()) => {}
                // One download that times out is a warning, unless all the work has to stop.
                Err(error @ Error::GitStopped { .. }) if self.limit().check().is_err() => {
                    return Err(error);
                }
                Err(error) => warnings.push(format!(
                    "the submodule {} is not checked out: {error}",
                    submodule.path.display()
                )),
            }
        }
        Ok(warnings)
    }

    /// Moves the submodules that are checked out. One left behind by a merge would pass for an
    /// edit, and the next checkpoint commit would undo what the merge brought.
    pub(crate) fn move_submodules(&self, from: &Self) -> Result<()> {
        for Submodule { path, commit, .. } in self.declared_submodules()? {
            let (inner, source) = (self.with_top(&path), from.with_top(&path));
            if !inner.is_initialized() || inner.head()?.as_ref() == Some(&commit) {
                continue;
            }
            if !inner.has_commit(&commit)? {
                let fetch = inner.networked(&["fetch", "--quiet", "--no-recurse-submodules", "--"]);
                let origin =
                    if source.can_supply(&commit)? { &source.top } else { Path::new("origin") };
                fetch.args([origin.as_os_str(), commit.0.as_ref()]).run()?;
            }
            inner.git(&["checkout", "--quiet", "--detach", &commit.0, "--"]).run()?;
            inner.move_submodules(&source)?;
        }
        Ok(())
    }

    /// Gets a commit from another copy of this submodule, with those of its own submodules.
    pub(crate) fn fetch_commit(&self, commit: &CommitId, from: &Self) -> Result<()> {
        if !is_working_copy(&self.top) || !from.can_supply(commit)? {
            return Ok(());
        }
        if !self.can_supply(commit)? {
            let refspec = format!("{commit}:refs/baton/landed/{commit}");
            self.fetch_refs(&from.top.to_string_lossy(), &refspec)?;
        }
        for (path, commit) in self.links_in(commit)? {
            self.with_top(&path).fetch_commit(&commit, &from.with_top(&path))?;
        }
        Ok(())
    }

    /// The submodules of a commit, each with the commit that it records.
    pub(crate) fn links_in(&self, commit: &CommitId) -> Result<Vec<(PathBuf, CommitId)>> {
        let entries = self.git(&["ls-tree", "-r", "-z", &commit.0]).bytes()?;
        let link = |line: &[u8]| {
            let mut parts = line.strip_prefix(b"160000 commit ")?.splitn(2, |&byte| byte == b'\t');
            let commit = CommitId(git::text(parts.next()?));
            Some((git::path(parts.next()?).to_owned(), commit))
        };
        Ok(git::fields(&entries).filter_map(link).collect())
    }

    /// Whether this submodule's first checkout is complete, which is when git writes its index.
    fn is_initialized(&self) -> bool {
        git_dir(&self.top).is_ok_and(|own| own.join("index").exists())
    }

    pub(crate) fn can_supply(&self, commit: &CommitId) -> Result<bool> {
        let exists =
            self.git(&["cat-file", "-e", "--end-of-options", &format!("{commit}^{{commit}}")]);
        Ok(is_working_copy(&self.top) && exists.bytes_if_ok()?.is_some())
    }

    /// Removes what an interrupted attempt left, over which all git commands here would fail.
    fn remove_half_made_submodule(&self, Submodule { name, path, .. }: &Submodule) -> Result<()> {
        let inner = self.with_top(path);
        let module_dir = git_dir(&self.top)?.join("modules").join(name);
        let is_plain_name = !name.starts_with('/') && !name.split('/').any(|part| part == "..");
        if !is_plain_name || module_dir.join("index").exists() {
            return Ok(());
        }
        let link = inner.top.join(".git");
        match git_dir(&inner.top) {
            Ok(own) if own == module_dir => {
                ignore_missing(fs::remove_dir_all(&inner.top), &inner.top)?;
                fs::create_dir(&inner.top).map_err(crate::Error::io("create", &inner.top))?;
            }
            Err(_) if link.is_file() => ignore_missing(fs::remove_file(&link), &link)?,
            _ => {}
        }
        ignore_missing(fs::remove_dir_all(&module_dir), &module_dir)
    }

    fn init_submodule(&self, submodule: &Submodule, source: &Self) -> Result<()> {
        let Submodule { name, path, commit } = submodule;
        let inner = self.with_top(path);
        self.remove_half_made_submodule(submodule)?;
        let update = self.networked(&["submodule", "--quiet", "update"]);
        if !source.can_supply(commit)? {
            return update.settings(&["submodule.active=."]).args([Path::new("--"), path]).run();
        }
        let url = format!("submodule.{name}.url={}", source.top.display());
        update
            .settings(&[&url, &format!("submodule.{name}.active=true")])
            .settings(&["protocol.file.allow=always", "clone.defaultRemoteName=origin"])
            .args(["--checkout", "--no-recommend-shallow", "--"])
            .args([path])
            .run()?;
        match source.git(&["config", "remote.origin.url"]).line_if_found()? {
            Some(url) => inner.git(&["config", "--", "remote.origin.url", &url]).run(),
            None => Ok(()),
        }
    }

    /// Lists the submodules that both `.gitmodules` and the index have, without a conflict.
    fn declared_submodules(&self) -> Result<Vec<Submodule>> {
        if !self.top.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let read = ["config", "-z", "--file", ".gitmodules", "--list"];
        // It may hold conflict markers.
        let settings = self.git(&read).bytes_if_ok()?.unwrap_or_default();
        let mut declared = Vec::new();
        for setting in git::fields(&settings).map(git::text) {
            let Some((key, path)) = setting.split_once('\n') else { continue };
            let name = key.strip_prefix("submodule.").and_then(|key| key.strip_suffix(".path"));
            let Some(name) = name else { continue };
            let entry = self.git(&["ls-files", "-z", "--stage", "--", path]).bytes_if_ok()?;
            let entry = git::text(&entry.unwrap_or_default());
            if let Some(rest) = entry.strip_prefix(GITLINK)
                && let Some(commit) = rest.strip_suffix(&format!(" 0\t{path}\0"))
            {
                let commit = CommitId(commit.trim().into());
                declared.push(Submodule { name: name.into(), path: path.into(), commit });
            }
        }
        Ok(declared)
    }
}
