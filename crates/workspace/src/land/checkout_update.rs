//! Putting a landing's files into the person's checkout so that the old ones can be put back.
//!
//! The person's index is not touched: the files are staged in one of the landing's own. So a
//! commit that they make meanwhile has only what they staged.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::types::{Change, DELETED, paths_of};
use crate::discover::git_dir;
use crate::git::{self, Git};
use crate::lock::ignore_missing;
use crate::temp_index::{GITLINK, entry};
use crate::{Error, Result, Workspace};

/// How the folder of an update is named, in the git directory. It has the files below, and the
/// checkout's old files, named by their position among the changes.
const PREFIX: &str = "baton-land-";
const INDEX: &str = "index";
/// The three trees of [`Trees`], on one line each, and the paths. No file moves before it is there.
const PLAN: &str = "plan";
/// Says that all the old files have been moved, so that whatever is in their place is new.
const CLEARED: &str = "cleared";

pub struct Trees {
    /// The commit that the landing is planned on.
    pub onto: String,
    pub merged: String,
    /// The person's index when the update began.
    pub staged: String,
}

pub struct CheckoutUpdate<'a> {
    workspace: &'a Workspace,
    pub folder: PathBuf,
    pub trees: Trees,
    pub changes: Vec<Change>,
}

impl<'a> CheckoutUpdate<'a> {
    pub fn new(
        workspace: &'a Workspace,
        onto: &str,
        merged: &str,
        changes: &[Change],
    ) -> Result<Self> {
        let own = git_dir(&workspace.top)?;
        let folder = tempfile::TempDir::with_prefix_in(PREFIX, &own)
            .map_err(Error::io("create a folder in", &own))?;
        let (real, index) = (own.join("index"), folder.path().join(INDEX));
        copy_with_time(&real, &index).map_err(Error::io("copy", &real))?;
        let write = workspace.git(&["write-tree"]).durable();
        let staged = write.env("GIT_INDEX_FILE", &index).line()?;

        let mut plan = format!("{onto}\n{merged}\n{staged}\n").into_bytes();
        plan.extend(git::terminated(changes.iter().map(|c| entry(&c.mode, &c.object, &c.path))));
        write_whole(&folder.path().join(PLAN), &plan)?;
        let trees = Trees { onto: onto.into(), merged: merged.into(), staged };
        Ok(Self { workspace, folder: folder.keep(), trees, changes: changes.to_vec() })
    }

    /// The updates whose process died. No landing may be under way in this working copy.
    pub fn interrupted(workspace: &'a Workspace) -> Result<Vec<Self>> {
        let own = git_dir(&workspace.top)?;
        let mut updates = Vec::new();
        for found in own.read_dir().map_err(Error::io("read", &own))?.flatten() {
            if !found.file_name().to_string_lossy().starts_with(PREFIX) {
                continue;
            }
            let (folder, file) = (found.path(), found.path().join(PLAN));
            if !file.exists() {
                ignore_missing(fs::remove_dir_all(&folder), &folder)?;
                continue;
            }
            let plan = fs::read(&file).map_err(Error::io("read", &file))?;
            let mut parts = plan.splitn(4, |&byte| byte == b'\n');
            let [onto, merged, staged] =
                std::array::from_fn(|_| git::text(parts.next().unwrap_or_default()));
            let changes = git::fields(parts.next().unwrap_or_default()).map(read_change).collect();
            updates.push(Self {
                workspace,
                folder,
                trees: Trees { onto, merged, staged },
                changes,
            });
        }
        Ok(updates)
    }

    /// The landing's own index.
    pub fn index(&self) -> PathBuf {
        self.folder.join(INDEX)
    }

    pub fn git(&self, args: &[&str]) -> Git {
        self.workspace.git(args).env("GIT_INDEX_FILE", self.index())
    }

    pub fn paths(&self) -> BTreeSet<PathBuf> {
        paths_of(&self.changes)
    }

