//! Putting a landing's files into the person's checkout so that the old ones can be put back.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use super::{Change, Landing, Obstacle};
use crate::discover::git_dir;
use crate::git::{self, DURABLE};
use crate::lock::removed;
use crate::merge::names;
use crate::stage::{GITLINK, Stage, entry, find};
use crate::{Error, Result, Workspace};

const DELETED: &str = "000000";

impl Workspace {
    pub(super) fn obstacle(
        &self,
        landing: &Landing,
        handed_over: &[CommitId],
    ) -> Result<Option<Obstacle>> {
        let paths = landing.paths();
        let mut lost_from_index = self.staged(&landing.onto.0)?;
        let unrelated = &lost_from_index - &paths;
        if !unrelated.is_empty() {
            return Ok(Some(Obstacle::Staged(names(&unrelated))));
        }

        let files = self.tree_with_files(&landing.onto.0, landing)?;
        let differing = |tree| self.diff_tree(&["--name-only", "-z"], tree, &files).paths();
        let mut lost = differing(&landing.onto.0)?;
        // A file that a sparse checkout leaves out is not one that the person deleted.
        let listed = self.git(&["ls-files", "-z", "-t"]).bytes()?;
        for path in git::fields(&listed).filter_map(|line| line.strip_prefix(b"S ")) {
            if find(&self.top, git::path(path)).is_none() {
                lost.remove(git::path(path));
            }
        }
        for holder in handed_over.iter().map(|commit| &commit.0).chain([&landing.tree]) {
            lost = &lost & &differing(holder)?;
            lost_from_index = &lost_from_index & &self.staged(holder)?;
        }
        lost.extend(lost_from_index);
        for Change { path, mode, .. } in &landing.changes {
            if mode == DELETED {
                continue;
            }
            // A file where a folder has to be, and a folder's files where a file has to be.
            let is_file = |path: &&Path| find(&self.top, path).is_some_and(|found| !found.is_dir());
            let mut blocking: Vec<_> =
                path.ancestors().skip(1).filter(is_file).map(Path::to_owned).collect();
            if mode != GITLINK && find(&self.top, path).is_some_and(|found| found.is_dir()) {
                blocking.extend(files_below(&self.top, path));
            }
            lost.extend(blocking.into_iter().filter(|path| !paths.contains(path)));
        }
        Ok((!lost.is_empty()).then(|| Obstacle::InTheWay(names(&lost))))
    }

    /// Where the index differs from `tree`.
    pub(super) fn staged(&self, tree: &str) -> Result<BTreeSet<PathBuf>> {
        let compare = ["diff-index", "--cached", "--ignore-submodules=none", "--name-only"];
        self.git(&compare).args(["-z", tree, "--"]).paths()
    }

    /// `tree`, with the landing's paths as they are on disk, ignored or not.
    pub(super) fn tree_with_files(&self, tree: &str, landing: &Landing) -> Result<String> {
        let stage = Stage::empty(self)?;
        stage.git(&["read-tree", tree]).run()?;
        let submodules = stage.submodules()?;
        let (mut present, mut absent) = (Vec::new(), Vec::new());
        for Change { path, .. } in &landing.changes {
            match find(&self.top, path) {
                Some(found) if !found.is_dir() => present.push(path),
                _ if submodules.contains(path) => {}
                _ => absent.push(path),
            }
        }
        stage.remove(absent)?;
        stage.add(present)?;
        stage.git(&["write-tree"]).settings(DURABLE).line()
    }
}

fn files_below(top: &Path, folder: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(top.join(folder)).standard_filters(false).build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_none_or(|kind| !kind.is_dir()));
    files.filter_map(|entry| Some(entry.path().strip_prefix(top).ok()?.to_owned())).collect()
}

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
            if find(&workspace.top, path).is_some_and(|found| !found.is_dir()) {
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
                if find(top, path).is_some_and(|found| !found.is_dir()) {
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
            let is_folder = find(top, path).is_some_and(|found| found.is_dir());
            if is_folder && top.join(path) != current {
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
