//! A workflow's `add-comment` and `add-labels`, and the policy on each of its effects.

use baton_testkit::{Fault, TestForge, Value, bash, json, loopkeep, text, wait_until};

use super::failures::reboot;
use super::support::{CHECK, REPO, Team, on_gitea, on_github, wait_for_note};
use crate::runs::support::{Run, assert_has, assert_lacks};
use crate::workflows::support::{file, path};

const ALL: &str = "{ create-pull-request: , add-comment: , add-labels: [bug] }";

/// Opens issue 1, and trusts the workflow `triage` with these outputs under this policy.
fn prepare<F: TestForge>(team: &Team<F>, outputs: &str, policy: &str) {
    team.send(&team.ann, "POST", "issues", json!({ "title": "It breaks", "body": "Fix it." }));
    ["bug", "docs"].into_iter().for_each(|name| team.forge.create_label(&team.ann, REPO, name));
    let front = format!("safe-outputs: {outputs}\nx-loopkeep: {{ until: '{CHECK}' }}");
    team.scene.write(path("triage"), file(&front, "Triage."));
    team.scene.write(".loopkeep/policy.yaml", policy);
    team.scene.lk(["trust"]).ok();
}

fn start<F>(team: &Team<F>, output: Value) -> Run<'_> {
    let emit = loopkeep("emit_output", json!({ "title": "Fix it", "output": output }));
    team.scene.model.script([bash("touch done.txt"), emit, text("Done.")]);
    let started = team.scene.lk(["run", "triage", "--issue", "1", "--detach"]).ok();
    Run { scene: &team.scene, id: started.stdout.trim().into() }
}

fn labels<F: TestForge>(team: &Team<F>) -> Vec<String> {
    team.forge.labels(&team.ann, REPO, 1)
}

#[test]
fn a_completed_run_opens_its_pull_request_then_comments_and_labels_on_gitea() {
    let team = on_gitea();
    let outputs = ALL.replace("[bug]", "{ allowed: [bug, docs], max: 1 }");
    prepare(&team, &outputs, "");
    let said = format!("@bob this fixes #1, with {}", team.ann);
    let output = json!({ "labels": ["admin", "Bug", "docs"], "comment": said });

    let run = start(&team, output);
    run.completes();

    let comments = team.answers(1);
    assert_eq!(comments.len(), 1);
    assert_has(&comments[0], &["bob this fi", "The proof is confirmed", "/pulls/2>"]);
    assert_lacks(&comments[0], &["@bob", "fixes #1", "admin", &team.ann]);
    assert_eq!(labels(&team), ["bug"]);
    assert_eq!(run.events("safe_output.labels_planned")[0]["labels"], json!(["bug"]));
    assert_has(&run.notes(), &["left out: admin, docs"]);
    run.leaves_no_process();
}

#[test]
fn policy_holds_denies_and_times_out_effects_on_github() {
    let team = on_github();
    let policy = "policies: { brief: { level: ask-first, timeout: { after: 1s, then: deny } } }
rules:
  - { id: ask, match: { tool: [create-pull-request, add-comment] }, level: ask-first }
  - { id: labels, match: { tool: add-labels }, policy: brief }";
    prepare(&team, ALL, policy);
    let explained =
        team.scene.lk(["policy", "explain", "add-comment", "--workflow", "triage"]).ok();
    explained.says("ask-first (ask)");
    let run = start(&team, "It is fixed.".into());

    let held = run.wait_for_item("approval");
    run.completes();
    assert_eq!(team.git("ls-remote --heads origin").lines().count(), 1);
    reboot(&team);
    team.scene.lk(["approve", &held]).ok();
    wait_for_note(&run, "nobody answered within 1s: add-labels");
    let held = run.wait_for_item("approval");
    team.scene.lk(["inbox", &held]).ok().says("> It is fixed.");
    assert_eq!((team.pull_requests(), team.answers(1).len()), (1, 0));
    team.scene.lk(["approve", &held]).ok();
    run.completes();
    assert_eq!((team.answers(1).len(), labels(&team).len()), (1, 0));
    run.leaves_no_process();

    let policy = "rules: [{ id: no, match: { tool: create-pull-request }, level: deny }]";
    team.scene.write(".loopkeep/policy.yaml", policy);
    let run = start(&team, "Again.".into());
    run.completes();
    assert_has(&run.notes(), &["create-pull-request was not done: policy denies it (rule no)"]);
    assert_eq!((team.pull_requests(), team.answers(1).len(), labels(&team).len()), (1, 2, 1));
}

#[test]
fn a_comment_is_posted_once_on_github_across_an_outage_and_a_kill() {
    let team = on_github();
    prepare(&team, "{ add-comment: , add-labels: [bug] }", "");
    team.forge.fail("POST", "/comments", 2, Fault::Outage);
    let held = team.forge.hold("POST", "/comments");
    let run = start(&team, "It is fixed.".into());
    wait_for_note(&run, "add-comment of run_000001 waits");

    held.wait();
    reboot(&team);
    held.release();
    wait_until("the effects", || run.show()["due_safe_outputs"] == json!([]));

    assert_eq!((team.answers(1).len(), labels(&team)), (1, vec!["bug".into()]));
    assert_eq!(run.notes(), "");
}

#[test]
fn a_workflow_that_would_write_to_github_needs_trust_by_hand() {
    let team = on_github();
    team.scene.write(path("triage"), file("safe-outputs: [add-comment]", "Triage."));
    team.scene.lk(["run", "triage", "--issue", "1"]).run().exits(1).says("not trusted");

    team.scene.lk(["trust"]).ok();
    team.scene.model.script([text("Done.")]);
    team.scene.lk(["run", "triage"]).ok().says("no issue, so it goes without add-comment");
}
