//! Bringing a copy of the index up to date with the files, to make a tree of them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use tempfile::TempDir;

use crate::discover::{git_dir, is_working_copy};
use crate::git::{self, Git};
use crate::hash_cache::HashCache;
use crate::parallel::both;
use crate::scope::is_personal;
use crate::temp_folder::temp_folder;
use crate::{Error, Result, Workspace, racy_entries};

/// The mode of an entry that stands for another repository.
pub const GITLINK: &str = "160000";

/// An index of Baton's own, in a temporary folder.
pub struct TempIndex<'a> {
    pub workspace: &'a Workspace,
    folder: TempDir,
}

/// How the files differ from the index.
#[derive(Default)]
pub struct IndexDiff {
    /// Tracked files that may have changed.
    pub modified: BTreeSet<PathBuf>,
    pub deleted: BTreeSet<PathBuf>,
    pub untracked: Vec<PathBuf>,
    /// Tracked repositories that are checked out.
    pub submodules: BTreeSet<PathBuf>,
    /// Tracked repositories that are not checked out, yet have files in their folder. Git sees none.
    pub uninitialized_with_files: BTreeSet<PathBuf>,
    /// Untracked repositories.
    pub nested: Vec<PathBuf>,
    /// Untracked copies of kept-out credentials, which are not in `untracked`.
    pub credential_copies: BTreeSet<PathBuf>,
    /// Tracked files that are [`is_personal`].
    pub personal: Vec<PathBuf>,
    /// Missing files that git has been told to skip.
    skipped: Vec<PathBuf>,
    /// Entries that git has been told not to compare, in a form that makes it forget that.
    flag_resets: Vec<OsString>,
}

/// Formats a line for `update-index --index-info`.
pub fn entry(mode: &str, object: &str, path: &Path) -> OsString {
    let mut entry = OsString::from(format!("{mode} {object}\t"));
    entry.push(path);
    entry
}

impl<'a> TempIndex<'a> {
    pub fn empty(workspace: &'a Workspace) -> Result<Self> {
        let folder = temp_folder("baton-index-")
            .map_err(Error::io("create a folder in TMPDIR,", &std::env::temp_dir()))?;
        Ok(Self { workspace, folder })
    }

    /// Copies the real index, whose cached file times avoid hashing every file.
    pub fn copy(workspace: &'a Workspace) -> Result<Self> {
        let index = Self::empty(workspace)?;
        let original = git_dir(&workspace.top)?.join("index");
        let copied = File::open(&original).and_then(|mut real| {
            let mut copy = File::create(index.path())?;
            io::copy(&mut real, &mut copy)?;
            // Git distrusts entries as new as the index. A newer copy would hide quick edits.
            copy.set_modified(real.metadata()?.modified()?)
        });
        match copied {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(index),
            copied => copied.map(|()| index).map_err(Error::io("copy", &original)),
        }
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    pub fn git(&self, args: &[&str]) -> Git {
        let settings = ["core.splitIndex=false", "index.sparse=false", "index.skipHash=true"];
        self.workspace.git(args).settings(&settings).env("GIT_INDEX_FILE", self.path())
    }

    /// Lists the submodules in the index, whether or not they are checked out.
    pub fn submodules(&self) -> Result<Vec<PathBuf>> {
        let entries = self.git(&["ls-files", "-z", "--stage"]).bytes()?;
        let links = git::fields(&entries).filter(|line| line.starts_with(GITLINK.as_bytes()));
        let paths = links.filter_map(|line| line.splitn(2, |&byte| byte == b'\t').nth(1));
        Ok(paths.map(|path| git::path(path).to_owned()).collect())
    }

    pub fn diff(&self, pathspecs: &[&Path]) -> Result<IndexDiff> {
        let list = ["ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard", "--"];
        let compare = ["diff-files", "-z", "--name-status", "--ignore-submodules=all", "--"];
        self.mark_racy_large_files()?;
        let (listed, compared) = both(
            || self.git(&list).args(pathspecs).bytes(),
            || self.git(&compare).args(pathspecs).bytes(),
        )?;

        let (mut diff, kept_out) = (IndexDiff::default(), self.workspace.kept_out());
        for line in git::fields(&listed) {
            match line.strip_prefix(b"? ") {
                Some(path) => diff.add_untracked(self.workspace, path),
                None => diff.add_tracked(&self.workspace.top, line),
            }
        }
        if !diff.untracked.is_empty() {
            let included = &self.workspace.included() | &kept_out;
            let is_unseen = |path: &Path| self.workspace.unseen.contains(&*path.to_string_lossy());
            diff.untracked.retain(|path| !included.contains(path) && !is_unseen(path));
            diff.credential_copies = self.workspace.copies_of_kept_out(&diff.untracked)?;
            diff.untracked.retain(|path| !diff.credential_copies.contains(path));
        }
        let mut fields = git::fields(&compared);
        while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
            diff.add_difference(&self.workspace.top, status, git::path(path));
        }
        if !diff.skipped.is_empty() && !self.is_sparse()? {
            diff.deleted.extend(diff.skipped.drain(..));
        }
        let mut copies = self.workspace.engine_files();
        if !copies.is_empty() {
            copies = &copies & &self.git(&["ls-files", "-z"]).paths()?;
        }
        for path in self.staged_by_force(&(&kept_out | &copies))? {
            diff.modified.remove(&path);
            diff.deleted.insert(path);
        }
        self.set(&diff.flag_resets)?;
        Ok(diff)
    }

