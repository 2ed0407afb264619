//! Guidance that the agent has not read, and calls that the person has stopped.

use baton_testkit::{Engine, Scene, bash, json, text};

use super::support::{Run, assert_has, assert_lacks, long_command};

fn pack(scene: &Scene) -> String {
    scene.memprove(["pack", "--task", "1"]).ok().stdout
}

fn unread_guidance(engine: Engine) {
    let scene = Scene::builder().engine(engine).build();
    scene.model.script([bash("exit 3")]);
    let run = Run::busy(&scene, "Tidy up.");
    run.lk("steer").arg("--withdraw").run().exits(1).says("no unread guidance");

    run.lk("steer").arg("Use tabs.").ok();
    scene.model.script([long_command()]);
    run.lk("steer").arg("--withdraw").ok().says("Withdrawn: Use tabs.");
    run.wait_for_long_command();

    run.lk("steer").arg("Use spaces.").ok();
    run.lk("abort").ok();
    assert_eq!(run.show()["unread_guidance"], json!(["Use spaces."]));
    run.lk("show").ok().says("Use spaces.");
    scene.model.script([text("Written.")]);
    run.lk("resume").args(["-p", "Write the docs."]).ok().says("Not sent");
    run.completes();

    assert_lacks(&scene.model.last().text(), &["Use tabs.", "Use spaces."]);
    assert_has(&pack(&scene), &["Write the docs."]);
    assert_lacks(&pack(&scene), &["Use tabs.", "Use spaces."]);
    let log = run.lk("logs").ok().stdout;
    assert_has(
        &log,
        &["you withdrew: Use tabs.", "unread: Use spaces.", "never sent: Use spaces."],
    );
    let outcomes: Vec<_> =
        run.events("tool.finished").iter().map(|it| it["outcome"].clone()).collect();
    assert_eq!(outcomes, ["failed", "stopped", "stopped"]);
}

#[test]
fn claude_never_gets_guidance_that_was_withdrawn_or_unread_at_an_abort() {
    unread_guidance(Engine::Claude);
}

#[test]
fn codex_never_gets_guidance_that_was_withdrawn_or_unread_at_an_abort() {
    unread_guidance(Engine::CodexDirect);
}
