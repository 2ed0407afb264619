//! A Task has one run at a time, and that run stops when its Session is taken.

use baton_core::evidence::Secrets;
use baton_core::record::{Head, Record};
use baton_core::task::{Caller, Client};
use baton_ledger::{Append, Appended, Error, Ledger, Listing, TaskFilter, TaskRow, TaskStore};
use baton_tasks::{Begin, Operation, Request};
use baton_testkit::{Engine, Scene, hang, text};

use super::support::{Run, assert_has};

#[test]
fn of_starts_and_resumes_on_one_task_at_the_same_moment_one_goes_on() {
    let scene = Scene::new();
    scene.model.script([text("Done.")]);
    let first = Run::start(&scene, "Work.");
    first.completes();
    scene.model.respond(|_| hang());
    let start = || scene.lk(["run", "--task", "1", "--detach"]);
    let resume = || first.lk("resume").args(["-p", "More."]);

    let all = [start(), start(), resume(), start()].map(|command| command.spawn());
    let all = all.map(|command| command.wait());

    let refused = all.iter().filter(|ran| ran.stderr.contains("is on Task 1")).count();
    let going_on = scene.lk(["status", "--json"]).json()["runs"].as_array().unwrap().clone();
    assert_eq!((refused, going_on.len()), (3, 1));
    scene.lk(["abort", going_on[0]["id"].as_str().unwrap()]).ok();
    start().ok();
    resume().run().exits(1).says("is on Task 1");
    first.lk("take-over").run().exits(1).says("is on Task 1");
}

/// The ledger, as it is read after the machine has slept for an hour.
struct AfterSuspend(Ledger);

impl TaskStore for AfterSuspend {
    fn now(&mut self) -> Result<jiff::Timestamp, Error> {
        Ok(self.0.now()? + jiff::SignedDuration::from_hours(1))
    }

    fn tasks(
        &mut self,
        project: &baton_core::project::ProjectKey,
        filter: TaskFilter,
    ) -> Result<Vec<TaskRow>, Error> {
        self.0.tasks(project, filter)
    }

    fn read_task(
        &mut self,
        stream: baton_core::ids::StreamId,
        visit: &mut dyn FnMut(Record<'_>),
    ) -> Result<Head, Error> {
        self.0.read_task(stream, visit)
    }

    fn append_task(&mut self, append: Append<'_>, listing: Listing<'_>) -> Result<Appended, Error> {
        self.0.append_task(append, listing)
    }

    fn restore_task(
        &mut self,
        stream: baton_core::ids::StreamId,
        expected: u64,
        records: &[Record<'_>],
        listing: Listing<'_>,
    ) -> Result<bool, Error> {
        self.0.restore_task(stream, expected, records, listing)
    }
}

/// What `begin --takeover` tells another agent then.
fn take_over_after_suspend(scene: &Scene, agent: &str) -> String {
    let (user, state) = (scene.home(), scene.state());
    let home = baton_config::Home { config: user.clone(), worktrees: user.clone(), user, state };
    let client = Client { key: agent.into(), process: None };
    let request = Request {
        caller: Caller { client, ..Caller::default() },
        task: Some(baton_core::ids::TaskNumber(1)),
        operation: Operation::Begin(Begin { takeover: true, ..Begin::default() }),
    };
    let mut store = AfterSuspend(Ledger::open(&home.ledger()).unwrap());
    let workspace = baton_workspace::Workspace::containing(scene.project()).unwrap();
    let host = baton_keeper::task_host(&home, Secrets::default());
    baton_tasks::serve(&mut store, &workspace, &host, None, request).unwrap().text
}

#[test]
fn silence_ends_a_runs_session_only_once_its_keeper_is_dead() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Work.");
    let said = take_over_after_suspend(&scene, "early");
    assert_has(&said, &["Left Session 1 open", "its run's keeper is alive"]);

    run.keeper().signal(baton_testkit::Signal::KILL);
    run.leaves_no_process();

    assert_has(&take_over_after_suspend(&scene, "late"), &["Ended Session 1 as abandoned"]);
}

/// Invariant: ended means ended.
fn a_run_whose_session_is_ended_just_before_its_last_words_pauses(engine: Engine) {
    let scene = Scene::builder().engine(engine).build();
    let (last_words, hold) = text("Done.").held();
    scene.model.script([last_words, text("Done again.")]);
    let run = Run::start(&scene, "Work.");
    hold.wait_until_reached();

    scene.memprove("session end 1 --abandoned --reason gone --task 1".split(' ')).ok();
    hold.release();

    run.wait_for("state", "paused");
    assert_has(&run.notes(), &["its Session was ended by"]);
    run.lk("resume").ok();
    run.completes();
}
crate::on_both_engines!(a_run_whose_session_is_ended_just_before_its_last_words_pauses);
