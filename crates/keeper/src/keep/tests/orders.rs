use baton_core::run::wire::Order;
use baton_core::run::{Budget, State, Update};
use baton_platform::process;

use baton_testkit::wait_for;

use super::fixture::Fixture;

const DENY: &str = "rules:\n  - { id: no-date, match: { command: date }, level: deny }\n";

fn resume() -> Order {
    Order::Resume {
        prompt: None,
        budget: Budget::default(),
        until: None,
        model: Default::default(),
    }
}

fn update(fixture: &Fixture) -> Order {
    Order::Update(Update::new(fixture.commit(), "main"))
}

/// A shell line that hangs, and a way to wait until it does.
fn hang(fixture: &Fixture) -> (String, impl Fn()) {
    let mark = fixture.root.join("hanging");
    let line = format!("touch {}; sleep 300", mark.display());
    (line, move || wait_for("the hang", || mark.exists().then_some(())))
}

fn assert_nothing_runs_in_the_workdir(fixture: &Fixture) {
    wait_for("its processes to end", || {
        process::processes_in(&fixture.workdir()).next().is_none().then_some(())
    });
}

#[test]
fn an_engine_that_chooses_its_conversations_id_is_resumed_under_that_id() {
    let fixture = Fixture::new();
    fixture.start(None);
    let (mut first, prompt) = fixture.agent();
    assert!(prompt == "Work." && first.may_run("date"));
    fixture.write(fixture.workdir().join("work.txt"), "done");

    fixture.order(Order::Pause).unwrap();
    fixture.order(resume()).unwrap();
    let (second, note) = fixture.agent();
    second.stop();

    let run = fixture.wait_until("the end", |run| run.state() == State::Completed);
    assert_eq!([run.conversation.id.unwrap(), second.conversation], [first.conversation; 2]);
    assert!(note.contains("was paused") && !note.contains("earlier work"), "{note}");
    assert_eq!(fixture.git(&["show", "work:work.txt"]), "done");
}

#[test]
fn an_order_that_is_refused_for_its_settings_leaves_a_live_agent_its_policy() {
    for (file, broken) in [("policy.yaml", "rules: ["), ("config.yaml", "no-such-key: 1")] {
        let fixture = Fixture::new();
        fixture.write("config/policy.yaml", DENY);
        fixture.start(None);
        let (mut agent, _) = fixture.agent();

        fixture.write("config/policy.yaml", "");
        fixture.write(fixture.home.config.join(file), broken);
        let refusal = fixture.order(update(&fixture)).unwrap_err();

        assert!(refusal.to_string().contains(file), "{refusal}");
        assert!(!agent.may_run("date") && agent.may_run("ls"));
        fixture.order(Order::Abort).unwrap();
    }
}

#[test]
fn valid_settings_replace_the_last() {
    let fixture = Fixture::new();
    fixture.start(None);
    assert!(fixture.agent().0.may_run("date"));

    fixture.write("config/policy.yaml", DENY);
    fixture.order(update(&fixture)).unwrap();

    assert!(!fixture.agent().0.may_run("date"));
    fixture.order(Order::Abort).unwrap();
}

#[test]
fn an_abort_ends_a_checkpoint_commit_that_hangs_and_keeps_the_files() {
    let fixture = Fixture::new();
    let (line, until_it_hangs) = hang(&fixture);
    fixture.git(&["config", "filter.slow.clean", &line]);
    fixture.write("project/.git/info/attributes", "*.slow filter=slow");
    fixture.start(None);
    let (agent, _) = fixture.agent();
    fixture.write(fixture.workdir().join("a.slow"), "work");
    agent.stop();
    until_it_hangs();

    fixture.order(Order::Abort).unwrap();

    assert_eq!(fixture.run().state(), State::Aborted);
    assert!(fixture.notes().contains("is not committed"), "{}", fixture.notes());
    assert_eq!(std::fs::read_to_string(fixture.workdir().join("a.slow")).unwrap(), "work");
    assert_nothing_runs_in_the_workdir(&fixture);
}

#[test]
fn a_pause_ends_a_setup_or_a_check_that_hangs() {
    for is_setup in [true, false] {
        let fixture = Fixture::new();
        let (line, until_it_hangs) = hang(&fixture);
        if is_setup {
            fixture.write("config/config.yaml", &format!("setup: {line}"));
        }
        fixture.start(Some(&line));
        until_it_hangs();

        fixture.order(Order::Pause).unwrap();

        assert_eq!(fixture.run().state(), State::Paused);
        assert_nothing_runs_in_the_workdir(&fixture);
    }
}

#[test]
fn entries_that_the_ledger_will_not_store_stay_in_the_outbox_until_it_does() {
    let fixture = Fixture::new();
    let sql = |sql| {
        rusqlite::Connection::open(fixture.home.ledger()).unwrap().execute_batch(sql).unwrap()
    };
    sql(
        "CREATE TRIGGER refuse BEFORE INSERT ON task_numbers BEGIN SELECT RAISE(FAIL, 'read-only'); END",
    );
    fixture.start(None);
    fixture.agent().0.stop();
    let run = fixture.wait_until("the end", |run| run.state() == State::Completed);
    assert!(run.outbox.is_blocked && run.outbox.task.is_none());
    assert!(fixture.notes().contains("once its ledger takes writes again"), "{}", fixture.notes());

    sql("DROP TRIGGER refuse");

    let run = fixture.wait_until("the flush", |run| run.outbox.entries.is_empty());
    assert!(run.outbox.task.is_some() && run.unshared().is_none());
    assert!(!fixture.notes().contains("could not be brought"), "{}", fixture.notes());
}
