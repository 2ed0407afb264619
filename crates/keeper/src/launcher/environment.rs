//! The environment that an engine gets, and the programs that one names.

use std::ffi::OsStr;
use std::path::PathBuf;

use baton_core::launch::Environment;

/// Variables that say which terminal a process is in.
const TERMINAL_NAMES: &[&str] = &[
    "COLORFGBG",
    "COLORTERM",
    "COLUMNS",
    "GPG_TTY",
    "LINES",
    "SSH_TTY",
    "STY",
    "TERM",
    "TERMCAP",
    "TERMINAL_EMULATOR",
    "VTE_VERSION",
    "WINDOW",
    "WINDOWID",
];
const TERMINAL_PREFIXES: &[&str] = &[
    "ALACRITTY_",
    "GHOSTTY_",
    "GNOME_TERMINAL_",
    "ITERM_",
    "KITTY_",
    "KONSOLE_",
    "LC_TERMINAL",
    "TERMINFO",
    "TERM_PROGRAM",
    "TERM_SESSION_",
    "TMUX",
    "WEZTERM_",
    "WT_",
    "ZELLIJ",
];

fn describes_terminal(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| {
        TERMINAL_NAMES.contains(&name) || TERMINAL_PREFIXES.iter().any(|p| name.starts_with(p))
    })
}

/// Makes `env`, which comes from another terminal or none, describe the terminal of `own`.
pub fn move_to_terminal(env: &mut Environment, own: &Environment) {
    env.0.retain(|name, _| !describes_terminal(name));
    let terminal = own.0.iter().filter(|(name, _)| describes_terminal(name));
    env.0.extend(terminal.map(|(name, value)| (name.clone(), value.clone())));
}

/// Finds a program on `env`'s `PATH`. A relative entry is skipped: it could be an agent's workdir.
pub fn installed(program: &str, env: &Environment) -> Option<PathBuf> {
    std::env::split_paths(env.0.get(OsStr::new("PATH"))?)
        .filter(|folder| folder.is_absolute())
        .find_map(|folder| which::which(folder.join(program)).ok())
}
