//! The campaign's other moments: SIGKILL while a pass is confirmed, a run is updated or it lands.
//!
//! Each round takes one run through all three, and kills in one of them.

use std::time::{Duration, Instant};

use baton_testkit::{Cmd, Engine, Process, Scene, Signal, bash, text};
use fastrand::Rng;

use super::campaign::{engine_of, kills_and_seed};
use crate::landing::support::{git, person};
use crate::runs::support::Run;
use crate::runs::until::task_state;

const FILES: usize = 40;
const CHECK: &str = "grep -qx done work/1";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    Confirmation,
    Update,
    Landing,
}

#[derive(Clone, Copy, Debug)]
enum Victim {
    Keeper,
    /// The person's command, or the one that saves the work.
    Lk,
    Git,
}

impl Victim {
    fn is(self, process: &Process) -> bool {
        let is_keeper = process.argv.get(1).is_some_and(|verb| verb == "__keep");
        match self {
            Self::Keeper => process.name() == "lk" && is_keeper,
            Self::Lk => process.name() == "lk" && !is_keeper,
            Self::Git => process.name() == "git",
        }
    }
}

fn campaign(moment: Moment, victims: &[Victim]) {
    let (kills, seed) = kills_and_seed(3);
    let mut rng = Rng::with_seed(seed * 3 + moment as u64);
    // The first round kills nothing, and measures how long the command takes on this machine.
    let (window, _) = round(Engine::Claude, moment, None, &mut rng);
    let (mut done, mut missed) = (0, 0);
    while done < kills {
        let victim = victims[done as usize % victims.len()];
        // One that came after the command's end is tried again, earlier.
        let delay = window.mul_f64(rng.f64() / f64::from(1 << missed));
        eprintln!("{moment:?}: killing the {victim:?} after {delay:?}");
        match round(engine_of(done + moment as u64), moment, Some((victim, delay)), &mut rng) {
            (_, true) => (done, missed) = (done + 1, 0),
            (_, false) => missed += 1,
        }
    }
    println!("{moment:?}: {kills} kills, seed {seed}, nothing lost");
}

/// Returns how long the moment's command took, and whether a process was killed.
fn round(
    engine: Engine,
    moment: Moment,
    kill: Option<(Victim, Duration)>,
    rng: &mut Rng,
) -> (Duration, bool) {
    let fill = |folder: &str, word: &str| {
        format!("mkdir -p {folder}; for n in $(seq {FILES}); do echo {word} > {folder}/$n; done")
    };
    let scene = person(Scene::builder().engine(engine));
    scene.sh(&[fill("work", "old"), fill("base", "old"), fill("gone", "old")].join("; ")).ok();
    scene.commit("Fill");
    let work = format!("{}; {}; rm -r gone", fill("work", "done"), fill("added", "done"));
    scene.model.script([bash(work), text("Done.")]);
    let run = Run::start_with(&scene, "Work.", &["--until", CHECK]);
    run.completes();
    run.leaves_no_process();
    scene.sh(&[fill("base", "new"), fill("later", "new")].join("; ")).ok();
    scene.commit("Move on");
    git(&scene, "tag moved");
    scene.write("README.md", "mine\n");
    let turns = scene.model.requests().len();

    let strategy: &[&str] = if rng.bool() { &["--squash"] } else { &[] };
    if moment == Moment::Landing {
        run.lk("update").ok();
        run.leaves_no_process();
    }
    let command = match moment {
        Moment::Confirmation => run.lk("check"),
        Moment::Update => run.lk("update"),
        Moment::Landing => run.lk("land").args(strategy),
    };
    let result = interrupt(&scene, command, kill, rng);

    let mut may_wake = false;
    if moment == Moment::Landing {
        run.leaves_no_process();
        remove_locks_of_killed_git(&scene);
    } else {
        may_wake = has_ended_on_a_killed_job(&run);
        bring_up_to_date(&run);
    }
    run.lk("land").args(strategy).ok();
    run.lk("clean").ok();
    run.leaves_no_process();
    check(&run);
    assert!(may_wake || scene.model.requests().len() == turns, "the agent was woken");
    result
}

