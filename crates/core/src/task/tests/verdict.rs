use super::*;

fn pass(content: &str) -> Observation {
    ran(content, 0, Some((3, 0, 0)))
}

fn fail(content: &str) -> Observation {
    ran(content, 1, Some((2, 1, 0)))
}

fn with(mut observed: Observation, change: impl FnOnce(&mut Observation)) -> Observation {
    change(&mut observed);
    observed
}

fn task_of(runs: Vec<Observation>, cited: &[u32]) -> Task {
    let mut task = opened("t");
    begin(&mut task, agent(None, None));
    runs.into_iter().for_each(|run| record(&mut task, run));
    state(&mut task, StatementKind::Fact, "it works", cited);
    task
}

/// The whole content is `now`, and that of the scope `api` is `api`.
#[track_caller]
fn check(runs: Vec<Observation>, cited: &[u32], expected: EvidenceStatus) {
    let task = task_of(runs, cited);
    let mut current = current("now");
    current.contents.insert(vec!["api".into()], ContentId("api".into()));
    assert_eq!(task.status(&task.statements[0], &current), expected);
}

#[test]
fn only_a_clean_pass_verifies() {
    check(vec![pass("now")], &[1], EvidenceStatus::Verified);
    check(vec![ran("now", 0, None)], &[1], EvidenceStatus::Verified);
    check(vec![ran("now", 0, Some((1, 0, 9)))], &[1], EvidenceStatus::Verified);
    check(vec![fail("now")], &[1], EvidenceStatus::Unproven);
    check(vec![ran("now", 0, Some((0, 0, 0)))], &[1], EvidenceStatus::Unproven);
    check(vec![ran("now", 0, Some((0, 0, 4)))], &[1], EvidenceStatus::Unproven);
    check(vec![ran("now", 0, Some((3, 1, 0)))], &[1], EvidenceStatus::Unproven);
    check(
        vec![with(pass("now"), |run| run.outcome.exit = Exit::Signal(9))],
        &[1],
        EvidenceStatus::Unproven,
    );
    check(
        vec![with(pass("now"), |run| run.edited.push("a".into()))],
        &[1],
        EvidenceStatus::Unproven,
    );
    check(vec![pass("now")], &[], EvidenceStatus::Unproven);
    check(vec![pass("now")], &[0], EvidenceStatus::Unproven);
    check(vec![pass("now")], &[1, 2], EvidenceStatus::Unproven);
}

#[test]
fn evidence_holds_for_the_content_that_it_ran_on() {
    let scoped =
        |content, scope: &str| with(pass(content), |run| run.invocation.scope.push(scope.into()));
    check(vec![pass("then")], &[1], EvidenceStatus::Stale(EvidenceNumber(1)));
    check(vec![pass("now"), pass("then")], &[1, 2], EvidenceStatus::Stale(EvidenceNumber(2)));
    check(vec![scoped("api", "api")], &[1], EvidenceStatus::Verified);
    check(vec![scoped("now", "api")], &[1], EvidenceStatus::Stale(EvidenceNumber(1)));
    check(vec![scoped("now", "unreadable")], &[1], EvidenceStatus::Unknown);
}

#[test]
fn a_commands_own_files_may_come_go_and_be_rewritten() {
    let creating = |before, after: &str| {
        with(pass(before), |run| {
            (run.content_after, run.created) = (Some(ContentId(after.into())), vec!["log".into()])
        })
    };
    let editing = |path: &str| with(pass("now"), |run| run.edited.push(path.into()));
    check(vec![creating("then", "now")], &[1], EvidenceStatus::Verified);
    check(vec![creating("now", "then")], &[1], EvidenceStatus::Verified);
    check(vec![creating("a", "b"), editing("log")], &[2], EvidenceStatus::Verified);
    check(vec![creating("a", "b"), editing("main.rs")], &[2], EvidenceStatus::Unproven);
}

#[test]
fn a_later_failure_of_the_same_command_on_the_same_content_overrules() {
    let overruled = EvidenceStatus::Overruled(EvidenceNumber(2));
    check(vec![pass("now"), fail("now")], &[1], overruled);
    check(vec![pass("now"), fail("now"), pass("now")], &[1], overruled);
    check(
        vec![pass("now"), with(fail("api"), |run| run.invocation.scope.push("api".into()))],
        &[1],
        overruled,
    );
    check(vec![pass("now"), fail("now"), pass("now")], &[3], EvidenceStatus::Verified);
    check(vec![pass("now"), fail("then")], &[1], EvidenceStatus::Verified);
    check(
        vec![pass("now"), with(fail("now"), |run| run.invocation.command.push("-k".into()))],
        &[1],
        EvidenceStatus::Verified,
    );
    check(
        vec![pass("now"), with(fail("now"), |run| run.invocation.folder = "web".into())],
        &[1],
        EvidenceStatus::Verified,
    );
}

#[test]
fn a_count_that_fell_stays_flagged_but_a_failing_run_is_no_fall() {
    let counts = [
        (0, Some((5, 0, 0))),
        (1, Some((1, 1, 0))),
        (0, Some((4, 0, 1))),
        (0, Some((4, 0, 0))),
        (0, None),
        (0, Some((6, 0, 0))),
    ];
    let task = task_of(counts.map(|(exit, tests)| ran("now", exit, tests)).into(), &[1]);
    let falls: Vec<_> = task.evidence.all().iter().map(|run| run.fell_from).collect();
    assert_eq!(falls, [None, None, Some(5), Some(5), Some(5), None]);
}

#[test]
fn a_line_run_through_a_shell_is_the_same_command() {
    let keepers = |run| {
        with(run, |run| run.invocation.command = ["sh", "-c", "make test"].map(Into::into).into())
    };
    check(
        vec![pass("now"), keepers(fail("now"))],
        &[1],
        EvidenceStatus::Overruled(EvidenceNumber(2)),
    );
    let task = task_of(vec![keepers(fail("first")), pass("then"), keepers(pass("now"))], &[2]);
    let latest = task.evidence.latest();
    assert_eq!(latest.iter().map(|run| run.invocation.line()).collect::<Vec<_>>(), ["make test"]);
    assert_eq!(latest[0].invocation.arguments(), "make test");
    assert!(task.has_passed_again(&task.statements[0], &current("now")));
    assert!(!task.has_passed_again(&task.statements[0], &current("later")));
}
