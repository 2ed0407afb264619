//! Opening a pane in a multiplexer.
//!
//! A pane is only ever given a launcher's arguments. The engine's folder, environment and
//! instructions reach that launcher from the keeper, so none of them passes through here.

mod client;
mod tmux;
mod zellij;

use std::ffi::OsString;
use std::path::PathBuf;

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::{Environment, Multiplexer, Pane, TerminalKind};
use baton_core::text;

use self::client::Client;

/// A tab with this many panes is full: one more would leave too little room for a conversation.
const PANES_IN_A_TAB: usize = 4;

/// Where a run's pane goes, and what it is called.
pub struct PaneLocation<'a> {
    /// The multiplexer's session.
    pub space: &'a str,
    /// A window in tmux.
    pub tab: &'a str,
    pub name: &'a str,
    pub run: RunId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opened {
    /// The command that reaches the pane; `None` if it is in view.
    pub directions: Option<String>,
}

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
    let opened = client.take_turn().and_then(|_turn| match multiplexer {
        Multiplexer::Tmux => tmux::open(&client, place, argv),
        Multiplexer::Zellij => zellij::open(&client, place, argv),
    });
    opened.map_err(|failure| {
        failure.hint("to use this terminal instead, set `mux: { driver: none }` in config.yaml")
    })
}

/// The command that reaches an existing pane.
pub fn directions(pane: &Pane, space: &str, env: &Environment) -> String {
    match pane.multiplexer {
        Multiplexer::Tmux => tmux::directions(&pane.id, env),
        Multiplexer::Zellij => zellij::directions(space),
    }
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

/// A name as it can be shown: no control character, and not empty. `unfit` become `_` too.
fn label(name: &str, unfit: &[char]) -> String {
    let acts = |c: char| text::one_line(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8();
    let label = name.trim().replace(|c| acts(c) || unfit.contains(&c), "_");
    if label.is_empty() { "_".to_owned() } else { text::clip(&label, 60).into_owned() }
}
