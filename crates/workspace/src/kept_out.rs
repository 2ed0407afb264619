//! The person's untracked credentials, which a run has in its worktree and in none of its commits.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use crate::credentials::looks_like_credential;
use crate::discover::git_dir;
use crate::lock::ignore_missing;
use crate::merge::names;
use crate::setup::{copy, exclude_line};
use crate::{Error, Result, Workspace, git};

/// These three are in the worktree's git directory. The first lists the paths.
const LIST: &str = "baton-kept-out";
const EXCLUDES: &str = "baton-excludes";
/// Git settings that name [`EXCLUDES`]. It is written last, once the files are copied.
const SETTINGS: &str = "baton-config";

impl Workspace {
    /// The untracked and unignored files that look like credentials.
    pub fn untracked_credentials(&self) -> Result<Vec<String>> {
        let mut files = self.unignored()?;
        files.retain(|path| looks_like_credential(&self.top, path));
        Ok(names(&files))
    }

    /// The credentials that `.worktreeinclude` brings into a worktree of `commit`. Files for which
    /// `skip` holds are not looked at.
    pub fn included_credentials(
        &self,
        commit: &CommitId,
        skip: &dyn Fn(&Path) -> bool,
    ) -> Result<Vec<String>> {
        let checkout = self.with_top(&self.project.root);
        let mut files = checkout.to_include()?;
        files.retain(|path| !skip(path) && looks_like_credential(&checkout.top, path));
        Ok(names(&(&files - &self.present_in(&commit.0, &files)?)))
    }

    /// This working copy, as if it did not have these untracked files.
    #[must_use]
    pub fn without(&self, paths: &[String]) -> Self {
        Self { unseen: paths.iter().cloned().collect(), ..self.clone() }
    }

    /// Copies files from the checkout at `from` into this new worktree, and keeps them out of its
    /// checkpoint commits and snapshots. A file that the checkout no longer has is passed over.
    pub fn keep_out(&self, paths: &[String], from: &Path) -> Result<()> {
        if paths.is_empty() || git_dir(&self.top)?.join(SETTINGS).exists() {
            return Ok(());
        }
        let own = git_dir(&self.top)?;
        let write = |name: &str, content: &[u8]| {
            fs::write(own.join(name), content).map_err(Error::io("write", &own.join(name)))
        };
        write(LIST, &git::terminated(paths))?;
        // The setting names one file, so this one has to hold the person's own patterns too.
        let mut excludes = self.personal_file("core.excludesFile", "git/ignore")?;
        excludes.push(b'\n');
        let left_to_set_up = self.with_top(&self.project.root).to_include()?;
        for path in paths.iter().map(Path::new) {
            excludes.extend(exclude_line(path).into_iter().chain([b'\n']));
            if from.join(path).symlink_metadata().is_ok() && !left_to_set_up.contains(path) {
                copy(from, &self.top, path).map_err(Error::io("copy", &from.join(path)))?;
            }
        }
        write(EXCLUDES, &excludes)?;
        let set = self.git(&["config", "--file"]).args([own.join(SETTINGS)]);
        set.args(["core.excludesFile".as_ref(), own.join(EXCLUDES).as_os_str()]).run()
    }

    /// The content of the file that a setting names, by default `name` in the config folder.
    pub(crate) fn personal_file(&self, key: &str, name: &str) -> Result<Vec<u8>> {
        let named = self.git(&["config", "--type=path", key]).line_if_found()?;
        let variable = |name| self.git(&[]).variable(name).map(PathBuf::from);
        let usual = variable("XDG_CONFIG_HOME")
            .filter(|folder| !folder.as_os_str().is_empty())
            .or_else(|| Some(variable("HOME")?.join(".config")));
        let file = named.map(|file| self.top.join(file)).or(usual.map(|it| it.join(name)));
        Ok(file.and_then(|file| fs::read(file).ok()).unwrap_or_default())
    }

    /// The key and value of a git setting under which `git add` passes the kept-out files over, in
    /// this worktree and nowhere else. `info/exclude` would hide them in the checkout too.
    pub fn kept_out_setting(top: &Path) -> Option<(OsString, PathBuf)> {
        let own = git_dir(top).ok().filter(|own| own.join(SETTINGS).exists())?;
        let pattern = exclude_line(own.strip_prefix("/").ok()?);
        let mut key = OsString::from("includeIf.gitdir:");
        key.push(git::path(&pattern));
        key.push(".path");
        Some((key, own.join(SETTINGS)))
    }

    pub(crate) fn kept_out(&self) -> BTreeSet<PathBuf> {
        let list = git_dir(&self.top).ok().and_then(|own| fs::read(own.join(LIST)).ok());
        git::fields(&list.unwrap_or_default()).map(|path| git::path(path).to_owned()).collect()
    }