fn interrupt(
    scene: &Scene,
    command: Cmd,
    kill: Option<(Victim, Duration)>,
    rng: &mut Rng,
) -> (Duration, bool) {
    let (start, mut command, mut has_killed) = (Instant::now(), command.spawn(), false);
    if let Some((victim, delay)) = kill {
        std::thread::sleep(delay);
        while !has_killed && command.is_running() {
            let mut found = scene.processes();
            found.retain(|process| victim.is(process));
            if let Some(chosen) = rng.choice(found) {
                chosen.signal(Signal::KILL);
                let line = chosen.command_line();
                eprintln!(
                    "  {}",
                    &line[line.floor_char_boundary(line.len().saturating_sub(140))..]
                );
                has_killed = true;
            }
        }
    }
    let ran = command.wait();
    assert!(has_killed || ran.code == 0, "{ran}");
    (start.elapsed(), has_killed)
}

/// As git's own message tells the person to. Baton can't know that no git of theirs holds them.
fn remove_locks_of_killed_git(scene: &Scene) {
    scene.sh("rm -f .git/HEAD.lock .git/refs/heads/main.lock").ok();
}

/// Resuming such a run wakes its agent, while one that lost its keeper is only checked again.
fn has_ended_on_a_killed_job(run: &Run) -> bool {
    run.lk("wait").run();
    let reason = run.show()["reason"].to_string();
    ["its check could not run", "its work could not be committed"]
        .iter()
        .any(|cause| reason.contains(cause))
}

/// Repeats what was cut short, as the person would.
fn bring_up_to_date(run: &Run) {
    for _ in 0..10 {
        run.lk("wait").run();
        let shown = run.show();
        if shown["state"] != "completed" {
            run.lk("resume").args(["--until", CHECK]).run();
        } else if shown["base"] != git(run.scene, "rev-parse main") {
            run.lk("update").run();
        } else if shown["proof"]["level"] != "confirmed" || shown["proof"]["current"] != true {
            run.lk("check").run();
        } else {
            return;
        }
    }
    panic!("the run never gets its proof:\n{}", run.lk("logs").run());
}

fn check(run: &Run) {
    let scene = run.scene;
    scene.memprove(["ledger", "verify"]).ok();
    assert_eq!(task_state(scene), "completed");
    assert_eq!(git(scene, "rev-list --count --first-parent moved..main"), "1");
    assert_eq!(git(scene, "status --porcelain"), " M README.md");
    assert_eq!(scene.read("README.md"), "mine\n");
    let count = |words: &str| git(scene, words).lines().count();
    assert_eq!(count("grep -l done main -- work added"), 2 * FILES);
    assert_eq!(count("grep -l new main -- base later"), 2 * FILES);
    assert_eq!(count("diff --name-only --no-renames moved main"), 3 * FILES);
    let own = format!("log --no-merges --oneline moved..{} -- base later", run.field("branch"));
    assert_eq!(git(scene, &own), "", "half a merge passed for the run's work");
    assert_eq!(count("worktree list"), 1, "a copy is left");
    assert_eq!(scene.sh("ls .git | grep -E 'baton|index.lock|MERGE_HEAD'").run().stdout, "");
}

#[test]
fn a_kill_during_a_confirmation_loses_nothing() {
    campaign(Moment::Confirmation, &[Victim::Keeper, Victim::Git, Victim::Lk]);
}

#[test]
fn a_kill_during_an_update_loses_nothing() {
    campaign(Moment::Update, &[Victim::Keeper, Victim::Git, Victim::Lk]);
}

#[test]
fn a_kill_during_a_landing_loses_nothing() {
    campaign(Moment::Landing, &[Victim::Lk, Victim::Git]);
}
