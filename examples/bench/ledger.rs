//! The reading commands on large ledgers.

use baton_core::ids::{RunId, StreamId};
use baton_core::record::Draft;
use baton_core::run::{Event, Run};
use baton_ledger::{Append, Ledger, Listing, RunLog, TaskFilter, TaskStore};
use baton_testkit::Scene;
use baton_workspace::Workspace;

use crate::measure::{at_most, backlog, faster, interleaved, peak_mb, process, under};

/// One Session's work: Evidence, a fact on it, an open item and the next action.
pub const ROUND: &str = "memprove run -- echo ok && memprove checkpoint create --fact 'The parser keeps \
    quoted commas' --evidence last --open 'Blank lines are untested' --next 'Add the header row'";

fn open(scene: &Scene) -> Ledger {
    Ledger::open(&scene.state().join("ledger.db")).unwrap()
}

/// A round with one piece of Evidence and ten statements: eight facts, an open item and the next action.
fn round_of_ten() -> String {
    let fact = |n| format!(" --fact 'Column {n} keeps its quoted commas' --evidence last");
    ROUND.to_owned() + &(1..8).map(fact).collect::<String>()
}

/// Repeats the events of one real round until the Task has this many statements.
fn task_with(statements: usize) -> Scene {
    let scene = Scene::new();
    scene.memprove(["begin", "--new-task", "Import CSV"]).ok();
    scene.sh(&round_of_ten()).ok();
    let project = &Workspace::containing(scene.project()).unwrap().project().key.clone();
    let mut ledger = open(&scene);
    let row = ledger.tasks(project, TaskFilter::All).unwrap().remove(0);
    let mut drafts = Vec::new();
    let head = ledger
        .read_task(row.stream, &mut |record| {
            drafts.push(Draft { version: record.version, body: record.body.into() })
        })
        .unwrap();
    let drafts: Vec<Draft> = (1..statements / 10).flat_map(|_| &drafts[2..]).cloned().collect();
    let append = Append { stream: row.stream, expected: head.position, key: None, drafts: &drafts };
    ledger.append_task(append, Listing { project, summary: &row.summary.unwrap() }).unwrap();
    drop(ledger);
    let last = scene.memprove(["pack", "--json", "--claims", &statements.to_string()]).json();
    assert!(last["integrity"] == "ok" && last["statements"][0].is_object(), "{last}");
    scene
}

pub fn pack() {
    let (small, large, peer) = (task_with(10_000), task_with(100_000), Scene::new());
    backlog(&peer).args(["init", "Bench", "--defaults", "--integration-mode", "none"]).ok();
    backlog(&peer).args(["task", "create", "Import CSV"]).ok();
    let list = || backlog(&peer).args(["task", "list", "--plain"]);
    list().ok().says("Import CSV");
    let pack = |scene: &Scene| process(scene.memprove(["pack"]), None);
    let [at_10k, at_100k, theirs] = interleaved(
        30,
        [&mut || pack(&small), &mut || pack(&large), &mut || process(list(), None)],
    );
    let peer = ("`backlog.md` 1.52.0, native, one task", theirs);
    faster("`memprove pack`, 10,000 statements", at_10k, peer, 10.0);
    at_most("the same at 100,000 statements", at_100k, ("at 10,000", at_10k), 11.0);
    under("its peak memory", peak_mb(&large, "memprove pack"), 100.0, "MB");
}

/// Copies one real run until there are this many.
fn ended_runs(runs: u32) -> Scene {
    let scene = Scene::new();
    scene.lk(["run", "-p", "Go."]).ok();
    let (mut ledger, mut events) = (open(&scene), Vec::new());
    RunLog::new(&ledger, RunId(1))
        .unwrap()
        .catch_up(&ledger, |logged| events.push(logged.event.clone()))
        .unwrap();
    for _ in 1..runs {
        let stream = StreamId(uuid::Uuid::new_v4());
        let Event::Created(spec) = &mut events[0] else { unreachable!() };
        spec.id = ledger.reserve_run(stream).unwrap();
        let mut run = Run::new(stream, (**spec).clone());
        events[1..].iter().for_each(|event| run.apply(event));
        let drafts: Vec<Draft> = events.iter().map(|event| event.draft().unwrap()).collect();
        ledger
            .append_run(Append { stream, expected: 0, key: None, drafts: &drafts }, &run)
            .unwrap();
    }
    scene
}

pub fn lists() {
    let (few, many) = (ended_runs(100), ended_runs(10_000));
    for verb in ["runs", "inbox"] {
        let [of_many, of_few] = interleaved(
            50,
            [&mut || process(many.lk([verb]), None), &mut || process(few.lk([verb]), None)],
        );
        at_most(&format!("`lk {verb}`, 10,000 ended runs"), of_many, ("with 100", of_few), 2.0);
    }
}

pub fn large_output() {
    let scene = Scene::new();
    scene.memprove(["begin", "--new-task", "Loud"]).ok();
    let line =
        "memprove run -- sh -c 'yes test parser::keeps_quoted_commas ... ok | head -c 1000000000'";
    under("peak memory of `memprove run`, 1 GB of output", peak_mb(&scene, line), 20.0, "MB");
}
