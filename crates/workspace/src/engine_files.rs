//! A worktree's copies of the ignored files that an engine reads, such as its settings. They follow
//! the checkout's for as long as nobody edits them, and are in no commit.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use baton_core::ids::CommitId;
use sha2::{Digest, Sha256};
use tempfile::{Builder, NamedTempFile};

use crate::discover::git_dir;
use crate::lock::ignore_missing;
use crate::parallel::both;
use crate::scope::is_personal;
use crate::{Error, Result, Workspace, git};

/// In the worktree's git directory: the path of each copy, then its digest as it was made.
const RECORD: &str = "baton-engine-files";

type Record = BTreeMap<PathBuf, String>;

impl Workspace {
    /// Brings this worktree's copies up to date with the checkout `from`. `find` is given the
    /// checkout's tracked and ignored paths, and returns the files and links that the engine reads.
    pub fn copy_engine_files(
        &self,
        from: &Self,
        find: impl FnOnce(&BTreeSet<PathBuf>) -> BTreeSet<PathBuf>,
    ) -> Result<()> {
        let (ignored, tracked) = both(|| from.ignored(), || from.git(&["ls-files", "-z"]).paths())?;
        let mut wanted = find(&(&ignored | &tracked));
        wanted.retain(|path| {
            // No commit has a personal file, ignored or not. An engine reads the top one in place.
            let is_left_out = is_personal(path) && !path.parent().is_some_and(is_top_level);
            path.ancestors().any(|part| ignored.contains(part))
                || is_left_out && !tracked.contains(path)
        });
        let before = self.engine_file_record();
        if wanted.is_empty() && before.is_empty() {
            return Ok(());
        }
        let staged = self.git(&["ls-files", "-z"]).paths()?;
        let mut paths: Vec<_> = wanted.iter().chain(before.keys()).collect();
        // Links come last, since where one leads depends on what has been copied.
        paths.sort_by_key(|path| (from.top.join(path).is_symlink(), *path));
        paths.dedup();

        let mut record = before.clone();
        for path in paths.into_iter().filter(|path| !staged.contains(*path)) {
            self.limit().check().map_err(Error::stopped("copy", path))?;
            if path.ancestors().skip(1).any(|folder| self.top.join(folder).is_symlink()) {
                continue;
            }
            let (source, target) = (from.top.join(path), self.top.join(path));
            let link = self.link_target(from, path, &wanted);
            let new = link.as_deref().map(link_digest).or_else(|| digest(&source));
            let (new, now) = (new.filter(|_| wanted.contains(path)), digest(&target));
            if now != new {
                if now.is_some() && now.as_ref() != before.get(path) {
                    continue;
                } else if new.is_none() {
                    ignore_missing(fs::remove_file(&target), &target)?;
                } else if self.ensure_folder(path.parent().unwrap_or(path))? && !is_folder(&target)
                {
                    replace(&target, &source, link).map_err(Error::io("copy", &source))?;
                } else {
                    continue;
                }
            }
            match new {
                Some(digest) => record.insert(path.clone(), digest),
                None => record.remove(path),
            };
        }
        if record == before {
            return Ok(());
        }
        // The run's commit may lack the pattern, and the agent's own `git add` must pass them over.
        self.exclude(&(&record.keys().cloned().collect::<BTreeSet<_>>() & &self.unignored()?))?;
        self.write_engine_file_record(&record)
    }

    /// Where the copy of a link leads: to the worktree's own version of its target if there is one,
    /// and otherwise to what the original leads to. `None` if `path` is no link.
    fn link_target(&self, from: &Self, path: &Path, wanted: &BTreeSet<PathBuf>) -> Option<PathBuf> {
        let link = from.top.join(path);
        let written = link.read_link().ok()?;
        let absolute = link.parent()?.join(&written);
        let end = normalize(&absolute);
        let inside = end.strip_prefix(&from.top).ok();
        Some(match inside.filter(|it| wanted.contains(*it) || self.top.join(it).exists()) {
            Some(_)
                if written.is_relative()
                    && !normalize(&path.with_file_name(&written)).starts_with("..") =>
            {
                written
            }
            Some(inside) => self.top.join(inside),
            None => absolute,
        })
    }