    pub fn apply(&self) -> Result<()> {
        for (position, Change { path, .. }) in self.changes.iter().enumerate() {
            if self.workspace.has_file(path) {
                let file = self.workspace.top.join(path);
                move_file(&file, &self.old_file(position)).map_err(Error::io("move", &file))?;
            }
        }
        write_whole(&self.folder.join(CLEARED), b"")?;

        // Starting from HEAD, so that nothing that the person has just staged is in the commit.
        self.git(&["read-tree", "-i", "--reset", &self.trees.onto]).run()?;
        set_entries(self.git(&[]), &self.changes)?;
        let (deleted, kept): (Vec<_>, Vec<_>) =
            self.changes.iter().partition(|change| change.mode == DELETED);
        let checkout = self.git(&["checkout-index", "--force", "--index", "-z", "--stdin"]);
        checkout.input(git::terminated(kept.iter().map(|change| &change.path))).run()?;
        self.prune(&deleted);
        Ok(())
    }

    /// Forgets the old files.
    pub fn finish(&self) -> Result<()> {
        let plan = self.folder.join(PLAN);
        ignore_missing(fs::remove_file(&plan), &plan)?;
        // The next landing removes what is left.
        let _ = fs::remove_dir_all(&self.folder);
        Ok(())
    }

    /// Restores the old files, except at the paths that are to `stay` as they are. If this fails,
    /// they remain in the git directory.
    pub fn undo(&self, stay: &BTreeSet<PathBuf>) -> Result<()> {
        let top = &self.workspace.top;
        let undone = || self.changes.iter().enumerate().filter(|(_, c)| !stay.contains(&c.path));
        let was_moved = |position| self.old_file(position).symlink_metadata().is_ok();
        let cleared = self.folder.join(CLEARED);
        if cleared.exists() {
            for (_, Change { path, .. }) in undone() {
                if self.workspace.has_file(path) {
                    ignore_missing(fs::remove_file(top.join(path)), path)?;
                }
            }
            let new = undone().filter(|(at, change)| !was_moved(*at) && change.mode != GITLINK);
            self.prune(&new.map(|(_, change)| change).collect::<Vec<_>>());
            ignore_missing(fs::remove_file(&cleared), &cleared)?;
        }
        for (position, Change { path, .. }) in undone().filter(|(at, _)| was_moved(*at)) {
            // Git has every old file, so one whose place is taken by what stays is not lost.
            if stay.iter().any(|other| other.starts_with(path) || path.starts_with(other)) {
                continue;
            }
            let (place, file) = (self.old_file(position), top.join(path));
            // The empty folder of a submodule that was to replace the file.
            let _ = fs::remove_dir(&file);
            fs::create_dir_all(file.parent().unwrap_or(top))
                .and_then(|()| move_file(&place, &file))
                .map_err(Error::io("put back", &place))?;
        }
        self.finish()
    }

    fn old_file(&self, position: usize) -> PathBuf {
        self.folder.join(position.to_string())
    }

    /// Removes the folders that these paths have left empty, except the one that the person is in.
    fn prune(&self, gone: &[&Change]) {
        let (top, current) = (&self.workspace.top, std::env::current_dir().unwrap_or_default());
        for path in gone.iter().flat_map(|change| change.path.ancestors()) {
            if self.workspace.has_folder(path) && top.join(path) != current {
                let _ = fs::remove_dir(top.join(path));
            }
        }
    }
}

/// Makes the changes in the index of `git`, which has no arguments yet.
pub fn set_entries(git: Git, changes: &[Change]) -> Result<()> {
    let (deleted, kept): (Vec<_>, Vec<_>) =
        changes.iter().partition(|change| change.mode == DELETED);
    let entries = deleted.iter().chain(&kept).map(|c| entry(&c.mode, &c.object, &c.path));
    git.args(["update-index", "-z", "--index-info"]).input(git::terminated(entries)).run()
}

/// Reads what [`entry`] wrote.
fn read_change(line: &[u8]) -> Change {
    let mut parts = line.splitn(3, |byte| matches!(byte, b' ' | b'\t'));
    let [mode, object, path] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    Change { path: git::path(path).into(), mode: git::text(mode), object: git::text(object) }
}

/// Writes a file so that it is never there in part.
pub fn write_whole(file: &Path, content: &[u8]) -> Result<()> {
    let draft = file.with_added_extension("new");
    fs::write(&draft, content)
        .and_then(|()| File::open(&draft)?.sync_all())
        .and_then(|()| fs::rename(&draft, file))
        .map_err(Error::io("write", file))
}

/// Moves a file, also across file systems, since a worktree may be on another than its git directory.
fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            match fs::read_link(from) {
                Ok(target) => symlink(target, to)?,
                Err(_) => copy_with_time(from, to)?,
            }
            fs::remove_file(from)
        }
        result => result,
    }
}

pub fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}
