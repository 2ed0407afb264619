//! Starting runs, changing hands, and reading their Tasks.

use baton_testkit::{Postgres, Scene, bash, emit, json, text};

use super::{MARKUP, assert_safe_and_accessible, open};
use crate::runs::support::{Run, assert_has, long_command};
use crate::runs::until;

const FILES: &str = "return page.locator('.file h3 code').allInnerTexts()";
const BUTTONS: &str = "return page.locator('#heading button').allInnerTexts()";

#[test]
fn a_run_is_started_taken_over_and_handed_back_and_each_stretch_has_its_diff() {
    let scene = until::project().build();
    let browser = open(&scene);
    let fact = format!(
        "memprove run -- echo '{MARKUP}'; memprove checkpoint create --fact '{MARKUP}' --evidence last"
    );
    scene.model.script([bash(fact), long_command()]);

    browser.click("Start a run");
    browser.fill("Prompt", MARKUP);
    browser.fill("Check", until::CHECK);
    browser.fill("Budget", "steps=many");
    browser.click("Start run");
    browser.see(".notice.problem", "many");
    browser.fill("Budget", "steps=10");
    browser.js("await page.locator('select[name=effort]').selectOption('high')");
    browser.click("Start run");
    browser.see(".call", "sleep 86403");
    let run = Run { scene: &scene, id: "run_000001".into() };
    run.wait_for_long_command();
    assert_eq!(scene.model.last().body["output_config"]["effort"], "high");
    assert_eq!(browser.js(BUTTONS), json!(["Take over", "Pause", "Abort"]));

    // Where no pane can be opened, the page gives the command.
    scene.unlink("tmux");
    browser.click("Take over");
    browser.see(".notice.problem pre", "lk take-over run_000001");
    scene.link("tmux", baton_testkit::tools::system("tmux"));
    browser.js("await page.keyboard.press('Escape')");
    browser.click("Take over");
    browser.see(".seat", "tmux attach");
    run.pane().wait_for_prompt();
    run.write(&format!("{MARKUP}.txt"), MARKUP);
    scene.model.script([until::fix(), emit(&format!("**Fixed** {MARKUP}")), text(MARKUP)]);
    browser.fill("Summary", &format!("Mine: {MARKUP}"));
    browser.click("Hand back");

    browser.see(".subtitle", "completed");
    assert_has(&scene.model.last().text(), &["Mine: "]);
    assert_safe_and_accessible(&browser, &["h1", "#deliverable", ".said", ".turn"]);
    browser.see("#deliverable strong", "Fixed");
    let drawn = "return Promise.all(['.lane.agent rect', '.lane.person rect', '.marks .agent', \
                 '.marks .person', '.marks .baseline', '.marks .good'].map((s) => page.locator(s).count()))";
    assert_eq!(browser.js(drawn), json!([2, 1, 2, 1, 1, 1]));
    let mine = format!("{MARKUP}.txt");
    browser.click("Changes");
    assert_eq!(browser.js(FILES), json!([mine, "calc.py", "unfinished.txt"]));
    assert_safe_and_accessible(&browser, &[".index", ".added"]);
    for (stretch, file) in [(1, "unfinished.txt"), (2, &mine), (3, "calc.py")] {
        browser.go(&format!("runs/1/changes?stretch={stretch}"));
        assert_eq!(browser.js(FILES), json!([file]));
    }

    // The fact was made on the files that the checkout still has.
    let helper = [
        "begin",
        "--task",
        "1",
        "--agent-role",
        "sub_agent",
        "--parent-session",
        "1",
        "--agent-name",
        MARKUP,
    ];
    scene.memprove(["task", "reopen", "--task", "1"]).ok();
    scene.memprove(helper).ok();
    browser.click("Task 1 and its Pack");
    browser.see(".statements .stale + div", "Changed since:");
    browser.see(".statements .wait", "calc.py");
    browser.see(".tree", "Person");
    assert_safe_and_accessible(&browser, &["h1", ".statements .words", "#pack", ".tree ul"]);
    browser.click("In your checkout");
    browser.see(".statements .verified + div", MARKUP);
    browser.click("Evidence r2");
    assert_safe_and_accessible(&browser, &[".command", "pre.panel"]);
    browser.click("Tasks");
    assert_safe_and_accessible(&browser, &[".list"]);
}

