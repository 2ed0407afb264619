//! Putting a landing's files into the person's checkout so that the old ones can be put back.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::{Change, DELETED, Landing};
use crate::discover::git_dir;
use crate::lock::removed;
use crate::stage::{GITLINK, entry};
use crate::{Error, Result, Workspace, git};

pub struct Swap<'a> {
    workspace: &'a Workspace,
    landing: &'a Landing,
    /// In the git directory. It holds the index, and the old files under their positions.
    aside: PathBuf,
    moved: Vec<&'a Path>,
    /// Whether all the old files are aside, so that whatever is in their place is new.
    cleared: bool,
}

impl<'a> Swap<'a> {
    pub fn new(workspace: &'a Workspace, landing: &'a Landing) -> Result<Self> {
        let own = git_dir(&workspace.top)?;
        let lock = own.join("index.lock");
        if lock.exists() {
            let busy = io::Error::other("another git is at work, or died and left this file");
            return Err(Error::io("take", &lock)(busy));
        }
        let aside = tempfile::TempDir::with_prefix_in("baton-landing-", &own)
            .map_err(Error::io("create a folder in", &own))?;
        let index = own.join("index");
        copy_with_time(&index, &aside.path().join("index")).map_err(Error::io("copy", &index))?;
        Ok(Self { workspace, landing, aside: aside.keep(), moved: Vec::new(), cleared: false })
    }

    pub fn apply(&mut self) -> Result<()> {
        let Self { workspace, landing, .. } = *self;
        for Change { path, .. } in &landing.changes {
            if workspace.has_file(path) {
                let file = workspace.top.join(path);
                let place = self.aside.join(self.moved.len().to_string());
                relocate(&file, &place).map_err(Error::io("move", &file))?;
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
        let _ = fs::remove_dir_all(&self.aside);
    }

    /// If this fails, the old files stay in the git directory.
    pub fn undo(self) -> Result<()> {
        let top = &self.workspace.top;
        if self.cleared {
            for Change { path, .. } in &self.landing.changes {
                if self.workspace.has_file(path) {
                    removed(fs::remove_file(top.join(path)), path)?;
                }
            }
            let moved: BTreeSet<_> = self.moved.iter().copied().collect();
            let is_new =
                |change: &&Change| !moved.contains(&*change.path) && change.mode != GITLINK;
            self.prune(&self.landing.changes.iter().filter(is_new).collect::<Vec<_>>());
        }
        for (position, path) in self.moved.iter().enumerate() {
            let (place, file) = (self.aside.join(position.to_string()), top.join(path));
            fs::create_dir_all(file.parent().unwrap_or(top))
                .and_then(|()| relocate(&place, &file))
                .map_err(Error::io("put back", &place))?;
        }
        let index = self.aside.join("index");
        fs::rename(&index, self.aside.with_file_name("index"))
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

/// A linked worktree may be on another file system than its git directory.
fn relocate(from: &Path, to: &Path) -> io::Result<()> {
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