    /// Those of the kept-out files that were written after they were copied, and differ from `from`'s.
    pub fn edited_kept_out(&self, from: &Path) -> Vec<String> {
        let written = |file: PathBuf| file.symlink_metadata().and_then(|file| file.modified()).ok();
        let copied_at = git_dir(&self.top).ok().and_then(|own| written(own.join(SETTINGS)));
        let mut paths = &self.kept_out() - &self.included();
        paths.retain(|path| {
            let read = |top: &Path| fs::read(top.join(path)).ok();
            written(self.top.join(path)) > copied_at && read(&self.top) != read(from)
        });
        names(&paths)
    }

    /// Those of `paths` that `commit` has.
    pub(crate) fn present_in(
        &self,
        commit: &str,
        paths: &BTreeSet<PathBuf>,
    ) -> Result<BTreeSet<PathBuf>> {
        if paths.is_empty() {
            return Ok(BTreeSet::new());
        }
        self.git(&["ls-tree", "-r", "-z", "--name-only", commit, "--"]).args(paths).paths()
    }

    /// Stops keeping out the files that the person has committed in `commit`, which is about to be
    /// merged. A copy that is not edited makes way for theirs.
    pub(crate) fn release_kept_out(&self, commit: &CommitId) -> Result<()> {
        self.release_engine_files(commit)?;
        let kept = self.kept_out();
        let released = self.present_in(&commit.0, &kept)?;
        if released.is_empty() {
            return Ok(());
        }
        let edited = self.edited_kept_out(&self.project.root);
        for path in &released - &self.present_in("HEAD", &released)? {
            if !edited.iter().any(|edited| path == Path::new(edited)) {
                ignore_missing(fs::remove_file(self.top.join(&path)), &path)?;
            }
        }
        let list = git_dir(&self.top)?.join(LIST);
        fs::write(&list, git::terminated(&kept - &released)).map_err(Error::io("write", &list))
    }

    /// Where the commits that `work` has and `onto` lacks hold one of the files `kept`, a copy of
    /// it, or a secret from an untracked credential. `from` is the checkout that has them.
    pub fn kept_out_in_history(
        &self,
        onto: &CommitId,
        work: &CommitId,
        kept: &[String],
        from: &Path,
    ) -> Result<Vec<String>> {
        let commits = self.git(&["rev-list", &format!("{onto}..{work}"), "--"]).bytes()?;
        let options = ["--stdin", "-r", "-c", "--root", "--raw", "-z", "--no-commit-id"];
        let raw = self.git(&["diff-tree", "--no-renames"]).args(options).input(commits).bytes()?;
        let fields: Vec<_> = git::fields(&raw).collect();
        // The result's object is the last, before the status. That of a deleted file is all zeros.
        let added = fields.as_chunks().0.iter().filter_map(|[head, path]| {
            let object = git::text(head).rsplit(' ').nth(1)?.to_owned();
            object.contains(|digit| digit != '0').then(|| (git::path(path), object))
        });
        self.kept_out_among(added, [onto, work], kept, from)
    }

    /// The paths of those `files`, each with its object, that are kept out, are copies of such, or
    /// hold a secret of the checkout's. What `onto` has, the person has committed.
    pub(crate) fn kept_out_among<'f>(
        &self,
        files: impl Iterator<Item = (&'f Path, String)>,
        [onto, work]: [&CommitId; 2],
        kept: &[String],
        from: &Path,
    ) -> Result<Vec<String>> {
        let files: Vec<_> = files.collect();
        let all = files.iter().map(|(_, object)| object.as_str()).collect();
        let with_secrets = self.objects_with_secrets(&all, [onto, work], kept, from)?;
        if kept.is_empty() && with_secrets.is_empty() {
            return Ok(Vec::new());
        }
        let committed = self.files_of(&onto.0)?;
        let mut objects = BTreeSet::new();
        for file in kept.iter().map(|path| from.join(path)) {
            if file.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
                objects.insert(self.git(&["hash-object", "--"]).args([file]).line()?);
            }
        }
        objects.retain(|object| committed.values().all(|file| file.object != *object));
        objects.extend(with_secrets);
        let is_kept = |path: &Path| {
            kept.iter().any(|kept| path == Path::new(kept)) && !committed.contains_key(path)
        };
        let found =
            files.into_iter().filter(|(path, object)| is_kept(path) || objects.contains(object));
        Ok(names(&found.map(|(path, _)| path.to_owned()).collect::<BTreeSet<_>>()))
    }
}