    /// Makes git take them for modified without reading them, so that a known hash can be used.
    fn mark_racy_large_files(&self) -> Result<()> {
        if matches!(self.workspace.hashes, HashCache::None) {
            return Ok(());
        }
        let Some(time) = racy_entries::index_time_if_any(&self.path()) else { return Ok(()) };
        let listed = self.git(&["ls-files", "-z", "--stage"]).bytes()?;
        let is_racy = |line: &&[u8]| {
            let path = line.splitn(2, |&byte| byte == b'\t').nth(1).unwrap_or_default();
            racy_entries::is_one(&self.workspace.top.join(git::path(path)), time)
        };
        let racy = git::fields(&listed).filter(is_racy);
        self.set(&racy.map(|line| git::path(line).into()).collect::<Vec<_>>())
    }

    /// As git writes an index, it reads again each file that is newer than the one that it replaces,
    /// unless that has no time. Afterwards the index can't be compared with the files any more.
    pub fn skip_second_reads(&self) -> Result<()> {
        match File::open(self.path()).and_then(|index| index.set_modified(UNIX_EPOCH)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result.map_err(Error::io("write", &self.path())),
        }
    }

    /// The kept-out files that are in the index, although the person has not committed them.
    fn staged_by_force(&self, kept_out: &BTreeSet<PathBuf>) -> Result<BTreeSet<PathBuf>> {
        if kept_out.is_empty() {
            return Ok(BTreeSet::new());
        }
        let staged = &self.git(&["ls-files", "-z", "--"]).args(kept_out).paths()? & kept_out;
        let checkout = self.workspace.with_top(&self.workspace.project.root);
        Ok(&staged - &checkout.present_in("HEAD", &staged)?)
    }

    /// Whether this is a sparse checkout, in which a file can be absent without being deleted.
    fn is_sparse(&self) -> Result<bool> {
        let setting =
            self.git(&["config", "--type=bool", "core.sparseCheckout"]).line_if_found()?;
        Ok(setting.as_deref() == Some("true"))
    }

    pub fn set(&self, entries: &[OsString]) -> Result<()> {
        self.update(self.git(&["update-index", "-z", "--index-info"]), git::terminated(entries))
    }

