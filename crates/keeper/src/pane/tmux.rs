//! Panes in tmux. Things are found by listing and addressed by id, never through a target's syntax.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use baton_core::launch::Environment;

use super::client::Client;
use super::location::{Opened, PANES_IN_A_TAB, PaneLocation, label};

/// Characters that tmux changes in a session's or window's name, so that it would not be found again.
const RESERVED: &[char] = &['.', ':', '\\', '$'];

pub fn socket_folder(env: &Environment) -> PathBuf {
    let base = env.get("TMUX_TMPDIR").filter(|folder| Path::new(folder).is_dir());
    Path::new(base.unwrap_or("/tmp")).join(format!("tmux-{}", rustix::process::getuid().as_raw()))
}

/// The socket of the server that `env` is inside. `TMUX` is `SOCKET,PID,SESSION`.
pub fn own_socket(env: &Environment) -> Option<PathBuf> {
    env.get("TMUX")?.rsplitn(3, ',').nth(2).map(PathBuf::from)
}

pub fn directions(pane: &str, env: &Environment) -> String {
    let verb = if env.get("TMUX").is_some() { "switch-client" } else { "attach" };
    format!("tmux {verb} -t {}", baton_core::text::shell_word(pane))
}

/// Switches the client that shows the caller's session. Left to itself, tmux might pick any other.
pub fn go_to(client: &Client<'_>, pane: &str) -> bool {
    let viewers = |caller| {
        tmux(&["list-clients", "-t", caller, "-F", "#{client_activity} #{client_name}"])
            .run(client)
            .ok()
    };
    let viewers = client.env.get("TMUX_PANE").and_then(viewers).unwrap_or_default();
    let latest = viewers.lines().max().and_then(|line| line.split_once(' '));
    latest.is_some_and(|(_, name)| {
        tmux(&["switch-client", "-c", name, "-t", pane]).run(client).is_ok()
    })
}

/// One call of tmux, with one or more commands.
#[derive(Default)]
struct Script(Vec<OsString>);

impl Script {
    fn then(mut self, words: &[&str]) -> Self {
        if !self.0.is_empty() {
            self.0.push(";".into());
        }
        self.with(words)
    }

    fn with(mut self, words: &[impl AsRef<OsStr>]) -> Self {
        self.0.extend(words.iter().map(|word| argument(word.as_ref())));
        self
    }

    fn run(self, client: &Client<'_>) -> Result<String, Failure> {
        // Without `-u`, and a UTF-8 locale, tmux prints `_` for every letter outside ASCII.
        client.run([OsString::from("-u")].into_iter().chain(self.0))
    }
}

fn tmux(words: &[&str]) -> Script {
    Script::default().then(words)
}

/// Escapes a final `;`, which would end the command.
fn argument(word: &OsStr) -> OsString {
    let mut bytes = word.to_owned().into_vec();
    if bytes.ends_with(b";") {
        bytes.insert(bytes.len() - 1, b'\\');
    }
    OsString::from_vec(bytes)
}

/// Escapes text for a place where tmux expands formats. It leaves a run of `#` before `[` as it is.
fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        if c == '#' && !text[at..].trim_start_matches('#').starts_with('[') {
            escaped.push('#');
        }
        escaped.push(c);
    }
    escaped
}

pub fn open(
    client: &Client<'_>,
    place: &PaneLocation<'_>,
    argv: &[OsString],
) -> Result<Opened, Failure> {
    // A session, or the server, may end with its last pane between the listing and the next command.
    let created = create(client, place, argv).or_else(|_| create(client, place, argv))?;
    let pane = created.trim();
    let configure = tmux(&["set-option", "-p", "-t", pane, "remain-on-exit", "off"])
        .then(&["set-option", "-p", "-t", pane, "@lk_run", &place.run.to_string()])
        .then(&["select-pane", "-t", pane, "-T", &literal(&label(place.name, &[]))])
        .then(&["select-layout", "-t", pane, "tiled"])
        .then(&["list-panes", "-t", pane, "-F", "#{pane_id}"])
        .then(&["if-shell", "-F", "-t", pane, "#{pane_dead}", &format!("kill-pane -t {pane}")]);
    // This fails if the program has already ended, which is for its keeper to notice.
    let neighbours = configure.run(client).unwrap_or_default();
    let caller = client.env.get("TMUX").and(client.env.get("TMUX_PANE"));
    let in_view = caller.is_some_and(|caller| neighbours.lines().any(|other| other == caller))
        && tmux(&["select-pane", "-t", pane]).run(client).is_ok();
    Ok(Opened { directions: (!in_view).then(|| directions(pane, client.env)) })
}

/// Makes the pane, and its window and session if need be. Returns the pane's id.
fn create(
    client: &Client<'_>,
    place: &PaneLocation<'_>,
    argv: &[OsString],
) -> Result<String, Failure> {
    let (space, tab) = (label(place.space, RESERVED), label(place.tab, RESERVED));
    let start =
        |words: &[&str]| tmux(words).with(&["-d", "-P", "-F", "#{pane_id}", "--"]).with(argv);
    let format = "#{session_name}:#{session_id}:#{window_id}:#{window_panes}:#{window_name}";
    // With no server there is no list.
    let listing = tmux(&["list-windows", "-a", "-F", format]).run(client).unwrap_or_default();
    let mut session = None;
    for line in listing.lines() {
        let fields: Vec<&str> = line.splitn(5, ':').collect();
        let [session_name, session_id, window, panes, window_name] = fields[..] else { continue };
        if session_name != space {
            continue;
        }
        session = Some(session_id);
        if window_name == tab
            && panes.parse().is_ok_and(|panes: usize| panes < PANES_IN_A_TAB)
            && let Ok(pane) = start(&["split-window", "-t", window]).run(client)
        {
            return Ok(pane);
        }
    }
    match session {
        Some(session) => start(&["new-window", "-t", &format!("{session}:"), "-n", &literal(&tab)]),
        // Nobody is attached yet, which is no reason to end it, whatever the person's config says.
        None => start(&["new-session", "-s", &literal(&space), "-n", &literal(&tab)]).then(&[
            "set-option",
            "-t",
            &format!("={space}:"),
            "destroy-unattached",
            "off",
        ]),
    }
    .run(client)
}
