//! Landing a run from its page, and the other operations on its work.

use baton_testkit::{Scene, bash, emit, json, text, wait_until};

use super::{Browser, MARKUP, assert_safe_and_accessible, open};
use crate::landing::support::{git, hook, person};
use crate::pull_requests::support::on_github;
use crate::runs::support::Run;
use crate::runs::until;

fn fixed(scene: &Scene) -> Run<'_> {
    let fact =
        "memprove run -- test -e calc.py; memprove checkpoint create --fact Fixed --evidence last";
    scene.model.script([until::fix(), bash(fact), text("Done.")]);
    let run = until::start(scene);
    run.completes();
    run
}

fn tick(browser: &Browser, label: &str) {
    browser.js(&format!("await page.getByLabel({}, {{ exact: true }}).check()", json!(label)));
}

#[test]
fn a_landing_is_refused_unless_it_is_of_what_the_page_first_showed() {
    let scene = person(until::project());
    let run = fixed(&scene);
    let browser = open(&scene);
    browser.go("runs/1");
    browser.see("#landed", "Not landed");

    git(&scene, "switch -q -c other");
    browser.click("Land on other");
    browser.see("#operation .bad", "the checkout was switched from main to other");

    run.write("more.txt", "Unseen.\n");
    run.git(&["add", "more.txt"]);
    run.git(&["commit", "-qm", "More"]);
    browser.see("#proof .wait", "not of the present content");
    browser.click("Land on other");
    browser.see("#operation .bad", "the work of run_000001 has changed");

    git(&scene, "commit -q --allow-empty -m Moved");
    browser.see("#land", &git(&scene, "rev-parse HEAD")[..7]);
    browser.click("Land on other");
    browser.see("#operation .bad", "other has moved");

    scene.write("calc.py", "mine");
    browser.click("Land on other");
    browser.see("#operation .bad", "would overwrite what you have not committed: calc.py");
    assert_safe_and_accessible(&browser, &[]);
    assert_eq!(run.show()["landed"], json!(null));

    git(&scene, "checkout -q calc.py");
    run.lk("land").ok();
    browser.see("#landed", "Landed as");
}

#[test]
fn a_run_is_checked_updated_and_landed_once_while_its_page_stays_usable() {
    let scene = person(until::project());
    let run = fixed(&scene);
    let browser = open(&scene);
    browser.go("runs/1");

    browser.click("Check now");
    browser.see("#operation", "The proof is confirmed");
    scene.write("theirs.txt", "From main.\n");
    scene.commit("Add theirs");
    browser.click("Update");
    browser.see("#operation .completed", "Updating");
    run.completes();
    assert!(run.path("theirs.txt").exists());

    scene.write("later.txt", "After the update.\n");
    scene.commit("Add later");
    let script = "echo >> .git/held\nuntil test -e .git/go; do sleep 0.05; done\n";
    hook(&scene, "commit-msg", script);
    browser.go("runs/1");
    tick(&browser, "Squash");
    tick(&browser, "Check the result first");
    let twice = "const body = await page.evaluate(() => String(new URLSearchParams(new FormData(document.forms.land))));
         await page.getByRole('button', { name: 'Land on main' }).dblclick();
         await page.locator('#operation .running').waitFor();
         return page.evaluate(async (body) =>
           (await fetch('runs/run_000001/work/land', { method: 'POST', body: new URLSearchParams(body) })).status, body)";
    assert_eq!(browser.js(twice), 409);
    wait_until("the hook", || scene.path(".git/held").exists());
    browser.go("runs/1/changes");
    browser.see("#operation", "on the result of merging");
    browser.see("#land button:disabled", "Land on main");
    scene.write(".git/go", "");

    browser.see("#operation", "passed on exactly the landed content");
    browser.see("#landed", "Landed as");
    assert_eq!(run.field("landed"), git(&scene, "rev-parse HEAD"));
    assert_eq!(git(&scene, "log -1 --format=%s HEAD^@"), "Add later");
    assert_eq!(std::fs::read_to_string(scene.path(".git/held")).unwrap(), "\n");
    browser.click("Merged result");
    browser.see("#output", "Ran 2 tests");
}