    pub fn remove<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<()> {
        let git = self.git(&["update-index", "--force-remove", "-z", "--stdin"]);
        self.update(git, git::terminated(paths))
    }

    /// Records the files' hashes in the index without storing their content.
    pub fn hash<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<()> {
        self.update(self.adding(&["--info-only"]), git::terminated(paths))
    }

    pub fn add<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<()> {
        self.update(self.adding(&[]).durable(), git::terminated(paths))
    }

    fn adding(&self, options: &[&str]) -> Git {
        // `--remove` is for a file that has gone since the survey.
        let git = self.git(&["update-index", "--add", "--remove", "--replace"]);
        git.args(options).args(["-z", "--stdin"])
    }

    fn update(&self, git: Git, input: Vec<u8>) -> Result<()> {
        if input.is_empty() { Ok(()) } else { git.input(input).run() }
    }
}

impl IndexDiff {
    fn add_untracked(&mut self, workspace: &Workspace, path: &[u8]) {
        match path.strip_suffix(b"/").map(git::path) {
            // Another worktree of the same project is somebody else's working copy.
            Some(folder) if workspace.with_top(folder).is_linked() => {}
            Some(folder) => self.nested.push(folder.to_owned()),
            None if is_personal(git::path(path)) => {}
            // An engine's own sandbox may put devices in place of some dotfiles.
            None if find(&workspace.top, git::path(path)).is_none() => {}
            None => self.untracked.push(git::path(path).to_owned()),
        }
    }

    /// Reads `TAG MODE OBJECT STAGE\tPATH`.
    fn add_tracked(&mut self, top: &Path, line: &[u8]) {
        let mut parts = line.splitn(5, |byte| matches!(byte, b' ' | b'\t'));
        let [tag, mode, object, merge_stage, path] =
            std::array::from_fn(|_| parts.next().unwrap_or_default());
        let path = git::path(path);
        if is_personal(path) {
            self.personal.push(path.to_owned());
        }
        let gitlink = mode == GITLINK.as_bytes();
        if tag == b"H" && !gitlink {
            return;
        }
        let full = top.join(path);
        let found = find(top, path);
        if gitlink && found.is_some() && is_working_copy(&full) {
            self.submodules.insert(path.to_owned());
        } else if found.is_none() && tag.eq_ignore_ascii_case(b"S") {
            self.skipped.push(path.to_owned());
        } else if found.is_none_or(|found| found.is_dir() && !gitlink) {
            self.deleted.insert(path.to_owned());
        } else if !full.is_dir() || full.is_symlink() {
            self.modified.insert(path.to_owned());
            if merge_stage == b"0" {
                self.flag_resets.push(entry(&git::text(mode), &git::text(object), path));
            }
        } else {
            if full.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
                self.uninitialized_with_files.insert(path.to_owned());
            }
            if merge_stage != b"0" {
                // A conflict over a submodule that is not checked out: one side has to stand for it.
                self.flag_resets.push(entry(GITLINK, &git::text(object), path));
            }
        }
    }

    fn add_difference(&mut self, top: &Path, status: &[u8], path: &Path) {
        if self.submodules.contains(path) || status == b"U" {
            return;
        }
        if status != b"M" && is_working_copy(&top.join(path)) && !top.join(path).is_symlink() {
            self.deleted.insert(path.to_owned());
            self.nested.push(path.to_owned());
        } else if status == b"D" || find(top, path).is_none() {
            self.deleted.insert(path.to_owned());
        } else {
            self.modified.insert(path.to_owned());
        }
    }
}

/// What is at `path`, if git could hold it: no pipe or socket, and nothing beyond a link.
pub fn find(top: &Path, path: &Path) -> Option<Metadata> {
    let found = top.join(path).symlink_metadata().ok()?;
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    let ordinary = found.is_file() || found.is_dir() || found.is_symlink();
    (ordinary && !folders.any(|folder| top.join(folder).is_symlink())).then_some(found)
}
