//! The launcher's loop: the keeper's orders, signals, the engine's end and the person's answers.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use baton_config::RunFiles;
use baton_core::failure::{Context, Failure};
use baton_core::launch::{Environment, Exit, FromLauncher, Launch, TerminalKind, ToLauncher};
use baton_platform::signals::Signals;
use baton_platform::socket;
use rustix::process::Signal;

use super::environment::move_to_terminal;
use super::link::{Incoming, Link, readable, wait};
use super::offer::{Answer, Offer};
use super::terminal::Terminal;
use super::tree::ProcessTree;

/// How often an engine that has lost its keeper looks for a new one.
const RETRY: Duration = Duration::from_millis(200);
/// How long the launcher keeps its pane open so that advice can be read, unless Enter is pressed.
const READING_TIME: Duration = Duration::from_secs(3);

/// Why the launcher exits, once no engine is left.
enum ExitReason {
    Ordered {
        message: Option<String>,
    },
    Declined,
    KeeperGone,
    /// The terminal has gone, or the launcher was sent a signal to end.
    Closed,
}

struct Launcher<'a> {
    files: &'a RunFiles,
    terminal_kind: TerminalKind,
    keeper: Option<Link<ToLauncher, FromLauncher>>,
    terminal: Option<Terminal>,
    signals: Signals,
    tree: Option<ProcessTree>,
    offer: Option<Offer>,
    exit_reason: Option<ExitReason>,
}

/// Runs engines in `terminal_kind` for the run's keeper, until it says to close or the person leaves.
///
/// It takes this process over: its signals, its orphans, and the terminal on its standard input.
/// The process must be `lk`, and should exit afterwards.
pub fn serve(files: &RunFiles, terminal_kind: TerminalKind) -> Result<(), Failure> {
    let terminal = (terminal_kind != TerminalKind::Headless)
        .then(Terminal::open)
        .transpose()
        .map_err(|error| {
            Failure::caused("the conversation needs a terminal on standard input", &error)
                .hint("run the command in a terminal, or install tmux to get a pane")
        })?;
    let caught = [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM, Signal::TSTP];
    let signals = Signals::catch(&caught).context("could not become the engine's launcher")?;
    let mut launcher = Launcher {
        files,
        terminal_kind,
        keeper: None,
        terminal,
        signals,
        tree: None,
        offer: None,
        exit_reason: None,
    };
    launcher.attach().map_err(|error| {
        let run = launcher.run();
        Failure::caused(format!("could not reach the keeper of {run}"), &error)
            .hint(format!("`lk show {run}` says what state the run is in"))
    })?;
    let exit_reason = launcher.run_loop();
    launcher.end_engine();
    launcher.leave(exit_reason.context("the launcher could not go on waiting")?);
    Ok(())
}

