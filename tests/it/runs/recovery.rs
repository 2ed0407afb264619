//! A run with a goal gets over what would end another.

use baton_testkit::{Scene, SceneBuilder, Signal, bash, error, hang, reply_with, text, wait_until};

use super::support::{Run, assert_has, assert_lacks};
use super::until::{fix, project, start, task_state};

/// Only for a subscription does the client pass on a limit's reset time.
fn subscribed(builder: SceneBuilder) -> Scene {
    builder.env("ANTHROPIC_API_KEY", "").env("CLAUDE_CODE_OAUTH_TOKEN", "dummy").build()
}

fn usage_limit(seconds: i64) -> baton_testkit::Reply {
    reply_with(move |_| {
        let reset = jiff::Timestamp::now().as_second() + seconds;
        error(429, "Limit reached.")
            .header("retry-after", "3600")
            .header("anthropic-ratelimit-unified-status", "rejected")
            .header("anthropic-ratelimit-unified-representative-claim", "five_hour")
            .header("anthropic-ratelimit-unified-reset", &reset.to_string())
    })
}

#[test]
fn an_agent_that_lies_is_killed_is_limited_and_loses_its_transcript_still_completes() {
    let scene = subscribed(project());
    let (killed, at_work) = text("Never said.").held();
    let (limited, at_limit) = usage_limit(3).held();
    let (last, fresh) = fix().held();
    scene.model.script([
        text("All tests pass."),
        bash("echo tried > notes.txt"),
        killed,
        limited,
        last,
    ]);
    let run = start(&scene);

    at_work.wait_until_reached();
    let lost = run.field("conversation");
    run.engines()[0].signal(Signal::KILL);
    at_limit.wait_until_reached();
    assert_has(&scene.model.last().text(), &["The work is not done", "You were cut off"]);
    at_limit.release();
    wait_until("the limit", || !run.events("run.paused").is_empty());
    // Holds the keeper, so that the transcript goes while the run is parked, however slow this is.
    let keeper = run.keeper();
    keeper.signal(Signal::STOP);
    std::fs::remove_dir_all(scene.home().join(".claude/projects")).unwrap();
    keeper.signal(Signal::CONT);
    fresh.wait_until_reached();
    fresh.release();

    run.completes();
    let sent = scene.model.last().text();
    assert_has(
        &sent,
        &["You take over", "conversation is missing", "Make the tests pass.", "1 failed"],
    );
    assert_lacks(&sent, &["All tests pass."]);
    assert_ne!(run.field("conversation"), lost);
    assert_eq!(run.git(&["show", "HEAD:notes.txt"]), "tried");
    assert_eq!(
        run.sessions(),
        ["orchestrator ended", "orchestrator abandoned", "orchestrator ended"]
    );
    assert_eq!(task_state(&scene), "completed");
    assert!(run.inbox("question").is_empty() && run.events("inbox.closed").is_empty());
}

#[test]
fn a_parked_run_says_when_it_goes_on_and_its_clock_stands() {
    let scene = subscribed(project());
    scene.model.script([usage_limit(3600), fix()]);
    let run = start(&scene);

    let parked = run.wait_for("state", "paused");

    let at: jiff::Timestamp = parked["resume_at"].as_str().unwrap().parse().unwrap();
    assert!(at.duration_since(jiff::Timestamp::now()).as_mins() > 50);
    run.lk("show").ok().says("goes on by itself");
    run.keeper().signal(Signal::KILL);
    wait_until("another keeper", || {
        ![&parked["keeper_pid"], &baton_testkit::Value::Null].contains(&&run.show()["keeper_pid"])
    });
    assert_eq!(
        (&run.show()["usage"], &run.show()["resume_at"]),
        (&parked["usage"], &parked["resume_at"])
    );
    run.lk("pause").ok();
    assert!(run.show()["resume_at"].is_null());
    run.leaves_no_process();
    run.lk("resume").ok();
    run.completes();
}

#[test]
fn a_login_failure_goes_to_the_inbox_and_is_not_retried() {
    let scene = project().env("ANTHROPIC_API_KEY", "").build();
    let run = start(&scene);

    run.lk("wait").run().exits(1).says("not logged in");

    assert_has(&run.notes(), &["not logged in"]);
    assert_eq!(run.events("engine.started").len(), 1);
}

#[test]
fn a_stalled_engine_is_restarted() {
    let scene =
        project().file(".loopkeep/config.yaml", "recovery: { stall_timeout: 1s }\n").build();
    scene.model.respond(|_| hang());
    let run = start(&scene);

    baton_testkit::wait_until("a second engine", || run.events("engine.started").len() > 1);

    assert_has(run.events("engine.restarting")[0]["cause"].as_str().unwrap(), &["stalled"]);
}

#[test]
fn a_conversation_that_the_model_refuses_gives_way_to_a_fresh_agent() {
    let scene = project().build();
    scene.model.script([bash("echo poison"), text("Stopping.")]);
    scene.model.respond(|request| match request.tool_results().first() {
        Some(result) if result.text == "poison" => error(400, "messages.2: invalid content"),
        Some(_) => text("Fixed."),
        None => fix(),
    });
    let run: Run<'_> = start(&scene);

    run.completes();

    assert_has(&scene.model.last().text(), &["You take over", "invalid content"]);
    assert_eq!(run.sessions(), ["orchestrator abandoned", "orchestrator ended"]);
}
