//! A run's folders in a scene, and the keeper's end of the launcher's socket.

use std::ffi::OsString;
use std::io::BufReader;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;

use baton_config::{Home, RunFiles};
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::*;
use baton_core::project::{Project, ProjectKey};
use baton_keeper::pane::{self, Opened, PaneLocation};
use baton_keeper::sandbox::{self, SpecInputs};
use baton_keeper::{channel, launcher};
use baton_platform::socket;
use baton_testkit::{DEADLINE, Running, Scene, Terminal, tools, wait_for, wait_until};

pub const RUN: RunId = RunId(7);
pub const LEVELS: [FloorLevel; 2] = [FloorLevel::Gate, FloorLevel::Kernel];
pub const LOCATION: PaneLocation =
    PaneLocation { space: "loopkeep", tab: "automation", name: "fix", run: RUN };

pub struct Fixture {
    pub scene: Scene,
    pub home: Home,
    pub files: RunFiles,
    pub project: Project,
    pub workdir: PathBuf,
    listener: Option<UnixListener>,
}

impl Fixture {
    /// A run in a worktree of its own.
    pub fn new() -> Self {
        let mut fixture = Self::in_place(Scene::new());
        fixture.add_worktree();
        fixture
    }

    pub fn in_place(scene: Scene) -> Self {
        let home = Home {
            user: scene.home(),
            config: scene.home().join(".config/loopkeep"),
            state: scene.state(),
            worktrees: scene.home().join(".local/share/baton/worktrees"),
        };
        let files = home.run(RUN);
        files.create().unwrap();
        let root = scene.project().to_owned();
        let git_dir = Some(root.join(".git")).filter(|folder| folder.exists());
        let project = Project { key: ProjectKey("key".into()), root: root.clone(), git_dir };
        let mut fixture = Self { scene, home, files, project, workdir: root, listener: None };
        fixture.listen();
        fixture
    }

    pub fn add_worktree(&mut self) {
        self.workdir = self.home.worktrees.join("run");
        let add = self.scene.git(["worktree", "add", "-q", "-b", "run"]).arg(&self.workdir);
        add.cwd(&self.project.root).ok();
    }

    pub fn listen(&mut self) {
        let listener = socket::listen(&self.files.launcher_socket()).unwrap();
        listener.set_nonblocking(true).unwrap();
        self.listener = Some(listener);
    }

    /// What a launcher sees when the keeper dies.
    pub fn die(&mut self, keeper: Keeper) {
        self.listener = None;
        drop(keeper);
    }

    pub fn env(&self) -> Environment {
        Environment(self.scene.env().iter().map(|(k, v)| (k.into(), v.clone())).collect())
    }

    pub fn sandbox_spec(&self) -> SandboxSpec {
        let Self { home, project, workdir, files, scene, .. } = self;
        let binary = scene.home().join("bin/tool");
        let mut protected =
            vec![project.root.join(".loopkeep"), home.config.clone(), home.state.clone()];
        protected.extend(Some(binary).filter(|binary| binary.exists()));
        let env = &self.env();
        sandbox::spec(&SpecInputs { home, project, workdir, files, protected: &protected, env })
            .unwrap()
    }

    /// A shell script as the engine. It is in a file, so that no command line but its own shows it.
    pub fn script(&self, level: FloorLevel, script: &str) -> Launch {
        let file = self.scene.root().join("engine.sh");
        self.scene.write_executable(&file, script);
        Launch {
            program: "/bin/bash".into(),
            args: vec![file.to_str().unwrap().to_owned()],
            cwd: self.workdir.clone(),
            env: self.env(),
            sandbox: (level == FloorLevel::Kernel).then(|| self.sandbox_spec()),
            banner: None,
        }
    }

    pub fn argv(&self, multiplexer: Option<Multiplexer>) -> Vec<OsString> {
        launcher::command(&tools::binaries().join("lk"), &self.files, multiplexer)
    }

