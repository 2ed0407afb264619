//! Opening a pane in a multiplexer.
//!
//! A pane is only ever given a launcher's arguments. The engine's folder, environment and
//! instructions reach that launcher from the keeper, so none of them passes through here.

mod client;
mod location;
mod tmux;
mod zellij;

use std::ffi::OsString;
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use baton_core::failure::{Context, Failure};
use baton_core::launch::{Environment, Multiplexer, Pane, TerminalKind};

use self::client::Client;
pub use self::location::{Opened, PaneLocation};

/// The multiplexer to use. With none wanted: the one that the caller is in, else one installed.
pub fn choose(
    wanted: Option<Multiplexer>,
    env: &Environment,
) -> Result<Option<Multiplexer>, Failure> {
    if let Some(wanted) = wanted {
        return Client::find(wanted, env).map(|_| Some(wanted));
    }
    let all = [Multiplexer::Tmux, Multiplexer::Zellij];
    let around = all.into_iter().filter(|&multiplexer| is_inside(multiplexer, env));
    Ok(around.chain(all).find(|&multiplexer| Client::find(multiplexer, env).is_ok()))
}

fn is_inside(multiplexer: Multiplexer, env: &Environment) -> bool {
    match multiplexer {
        Multiplexer::Tmux => env.get("TMUX").is_some(),
        Multiplexer::Zellij => env.get("ZELLIJ").is_some(),
    }
}

/// Runs `argv`, a program with at least one argument, in a new pane that closes when it exits.
pub fn open(
    multiplexer: Multiplexer,
    place: &PaneLocation<'_>,
    argv: &[OsString],
    env: &Environment,
) -> Result<Opened, Failure> {
    let client = Client::find(multiplexer, env)?;
    let opened = lock_server(multiplexer, env).and_then(|_lock| match multiplexer {
        Multiplexer::Tmux => tmux::open(&client, place, argv),
        Multiplexer::Zellij => zellij::open(&client, place, argv),
    });
    opened.map_err(|failure| {
        failure.hint("to use this terminal instead, set `mux: { driver: none }` in config.yaml")
    })
}

/// Waits until no other command is opening a pane, so that two don't both make the same tab.
fn lock_server(multiplexer: Multiplexer, env: &Environment) -> Result<File, Failure> {
    let folder = match multiplexer {
        Multiplexer::Tmux => tmux::socket_folder(env),
        Multiplexer::Zellij => zellij::socket_folder(env),
    };
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    made.and_then(|()| File::open(&folder))
        .and_then(|lock| lock.lock().map(|()| lock))
        .context(format_args!("could not lock {}", folder.display()))
}

/// The command that reaches an existing pane.
pub fn directions(pane: &Pane, space: &str, env: &Environment) -> String {
    match pane.multiplexer {
        Multiplexer::Tmux => tmux::directions(&pane.id, env),
        Multiplexer::Zellij => zellij::directions(space),
    }
}

/// Brings a pane into the view of a caller who is inside tmux. Returns whether it did.
pub fn go_to(pane: &Pane, env: &Environment) -> bool {
    pane.multiplexer == Multiplexer::Tmux
        && is_inside(Multiplexer::Tmux, env)
        && Client::find(Multiplexer::Tmux, env).is_ok_and(|client| tmux::go_to(&client, &pane.id))
}

/// The pane that a process with the environment `env` runs in.
pub fn terminal_kind(multiplexer: Multiplexer, env: &Environment) -> Result<TerminalKind, Failure> {
    let variable = match multiplexer {
        Multiplexer::Tmux => "TMUX_PANE",
        Multiplexer::Zellij => "ZELLIJ_PANE_ID",
    };
    let outside = || Failure::new(format!("this is no {multiplexer} pane: {variable} is not set"));
    Ok(TerminalKind::Pane(Pane {
        multiplexer,
        id: env.get(variable).ok_or_else(outside)?.to_owned(),
    }))
}

/// Where the multiplexers' servers listen, or will. Whoever reaches one can run any command.
pub(crate) fn sockets(env: &Environment) -> Vec<PathBuf> {
    let mut paths = vec![tmux::socket_folder(env), zellij::socket_folder(env)];
    // The person's other terminals may have none of this one's variables.
    let bare = Environment::default();
    let usual = [tmux::socket_folder(&bare), zellij::socket_folder(&bare)];
    paths.extend(usual.into_iter().chain(tmux::own_socket(env)).filter(|path| path.exists()));
    paths
}
