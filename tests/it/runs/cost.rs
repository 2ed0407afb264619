//! A budget in dollars.

use baton_testkit::{Engine, Scene, bash, text};

use super::support::{Run, assert_has};

fn cost(run: &Run<'_>) -> f64 {
    run.show()["usage"]["cost_usd"].as_f64().unwrap()
}

#[test]
fn a_cost_budget_stops_a_turn_that_never_ends_and_counts_across_resumes() {
    let scene = Scene::new();
    scene.model.respond(|_| bash("true"));
    let run = Run::start_with(&scene, "Go on and on.", &["--budget", "cost=0.05", "--recover"]);
    run.lk("wait").run().exits(1).says("interrupted: its cost budget of $0.05 is used up");
    let (first, turns) = (cost(&run), scene.model.requests().len());
    let each = first / turns as f64;
    assert!((0.05..0.05 + each).contains(&first), "{first} in {turns} turns");
    assert_has(&run.notes(), &["--budget cost=0.10"]);
    run.lk("resume").run().exits(1).says("has used up its cost budget");

    run.lk("resume").args(["--budget", "cost=$0.15"]).ok();

    run.lk("wait").run().exits(1).says("$0.15 is used up");
    assert!((0.15..0.15 + each * 1.01).contains(&cost(&run)), "{}", cost(&run));
    assert_eq!(run.show()["budget"]["cost_usd"], 0.15);
    run.lk("resume")
        .args(["--budget", "cost=five"])
        .run()
        .exits(1)
        .says("not an amount of dollars");
}

#[test]
fn a_cost_budget_stops_an_attended_run() {
    let scene = Scene::new();
    scene.model.respond(|_| bash("sleep 0.2"));
    let run = Run::start_with(&scene, "Go on and on.", &["--attended", "--budget", "cost=0.02"]);
    run.lk("wait").run().exits(1).says("its cost budget");
}

#[test]
fn a_cost_budget_warns_that_it_does_not_hold_codex() {
    let scene = Scene::builder().engine(Engine::Codex).build();
    scene.model.script([text("Done.")]);
    scene.lk(["run", "-p", "Go.", "--budget", "cost=5"]).ok().says("Codex reports no cost");
}

#[test]
fn a_turn_that_is_stopped_has_its_cost_counted_once() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Go.");
    run.lk("pause").ok();
    let each = cost(&run);
    assert!(each > 0.0);

    scene.model.script([text("Done.")]);
    run.lk("resume").ok();

    run.completes();
    assert!((cost(&run) - 2.0 * each).abs() < each / 10.0, "{} after {each}", cost(&run));
}
