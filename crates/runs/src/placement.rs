//! Where a conversation opens: in a multiplexer's pane, or in the caller's terminal.

use baton_config::{Config, Mux, MuxDriver};
use baton_core::failure::Failure;
use baton_core::launch::{Environment, Multiplexer, Pane, TerminalKind};
use baton_core::project::Project;
use baton_core::run::{Run, Spec};
use baton_keeper::pane::{self, PaneLocation};
use baton_keeper::{Programs, launcher};

use crate::{RunReader, Runs, TerminalLauncher};

pub(crate) enum Placement {
    Here(TerminalLauncher),
    Pane(Multiplexer, Mux),
}

pub(crate) fn multiplexer(mux: &Mux, env: &Environment) -> Result<Option<Multiplexer>, Failure> {
    match mux.driver {
        MuxDriver::None => Ok(None),
        MuxDriver::Detect => pane::choose(None, env),
        MuxDriver::Tmux => pane::choose(Some(Multiplexer::Tmux), env),
        MuxDriver::Zellij => pane::choose(Some(Multiplexer::Zellij), env),
    }
}

impl RunReader {
    /// The multiplexer settings. A broken config gives the defaults, so that a take-over still works.
    pub(crate) fn configured_mux(&self, project: &Project) -> Mux {
        Config::load(&self.home, project).unwrap_or_default().mux
    }

    pub(crate) fn mux(&self, spec: &Spec) -> Mux {
        self.configured_mux(&spec.project).with(&spec.mux)
    }

    /// The command that reaches the run's pane, if it has one.
    pub fn directions(&self, run: &Run) -> Option<String> {
        Some(pane::directions(pane_of(run)?, &self.mux(&run.spec).space, &self.env))
    }

    /// Takes a caller who is inside tmux to the run's pane. Returns whether it did.
    pub fn go_to_pane(&self, run: &Run) -> bool {
        pane_of(run).is_some_and(|open| pane::go_to(open, &self.env))
    }
}

fn pane_of(run: &Run) -> Option<&Pane> {
    match &run.conversation.engine.as_ref()?.terminal_kind {
        TerminalKind::Pane(pane) => Some(pane),
        TerminalKind::Headless | TerminalKind::Here => None,
    }
}

impl Runs {
    pub(crate) fn placement(&self, mux: Mux, here: bool) -> Result<Placement, Failure> {
        let multiplexer = if here { None } else { multiplexer(&mux, &self.env)? };
        match (multiplexer, self.frontend.terminal_launcher()) {
            (Some(multiplexer), _) => Ok(Placement::Pane(multiplexer, mux)),
            (None, Some(launch)) => Ok(Placement::Here(launch)),
            (None, None) => Err(Failure::new(
                "the conversation needs a terminal, and this is not one",
            )
            .hint("run the command in a terminal, or let Baton open a pane in tmux or zellij")),
        }
    }

    /// Starts a launcher. One in this terminal returns only when the person is done with it.
    /// Gives the command that reaches a pane which is not in view.
    pub(crate) fn open_terminal(
        &self,
        spec: &Spec,
        placement: &Placement,
    ) -> Result<Option<String>, Failure> {
        let files = self.home.run(spec.id);
        match placement {
            Placement::Here(launch) => launch(&files).map(|()| None),
            Placement::Pane(multiplexer, mux) => {
                let argv = launcher::command(&Programs::locate()?.lk, &files, Some(*multiplexer));
                let place = PaneLocation {
                    space: &mux.space,
                    tab: &mux.tab,
                    name: &spec.name,
                    run: spec.id,
                };
                Ok(pane::open(*multiplexer, &place, &argv, &self.env)?.directions)
            }
        }
    }
}
