//! Runs whose keeper has died, with a stand-in at each control socket that never answers.

use std::io::BufReader;
use std::os::unix::net::UnixListener;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use baton_config::Home;
use baton_core::ids::{RunId, StreamId};
use baton_core::launch::Environment;
use baton_core::run::wire::{Order, Request};
use baton_core::run::{Event, Run, Spec, State};
use baton_keeper::channel;
use baton_ledger::{Append, Ledger, RunLog};
use baton_runs::{Frontend, RECOVERY_WAIT, RunReader, Runs};
use serde_json::json;
use tempfile::TempDir;
use uuid::Uuid;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Warnings(Sender<String>);

impl Frontend for Warnings {
    fn say(&mut self, _: &str) {}

    fn warn(&mut self, words: &str) {
        _ = self.0.send(words.into());
    }
}

fn home(folder: &TempDir) -> Home {
    let [user, config, state, worktrees] =
        ["user", "config", "state", "worktrees"].map(|name| folder.path().join(name));
    Home { user, config, state, worktrees }
}

fn reader(home: &Home) -> RunReader {
    RunReader::open(home.clone(), Environment(Default::default()), "/".into())
        .expect("a scratch home opens")
}

fn runs(home: &Home) -> (Runs, Receiver<String>) {
    let (sender, warnings) = mpsc::channel();
    (Runs::new(reader(home), Box::new(Warnings(sender))), warnings)
}

/// Records a run that is running, and whose lock nobody holds.
fn run_without_keeper(home: &Home) -> Result<(RunId, UnixListener)> {
    home.create_state().map_err(|failure| failure.to_string())?;
    let (mut ledger, stream) = (Ledger::open(&home.ledger())?, StreamId(Uuid::new_v4()));
    let id = ledger.reserve_run(stream)?;
    let spec: Spec = serde_json::from_value(json!({
        "id": id, "name": "lost", "prompt": "Work.", "mode": "headless", "task": stream,
        "project": { "key": "dir:/shop", "root": "/shop" }, "workdir": "/shop",
        "agent": "agent", "budget": { "time_ms": null, "steps": null, "tokens": null },
        "on_ask": "wait", "continues_task": false, "shared_ledger": false,
    }))?;
    let mut run = Run::new(stream, spec.clone());
    run.apply(&Event::Started);
    let drafts = [Event::Created(Box::new(spec)).draft()?, Event::Started.draft()?];
    ledger.append_run(Append { stream, expected: 0, key: None, drafts: &drafts }, &run)?;
    home.run(id).create().map_err(|failure| failure.to_string())?;
    Ok((id, baton_platform::socket::listen(&home.run(id).control_socket())?))
}

/// The order that the stand-in was sent. Its connection stays open, so that no keeper is started.
fn order_sent_to(listener: &UnixListener) -> Result<Order> {
    let mut stream = BufReader::new(listener.accept()?.0);
    stream.get_ref().set_read_timeout(Some(Duration::from_secs(60)))?;
    let request: Request = channel::receive(&mut stream)?.ok_or("no order was sent")?;
    std::mem::forget(stream);
    Ok(request.order)
}

#[test]
fn all_recoveries_share_one_wait_and_each_is_ordered_before_its_keeper_greets() -> Result {
    let folder = TempDir::new()?;
    let home = home(&folder);
    // Waited for one by one, the last of these would outlast the time that a keeper has to greet.
    let lost = (0..12).map(|_| run_without_keeper(&home)).collect::<Result<Vec<_>>>()?;
    let (mut runs, warnings) = runs(&home);
    assert_eq!(runs.recover(RECOVERY_WAIT), Ok(()));
    for (id, listener) in lost.iter().rev() {
        let expected =
            format!("{id} lost its keeper, and is still being recovered in the background");
        assert_eq!(warnings.try_recv()?, expected);
        assert_eq!(order_sent_to(listener)?, Order::Recover);
    }
    Ok(())
}

#[test]
fn following_times_out_while_a_recovery_is_stuck() -> Result {
    let folder = TempDir::new()?;
    let home = home(&folder);
    let (id, listener) = run_without_keeper(&home)?;
    let ended = runs(&home).0.follow(id, Some(Duration::from_millis(200)), |_, _| ());
    assert!(matches!(ended, Ok(None)), "{ended:?}");
    assert_eq!(order_sent_to(&listener)?, Order::Recover);
    Ok(())
}

#[test]
fn reading_gives_no_order() -> Result {
    let folder = TempDir::new()?;
    let home = home(&folder);
    let (id, listener) = run_without_keeper(&home)?;
    let shown = reader(&home).history(id).map(|history| history.summary.state);
    assert_eq!(shown, Ok(State::Running));
    listener.set_nonblocking(true)?;
    assert!(listener.accept().is_err());
    Ok(())
}

#[test]
fn a_run_is_not_found_by_a_name_that_only_its_listing_has() -> Result {
    let folder = TempDir::new()?;
    let home = home(&folder);
    let (id, _listener) = run_without_keeper(&home)?;
    assert_eq!(reader(&home).find("lost").map(|run| run.id), Ok(id));

    let mut ledger = Ledger::open(&home.ledger())?;
    let mut run = RunLog::read(&ledger, id)?;
    run.spec.name = "forged".into();
    ledger.append_run(
        Append { stream: run.stream, expected: run.position, key: None, drafts: &[] },
        &run,
    )?;
    assert_eq!(reader(&home).find("1").map(|run| run.name), Ok("forged".into()));
    assert!(reader(&home).find("forged").is_err());
    Ok(())
}
