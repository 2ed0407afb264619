//! SIGKILL for each of Baton's processes, at a random moment of each change of hands.
//!
//! `scripts/crashes` sets `BATON_KILLS` and `BATON_SEED` for a longer one. The seed fixes the
//! victims and the delays, but not what a process has got done by then.

use std::time::Duration;

use baton_testkit::{Engine, Process, Scene, Signal, wait_for, wait_until};
use fastrand::Rng;

use super::worker::Worker;
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has};
use crate::setting;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    Run,
    Approval,
    TakeOver,
    HandBack,
    Switch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    Keeper,
    Engine,
    /// The person's command, a launcher, a hook or the run's MCP server.
    Lk,
    Memprove,
    Daemon,
}

impl Victim {
    const ALL: [Self; 5] = [Self::Keeper, Self::Engine, Self::Lk, Self::Memprove, Self::Daemon];

    fn of(process: &Process) -> Option<Self> {
        let verb = process.argv.get(1).map_or("", String::as_str);
        Some(match process.name() {
            "claude" | "codex" => Self::Engine,
            "memprove" => Self::Memprove,
            "lk" if verb == "__keep" => Self::Keeper,
            "lk" if verb.contains("daemon") => Self::Daemon,
            "lk" => Self::Lk,
            _ => return None,
        })
    }
}

/// How many kills each of the eight moments gets, and the seed. In the tests it gets `few`.
pub fn kills_and_seed(few: u64) -> (u64, u64) {
    (setting("BATON_KILLS", few * 8).div_ceil(8), setting("BATON_SEED", 1))
}

/// The rounds take the engines in turn, and Codex with each kind of model.
pub fn engine_of(round: u64) -> Engine {
    [Engine::Claude, Engine::Codex, Engine::Claude, Engine::CodexDirect][round as usize % 4]
}

fn campaign(moment: Moment) {
    let (kills, seed) = kills_and_seed(5);
    let mut rng = Rng::with_seed(seed * 4 + moment as u64);
    for (victim, number) in Victim::ALL.into_iter().cycle().zip(0..kills) {
        round(engine_of(number + moment as u64), moment, victim, &mut rng);
    }
    println!("{moment:?}: {kills} kills, seed {seed}, nothing lost");
}

fn round(engine: Engine, moment: Moment, victim: Victim, rng: &mut Rng) {
    let builder = Scene::builder().engine(engine).file(".loopkeep/policy.yaml", ASK_ON_TOUCH);
    let scene = if moment == Moment::Switch { builder.both_engines() } else { builder }.build();
    let worker = Worker::install(&scene);
    let run = Run { scene: &scene, id: "run_000001".into() };
    if victim == Victim::Daemon {
        scene.lk(["daemon", "start"]).ok();
    }
    if moment != Moment::Run {
        Run::start(&scene, "Work.");
        wait_until("some work", || !worker.receipts("items").is_empty());
    }
    // About as long as the command and what it sets off take.
    let (command, window_ms) = match moment {
        Moment::Run => (scene.lk(["run", "-p", "Work."]), 2_000),
        Moment::Approval => {
            worker.ask();
            (scene.lk(["approve", &run.wait_for_item("approval")]), 100)
        }
        Moment::TakeOver => (run.lk("take-over"), 1_000),
        Moment::HandBack => {
            run.take_over();
            run.write("persons", "mine\n");
            (run.lk("hand-back").args(["--summary", "Mine."]), 1_000)
        }
        Moment::Switch => {
            let other = if engine.is_codex() { "claude" } else { "codex" };
            (run.lk("switch").args(["--engine", other, "-p", "Yours now."]), 1_500)
        }
    };
    let delay = Duration::from_millis(rng.u64(..window_ms));
    eprintln!("{moment:?} on {engine:?}: killing the {victim:?} after {delay:?}");

    let command = command.spawn();
    std::thread::sleep(delay);
    // One that is not there at its moment is killed as it comes.
    let chosen = wait_for("the victim", || {
        rng.choice(
            scene
                .processes()
                .into_iter()
                .filter(|p| Victim::of(p) == Some(victim))
                .collect::<Vec<_>>(),
        )
    });
    chosen.signal(Signal::KILL);
    eprintln!("  {:.100}", chosen.command_line());
    worker.finish();
    let acknowledged = command.wait().code == 0;

    let run = bring_to_completion(&scene);
    if victim == Victim::Daemon {
        scene.lk(["daemon", "stop"]).run();
    }
    run.leaves_no_process();
    check(&run, &worker, moment, acknowledged);
}

