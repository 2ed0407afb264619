//! `config.yaml`: the project's value, else the personal one, else the default, key by key.

use std::path::Path;
use std::time::Duration;

use baton_core::project::Project;
use baton_core::run::Budget;

use crate::budget::{
    count_limit, dollar_limit, is_off, milliseconds_limit, read_limit, time_limit,
};
use crate::files::{self, CONFIG, project_folder};
use crate::mux::read_mux;
use crate::trust::TrustRecord;
use crate::yaml::{Document, Node, section, set};
use crate::{BranchTemplate, EngineOptions, Error, ForgeConfig, Home, Mux, Setting};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub idle_timeout: Option<Duration>,
    pub mux: Mux,
    pub branch_template: BranchTemplate,
    pub budget: Budget,
    /// The `engine` section of each file, the personal one first. See [`crate::choose_engines`].
    pub engine: Vec<EngineOptions>,
    pub require_kernel: bool,
    pub announce: Announce,
    pub check_timeout: Duration,
    /// Whether a check's pass is confirmed on a fresh copy of the commit.
    pub confirm: bool,
    /// Globs of more files that decide a check.
    pub protect: Vec<String>,
    /// Globs of files that do not decide a check, although they look as if they did.
    pub unprotect: Vec<String>,
    pub stall_timeout: Option<Duration>,
    /// Whether every new headless run recovers, as one with a check does.
    pub always_recover: bool,
    /// A shell line that prepares a new worktree.
    pub setup: Option<String>,
    /// A shell line that undoes `setup` in the copy on which a pass was confirmed.
    pub teardown: Option<String>,
    pub team: Team,
    pub forge: ForgeConfig,
    pub warnings: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            idle_timeout: None,
            mux: Mux::default(),
            branch_template: BranchTemplate::default(),
            budget: Budget::default(),
            engine: Vec::new(),
            require_kernel: false,
            announce: Announce::default(),
            check_timeout: Duration::from_secs(30 * 60),
            confirm: true,
            protect: Vec::new(),
            unprotect: Vec::new(),
            stall_timeout: Some(Duration::from_secs(15 * 60)),
            always_recover: false,
            setup: None,
            teardown: None,
            team: Team::default(),
            forge: ForgeConfig::default(),
            warnings: Vec::new(),
        }
    }
}

/// The settings for sharing Tasks and commits with other machines.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Team {
    /// The URL of the shared ledger, which may contain a password.
    pub ledger_url: Option<String>,
    /// The name under which the shared ledger files this project's Tasks.
    pub project: Option<String>,
    /// The git remote that checkpoint commits are pushed to.
    pub remote: Option<String>,
}

impl std::fmt::Debug for Team {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { project, remote, .. } = self;
        f.debug_struct("Team")
            .field("project", project)
            .field("remote", remote)
            .finish_non_exhaustive()
    }
}

/// How the user is notified of a new inbox item.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Announce {
    #[default]
    Desktop,
    Off,
    /// A shell line, which gets the item as JSON on standard input.
    Command(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Personal,
    Trusted,
    Untrusted,
}

impl Config {
    pub fn load(home: &Home, project: &Project) -> Result<Self, Error> {
        let mut config = Self::default();
        for (folder, personal) in [(home.config.clone(), true), (project_folder(project), false)] {
            let file = folder.join(CONFIG);
            config.warnings.extend(files::misnamed_warning(&file));
            if let Some(text) = files::read(&file)? {
                let source = match personal {
                    true => Source::Personal,
                    false if TrustRecord::read(home, project).trusts(CONFIG, &text) => {
                        Source::Trusted
                    }
                    false => Source::Untrusted,
                };
                config.apply(&file, &text, source)?;
            }
        }
        Ok(config)
    }

