//! An isolated environment: a scratch home, a project, a scripted model and a private tmux server.

pub(crate) mod builder;
pub(crate) mod engine;
mod path;
mod teardown;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use self::engine::Engine;
use crate::{Cmd, Model, Process, process, tools};

/// Commands get nothing of this machine's environment. Dropping the scene ends its processes.
pub struct Scene {
    pub model: Model,
    engine: Engine,
    has_both_engines: bool,
    root: PathBuf,
    project: PathBuf,
    env: BTreeMap<String, OsString>,
    _keep: tempfile::TempDir,
}

impl Scene {
    /// The engine of a run that names none.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// The folder that holds the home and the project, with room for more.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// Baton's state folder.
    pub fn state(&self) -> PathBuf {
        self.home().join(".local/state/baton")
    }

    /// The first folder on `PATH`.
    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    /// The whole environment of a command.
    pub fn env(&self) -> &BTreeMap<String, OsString> {
        &self.env
    }

    /// Puts a program on `PATH`, in place of any of that name.
    pub fn link(&self, name: &str, program: impl AsRef<Path>) {
        let _ = fs::remove_file(self.bin().join(name));
        symlink(program, self.bin().join(name)).expect("the scene is writable");
    }

    /// Takes `claude`, `codex`, `tmux`, `bwrap`, `git`, `lk` or `memprove` off `PATH`. The scene's own helpers still work.
    pub fn unlink(&self, name: &str) {
        fs::remove_file(self.bin().join(name)).expect("the program is in the scene's bin folder");
    }

    pub fn link_zellij(&self) {
        self.link("zellij", tools::zellij());
    }

    /// A `PATH` for one command, on which these programs of [`Scene::bin`] are missing.
    pub fn path_without(&self, names: &[&str]) -> String {
        let folder = tempfile::tempdir_in(&self.root).expect("the scene is writable").keep();
        for entry in fs::read_dir(self.bin()).expect("the scene has a bin folder").flatten() {
            if !names.iter().any(|name| entry.file_name() == *name) {
                symlink(entry.path(), folder.join(entry.file_name()))
                    .expect("the scene is writable");
            }
        }
        format!("{}:{}", folder.display(), path::system_programs().display())
    }

    /// Any program, by path or from the scene's `PATH`, started in the project.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Cmd {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project);
        Cmd::new(command)
    }

    pub fn sh(&self, script: &str) -> Cmd {
        self.command("/bin/sh").args(["-c", script])
    }

    pub fn lk(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Cmd {
        self.command(tools::binaries().join("lk")).args(args)
    }

    pub fn memprove(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Cmd {
        self.command(tools::binaries().join("memprove")).args(args)
    }

    pub fn claude(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Cmd {
        self.command(tools::claude()).args(args)
    }

    pub fn codex(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Cmd {
        self.command(tools::codex()).args(args)
    }

    /// The person's own config file of Codex.
    pub fn codex_config(&self) -> PathBuf {
        self.home().join(".codex/config.toml")
    }

    /// Only this command has a git identity: the product must do without.
    pub fn git(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Cmd {
        let identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.invalid"];
        self.command(tools::system("git")).args(identity).args(args)
    }

    /// Commits everything in the project.
    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(["add", "--all"]).ok();
        self.git(["commit", "--quiet", "--message", message]).ok();
    }

    /// Talks to the private server.
    pub fn tmux(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Cmd {
        self.command(tools::system("tmux")).args(args)
    }

    /// A relative path counts from the project, here and in the methods below.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, content));
        written.unwrap_or_else(|error| panic!("could not write {}: {error}", path.display()));
    }

    /// Writes the personal config, which names Codex if the scene has both engines and prefers it.
    pub fn configure(&self, config: &str) {
        let mut config = config.to_owned();
        if self.has_both_engines && self.engine.is_codex() {
            let (before, after) = config.split_once("engine:\n").unwrap_or(("", &config));
            config = format!("{before}engine:\n  id: codex\n{after}");
        }
        self.write(self.home().join(".config/loopkeep/config.yaml"), config);
    }

    /// Writes a program, in place of any link of that name.
    pub fn write_executable(&self, path: impl AsRef<Path>, content: &str) {
        let path = self.path(path);
        let _ = fs::remove_file(&path);
        self.write(&path, content);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755))
            .expect("the file was just written");
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) => panic!("could not read {}: {error}", path.display()),
        }
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).exists()
    }

    /// Every live process with this scene's `HOME`, the tmux server and its shells among them.
    pub fn processes(&self) -> Vec<Process> {
        process::with_home(&self.home())
    }

    /// Those whose command line holds `text`.
    pub fn processes_with(&self, text: &str) -> Vec<Process> {
        self.processes()
            .into_iter()
            .filter(|process| process.command_line().contains(text))
            .collect()
    }
}
