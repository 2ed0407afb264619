//! `lk uninstall`

mod listing;
mod programs;
mod service;

use std::io::{IsTerminal, stdin};
use std::process::ExitCode;

use baton::{here, output};
use baton_config::Home;
use baton_core::failure::Failure;
use baton_keeper::Programs;
use baton_runs::Runs;
use baton_runs::uninstall::{Action, Fate, Item, Kind};
use baton_triggers::daemon;

use crate::console;

/// Remove Baton from this machine, and keep all work that has not landed
///
/// It lists what it would delete, and asks first. Your policy, config and workflows stay.
#[derive(clap::Args)]
pub struct Args {
    /// Only show what would be deleted, and what would be kept
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Do not ask. Without a terminal, nothing is deleted unless you give this
    #[arg(short, long)]
    yes: bool,
    /// Also delete your personal config and each project's .loopkeep/, with loopkeep's own files there
    #[arg(long)]
    purge: bool,
    /// Print an array with each thing's `kind`, `path`, `name`, `fate` and `reason`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    // Recovering would start the followers that are about to be stopped.
    let mut runs = console::open_as_is()?;
    match runs.require_no_live_run() {
        Err(failure) if args.dry_run => output::warn(&failure.to_string()),
        idle => idle?,
    }
    if args.dry_run || !args.yes {
        let plan = uninstall(&mut runs, Action::List, args.purge)?;
        if args.dry_run || !stdin().is_terminal() {
            show(&plan, args.json)?;
            let refusal = Failure::new("nothing was deleted, since there is no terminal to ask on")
                .hint("add --yes to go ahead");
            return if args.dry_run { Ok(ExitCode::SUCCESS) } else { Err(refusal) };
        }
        output::progress(listing::text(&plan));
        if !console::confirm("\nUninstall Baton?")? {
            return Err(Failure::new("nothing was deleted"));
        }
        runs.require_no_live_run()?;
    }
    let done = uninstall(&mut runs, Action::Remove, args.purge)?;
    show(&done, args.json)?;
    if done.iter().any(Item::has_failed) {
        return Err(Failure::new("Baton is not fully removed")
            .hint("put right what failed, then run `lk uninstall` again"));
    }
    Ok(ExitCode::SUCCESS)
}

/// Stops after a step in which something failed, so that what a second try needs is still there.
fn uninstall(runs: &mut Runs, action: Action, purge: bool) -> Result<Vec<Item>, Failure> {
    let (home, env, lk) = (Home::locate()?, here::environment(), Programs::locate()?.lk);
    // The service first, which would start the daemon again.
    let mut items = service::remove(&home, &env, action, purge);
    items.extend(stop_daemon(&home, action));
    items.extend(runs.stop_followers(action)?);
    let steps: [&dyn Fn() -> Result<Vec<Item>, Failure>; 2] =
        [&|| runs.leave_projects(action, purge), &|| Ok(runs.leave_home(action, purge))];
    let stops = |items: &[Item]| action == Action::Remove && items.iter().any(Item::has_failed);
    for step in steps {
        if stops(&items) {
            return Ok(items);
        }
        if action == Action::Remove {
            // A trigger, a follower or the person may have started one meanwhile.
            runs.require_no_live_run()?;
        }
        items.extend(step()?);
    }
    if !stops(&items) {
        items.extend(programs::remove(&lk, &env, action));
    }
    Ok(items)
}

fn stop_daemon(home: &Home, action: Action) -> Option<Item> {
    let fate = match daemon::status(home).transpose()? {
        Ok(_) => action.apply(|| daemon::stop(home).map(drop)),
        Err(failure) => Fate::from(failure),
    };
    Some(Item::new(Kind::Daemon, &home.state, fate))
}

fn show(items: &[Item], json: bool) -> Result<(), Failure> {
    if json {
        return output::json(&items);
    }
    output::line(listing::text(items));
    Ok(())
}
