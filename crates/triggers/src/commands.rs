//! What commands do to triggers: fire one, switch them off and on, and start what was approved.
//! The daemon does the work if it runs, so that a run gets its environment.

use std::path::Path;
use std::time::{Duration, Instant};

use baton_config::Home;
use baton_config::workflow::{self, Switch};
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_core::project::Project;
use baton_ledger::Ledger;
use baton_ledger::firings::{Fired, Firing, Outcome};
use baton_runs::TriggerEvent;
use serde_json::Value;

use crate::context::DaemonContext;
use crate::daemon::{self, Request};
use crate::dispatch::{DispatchState, dispatch};

/// How long a command waits for a start that the daemon has under way.
const START_TIMEOUT: Duration = Duration::from_secs(120);
const START_POLL: Duration = Duration::from_millis(20);

pub struct Triggers {
    host: DaemonContext,
    ledger: Ledger,
}

impl Triggers {
    pub fn open(home: Home, env: Environment) -> Result<Self, Failure> {
        home.create_state()?;
        let ledger = Ledger::open(&home.ledger())?;
        Ok(Self { host: DaemonContext { home, env, prints_log: false }, ledger })
    }

    /// Fires a workflow with this data, and returns the firing as it is after one round.
    pub fn fire(&mut self, project: &Project, name: &str, data: Value) -> Result<Firing, Failure> {
        let name = workflow::find(&self.host.home, project, name)?.name;
        let outcome = match Switch::all(&self.host.home).is_on() {
            true => Outcome::Queued,
            false => Outcome::skipped("all triggers are paused (lk resume --all)"),
        };
        let fired = Fired { trigger: TriggerEvent::External { data }.to_json(), depth: 0, outcome };
        let number = self.ledger.add_firing(&project.root, &name, &fired)?;
        self.dispatch(&project.root, &name, number)
    }

    /// Starts a run that has just been approved, if its workflow has room. `None` if no firing
    /// holds that run.
    pub fn start_approved(&mut self, run: RunId) -> Result<Option<Firing>, Failure> {
        let mut open = self.ledger.open_firings()?.into_iter();
        let held = open.find(|firing| firing.fired.outcome == Outcome::Held { run });
        held.map(|it| self.dispatch(&it.project, &it.workflow, it.number)).transpose()
    }

    /// Switches the triggers of one project's workflow, or all. Nothing that happens while they are
    /// off fires later, and what happens after this returns counts if they are on.
    pub fn switch(&mut self, of: Option<(&Path, &str)>, on: bool) -> Result<(), Failure> {
        let home = &self.host.home;
        of.map_or_else(|| Switch::all(home), |(root, name)| Switch::of(home, root, name))
            .set(on)?;
        if !daemon::ask(home, Request::Reload)? && !on {
            self.ledger.forget_marks(of)?;
        }
        Ok(())
    }

    fn dispatch(&mut self, project: &Path, workflow: &str, number: u32) -> Result<Firing, Failure> {
        if !daemon::ask(&self.host.home, Request::Dispatch)? {
            let wanted = |it: &Firing| it.project == project && it.workflow == workflow;
            let done = dispatch(
                &self.host,
                &mut self.ledger,
                &mut DispatchState::new(Duration::MAX),
                wanted,
            )?;
            done.starts.into_iter().for_each(|thread| _ = thread.join());
        }
        let began = Instant::now();
        loop {
            let firing = self.ledger.firing(number)?;
            let firing = firing.ok_or_else(|| Failure::new("the firing is no longer recorded"))?;
            if firing.fired.outcome != Outcome::Starting || began.elapsed() > START_TIMEOUT {
                return Ok(firing);
            }
            std::thread::sleep(START_POLL);
        }
    }
}
