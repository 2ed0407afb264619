//! Hard links to a repository's objects, from which a commit comes back after `git gc` pruned it.
//!
//! Refs would not do: a script that deletes or rewrites every ref takes those too, and they show in
//! `git log --all`. No git command looks at the links, and they take no room until a `git gc`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use crate::git::{self, Git};
use crate::lock::ignore_missing;
use crate::{Error, Result, Workspace};

/// A file that can't be linked, as one of another user, is copied up to this size.
const MAX_COPIED_BYTES: u64 = 32 << 20;

/// One run's links, in a folder of its own within the git directory.
pub struct ObjectBackup {
    workspace: Workspace,
    original: PathBuf,
    folder: PathBuf,
}

impl Workspace {
    /// Opens the backup of the run of this name, without creating it.
    pub fn object_backup(&self, run: &str) -> Result<ObjectBackup> {
        let common = self.common_dir()?;
        let (original, folder) = (common.join("objects"), common.join("baton").join(run));
        Ok(ObjectBackup { workspace: self.clone(), original, folder })
    }
}

impl ObjectBackup {
    /// Where the run's git commands leave their traces. It comes and goes with the backup.
    pub fn trace_folder(&self) -> PathBuf {
        self.folder.join("traces")
    }

    pub fn create(&self) -> Result<()> {
        let (traces, packs) = (self.trace_folder(), self.folder.join("objects/pack"));
        // Not as private as what is in it, since the users of a shared repository all need it.
        let parent = self.folder.parent().unwrap_or(&self.folder);
        if fs::create_dir(parent).is_ok() {
            let _ =
                self.original.metadata().map(|it| fs::set_permissions(parent, it.permissions()));
        }
        for folder in [&self.folder, &traces, &self.folder.join("objects"), &packs] {
            match DirBuilder::new().mode(0o700).create(folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => created.map_err(Error::io("create", folder))?,
            }
        }
        Ok(())
    }

    pub fn remove(&self) -> Result<()> {
        ignore_missing(fs::remove_dir_all(&self.folder), &self.folder)?;
        // Fails while another run has a backup.
        let _ = self.folder.parent().map(fs::remove_dir);
        Ok(())
    }

    /// Adds the objects that are new. Returns how many files could be neither linked nor copied.
    pub fn update(&self) -> Result<usize> {
        self.create()?;
        let is_loose = |name: &String| name.len() == 2 && u8::from_str_radix(name, 16).is_ok();
        let loose = names(&self.original).into_iter().filter(is_loose);
        let mut skipped = 0;
        // A `git gc` that is at work moves objects from loose files and old packs to a new pack.
        for folder in loose.chain(["pack".into(), "pack".into()]) {
            self.workspace.limit().check().map_err(Error::stopped("link", &self.original))?;
            let (from, to) =
                (self.original.join(&folder), self.folder.join("objects").join(folder));
            fs::create_dir_all(&to).map_err(Error::io("create", &to))?;
            let new = &names(&from) - &names(&to);
            let failed = |name: &&String| {
                link(&from.join(name), &to.join(name))
                    .is_err_and(|it| it.kind() != ErrorKind::NotFound)
            };
            skipped += new.iter().filter(|name| holds_objects(name)).filter(failed).count();
        }
        Ok(skipped)
    }

    /// Whether `id` is in the history of one of `holders`. False if git can't tell.
    pub fn is_held<'c>(
        &self,
        id: &CommitId,
        holders: impl IntoIterator<Item = &'c CommitId>,
    ) -> Result<bool> {
        let beyond = self.git(&["rev-list", "-1", "--stdin"]).input(revisions([id], holders));
        Ok(beyond.bytes_if_ok()?.is_some_and(|beyond| beyond.is_empty()))
    }

    /// The commits in the history of `ids` that no ref and no reflog holds.
    pub fn abandoned<'c>(
        &self,
        ids: impl IntoIterator<Item = &'c CommitId>,
    ) -> Result<BTreeSet<CommitId>> {
        let list = ["rev-list", "--ignore-missing", "--stdin", "--not", "--all", "--reflog"];
        let listed = self.git(&list).input(revisions(ids, [])).bytes()?;
        Ok(git::text(&listed).lines().map(|id| CommitId(id.into())).collect())
    }

    /// Points each of these refs at its id, with all the objects that it needs back in the
    /// repository. Those in the history of `intact` are taken to be there.
    pub fn restore(&self, refs: &[(String, CommitId)], intact: &[&CommitId]) -> Result<()> {
        if refs.is_empty() {
            return Ok(());
        }
        let pack = ["pack-objects", "--quiet", "--revs", "--non-empty", "--missing=allow-any"];
        let packed = self
            .git(&pack)
            .args([self.folder.join("objects/pack/pack")])
            .input(revisions(refs.iter().map(|(_, id)| id), intact.iter().copied()))
            .bytes()?;
        let mut marks = Vec::new();
        for hash in git::text(&packed).lines() {
            let file = |objects: &Path, end| objects.join(format!("pack/pack-{hash}.{end}"));
            // The script that dropped the refs may be about to prune what no ref holds yet.
            let mark = file(&self.original, "keep");
            fs::write(&mark, "Baton is restoring it\n").map_err(Error::io("write", &mark))?;
            marks.push(mark);
            for end in ["pack", "idx"] {
                let target = file(&self.original, end);
                match link(&file(&self.folder.join("objects"), end), &target) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    linked => linked.map_err(Error::io("create", &target))?,
                }
            }
        }
        let updates: String =
            refs.iter().map(|(name, id)| format!("update {name} {id}\n")).collect();
        let update = self.workspace.offline(&["update-ref", "--stdin"]).durable();
        update.input(updates.into()).run()?;
        marks.iter().try_for_each(|mark| ignore_missing(fs::remove_file(mark), mark))
    }

    /// A git that also finds the objects which only the backup has.
    fn git(&self, args: &[&str]) -> Git {
        // The variable is a list, in which quotes keep a colon from ending the path.
        let mut quoted = vec![b'"'];
        for &byte in self.folder.join("objects").as_os_str().as_bytes() {
            quoted.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            quoted.push(byte);
        }
        quoted.push(b'"');
        let git = self.workspace.offline(args).settings(&["core.commitGraph=false"]);
        git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", OsString::from_vec(quoted))
    }
}

fn names(folder: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

/// Whether this names a loose object, a finished pack or its index.
fn holds_objects(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_hexdigit())
        || !name.starts_with('.') && (name.ends_with(".pack") || name.ends_with(".idx"))
}

fn link(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|error| {
        if error.kind() == ErrorKind::AlreadyExists || from.metadata()?.len() > MAX_COPIED_BYTES {
            return Err(error);
        }
        let partial = to.with_added_extension("partial");
        fs::copy(from, &partial).and_then(|_| fs::rename(&partial, to))
    })
}

/// Input for git: the history of `wanted`, less that of `without`.
fn revisions<'a, 'b>(
    wanted: impl IntoIterator<Item = &'a CommitId>,
    without: impl IntoIterator<Item = &'b CommitId>,
) -> Vec<u8> {
    let wanted = wanted.into_iter().map(|id| format!("{id}\n"));
    wanted.chain(without.into_iter().map(|id| format!("^{id}\n"))).collect::<String>().into()
}
