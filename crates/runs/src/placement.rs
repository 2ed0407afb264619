//! Where a conversation opens: in a multiplexer's pane, or in the caller's terminal.

use baton_config::{Config, Mux, MuxDriver};
use baton_core::failure::Failure;
use baton_core::launch::{Environment, Multiplexer, TerminalKind};
use baton_core::project::Project;
use baton_core::run::{Run, Spec};
use baton_keeper::pane::{self, PaneLocation};
use baton_keeper::{Programs, launcher};

use crate::Runs;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Here,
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

impl Runs {
    /// A broken config must not keep the person from taking over.
    pub(crate) fn mux(&self, project: &Project) -> Mux {
        Config::load(&self.home, project).unwrap_or_default().mux
    }

    pub(crate) fn placement(&self, mux: Mux, here: bool) -> Result<Placement, Failure> {
        let multiplexer = if here { None } else { multiplexer(&mux, &self.env)? };
        match multiplexer {
            Some(multiplexer) => Ok(Placement::Pane(multiplexer, mux)),
            None if self.audience.has_terminal() => Ok(Placement::Here),
            None => Err(Failure::new("the conversation needs a terminal, and this is not one")
                .hint("run the command in a terminal, or let Baton open a pane in tmux or zellij")),
        }
    }

    /// The command that reaches the run's pane, if it has one.
    pub fn directions(&self, run: &Run) -> Option<String> {
        let TerminalKind::Pane(open) = &run.conversation.engine.as_ref()?.terminal_kind else {
            return None;
        };
        Some(pane::directions(open, &self.mux(&run.spec.project).space, &self.env))
    }

    /// Starts a launcher. One in this terminal returns only when the person is done with it.
    /// Gives the command that reaches a pane which is not in view.
    pub(crate) fn bring_terminal(
        &self,
        spec: &Spec,
        placement: &Placement,
    ) -> Result<Option<String>, Failure> {
        let files = self.home.run(spec.id);
        match placement {
            Placement::Here => launcher::serve(&files, TerminalKind::Here).map(|()| None),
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
