//! `config.yaml`: the project's value, else the personal one, else the default, key by key.

use std::path::Path;
use std::time::Duration;

use baton_core::project::Project;

use crate::budget::{Budget, BudgetError, count_limit, is_off, time_limit};
use crate::files::{self, CONFIG, project_folder};
use crate::trust::Trusted;
use crate::yaml::{Document, Node};
use crate::{Error, Home};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub idle_timeout: Option<Duration>,
    pub mux: Mux,
    pub budget: Budget,
    pub require_kernel: bool,
    pub announce: Announce,
    pub check_timeout: Duration,
    pub stall_timeout: Option<Duration>,
    pub warnings: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            idle_timeout: None,
            mux: Mux::default(),
            budget: Budget::default(),
            require_kernel: false,
            announce: Announce::default(),
            check_timeout: Duration::from_secs(30 * 60),
            stall_timeout: Some(Duration::from_secs(15 * 60)),
            warnings: Vec::new(),
        }
    }
}

/// Where panes open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mux {
    pub driver: MuxDriver,
    pub space: String,
    pub tab: String,
}

impl Default for Mux {
    fn default() -> Self {
        Self {
            driver: MuxDriver::Detect,
            space: "loopkeep".to_owned(),
            tab: "automation".to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MuxDriver {
    #[default]
    Detect,
    Tmux,
    Zellij,
    None,
}

const DRIVERS: [(&str, MuxDriver); 5] = [
    ("detect", MuxDriver::Detect),
    ("tmux", MuxDriver::Tmux),
    ("zellij", MuxDriver::Zellij),
    ("none", MuxDriver::None),
    ("off", MuxDriver::None),
];

/// How the person hears of a new inbox item.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Announce {
    #[default]
    Desktop,
    Off,
    /// A shell line, which gets the item as JSON on standard input.
    Command(String),
}

impl Config {
    pub fn load(home: &Home, project: &Project) -> Result<Self, Error> {
        let mut config = Self::default();
        for (folder, personal) in [(home.config.clone(), true), (project_folder(project), false)] {
            let file = folder.join(CONFIG);
            config.warnings.extend(files::misnamed(&file));
            if let Some(text) = files::read(&file)? {
                config.apply(
                    &file,
                    &text,
                    personal || Trusted::read(home, project).holds(CONFIG, &text),
                )?;
            }
        }
        Ok(config)
    }

    /// Lays one file's values over those so far.
    pub(crate) fn apply(&mut self, file: &Path, text: &str, trusted: bool) -> Result<(), Error> {
        let document = Document::parse(file, text)?;
        let [attended, mux, budget, floor, inbox, until, recovery] = document
            .root()
            .fields(["attended", "mux", "budget", "floor", "inbox", "until", "recovery"])?;

        let [idle_timeout] = section(attended, ["idle_timeout"])?;
        set(&mut self.idle_timeout, idle_timeout, |node| limit(node, time_limit))?;

        let [driver, space, tab] = section(mux, ["driver", "space", "tab"])?;
        set(&mut self.mux.driver, driver, |node| node.choice(&DRIVERS))?;
        set(&mut self.mux.space, space, name)?;
        set(&mut self.mux.tab, tab, name)?;

        let [time, steps, tokens] = section(budget, ["time", "steps", "tokens"])?;
        set(&mut self.budget.time, time, |node| limit(node, time_limit))?;
        set(&mut self.budget.steps, steps, |node| limit(node, count_limit))?;
        set(&mut self.budget.tokens, tokens, |node| limit(node, count_limit))?;

        let [timeout] = section(until, ["timeout"])?;
        set(&mut self.check_timeout, timeout, |node| {
            limit(node, time_limit)?
                .ok_or_else(|| node.invalid("a check needs a time limit", "write one, like 2h"))
        })?;
        let [stall_timeout] = section(recovery, ["stall_timeout"])?;
        set(&mut self.stall_timeout, stall_timeout, |node| limit(node, time_limit))?;

        if let [Some(require_kernel)] = section(floor, ["require_kernel"])? {
            self.require_kernel |= require_kernel.flag()?;
        }
        if let [Some(node)] = section(inbox, ["announce"])? {
            match announce(node.text()?.trim()) {
                Announce::Command(_) if !trusted => self.warnings.push(format!(
                    "{}: this command is not trusted, so it does not run: lk trust",
                    node.origin()
                )),
                announce => self.announce = announce,
            }
        }
        Ok(())
    }
}

/// A key with no value is as good as absent.
fn section<'a, const N: usize>(
    node: Option<Node<'a>>,
    keys: [&'static str; N],
) -> Result<[Option<Node<'a>>; N], Error> {
    let fields = node.map_or(Ok([None; N]), |node| node.fields(keys))?;
    Ok(fields.map(|field| field.and_then(Node::filled)))
}

fn set<'a, T>(
    value: &mut T,
    node: Option<Node<'a>>,
    read: impl Fn(Node<'a>) -> Result<T, Error>,
) -> Result<(), Error> {
    if let Some(node) = node {
        *value = read(node)?;
    }
    Ok(())
}

fn limit<T>(node: Node<'_>, parse: fn(&str) -> Result<T, BudgetError>) -> Result<T, Error> {
    parse(node.text()?).map_err(|error| node.invalid(&error, error.fix()))
}

fn name(node: Node<'_>) -> Result<String, Error> {
    let name = node.text()?.trim();
    if name.contains(char::is_control) {
        return Err(node.invalid("a name can't hold control characters", "write it on one line"));
    }
    Ok(name.to_owned())
}

fn announce(text: &str) -> Announce {
    match text.to_lowercase().as_str() {
        "desktop" | "on" | "true" | "yes" => Announce::Desktop,
        word if is_off(word) => Announce::Off,
        _ => Announce::Command(text.to_owned()),
    }
}
