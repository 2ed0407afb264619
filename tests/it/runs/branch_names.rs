//! Branch templates.

use baton_testkit::{Scene, bash, text};

use super::support::Run;
use crate::landing::support::{git, person};
use crate::workflows::support::{ON_COMMIT, commit, file, firings, path, started, watched};

#[test]
fn a_name_that_is_taken_or_in_the_way_leaves_the_persons_branch_alone() {
    let scene = person(Scene::builder().folder("My shop"));
    scene.model.respond(|_| text("Done."));
    git(&scene, "branch team/x");
    git(&scene, "tag v1");
    let head = git(&scene, "rev-parse HEAD");
    for (template, branch) in [
        ("bot/{workspace_name}/{workflow_name}", "bot/My-shop/manual"),
        ("bot/{workspace_name}/{workflow_name}", "bot/My-shop/manual-run_000002"),
        ("main", "main-run_000003"),
        ("main/{run_id}", "main-run_000004"),
        ("team", "team-run_000005"),
        ("v1", "v1-run_000006"),
    ] {
        scene.configure(&format!("run: {{ branch_template: '{template}' }}"));
        scene.model.script([bash("touch new")]);
        let run = Run::start(&scene, "Go.");
        run.completes();
        assert_eq!((run.field("branch"), run.subjects().len()), (branch.into(), 1));
    }
    assert_eq!(git(&scene, "rev-parse main team/x v1"), [&*head; 3].join("\n"));
    scene.lk(["land", "1"]).ok();

    scene.configure("run: { branch_template: 'bot/{run}' }");
    scene.lk(["run", "-p", "Go."]).run().exits(1).says("config.yaml:1").says("`{run}` is no token");
}

#[test]
fn a_workflows_template_overrides_the_configs_and_its_branch_fires_no_trigger() {
    let own = "on: manual\nx-loopkeep: { branch_template: 'bot/{workflow_name}-{run_id}' }";
    let builder = Scene::builder().file(&path("deps"), &file(own, "Update."));
    let scene = watched(builder, &[("review", ON_COMMIT, "Review.")]);
    scene.configure("run: { branch_template: 'agents/{run_id}' }");
    scene.model.script([bash("touch new")]);

    scene.lk(["run", "deps"]).ok().says("bot/deps-run_000001");
    commit(&scene, "The person's");

    let review = started(&scene, "review", 1);
    review.completes();
    assert_eq!(
        (review.field("branch"), firings(&scene, "review").len()),
        ("agents/run_000002".into(), 1)
    );
}
