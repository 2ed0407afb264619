//! Panes in zellij.
//!
//! Its commands act where an attached client has its focus, and return before they have acted.
//! With nobody attached, a new pane's program runs but is never shown. So a hidden client attaches for
//! as long as it takes, and each step waits until the session's layout shows it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::{Duration, Instant};

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::text;
use baton_platform::spawn;

use super::client::{COMMAND_TIMEOUT, Client};
use super::location::{Opened, PANES_IN_A_TAB, PaneLocation, label};

/// Characters that a layout would spell differently, so that the tab would not be found in it.
const RESERVED: &[char] = &['"', '\\', '/'];

/// How long one step may take in a session that is known to answer.
const STEP_TIMEOUT: Duration = Duration::from_secs(5);

pub fn socket_folder(env: &Environment) -> PathBuf {
    let runtime = || Some(Path::new(env.get("XDG_RUNTIME_DIR")?).join("zellij"));
    env.get("ZELLIJ_SOCKET_DIR").map(PathBuf::from).or_else(runtime).unwrap_or_else(|| {
        let user = rustix::process::getuid().as_raw();
        Path::new(env.get("TMPDIR").unwrap_or("/tmp")).join(format!("zellij-{user}"))
    })
}

/// Makes a session's name valid as a socket's name and as an argument.
fn session_name(space: &str) -> String {
    let name = label(space, &['/']);
    if name.starts_with(['-', '.']) { format!("_{name}") } else { name }
}

pub fn directions(space: &str) -> String {
    format!("zellij attach {}", text::shell_word(&session_name(space)))
}

pub fn open(
    client: &Client<'_>,
    place: &PaneLocation<'_>,
    argv: &[OsString],
) -> Result<Opened, Failure> {
    let session = Session { client, name: session_name(place.space) };
    let in_view = client.env.get("ZELLIJ_SESSION_NAME") == Some(&session.name);
    let clients = session.clients();
    let _hidden_client =
        (clients.unwrap_or(0) == 0).then(|| session.attach_hidden()).transpose()?;
    let mut tabs = session.wait_for_tabs("its tabs", |tabs| tabs.iter().any(|tab| tab.focused))?;
    let first = label(place.tab, RESERVED);
    if clients.is_none() && matches!(&tabs[..], [only] if only.name == "Tab #1") {
        // Whoever attaches lands in the first tab, so a new session's is ours.
        session.run_with_retry(&["action", "rename-tab", "--", &first], &[])?;
        tabs = session.wait_for_tabs("the tab", |tabs| tabs.iter().any(|tab| tab.name == first))?;
    }

    // Tabs are found by name, so the one after a full one needs another.
    let panes = |tabs: &[Tab], name: &str| tabs.iter().find(|t| t.name == name).map(|t| t.panes);
    let name = (1..)
        .map(|number| if number == 1 { first.clone() } else { format!("{first} {number}") })
        .find(|name| panes(&tabs, name).is_none_or(|panes| panes < PANES_IN_A_TAB))
        .unwrap_or_default();
    session.run_with_retry(&["action", "go-to-tab-name", "--create", "--", &name], &[])?;
    let is_ready = |tab: &Tab| tab.name == name && tab.focused && tab.panes > 0;
    let tabs = session.wait_for_tabs("the tab", |tabs| tabs.iter().any(is_ready))?;
    let before = panes(&tabs, &name);
    if tabs.iter().any(|tab| is_ready(tab) && tab.floating) {
        // The new pane would float too, under zellij's tips.
        session.run_with_retry(&["action", "toggle-floating-panes"], &[])?;
    }

    let title = format!("--name={}", label(place.name, &[]));
    session.run_with_retry(&["run", &title, "--close-on-exit", "--"], argv)?;
    // A program that has already ended never shows, which is for its keeper to notice.
    let _ =
        session.wait_for_tabs_within(STEP_TIMEOUT, "the pane", |tabs| panes(tabs, &name) > before);
    Ok(Opened { directions: (!in_view).then(|| directions(place.space)) })
}

struct Session<'a> {
    client: &'a Client<'a>,
    name: String,
}

/// A zellij client on a terminal that nobody sees.
struct HiddenClient(Child);

impl Drop for HiddenClient {
    fn drop(&mut self) {
        // On any gentler signal the person's config may have it end the whole session.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Session<'_> {
    fn run(&self, words: &[&str], more: &[OsString]) -> Result<String, Failure> {
        let words = ["--session", &self.name].into_iter().chain(words.iter().copied());
        self.client.run(words.map(OsString::from).chain(more.iter().cloned()))
    }

    /// Retries a command. Zellij sometimes fails to find a live session, and has then done nothing.
    fn run_with_retry(&self, words: &[&str], more: &[OsString]) -> Result<String, Failure> {
        retry(STEP_TIMEOUT, || self.run(words, more))
    }

    /// How many clients are attached; `None` if there is no such session.
    fn clients(&self) -> Option<usize> {
        let listing = self.run(&["action", "list-clients"], &[]).ok()?;
        Some(listing.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit())).count())
    }

    /// Attaches a hidden client, and starts the session if there is none.
    fn attach_hidden(&self) -> Result<HiddenClient, Failure> {
        let mut command = self.client.command();
        command.args(["attach", "--create", &self.name]);
        spawn::spawn_on_hidden_terminal(&mut command, 200, 50)
            .map(HiddenClient)
            .context("could not run zellij")
    }

    fn wait_for_tabs(
        &self,
        what: &str,
        condition: impl Fn(&[Tab]) -> bool,
    ) -> Result<Vec<Tab>, Failure> {
        self.wait_for_tabs_within(COMMAND_TIMEOUT, what, condition)
    }

    fn wait_for_tabs_within(
        &self,
        limit: Duration,
        what: &str,
        condition: impl Fn(&[Tab]) -> bool,
    ) -> Result<Vec<Tab>, Failure> {
        retry(limit, || {
            let tabs = tabs(&self.run(&["action", "dump-layout"], &[])?);
            if condition(&tabs) {
                Ok(tabs)
            } else {
                Err(Failure::new(format!("zellij never showed {what}")))
            }
        })
    }
}

fn retry<T>(limit: Duration, attempt: impl Fn() -> Result<T, Failure>) -> Result<T, Failure> {
    let deadline = Instant::now() + limit;
    loop {
        match attempt() {
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(50)),
            result => return result,
        }
    }
}

struct Tab {
    name: String,
    focused: bool,
    /// Whether floating panes are on show.
    floating: bool,
    panes: usize,
}

/// The tabs in what `dump-layout` prints, which has one node a line, indented by its depth.
fn tabs(layout: &str) -> Vec<Tab> {
    let mut tabs = Vec::new();
    let mut lines = layout.lines();
    while let Some(line) = lines.next() {
        let Some((name, rest)) =
            line.strip_prefix("    tab name=\"").and_then(|l| l.split_once('"'))
        else {
            continue;
        };
        let inside: Vec<&str> =
            lines.by_ref().take_while(|line| *line != "    }").map(str::trim).collect();
        // A pane that opens a block holds other panes or a plugin, unless it runs a command.
        let is_terminal = |node: &&str| {
            node.starts_with("pane") && (!node.ends_with('{') || node.contains(" command="))
        };
        tabs.push(Tab {
            name: name.to_owned(),
            focused: rest.contains("focus=true"),
            floating: inside.contains(&"floating_panes {") && !rest.contains("hide_floating"),
            panes: inside.into_iter().filter(is_terminal).count(),
        });
    }
    tabs
}
