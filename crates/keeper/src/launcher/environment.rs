//! The part of an engine's environment that describes its terminal.

use std::ffi::OsStr;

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
