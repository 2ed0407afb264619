//! Checkpoints, decisions and reading them back.

use super::*;

#[test]
fn each_fact_takes_the_evidence_that_follows_it() {
    let scene = with_fact();
    by(&scene, "a", "run -- true").ok();
    let made = by(
        &scene,
        "a",
        "checkpoint create --json --fact x --evidence r1 --evidence R2 --fact y --evidence 2",
    )
    .json();
    let cited = |index: usize| made["statements"][index]["evidence"].as_array().unwrap().len();
    assert_eq!((cited(0), cited(1)), (2, 1));
    by(&scene, "a", "checkpoint create --fact x --fact y --evidence r1")
        .run()
        .exits(1)
        .says("cites none");
    by(&scene, "a", "checkpoint create --fact x --evidence r9")
        .run()
        .exits(1)
        .says("no Evidence r9");
}

#[test]
fn retired_statements_leave_the_pack_and_can_still_be_read() {
    let scene = with_fact();
    by(&scene, "a", "checkpoint create --open todo --next first").ok();
    by(&scene, "a", "decide SQLite --rationale embedded").ok();
    by(&scene, "a", "checkpoint create --fact better --evidence r1 --supersedes 1 --withdraw #2 --withdraw-reason done --next second").ok();
    assert_eq!(
        column(&scene, "statements", &["number", "kind"]),
        ["4 decision", "5 fact", "6 next_action"]
    );

    by(&scene, "b", "pack --claims 1-3")
        .ok()
        .says("[fact, superseded by #5]")
        .says("withdrawn「done」")
        .says("superseded by #6");
    let found = by(&scene, "b", "resume --pack --query EMBEDDED").ok().says("#4").stdout;
    assert!(found.starts_with("Pack of Task 1") && !found.contains("better"), "{found}");
    by(&scene, "a", "checkpoint create --withdraw 1 --withdraw-reason again")
        .run()
        .exits(1)
        .says("no longer current");
    by(&scene, "b", "pack --claims 3-1").run().exits(2);
}

#[test]
fn a_sub_agent_cannot_decide_complete_or_overrule_another() {
    let scene = with_fact();
    by(&scene, "sub", "begin --agent-role sub_agent").ok();
    for line in [
        "decide x",
        "task complete",
        "task close --reason x",
        "checkpoint create --withdraw 1 --withdraw-reason x",
        "checkpoint create --open x --supersedes 1",
    ] {
        by(&scene, "sub", line).run().exits(1).says("a sub_agent cannot");
    }
    by(&scene, "sub", "checkpoint create --fact mine --evidence r1").ok().says("#3");
    by(&scene, "sub", "checkpoint create --withdraw 3 --withdraw-reason wrong").ok();
}

#[test]
fn limits_are_stated_and_nothing_past_them_is_recorded() {
    let scene = begun();
    let items = |count| ["--open", "x"].repeat(count);
    by(&scene, "a", "checkpoint create --open").arg("é".repeat(4097)).run().exits(1).says("4096");
    by(&scene, "a", "checkpoint create").args(items(201)).run().exits(1).says("200");
    by(&scene, "a", "checkpoint create --next").arg(" ").run().exits(1).says("empty");
    by(&scene, "a", "checkpoint create").run().exits(1).says("empty");
    assert!(verdicts(&scene).is_empty());

    by(&scene, "a", "checkpoint create --open").arg("é".repeat(4096)).args(items(199)).ok();
    assert_eq!(verdicts(&scene).len(), 200);
}
