//! A scratch working copy, with the person's git on one side and Baton's on the other.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use baton_core::content::{ChangeKind, ContentId, FileChange};
use baton_core::ids::CommitId;
use baton_workspace::{Checkpoint, CheckpointRequest, Runner, Workspace};
use tempfile::TempDir;

pub const BRANCH: &str = "loopkeep/run_1";
pub const KEEP_REF: &str = "refs/baton/kept/run_1";

pub fn request() -> CheckpointRequest {
    CheckpointRequest {
        branch: BRANCH.into(),
        message: "Save the work".into(),
        keep_ref: KEEP_REF.into(),
    }
}

/// Starts programs with these variables and no others.
#[derive(Clone)]
pub struct Sealed(pub Vec<(&'static str, OsString)>);

impl Runner for Sealed {
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.0.clone());
        command
    }
}

pub struct Folder {
    pub top: PathBuf,
    pub env: Sealed,
    scratch: Arc<TempDir>,
}

impl Folder {
    pub fn plain() -> Self {
        let scratch = Arc::new(TempDir::new().unwrap());
        let top = scratch.path().canonicalize().unwrap().join("my #1; café");
        fs::create_dir(&top).unwrap();
        let git = std::env::var_os("BATON_TEST_GIT").map(|git| Path::new(&git).with_file_name(""));
        let path = std::env::var_os("PATH").unwrap();
        let path =
            std::env::join_paths(git.into_iter().chain(std::env::split_paths(&path))).unwrap();
        let env = Sealed(vec![
            ("PATH", path),
            ("HOME", scratch.path().into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ]);
        Self { top, env, scratch }
    }

    /// On `main`, with `a.txt` and `src/b.txt` in one commit, and no identity.
    pub fn repository() -> Self {
        Self::plain().init(&[]).with_first_commit()
    }

    /// A repository, and a run's worktree of it.
    pub fn run() -> (Self, Self) {
        let main = Self::repository();
        let run = main.worktree();
        (main, run)
    }

    pub fn init(self, options: &[&str]) -> Self {
        fs::create_dir_all(&self.top).unwrap();
        self.git(&[&["init", "--initial-branch=main"], options].concat());
        self
    }

    pub fn with_first_commit(self) -> Self {
        self.write("a.txt", "one\n");
        self.write("src/b.txt", "two\n");
        self.commit("Start");
        self
    }

    pub fn at(&self, path: &str) -> Self {
        let top = match path.strip_prefix("../") {
            Some(sibling) => self.top.with_file_name(sibling),
            None => self.top.join(path),
        };
        Self { top, env: self.env.clone(), scratch: self.scratch.clone() }
    }

    pub fn worktree(&self) -> Self {
        let run = self.at("../the run");
        self.workspace().add_worktree(&run.top, BRANCH, &self.head()).unwrap();
        run
    }

    pub fn workspace(&self) -> Workspace {
        let found = Workspace::discover(&self.top, Arc::new(self.env.clone())).unwrap();
        found.with_manifests(self.scratch.path().join("manifests"))
    }

    pub fn try_git(&self, args: &[&str]) -> Output {
        let settings = ["user.name=Person", "user.email=person@example.invalid"];
        let mut git = self.env.command("git");
        git.args(settings.iter().flat_map(|setting| ["-c", setting]));
        git.args(args).current_dir(&self.top).output().unwrap()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.try_git(args);
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    #[track_caller]
    pub fn commit(&self, message: &str) -> CommitId {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty-message", "--message", message]);
        self.head()
    }

    pub fn head(&self) -> CommitId {
        CommitId(self.git(&["rev-parse", "HEAD"]))
    }

    pub fn status(&self) -> String {
        self.git(&["status", "--porcelain"])
    }

    pub fn show(&self, revision: &str, path: &str) -> String {
        self.git(&["show", &format!("{revision}:{path}")])
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.top.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn make_executable(&self, path: &str) {
        fs::set_permissions(self.top.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A file of zeros that takes no room on disk.
    pub fn write_sparse(&self, path: &str, bytes: u64) {
        fs::File::create(self.top.join(path)).unwrap().set_len(bytes).unwrap();
    }

    pub fn remove(&self, path: &str) {
        let path = self.top.join(path);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    #[track_caller]
    pub fn snapshot(&self) -> ContentId {
        self.scoped(&[])
    }

    #[track_caller]
    pub fn scoped(&self, scope: &[&str]) -> ContentId {
        let scope: Vec<_> = scope.iter().map(|&path| path.to_owned()).collect();
        self.workspace().snapshot(&scope).unwrap()
    }

    /// What snapshots from before and after `edit` make of it.
    #[track_caller]
    pub fn changes(&self, scope: &[&str], edit: impl FnOnce()) -> Vec<String> {
        let before = self.scoped(scope);
        edit();
        let after = self.scoped(scope);
        let changes = self.workspace().changes(&before, &after).unwrap().unwrap();
        assert_eq!(changes.is_empty(), before == after);
        lines(&changes)
    }

    #[track_caller]
    pub fn checkpoint(&self) -> Checkpoint {
        self.workspace().checkpoint(&request()).unwrap()
    }

    /// Every file below, with its content.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let walk = ignore::WalkBuilder::new(&self.top).standard_filters(false).build();
        let paths = walk.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }
}

pub const NOTHING: [&str; 0] = [];

pub fn lines(changes: &[FileChange]) -> Vec<String> {
    let line = |FileChange { path, kind }: &FileChange| match kind {
        ChangeKind::Added => format!("A {path}"),
        ChangeKind::Changed => format!("M {path}"),
        ChangeKind::Deleted => format!("D {path}"),
        ChangeKind::Renamed { from } => format!("R {from} {path}"),
    };
    changes.iter().map(line).collect()
}

/// In the order in which they sort.
pub const ODD_NAMES: [&str; 9] = [
    " lead and trail ",
    "\"quoted\"",
    "*",
    "--force",
    ":(glob)x",
    "? what",
    "back\\slash",
    "line\nbreak\ttab",
    "naïve #1;.txt",
];

impl Folder {
    /// Adds a new repository, `../NAME`, as the submodule `NAME`, and returns that repository.
    pub fn with_submodule(&self, name: &str) -> Self {
        let origin = self.at(&format!("../{name}")).init(&[]).with_first_commit();
        let url = origin.top.to_str().unwrap();
        self.git(&["-c", "protocol.file.allow=always", "submodule", "add", url, name]);
        self.commit("Add a submodule");
        origin
    }

    /// Gives `*.bin` to Git LFS.
    pub fn with_lfs(self) -> Self {
        self.git(&["lfs", "install", "--skip-repo"]);
        self.git(&["lfs", "track", "*.bin"]);
        self.commit("Use LFS");
        self
    }

    pub fn hook(&self, name: &str, script: &str) {
        let path = format!(".git/hooks/{name}");
        self.write(&path, format!("#!/bin/sh\n{script}\n"));
        self.make_executable(&path);
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.top.join(path)).unwrap()
    }
}