impl Launcher<'_> {
    fn run(&self) -> String {
        self.files.folder.file_name().unwrap_or_default().display().to_string()
    }

    fn attach(&mut self) -> io::Result<()> {
        self.keeper = Some(Link::new(socket::connect(&self.files.launcher_socket())?));
        self.send_to_keeper(&FromLauncher::Attach {
            terminal_kind: self.terminal_kind.clone(),
            running: self.tree.is_some(),
        });
        Ok(())
    }

    fn send_to_keeper(&self, message: &FromLauncher) {
        self.keeper.iter().for_each(|keeper| keeper.send(message));
    }

    fn run_loop(&mut self) -> io::Result<ExitReason> {
        loop {
            self.take_signals();
            self.take_orders();
            if let Some(exit) = self.tree.as_mut().and_then(ProcessTree::exit) {
                self.engine_ended(exit);
            }
            self.take_keys();
            if self.tree.is_none() {
                let alone = self.keeper.is_none().then_some(ExitReason::KeeperGone);
                if let Some(exit_reason) = self.exit_reason.take().or(alone) {
                    return Ok(exit_reason);
                }
            }
            self.wait()?;
        }
    }

    fn wait(&self) -> io::Result<()> {
        let links =
            [self.keeper.as_ref().map(Link::as_fd), self.tree.as_ref().map(ProcessTree::as_fd)];
        let sources = links.into_iter().flatten().chain([self.signals.as_fd()]).map(readable);
        // A terminal that has closed is always ready.
        let terminal = self.terminal.as_ref().filter(|_| self.exit_reason.is_none());
        let keys = terminal.into_iter().flat_map(|t| t.sources(self.offer.is_some()));
        let deadlines = [
            self.tree.as_ref().and_then(ProcessTree::deadline),
            terminal.and_then(Terminal::deadline),
            self.keeper.is_none().then(|| Instant::now() + RETRY),
        ];
        wait(sources.chain(keys), deadlines.into_iter().flatten().min())
    }

    fn take_signals(&mut self) {
        let hung_up = self.terminal.as_ref().is_some_and(Terminal::is_closed);
        for signal in self.signals.take().into_iter().chain(hung_up.then_some(Signal::HUP)) {
            match signal {
                // A stopped launcher could not obey the keeper.
                Signal::TSTP => {}
                // The engine got these keys' signals from the terminal too.
                Signal::INT | Signal::QUIT if self.terminal.is_some() => {
                    if self.tree.is_none() {
                        self.exit_reason.get_or_insert(ExitReason::Declined);
                    }
                }
                Signal::HUP => self.begin_exit(ExitReason::Closed, Signal::HUP),
                _ => self.begin_exit(ExitReason::Closed, Signal::TERM),
            }
        }
    }

    fn begin_exit(&mut self, why: ExitReason, signal: Signal) {
        self.exit_reason.get_or_insert(why);
        self.tree.iter_mut().for_each(|tree| tree.stop(signal));
    }

    fn take_orders(&mut self) {
        if self.keeper.is_none() && self.terminal.is_some() && self.tree.is_some() {
            let _ = self.attach();
        }
        while let Some(keeper) = &mut self.keeper {
            match keeper.receive() {
                Incoming::Nothing => break,
                Incoming::Message(order) => self.handle_order(order),
                Incoming::Gone => self.keeper = None,
            }
        }
        if self.keeper.is_none() && self.terminal.is_none() {
            self.tree.iter_mut().for_each(ProcessTree::kill);
        }
    }

    fn handle_order(&mut self, order: ToLauncher) {
        match order {
            ToLauncher::Launch(launch) => match self.launch(*launch) {
                Ok(()) => self.send_to_keeper(&FromLauncher::Started),
                Err(failure) => {
                    self.send_to_keeper(&FromLauncher::Failed { reason: failure.to_string() })
                }
            },
            ToLauncher::Stop => self.tree.iter_mut().for_each(|tree| tree.stop(Signal::TERM)),
            ToLauncher::OfferHandBack { notice } => {
                if self.tree.is_none() && self.exit_reason.is_none() {
                    self.offer = self.terminal.as_mut().map(|t| Offer::make(t, &notice));
                }
            }
            ToLauncher::Close { last_message } => {
                self.begin_exit(ExitReason::Ordered { message: last_message }, Signal::TERM);
            }
        }
    }

    fn launch(&mut self, mut launch: Launch) -> Result<(), Failure> {
        if self.tree.is_some() {
            return Err(Failure::new("an engine is running already"));
        }
        if self.exit_reason.is_some() {
            return Err(Failure::new("the launcher is closing"));
        }
        self.withdraw_offer();
        if let Some(terminal) = &mut self.terminal {
            let own = Environment(std::env::vars_os().collect());
            move_to_terminal(&mut launch.env, &own);
            if let Some(spec) = &mut launch.sandbox {
                // This terminal's multiplexer need not be the one that the keeper knows of.
                spec.hidden.extend(crate::pane::sockets(&own));
            }
            terminal.discard_input();
            launch.banner.iter().for_each(|banner| terminal.say(banner));
        }
        self.tree = Some(ProcessTree::start(self.files, launch, &self.terminal_kind)?);
        Ok(())
    }

    /// Ends the line of a question that will get no answer, and drops half of one.
    fn withdraw_offer(&mut self) {
        if let (Some(_), Some(terminal)) = (self.offer.take(), &mut self.terminal) {
            terminal.discard_input();
            terminal.say("");
        }
    }

    fn end_engine(&mut self) {
        if let Some(tree) = self.tree.take() {
            drop(tree);
            self.terminal.iter_mut().for_each(Terminal::restore);
        }
    }

    fn engine_ended(&mut self, exit: Exit) {
        // What came while the engine was ending: a hang-up explains its end, and a Ctrl-C that was
        // meant for it must not answer the offer.
        self.take_signals();
        self.end_engine();
        if self.signals.take().iter().any(|&signal| matches!(signal, Signal::HUP | Signal::TERM)) {
            self.exit_reason.get_or_insert(ExitReason::Closed);
        }
        let closed = matches!(self.exit_reason, Some(ExitReason::Closed));
        self.send_to_keeper(&FromLauncher::Exited { exit, closed });
    }

    fn take_keys(&mut self) {
        let Some(terminal) = self.terminal.as_mut().filter(|_| self.exit_reason.is_none()) else {
            return;
        };
        let answer = self.offer.as_mut().and_then(|offer| offer.answer(terminal));
        if terminal.was_typed_in() && self.tree.is_some() {
            self.send_to_keeper(&FromLauncher::Typed);
        }
        match answer {
            None => {}
            Some(Answer::Declined) => self.exit_reason = Some(ExitReason::Declined),
            Some(Answer::Accepted { summary }) => {
                self.offer = None;
                self.send_to_keeper(&FromLauncher::HandBack { summary });
            }
        }
    }

    fn leave(mut self, exit_reason: ExitReason) {
        self.keeper = None;
        self.withdraw_offer();
        let run = self.run();
        let Some(terminal) = &mut self.terminal else { return };
        let advice = match exit_reason {
            ExitReason::Closed => return,
            ExitReason::Ordered { message } => {
                return message.iter().for_each(|text| terminal.say(text));
            }
            ExitReason::Declined => format!(
                "The run stays yours. `lk take-over {run}` opens the conversation again, and \
                 `lk hand-back {run}` returns it to the agent."
            ),
            ExitReason::KeeperGone => format!(
                "The keeper of {run} is gone. To go on, use `lk hand-back {run}` if you had taken \
                 the run over, or else `lk resume {run}`."
            ),
        };
        terminal.say(&advice);
        if let TerminalKind::Pane(_) = self.terminal_kind {
            let sources = [rustix::stdio::stdin(), self.signals.as_fd()].map(readable);
            let _ = wait(sources, Some(Instant::now() + READING_TIME));
        }
    }
}