#[test]
fn an_attended_run_is_finished_and_a_workflows_run_is_paused_resumed_and_aborted() {
    let workflow = format!("---\ndescription: '{MARKUP}'\n---\nTidy up.\n");
    let scene = Scene::builder().file(".loopkeep/workflows/tidy.md", &workflow).build();
    scene.model.script([emit("The answer."), text("Over to you.")]);
    let attended = Run::start_with(&scene, "Begin.", &["--attended"]);
    let browser = open(&scene);

    browser.click("Begin.");
    browser.see(".subtitle", "Your turn");
    browser.see("#deliverable", "The answer.");
    browser.see(".said", "Over to you.");
    browser.click("Finish");
    browser.see(".subtitle", "completed");
    assert_eq!(attended.field("state"), "completed");
    assert!(attended.pane().is_open());

    scene.model.script([long_command(), long_command()]);
    browser.click("New run");
    assert_safe_and_accessible(&browser, &["#workflows"]);
    browser.click("Start tidy");
    browser.see(".call", "sleep 86403");
    let run = Run { scene: &scene, id: "run_000002".into() };
    assert_eq!(run.field("workflow"), "tidy");
    browser.fill("Message", "Mind the tests.");
    browser.click("Changes");
    browser.click("Conversation");
    browser.click("Send guidance");
    browser.see(".told", "Mind the tests.");
    browser.click("Pause");
    browser.see(".subtitle", "paused");
    assert_eq!(browser.js(BUTTONS), json!(["Resume", "Take over", "Abort"]));
    browser.click("Resume");
    run.wait_for_long_command();
    scene.model.wait_for_text("Mind the tests.");
    browser.click("Abort");
    browser.see(".subtitle", "aborted");
    assert!(run.sleeps().is_empty());
    scene.write("theirs.txt", "From main.\n");
    scene.commit("Add theirs");
    run.lk("update").ok();
    browser.see(".log", "Merged");
    browser.go("runs/2/changes?stretch=1");
    browser.see("#work", "includes what lk update merged in");

    browser.click("Runs");
    assert_safe_and_accessible(&browser, &[]);
    browser.js("await page.getByLabel('Completed').check();
         await page.locator('#run_000002').waitFor({ state: 'detached' });
         await page.locator('#run_000001').waitFor();
         await page.getByLabel('Find a run').fill('tidy')");
    browser.see("main", "No run matches");
    browser.go("runs/99");
    browser.see("h1", "no run `99`");
}

#[test]
fn a_task_on_postgres_does_not_list_the_run_of_a_local_one_with_its_number() {
    let (server, scene) = (Postgres::new(), Scene::new());
    scene.write(".loopkeep/config.yaml", "ledger: { project: calc }\n");
    Run::start(&scene, "Stay local.").completes();
    scene.configure(&format!("ledger: {{ url: '{}' }}\n", server.url()));
    scene.memprove(["begin", "--new-task", "Theirs"]).ok();
    let browser = open(&scene);

    browser.click("Tasks");
    browser.click("Theirs");

    browser.see(".subtitle", "Task 1");
    assert_eq!(browser.js("return page.locator('#runs').count()"), 0);
}

#[test]
fn a_runs_page_is_green_only_while_its_proof_is_of_the_present_files() {
    let scene = until::project().build();
    scene.model.script([until::fix(), text("Done.")]);
    let run = until::start(&scene);
    run.completes();
    let browser = open(&scene);
    browser.go("runs/1");
    browser.see("#proof .good", "confirmed, of the present content");

    run.write("calc.py", "broken");

    browser.see("#proof .wait", "confirmed, but not of the present content");
    browser.see("#check .wait", "files have changed since");
    browser.see(".state.doubtful", "completed");
    assert_safe_and_accessible(&browser, &[]);

    run.lk("check").run().exits(1);

    browser.see("#heading", "No proof: the check has failed since the run completed");
    browser.see("#check .bad", "it failed");
    browser.go("tasks");
    browser.see(".state.doubtful", "completed");
    browser.click("Make the tests pass.");
    browser.see("#check-failure .bad", "its last check failed");
    browser.see(".subtitle .state.doubtful", "completed");
    assert_safe_and_accessible(&browser, &[]);
}

#[test]
fn a_run_is_started_on_one_engine_and_switched_to_the_other() {
    let scene = Scene::builder().both_engines().build();
    let browser = open(&scene);
    scene.model.script([long_command()]);

    browser.click("Start a run");
    browser.fill("Prompt", "Work.");
    browser.js("await page.locator('select[name=engine]').selectOption('codex')");
    browser.click("Start run");
    browser.see(".call", "sleep 86403");
    assert!(scene.model.last().is_codex());
    browser.click("Switch to Claude Code");

    browser.see(".subtitle", "completed");
    assert!(!scene.model.last().is_codex());
    for engine in ["Codex", "Claude Code"] {
        browser.see("#timeline h2", engine);
    }
    browser.see("#used dd", "unknown");
    assert_safe_and_accessible(&browser, &[]);
}
