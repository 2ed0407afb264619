//! Usage limits, spending caps and failed starts, with and without recovery.

use baton_testkit::{Reply, Scene, bash, error, text, wait_until};

use super::support::{Run, assert_has};

fn rate_limit() -> Reply {
    error(429, "Slow down.").header("x-should-retry", "false")
}

#[test]
fn a_spending_cap_parks_the_run_until_its_date_and_keeps_the_agent() {
    let scene = Scene::new();
    let cap = "You have reached your specified API usage limits. You will regain access on \
               2099-01-01 at 00:00 UTC.";
    scene.model.script([bash("echo begun"), error(400, cap)]);
    scene.model.respond(move |_| error(400, cap));
    let run = Run::start_with(&scene, "Work.", &["--recover"]);

    let parked = run.wait_for("state", "paused");

    assert_eq!(parked["resume_at"], "2099-01-01T00:00:00Z");
    assert_has(&run.notes(), &["usage limit", "2099-01-01", "lk resume"]);
    scene.model.clear_script();
    run.lk("resume").ok();
    run.completes();
    assert_has(&scene.model.last().text(), &["echo begun"]);
    assert_eq!(run.field("conversation"), parked["conversation"]);
}

#[test]
fn a_refused_account_fails_the_run_with_no_fresh_agent() {
    for (refusal, cause) in [
        ("This organization has been disabled.", "disabled organization"),
        ("Access to Anthropic models is not allowed from unsupported countries.", "countries"),
        ("We have updated our Consumer Terms and Privacy Policy.", "Consumer Terms"),
    ] {
        let scene = Scene::new();
        scene.model.respond(move |_| error(400, refusal));

        let ran = scene.lk(["run", "--recover", "-p", "Work."]).run().exits(1);

        assert_has(&ran.stderr, &["failed", cause]);
        assert!(!ran.stderr.contains("restarting"), "{}", ran.stderr);
    }
}

#[test]
fn a_run_that_does_not_recover_says_that_it_failed_on_a_usage_limit() {
    let scene = Scene::new();
    scene.model.respond(|_| rate_limit());

    let ran = scene.lk(["run", "-p", "Work."]).run().exits(1);

    assert_has(&ran.stderr, &["usage limit", "lk resume run_000001", "--recover"]);
}

#[test]
fn limit_after_limit_leaves_one_prompt_and_one_note_in_the_conversation() {
    let scene = Scene::new();
    scene.configure("recovery: { always: true }");
    scene.model.script([rate_limit(), rate_limit(), rate_limit(), text("Done.")]);
    let run = Run::start(&scene, "Sort the shelves.");

    // The parkings are of 15 seconds and more.
    for parkings in 1..=3 {
        wait_until("the next parking", || run.events("run.paused").len() >= parkings);
        run.lk("resume").run();
    }
    run.completes();

    let sent = scene.model.last();
    let said = sent.body["messages"].to_string();
    assert_eq!(said.matches("This run was").count(), 1, "{said}");
    let prompts = said.matches("Sort the shelves.").count();
    let first = scene.model.requests()[0].body["messages"].to_string();
    assert_eq!(prompts, first.matches("Sort the shelves.").count(), "{said}");
}

#[test]
fn a_refusal_that_a_fresh_agent_gets_too_fails_the_run() {
    let scene = Scene::new();
    scene.model.script([bash("echo begun")]);
    scene.model.respond(|_| error(400, "This organization has been switched off."));
    let run = Run::start_with(&scene, "Work.", &["--recover"]);

    run.lk("wait").run().exits(1).says("also in a fresh conversation");

    assert_eq!(run.events("engine.started").len(), 2);
}

#[test]
fn a_start_that_needs_a_person_is_not_tried_again() {
    let scene = Scene::builder().env("HTTPS_PROXY", "not a url").build();
    let run = Run::start_with(&scene, "Work.", &["--recover"]);

    run.lk("wait").run().exits(1).says("proxy_invalid");

    assert_eq!(run.events("engine.started").len(), 1);
}
