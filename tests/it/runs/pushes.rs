//! Pushing checkpoint commits to `sync.remote`.

use baton_testkit::{Scene, bash};

use super::support::{Run, assert_has};

#[test]
fn a_push_that_fails_is_reported_and_made_at_the_runs_next_stop() {
    let scene =
        Scene::builder().file(".loopkeep/config.yaml", "sync: { remote: origin }\n").build();
    let remote = scene.root().join("remote.git");
    scene.git(["remote", "add", "origin"]).arg(&remote).ok();
    scene.write("notes.txt", "mine\n");
    scene.model.script([bash("echo x > work.txt")]);

    let ran = scene.lk(["run", "--dirty", "-p", "Go."]).ok();

    assert_has(
        &ran.stderr,
        &["which `sync.remote` will push: notes.txt", "not shared", "git push REMOTE +"],
    );
    let run = Run { scene: &scene, id: "1".into() };
    assert!(run.show()["unshared"].is_string());
    scene.git(["init", "-q", "--bare"]).arg(&remote).ok();
    run.lk("resume").args(["-p", "Nothing more."]).ok();
    run.completes();
    assert!(run.show()["unshared"].is_null());
    assert_has(
        &scene.git(["ls-remote", "origin"]).ok().stdout,
        &[&run.git(&["rev-parse", "HEAD"])],
    );
}
