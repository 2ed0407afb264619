//! Running a multiplexer's command, which may start its server.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_core::launch::{Environment, Multiplexer};
use baton_core::text;
use baton_platform::spawn;
use baton_process::Limit;

/// A server keeps the environment of the command that started it, and gives it to every later pane.
/// So it gets only what a login shell needs, and what finds the server and its config.
const PASSED_NAMES: &[&str] = &[
    "COLORTERM",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "EDITOR",
    "HOME",
    "LANG",
    "LANGUAGE",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TERMINFO",
    "TERMINFO_DIRS",
    "TMPDIR",
    "TMUX",
    "TMUX_TMPDIR",
    "TZ",
    "USER",
    "VISUAL",
    "WAYLAND_DISPLAY",
    "ZELLIJ_CONFIG_DIR",
    "ZELLIJ_CONFIG_FILE",
    "ZELLIJ_SOCKET_DIR",
];
const PASSED_PREFIXES: &[&str] = &["LC_", "XDG_"];

/// A server that takes longer than this over one command is taken to hang.
pub const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Client<'a> {
    multiplexer: Multiplexer,
    program: PathBuf,
    pub env: &'a Environment,
}

impl<'a> Client<'a> {
    pub fn find(multiplexer: Multiplexer, env: &'a Environment) -> Result<Self, Failure> {
        let program =
            baton_engine::find_on_path(&multiplexer.to_string(), env).ok_or_else(|| {
                Failure::new(format!("{multiplexer} is not installed"))
                    .hint("install it, or change `mux.driver` in config.yaml")
            })?;
        Ok(Self { multiplexer, program, env })
    }

    /// Runs the multiplexer with `args`, and returns its standard output if it succeeds.
    pub fn run(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String, Failure> {
        let name = self.multiplexer;
        let mut command = self.command();
        command.args(args);
        let (status, stdout, stderr) =
            output(command).context(format_args!("could not run {name}"))?;
        if status.success() {
            return Ok(stdout);
        }
        let said = text::gist(&format!("{stderr} {stdout}"), 300);
        let causes = vec![if said.is_empty() { status.to_string() } else { said }];
        Err(Failure { causes, ..Failure::new(format!("{name} could not open a pane")) })
    }

    pub fn command(&self) -> Command {
        let is_passed = |name: &str| {
            PASSED_NAMES.contains(&name) || PASSED_PREFIXES.iter().any(|p| name.starts_with(p))
        };
        let passed = self.env.0.iter().filter(|(name, _)| name.to_str().is_some_and(is_passed));
        let home = self.env.get("HOME").filter(|home| Path::new(home).is_dir());
        let mut command = Command::new(&self.program);
        command.env_clear().envs(passed).current_dir(home.unwrap_or("/")).stdin(Stdio::null());
        spawn::start_clean(&mut command, Vec::new());
        command
    }
}

/// Runs a command with its output in files, since a server that it starts could hold a pipe open.
fn output(mut command: Command) -> io::Result<(ExitStatus, String, String)> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (finished, ()) = baton_process::run(command, &Limit::timeout(COMMAND_TIMEOUT), |_| ())?;
    if let Some(stopped) = finished.stopped {
        return Err(io::Error::other(stopped));
    }
    let read = |mut file: File| -> io::Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok((finished.status, read(stdout)?, read(stderr)?))
}
