//! `--pr`, and a workflow's `create-pull-request`.

use baton_testkit::json;

use super::support::{BRANCH, CHECK, on_gitea, on_github, wait_for_note, works};
use crate::runs::support::{Run, assert_has};
use crate::workflows::support::{self as workflows, YEARLY, file, path};

#[test]
fn a_completed_run_opens_a_draft_on_gitea_unless_what_is_pushed_is_confirmed() {
    let team = on_gitea();
    let is_draft = |number: u64| team.get(&format!("pulls/{number}"))["draft"] == true;

    team.bob_pushes("main", "touch harmless");
    let run = team.completed("", &["--pr"]);
    assert_eq!(run.show()["pull_request"]["number"], 1);
    assert_has(
        &team.body(1),
        &[
            "run again on a fresh copy of exactly what is pushed",
            "confirmed, of the pushed content",
        ],
    );
    assert!(!is_draft(1));
    run.leaves_no_process();

    assert_has(&team.body(1), &["### Verified on this content\n\n- `test -e done.txt"]);
    team.bob_pushes(BRANCH, "touch bob.txt");
    team.scene.model.script(works("touch other", "Do more", "More."));
    run.lk("resume").args(["-p", "More."]).ok();
    run.completes();
    assert_eq!(
        team.pushed("log --format=%s origin/main..@"),
        "Do more\nBy bob\nAdd the third line"
    );

    team.scene.model.script(works("touch unchecked", "Go without a check", "Done."));
    team.scene.lk(["run", "--pr", "-p", "Go."]).ok().says("/pulls/2");
    team.bob_pushes("main", "touch poison");
    team.completed("touch third", &["--pr"]);
    assert_has(&team.body(3), &["The check fails on what is pushed"]);
    assert!(is_draft(2) && is_draft(3));
}

#[test]
fn a_github_pull_request_that_cannot_be_opened_is_said_before_the_run_or_in_the_inbox() {
    let team = on_github();
    team.scene
        .lk(["run", "--pr", "-p", "Go."])
        .env_remove("GH_ENTERPRISE_TOKEN")
        .run()
        .exits(1)
        .says("no token");
    assert_eq!(workflows::run_count(&team.scene), 0);

    let (reply, hold) = baton_testkit::bash("touch done.txt").held();
    team.scene.model.script([reply]);
    let run = Run::start_with(&team.scene, "Go.", &["--pr"]);
    hold.wait_until_reached();
    let (other, own) = (baton_testkit::GitHub::start(), team.git("remote get-url origin"));
    team.git(&format!(
        "remote set-url origin {}/ann/shop.git",
        baton_testkit::TestForge::url(&other)
    ));
    hold.release();
    run.completes();

    wait_for_note(&run, "now leads to");
    assert!(other.requests().is_empty());
    team.git(&format!("remote set-url origin {own}"));
    run.lk("pr").ok();
    assert_eq!(run.notes(), "");
}

#[test]
fn a_workflow_opens_a_github_pull_request_only_once_it_is_trusted_with_that_meaning() {
    let team = on_github();
    let scene = &team.scene;
    let front = format!(
        "{YEARLY}\nsafe-outputs:\n  create-pull-request: {{ title-prefix: '[night] ' }}\nx-loopkeep: {{ until: '{CHECK}' }}"
    );
    scene.write(path("nightly"), file(&front, "Tidy up."));
    scene.lk(["run", "nightly"]).run().exits(1).says("not trusted");
    scene.lk(["trust"]).ok();
    workflows::forget_trusted_features(scene);
    workflows::start(scene);
    let fire = |nth| {
        scene.model.script(works("touch done.txt", "Tidy up", "Tidied."));
        workflows::years_pass(scene);
        workflows::started(scene, "nightly", nth).completes();
    };

    fire(1);
    assert_eq!(team.pull_requests(), 0);
    scene.lk(["workflows"]).ok().says("until you run `lk trust` again");
    scene.lk(["trust"]).ok().says("would now act: create-pull-request");
    fire(2);

    let found = team.get("pulls/1");
    assert_eq!(json!([found["title"], found["draft"]]), json!(["[night] Tidy up", false]));
}
