//! Putting a landing's files into the person's checkout so that the old ones can be put back.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::types::{Change, DELETED, Landing};
use crate::discover::git_dir;
use crate::lock::ignore_missing;
use crate::temp_index::{GITLINK, entry};
use crate::{Error, Result, Workspace, git};

pub struct CheckoutUpdate<'a> {
    workspace: &'a Workspace,
    landing: &'a Landing,
    /// A folder in the git directory with the old index, and the old files named by their position
    /// in `moved`.
    backup: PathBuf,
    moved: Vec<&'a Path>,
    /// Whether all the old files have been moved, so that whatever is in their place is new.
    cleared: bool,
}

impl<'a> CheckoutUpdate<'a> {
    pub fn new(workspace: &'a Workspace, landing: &'a Landing) -> Result<Self> {
        let own = git_dir(&workspace.top)?;
        let lock = own.join("index.lock");
        if lock.exists() {
            let busy = io::Error::other("another git is running, or died and left this file");
            return Err(Error::io("take", &lock)(busy));
        }
        let backup = tempfile::TempDir::with_prefix_in("baton-landing-", &own)
            .map_err(Error::io("create a folder in", &own))?;
        let index = own.join("index");
        copy_with_time(&index, &backup.path().join("index")).map_err(Error::io("copy", &index))?;
        Ok(Self { workspace, landing, backup: backup.keep(), moved: Vec::new(), cleared: false })
    }

    pub fn apply(&mut self) -> Result<()> {
        let Self { workspace, landing, .. } = *self;
        for Change { path, .. } in &landing.changes {
            if workspace.has_file(path) {
                let file = workspace.top.join(path);
                let place = self.backup.join(self.moved.len().to_string());
                move_file(&file, &place).map_err(Error::io("move", &file))?;
                self.moved.push(path);
            }
        }
        self.cleared = true;

        let (deleted, kept): (Vec<_>, Vec<_>) =
            landing.changes.iter().partition(|change| change.mode == DELETED);
        let entries = deleted.iter().chain(&kept).map(|c| entry(&c.mode, &c.object, &c.path));
        let update = workspace.git(&["update-index", "-z", "--index-info"]);
        update.input(git::terminated(entries)).run()?;
        let checkout = workspace.git(&["checkout-index", "--force", "--index", "-z", "--stdin"]);
        checkout.input(git::terminated(kept.iter().map(|change| &change.path))).run()?;
        self.prune(&deleted);
        Ok(())
    }

    pub fn finish(self) {
        let _ = fs::remove_dir_all(&self.backup);
    }

    /// Restores the old files and index. If this fails, they stay in the git directory.
    pub fn undo(self) -> Result<()> {
        let top = &self.workspace.top;
        if self.cleared {
            for Change { path, .. } in &self.landing.changes {
                if self.workspace.has_file(path) {
                    ignore_missing(fs::remove_file(top.join(path)), path)?;
                }
            }
            let moved: BTreeSet<_> = self.moved.iter().copied().collect();
            let is_new =
                |change: &&Change| !moved.contains(&*change.path) && change.mode != GITLINK;
            self.prune(&self.landing.changes.iter().filter(is_new).collect::<Vec<_>>());
        }
        for (position, path) in self.moved.iter().enumerate() {
            let (place, file) = (self.backup.join(position.to_string()), top.join(path));
            fs::create_dir_all(file.parent().unwrap_or(top))
                .and_then(|()| move_file(&place, &file))
                .map_err(Error::io("put back", &place))?;
        }
        let index = self.backup.join("index");
        fs::rename(&index, self.backup.with_file_name("index"))
            .map_err(Error::io("put back", &index))?;
        self.finish();
        Ok(())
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

fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}