    /// Overrides the current values with those of one file.
    pub(crate) fn apply(&mut self, file: &Path, text: &str, source: Source) -> Result<(), Error> {
        let document = Document::parse(file, text)?;
        let [
            attended,
            mux,
            budget,
            floor,
            inbox,
            until,
            recovery,
            setup,
            teardown,
            ledger,
            sync,
            engine,
            forge,
            run,
        ] = document.root().fields([
            "attended", "mux", "budget", "floor", "inbox", "until", "recovery", "setup",
            "teardown", "ledger", "sync", "engine", "forge", "run",
        ])?;

        let [idle_timeout] = section(attended, ["idle_timeout"])?;
        set(&mut self.idle_timeout, idle_timeout, |node| read_limit(node, time_limit))?;

        if let Some(node) = mux {
            self.mux = self.mux.with(&read_mux(node, &mut self.warnings)?);
        }
        if let [Some(node)] = section(run, ["branch_template"])? {
            self.branch_template = BranchTemplate::read(node)?;
        }

        let keys @ [_, fallback, ..] = section(engine, EngineOptions::KEYS)?;
        let mut engine = EngineOptions::read(keys)?;
        // A fallback sends the code to another company.
        if let (Setting::Set(_), Some(node)) = (&engine.fallback, fallback)
            && !self.check_trust(node, source, "fallback")
        {
            engine.fallback = Setting::Absent;
        }
        self.engine.extend(Some(engine).filter(|it| *it != EngineOptions::default()));

        let [time, steps, tokens, cost] = section(budget, ["time", "steps", "tokens", "cost"])?;
        set(&mut self.budget.cost, cost, |node| read_limit(node, dollar_limit))?;
        set(&mut self.budget.time_ms, time, |node| read_limit(node, milliseconds_limit))?;
        set(&mut self.budget.steps, steps, |node| read_limit(node, count_limit))?;
        set(&mut self.budget.tokens, tokens, |node| read_limit(node, count_limit))?;

        let [timeout, confirm, protect, unprotect] =
            section(until, ["timeout", "confirm", "protect", "unprotect"])?;
        set(&mut self.check_timeout, timeout, |node| {
            read_limit(node, time_limit)?
                .ok_or_else(|| node.invalid("a check needs a time limit", "write one, like 2h"))
        })?;
        set(&mut self.confirm, confirm, Node::flag)?;
        set(&mut self.protect, protect, Node::globs)?;
        set(&mut self.unprotect, unprotect, Node::globs)?;
        let [stall_timeout, always] = section(recovery, ["stall_timeout", "always"])?;
        set(&mut self.always_recover, always, Node::flag)?;
        set(&mut self.stall_timeout, stall_timeout, |node| read_limit(node, time_limit))?;

        if let [Some(require_kernel)] = section(floor, ["require_kernel"])? {
            self.require_kernel |= require_kernel.flag()?;
        }
        if let [Some(node)] = section(inbox, ["announce"])? {
            let announce = announce(node.text()?.trim());
            if !matches!(announce, Announce::Command(_))
                || self.check_trust(node, source, "command")
            {
                self.announce = announce;
            }
        }
        self.apply_line(setup, source, |config| &mut config.setup)?;
        self.apply_line(teardown, source, |config| &mut config.teardown)?;

        // It decides which token is sent, who may instruct an agent, and what that may cost.
        if let Some(node) = forge.and_then(Node::non_empty) {
            let mut forge = self.forge.clone();
            forge.apply(node)?;
            if self.check_trust(node, source, "section") {
                self.forge = forge;
            }
        }

        let [url, project] = section(ledger, ["url", "project"])?;
        if let Some(node) = url.filter(|_| source != Source::Personal) {
            let fix = "move it to your personal config.yaml, or set MEMPROVE_LEDGER_URL";
            return Err(node.invalid("a project's file can't name the ledger's server", fix));
        }
        set(&mut self.team.ledger_url, url, optional_name)?;
        set(&mut self.team.project, project, optional_name)?;
        if let [Some(node)] = section(sync, ["remote"])? {
            let remote = optional_name(node)?;
            // A remote's name needs no trust, since the user's own clone defines its address.
            let is_address = remote.as_ref().is_some_and(|remote| remote.contains(['/', ':']));
            if !is_address || self.check_trust(node, source, "address") {
                self.team.remote = remote;
            }
        }
        Ok(())
    }

    /// Overrides a shell line, which needs trust unless it is `off`.
    fn apply_line(
        &mut self,
        node: Option<Node<'_>>,
        source: Source,
        field: fn(&mut Self) -> &mut Option<String>,
    ) -> Result<(), Error> {
        if let Some(node) = node.and_then(Node::non_empty) {
            let line = Some(node.trimmed()?).filter(|line| !is_off(line));
            if line.is_none() || self.check_trust(node, source, "command") {
                *field(self) = line;
            }
        }
        Ok(())
    }

    /// Returns whether a value that needs trust may be used, and adds a warning if not.
    fn check_trust(&mut self, node: Node<'_>, source: Source, what: &str) -> bool {
        if source == Source::Untrusted {
            let origin = node.origin();
            self.warnings.push(format!(
                "{origin}: this {what} is not trusted, so it is not used until you run `lk trust`"
            ));
        }
        source != Source::Untrusted
    }
}

fn optional_name(node: Node<'_>) -> Result<Option<String>, Error> {
    Ok(Some(node.one_line()?).filter(|name| !is_off(name)))
}

fn announce(text: &str) -> Announce {
    match text.to_lowercase().as_str() {
        "desktop" | "on" | "true" | "yes" => Announce::Desktop,
        word if is_off(word) => Announce::Off,
        _ => Announce::Command(text.to_owned()),
    }
}