#[test]
fn a_daemon_that_is_stopped_finishes_its_landing_first() {
    let scene = person(until::project());
    let run = fixed(&scene);
    let stop = "grep -q 'the daemon stops' \"$(cat .git/log-path)\"";
    let script = format!("touch .git/held\nuntil {stop}; do sleep 0.05; done\n");
    scene.write(".git/log-path", scene.state().join("daemon.log").to_str().unwrap());
    hook(&scene, "commit-msg", &script);
    let browser = open(&scene);
    browser.go("runs/1");
    browser.click("Land on main");
    wait_until("the hook", || scene.path(".git/held").exists());

    scene.lk(["daemon", "stop"]).ok();

    assert_eq!(run.field("landed"), git(&scene, "rev-parse HEAD"));
}

#[test]
fn a_cleaned_runs_facts_are_judged_on_its_branch_and_its_checks_lead_to_their_output() {
    let scene = person(until::project());
    let run = fixed(&scene);
    let browser = open(&scene);
    browser.go("runs/1");
    browser.see("#proof .baseline", "it failed");
    assert_eq!(browser.js("return page.locator('#proof .bad').count()"), 0);
    browser.js("await page.locator('#proof .baseline a').click()");
    browser.see("#output", "AssertionError: 1 != 1.5");
    browser.see("#result", "on your files");
    browser.go("runs/1");

    run.write("unsaved.txt", "Mine.\n");
    browser.click("Clean");
    browser.see("#operation .bad", "commit or undo its changes to unsaved.txt");
    std::fs::remove_file(run.path("unsaved.txt")).unwrap();
    browser.click("Clean");
    browser.see("#landed", "Its worktree was removed");

    browser.click("Task 1 and its Pack");
    browser.see("#judged", "the branch of");
    browser.see(".statements .verified + div", "Fixed");
    browser.see("#proof .good", "confirmed");
    browser.click("In your checkout");
    browser.see("#judged", "your checkout, where");
    browser.see(".statements .stale + div", "Fixed");
    browser.click("Check");
    browser.see("#output", "OK");
    assert_safe_and_accessible(&browser, &[]);
}

#[test]
fn an_overruled_fact_leads_to_the_evidence_that_did_not_pass() {
    let scene = Scene::new();
    let command = ["run", "--", "sh", "-c", "test ! -e .git/broken"];
    scene.memprove(["begin", "--new-task", "Mine"]).ok();
    scene.memprove(command).ok();
    scene.memprove(["checkpoint", "create", "--fact", "It works", "--evidence", "last"]).ok();
    scene.write(".git/broken", "");
    scene.memprove(command).run().exits(1);
    let browser = open(&scene);

    browser.click("Tasks");
    browser.click("Mine");
    browser.see(".statements .bad", "Overruled by");
    browser.click("Evidence r2");

    browser.see("#verdict", "Did not pass: it failed with exit code 1");
}

#[test]
fn a_round_without_a_deliverable_shows_the_agents_last_message() {
    let scene = Scene::new();
    scene.model.script([emit("First answer."), text("Done."), text(MARKUP)]);
    let run = Run::start(&scene, "Answer.");
    run.completes();
    let browser = open(&scene);
    browser.go("runs/1");
    browser.see("#deliverable", "First answer.");

    run.lk("resume").args(["-p", "And now?"]).ok();

    assert_safe_and_accessible(&browser, &["#last-message"]);
    browser.see("#earlier-deliverable", "First answer.");
    assert_eq!(browser.js("return page.locator('#deliverable').count()"), 0);
}

#[test]
fn a_followed_draft_is_opened_on_github() {
    let team = on_github();
    let run = team.completed("true", &[]);
    let browser = open(&team.scene);
    browser.go("runs/1");

    tick(&browser, "Draft");
    tick(&browser, "Follow");
    browser.click("Open a pull request");

    browser.see("#operation", "Opened draft pull request #1.");
    browser.see("#landed", "Pull request #1 is open, and is followed.");
    assert_eq!(team.get("pulls/1")["draft"], true);
    assert_eq!(
        browser.js("return page.locator('#landed a').getAttribute('href')"),
        run.show()["pull_request"]["url"]
    );
    browser.click("Stop following");
    browser.see("#operation", "no longer followed");
    assert_eq!(run.show()["follows_pull_request"], false);
}