/// Does what the run's state asks for, as its person would.
fn bring_to_completion(scene: &Scene) -> Run<'_> {
    for _ in 0..100 {
        let runs = scene.lk(["runs", "--json"]).json();
        // One that was killed before it existed is started again.
        let Some(id) = runs[0]["id"].as_str() else {
            Run::start(scene, "Work.");
            continue;
        };
        let run = Run { scene, id: id.into() };
        match runs[0]["state"].as_str().unwrap() {
            "completed" => return run,
            "running" => run.lk("wait").args(["--timeout", "1s"]).run(),
            "taken-over" => run.lk("hand-back").run(),
            "waiting" => scene
                .lk(["deny", &run.inbox("approval").pop().unwrap_or_default()["seq"].to_string()])
                .run(),
            _ => run.lk("resume").ok(),
        };
    }
    panic!("the run never completes:\n{}", scene.lk(["logs", "last"]).run());
}

fn check(run: &Run<'_>, worker: &Worker, moment: Moment, acknowledged: bool) {
    let scene = run.scene;
    scene.lk(["doctor"]).ok();
    scene.memprove(["ledger", "verify"]).ok();
    let pack = scene.memprove(["pack", "--json", "--task", "1"]).json();
    let statements = pack["statements"].as_array().unwrap();
    for item in worker.receipts("items") {
        assert_eq!(
            statements.iter().filter(|statement| statement["text"] == item).count(),
            1,
            "{item}"
        );
    }
    assert!(pack["sessions"].as_array().unwrap().iter().all(|session| session["state"] != "open"));

    let committed = run.git(&["ls-tree", "--name-only", &run.field("branch")]);
    let persons = (moment == Moment::HandBack).then(|| "persons".to_owned());
    for file in worker.receipts("files").into_iter().chain(persons) {
        assert!(committed.lines().any(|line| line == file), "{file} is lost");
    }

    let approvals =
        run.events("inbox.closed").iter().filter(|event| event["answer"] == "approve").count();
    assert!(
        worker.receipts("approved").len() <= approvals && worker.receipts("unapproved").is_empty()
    );
    let (started, ended) = (run.events("takeover.started"), run.events("takeover.ended"));
    assert!(started.len() == ended.len() && ended.len() <= 1);
    match moment {
        Moment::Approval if acknowledged => assert_eq!(approvals, 1),
        Moment::TakeOver if acknowledged => assert_eq!(started.len(), 1),
        Moment::HandBack => {
            assert!(!acknowledged || ended[0]["summary"] == "Mine.");
            assert_eq!(
                run.subjects().iter().filter(|subject| subject.contains("human take-over")).count(),
                1
            );
            assert!(scene.model.last().contains("added persons"));
        }
        Moment::Switch => {
            let requests = run.events("change.requested");
            let requested = requests.iter().filter(|event| event["change"] == "switch").count();
            assert!(requested <= 1 && (requested == 1 || !acknowledged));
            assert_eq!(run.events("engine.switched").len(), requested);
            let sent = scene.model.last();
            assert_eq!(sent.is_codex() != scene.engine().is_codex(), requested == 1);
            if requested == 1 {
                assert_has(&sent.text(), &["Work.", "added file-0", "Yours now."]);
            }
        }
        _ => {}
    }
}

#[test]
fn a_kill_during_a_run_loses_nothing() {
    campaign(Moment::Run);
}

#[test]
fn a_kill_during_an_approval_loses_nothing() {
    campaign(Moment::Approval);
}

#[test]
fn a_kill_during_a_take_over_loses_nothing() {
    campaign(Moment::TakeOver);
}

#[test]
fn a_kill_during_a_hand_back_loses_nothing() {
    campaign(Moment::HandBack);
}

#[test]
fn a_kill_during_a_switch_loses_nothing() {
    campaign(Moment::Switch);
}
