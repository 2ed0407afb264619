//! A person at a pane of the scene's tmux server.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use crate::wait::{DEADLINE, poll};
use crate::{Cmd, Scene};

/// What Claude Code puts before its input, and before the chosen line of a dialog.
const PROMPT: char = '❯';
/// The same in Codex.
const CODEX_PROMPT: char = '›';

pub struct Terminal<'a> {
    scene: &'a Scene,
    pane: String,
}

impl Scene {
    /// A shell in the project, in a new tmux session.
    pub fn shell(&self) -> Terminal<'_> {
        let terminal = self.terminal(["PS1=$ ", "bash", "--norc", "--noprofile"]);
        terminal.wait_for("$");
        terminal
    }

    /// A command in the project, in a new tmux session. The pane closes when the command ends.
    pub fn terminal(&self, argv: impl IntoIterator<Item: AsRef<OsStr>>) -> Terminal<'_> {
        // With `env` in front there are always two words, and tmux starts no shell.
        let session = self.tmux(["new-session", "-d", "-P", "-F", "#{pane_id}", "--", "env"]);
        self.pane(session.args(argv.into_iter().map(literal)).ok().stdout.trim())
    }

    /// A pane that something else opened, such as `%3`.
    pub fn pane(&self, id: &str) -> Terminal<'_> {
        Terminal { scene: self, pane: id.to_owned() }
    }
}

impl Terminal<'_> {
    pub fn id(&self) -> &str {
        &self.pane
    }

    /// Presses keys by their tmux names: `Enter`, `Escape`, `C-c`, `Down`, `y`.
    #[track_caller]
    pub fn keys(&self, keys: impl IntoIterator<Item: AsRef<OsStr>>) {
        self.tmux("send-keys").args(keys).ok();
    }

    #[track_caller]
    pub fn type_text(&self, text: &str) {
        self.tmux("send-keys").args(["-l", "--"]).arg(literal(text)).ok();
    }

    /// Types one line, which must be echoed, and submits it.
    #[track_caller]
    pub fn type_line(&self, line: &str) {
        // Claude Code takes an Enter that arrives together with text for part of a paste.
        let before = self.screen();
        self.type_text(line);
        let wanted = squeeze(line);
        let echoed = |screen: &str| screen != before && squeeze(screen).contains(&wanted);
        if !line.is_empty() {
            self.wait_for_screen(&format!("the echo of {line:?}"), echoed);
        }
        let typed = input_box(&self.screen()).filter(|input| !input.is_empty());
        self.press_until("Enter", |screen| typed.is_none() || input_box(screen) != typed);
    }

    /// Waits for the dialog of Claude Code that shows `text`, and answers it with one key:
    /// `Enter`, `Escape` or an option's digit. Use this, not [`Terminal::keys`], for dialogs.
    #[track_caller]
    pub fn answer_dialog(&self, text: &str, key: &str) {
        self.wait_for(text);
        self.press_until(key, |screen| !squeeze(screen).contains(&squeeze(text)));
    }

    /// Presses a key again until the screen shows its effect.
    /// Claude Code drops keys while it works out completions, and just after a dialog has opened.
    #[track_caller]
    pub fn press_until(&self, key: &str, taken: impl Fn(&str) -> bool) {
        let pressed = poll(DEADLINE, || {
            self.tmux("send-keys").arg(key).run();
            poll(Duration::from_secs(2), || taken(&self.screen()).then_some(()))
        });
        assert!(pressed.is_some(), "{key} had no effect:\n{}", self.screen());
    }

    /// What is on show, with wrapped lines joined. Empty once the pane has closed.
    pub fn screen(&self) -> String {
        self.tmux("capture-pane").arg("-pJ").run().stdout
    }

    /// Until the screen shows `text`, however it is wrapped or spaced. Returns the screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        let wanted = squeeze(text);
        self.wait_for_screen(&format!("{text:?}"), |screen| squeeze(screen).contains(&wanted))
    }

    /// Until the client shows its input box and is not in a turn.
    #[track_caller]
    pub fn wait_for_prompt(&self) -> String {
        self.wait_for_screen("the client's prompt", has_prompt)
    }

    /// Whether [`Self::wait_for_prompt`] would return now.
    pub fn shows_prompt(&self) -> bool {
        has_prompt(&self.screen())
    }

    #[track_caller]
    pub fn wait_for_screen(&self, what: &str, matches: impl Fn(&str) -> bool) -> String {
        let mut last = String::new();
        let found = poll(DEADLINE, || {
            let screen = self.screen();
            if screen.is_empty() {
                return Some(false);
            }
            last = screen;
            matches(&last).then_some(true)
        });
        let why = if found.is_some() { "closed without showing" } else { "never showed" };
        assert!(found == Some(true), "pane {} {why} {what}:\n{}", self.pane, last.trim_end());
        last
    }

    pub fn is_open(&self) -> bool {
        self.tmux("list-panes").run().code == 0
    }

    #[track_caller]
    pub fn wait_until_closed(&self) {
        crate::wait_until(&format!("pane {} to close", self.pane), || !self.is_open());
    }

    /// Closes the pane, as closing a terminal window does: its program gets SIGHUP.
    #[track_caller]
    pub fn kill(&self) {
        self.tmux("kill-pane").ok();
    }

    #[track_caller]
    pub fn resize(&self, columns: u16, rows: u16) {
        self.tmux("resize-window").args(["-x", &columns.to_string(), "-y", &rows.to_string()]).ok();
    }

    fn tmux(&self, command: &str) -> Cmd {
        self.scene.tmux([command, "-t", &self.pane])
    }
}

/// tmux takes a `;` at the end of an argument for the end of the command.
fn literal(word: impl AsRef<OsStr>) -> OsString {
    let word = word.as_ref();
    let stem = word.to_str().and_then(|word| word.strip_suffix(';'));
    stem.map_or_else(|| word.to_owned(), |stem| format!(r"{stem}\;").into())
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The text in the client's input box, which stands between two rules. `!` marks shell mode.
fn input_box(screen: &str) -> Option<String> {
    let lines: Vec<&str> = screen.lines().collect();
    let inside = lines.rsplit(|line| line.starts_with('─')).nth(1)?.concat();
    inside.strip_prefix([PROMPT, CODEX_PROMPT, '!']).map(squeeze)
}

fn has_prompt(screen: &str) -> bool {
    input_box(screen).is_some() && !screen.contains("esc to interrupt")
}