    pub fn accept(&self) -> Keeper {
        let listener = self.listener.as_ref().unwrap();
        let (stream, _) = wait_for("a launcher to connect", || listener.accept().ok());
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        let mut stream = BufReader::new(stream);
        let first = channel::receive(&mut stream).unwrap();
        let Some(FromLauncher::Attach { terminal_kind, running }) = first else {
            panic!("{first:?}")
        };
        Keeper { stream, terminal_kind, running }
    }

    pub fn headless(&self) -> (Running, Keeper) {
        (self.scene.lk(&self.argv(None)[1..]).stdin_open().spawn(), self.accept())
    }

    pub fn open(
        &self,
        multiplexer: Multiplexer,
        place: &PaneLocation,
        env: &Environment,
    ) -> Result<Opened, Failure> {
        pane::open(multiplexer, place, &self.argv(Some(multiplexer)), env)
    }

    /// A launcher that is the first process of a tmux pane.
    pub fn in_pane(&self) -> (Terminal<'_>, Keeper) {
        (self.scene.terminal(self.argv(Some(Multiplexer::Tmux))), self.accept())
    }

    /// A launcher that a shell started, which is still there afterwards.
    pub fn in_shell(&self) -> (Terminal<'_>, Keeper) {
        let shell = self.scene.shell();
        let folder = self.files.folder.display();
        shell.type_line(&format!("lk __launch --run {folder} --pane tmux; echo left=$?"));
        (shell, self.accept())
    }

    /// The processes of [`BACKGROUND_SLEEPS`].
    pub fn sleeps(&self) -> usize {
        self.scene.processes().iter().filter(|process| process.name() == "sleep").count()
    }

    pub fn wait_for_sleeps(&self, number: usize) {
        wait_until(&format!("{number} sleeping processes"), || self.sleeps() == number);
    }

    /// Runs `script` in the sandbox to its end, and returns all that it printed.
    #[track_caller]
    pub fn inside(&self, script: &str) -> String {
        let (launcher, mut keeper) = self.headless();
        keeper.launch(self.script(FloorLevel::Kernel, &format!("exec 2>&1\n{script}")));
        let exit = keeper.exit();
        drop(keeper);
        let said = launcher.wait().ok().stdout;
        assert_eq!(exit, Exit::Code(0), "{said}");
        said
    }
}

/// Starts three processes that try to outlive their parent.
pub const BACKGROUND_SLEEPS: &str = "nohup sleep 600 >/dev/null 2>&1 &
setsid sleep 600 &
(trap '' TERM HUP; setsid sleep 600 &)
";

pub struct Keeper {
    stream: BufReader<UnixStream>,
    pub terminal_kind: TerminalKind,
    pub running: bool,
}

impl Keeper {
    pub fn send(&self, order: ToLauncher) {
        channel::send(self.stream.get_ref(), &order).unwrap();
    }

    /// `None` once the launcher has gone.
    #[track_caller]
    pub fn next_or_typed(&mut self) -> Option<FromLauncher> {
        channel::receive(&mut self.stream).unwrap()
    }

    #[track_caller]
    pub fn next(&mut self) -> Option<FromLauncher> {
        loop {
            match self.next_or_typed() {
                Some(FromLauncher::Typed) => {}
                other => return other,
            }
        }
    }

    #[track_caller]
    pub fn launch(&mut self, launch: Launch) {
        self.send(ToLauncher::Launch(Box::new(launch)));
        assert_eq!(self.next(), Some(FromLauncher::Started));
    }

    /// Why the launch failed.
    #[track_caller]
    pub fn refusal(&mut self, launch: Launch) -> String {
        self.send(ToLauncher::Launch(Box::new(launch)));
        match self.next() {
            Some(FromLauncher::Failed { reason }) => reason,
            other => panic!("expected a failure: {other:?}"),
        }
    }

    /// How the engine ended, in a terminal that is still there.
    #[track_caller]
    pub fn exit(&mut self) -> Exit {
        match self.next() {
            Some(FromLauncher::Exited { exit, closed: false }) => exit,
            other => panic!("expected an exit: {other:?}"),
        }
    }

    #[track_caller]
    pub fn pane(&self) -> &Pane {
        let TerminalKind::Pane(pane) = &self.terminal_kind else {
            panic!("{:?} is no pane", self.terminal_kind)
        };
        pane
    }
}
