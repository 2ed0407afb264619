//! `lk daemon`

use std::path::PathBuf;
use std::process::ExitCode;

use baton::output;
use baton_config::Home;
use baton_core::failure::Failure;
use baton_keeper::Programs;
use baton_triggers::daemon::{self, Status};
use serde::Serialize;

use crate::console;

/// Start or stop the process that fires workflows' triggers and serves the app
///
/// It watches the projects that you have trusted. Runs do not depend on it.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
    /// Print the daemon's state afterwards as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Start it, unless it is running. The runs that it starts get this shell's environment
    Start {
        /// Stay in this terminal, or under a service manager
        #[arg(long)]
        foreground: bool,
    },
    /// Stop it. Runs go on
    Stop,
    /// Say whether it is running; exits 1 if not
    Status,
    /// Print a systemd user unit, for ~/.config/systemd/user/baton.service, or on macOS a launchd
    /// agent, for ~/Library/LaunchAgents/baton.plist
    Unit,
}

impl Args {
    /// `lk start`
    pub const START: Self = Self { verb: Verb::Start { foreground: false }, json: false };
    /// `lk stop`
    pub const STOP: Self = Self { verb: Verb::Stop, json: false };

    /// Whether only the person may use this.
    pub fn decides(&self) -> bool {
        !matches!(self.verb, Verb::Status)
    }
}

#[derive(Serialize)]
struct Report {
    running: bool,
    #[serde(flatten)]
    status: Option<Status>,
    log: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    console::outside_a_run()?;
    let (home, env) = (Home::locate()?, baton::here::environment());
    let headline = match args.verb {
        Verb::Unit => {
            output::line(daemon::unit(&Programs::locate()?.lk, &daemon::log_file(&home), &env));
            return Ok(ExitCode::SUCCESS);
        }
        Verb::Start { foreground: true } => {
            // Kept until the daemon stops, which then waits for the app's landings.
            let mut _app = None;
            let app = |home, env| baton_app::spawn(home, env).map(|app| _app = Some(app));
            return daemon::serve(&home, &env, app).map(|()| ExitCode::SUCCESS);
        }
        Verb::Start { .. } if daemon::status(&home)?.is_some() => "The daemon was running already",
        Verb::Start { .. } => daemon::ensure(&home, &env).map(|()| "The daemon has started")?,
        Verb::Stop if daemon::stop(&home)? => "The daemon has stopped. Runs go on",
        Verb::Stop => "The daemon was not running",
        Verb::Status if daemon::status(&home)?.is_some() => "The daemon is running",
        Verb::Status => {
            "The daemon is not running, so no trigger fires. `lk daemon start` starts it"
        }
    };
    let status = daemon::status(&home)?;
    let report = Report { running: status.is_some(), status, log: daemon::log_file(&home) };
    if args.json {
        output::json(&report)?;
    } else {
        show(headline, &report);
    }
    let is_missed = matches!(args.verb, Verb::Status) && !report.running;
    Ok(if is_missed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn show(headline: &str, report: &Report) {
    let Some(status) = &report.status else { return output::line(format_args!("{headline}.")) };
    output::line(format_args!("{headline}, as process {}.", status.pid));
    output::line(format_args!("Its log is {}", report.log.display()));
    if let Some(failure) = &status.app_failure {
        output::warn(&format!("the app is not served: {failure}"));
    }
}