    pub(crate) fn engine_files(&self) -> BTreeSet<PathBuf> {
        self.engine_file_record().into_keys().collect()
    }

    /// The copies that somebody has changed, and that differ from `from`'s files.
    pub(crate) fn edited_engine_files(&self, from: &Self) -> BTreeSet<PathBuf> {
        let is_edited = |(path, copied): &(PathBuf, String)| {
            let now = digest(&self.top.join(path));
            now.as_ref().is_some_and(|now| now != copied) && now != digest(&from.top.join(path))
        };
        self.engine_file_record().into_iter().filter(is_edited).map(|(path, _)| path).collect()
    }

    /// Forgets the copies of files that the person has committed in `commit`, which is about to be
    /// merged. Git replaces an ignored file.
    pub(crate) fn release_engine_files(&self, commit: &CommitId) -> Result<()> {
        let mut record = self.engine_file_record();
        if record.is_empty() {
            return Ok(());
        }
        let committed = self.files_of(&commit.0)?;
        record.retain(|path, _| !committed.contains_key(path));
        self.write_engine_file_record(&record)
    }

    fn engine_file_record(&self) -> Record {
        let bytes = git_dir(&self.top).ok().and_then(|own| fs::read(own.join(RECORD)).ok());
        let bytes = bytes.unwrap_or_default();
        let fields: Vec<_> = git::fields(&bytes).collect();
        let entry = |[path, digest]: &[&[u8]; 2]| (git::path(path).to_owned(), git::text(digest));
        // The agent can write this file, and the keeper removes what it names.
        let is_inside =
            |path: &Path| path.components().all(|it| matches!(it, Component::Normal(_)));
        fields.as_chunks().0.iter().map(entry).filter(|(path, _)| is_inside(path)).collect()
    }

    fn write_engine_file_record(&self, record: &Record) -> Result<()> {
        let own = git_dir(&self.top)?;
        let fields = record.iter().flat_map(|(path, it)| [OsString::from(path), it.into()]);
        let write = || {
            let new = NamedTempFile::new_in(&own)?;
            fs::write(&new, git::terminated(fields))?;
            new.into_temp_path().persist(own.join(RECORD)).map_err(|it| it.error)
        };
        write().map_err(Error::io("write", &own.join(RECORD)))
    }
}

fn is_top_level(folder: &Path) -> bool {
    folder.components().count() == 1
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Puts a link, or else a copy of `source`, in place in one step: half a settings file denies nothing.
fn replace(target: &Path, source: &Path, link: Option<PathBuf>) -> io::Result<()> {
    let new = Builder::new().make_in(target.parent().unwrap_or(target), |new| match &link {
        Some(link) => symlink(link, new),
        None => fs::copy(source, new).map(drop),
    })?;
    new.persist(target).map_err(|it| it.error)
}

/// `None` unless `path` is a link or a readable file.
fn digest(path: &Path) -> Option<String> {
    if let Ok(target) = path.read_link() {
        return Some(link_digest(&target));
    }
    let mut file = io::BufReader::new(File::open(path.is_file().then_some(path)?).ok()?);
    let mut hash = Sha256::new();
    while let chunk @ [_, ..] = io::BufRead::fill_buf(&mut file).ok()? {
        let length = chunk.len();
        hash.update(chunk);
        io::BufRead::consume(&mut file, length);
    }
    Some(hex::encode(hash.finalize()))
}

fn link_digest(target: &Path) -> String {
    format!("link {}", target.display())
}

/// Removes `.` and `..` without looking at the disk. A relative path keeps those that it starts with.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}
