//! The form that starts a run, the list of runs, and what the app says when something is wrong.

use std::path::PathBuf;

use baton_testkit::{Scene, Signal, bash, json, text};

use super::{Browser, address, assert_safe_and_accessible, open};
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_lacks, scene_with_policy};

/// A repository that the app knows, in a folder with the same name as the scene's.
fn second_project(scene: &Scene) -> PathBuf {
    let root = scene.root().join("other/project");
    scene.git(["clone", "."]).arg(&root).ok();
    scene.lk(["app", "--print-url"]).cwd(&root).ok();
    root
}

fn choose_second_project(browser: &Browser) {
    browser.js("const option = page.locator('option', { hasText: /^other.project/ });
         await page.locator('select[name=project]').selectOption(await option.getAttribute('value'))");
}

fn runs_started(scene: &Scene) -> usize {
    std::fs::read_dir(scene.state().join("runs")).unwrap().count()
}

#[test]
fn a_new_run_keeps_its_fields_and_starts_once_in_the_project_that_is_shown() {
    let scene = Scene::new();
    let other = second_project(&scene);
    Run::start(&scene, "Come first.").completes();
    let browser = open(&scene);
    let values = "return page.locator('main :is(input, select, textarea)')
        .evaluateAll((fields) => fields.map((field) => field.value))";

    browser.go("new");
    choose_second_project(&browser);
    for (field, text) in [("Prompt", "Tidy."), ("Check", "true"), ("Budget", "speed=9")] {
        browser.fill(field, text);
    }
    browser.js("await page.locator('select[name=effort]').selectOption('high')");
    let filled = browser.js(values);
    browser.click("Runs");
    browser.click("New run");
    assert_eq!(browser.js(values), filled);

    browser.click("Start run");
    browser.see(".notice.problem", "Write it like time=2h");
    browser.fill("Budget", "steps=9");

    // The project is chosen while no daemon can answer, and no update follows before the start.
    browser.js("await page.locator('select[name=project]').selectOption({ index: 0 });
         await page.waitForResponse(page.url());
         await page.evaluate(() => void Object.defineProperty(document, 'hidden', { value: true }))");
    scene.lk(["daemon", "stop"]).ok();
    choose_second_project(&browser);
    address(&scene);
    browser.js("await page.getByRole('button', { name: 'Start run' }).focus();
         while (!page.url().includes('/runs/')) await page.keyboard.down('Enter');
         await page.keyboard.up('Enter')");
    browser.see(".subtitle", "other/project");
    let run = Run { scene: &scene, id: "run_000002".into() };
    assert_eq!(run.field("project"), other.to_str().unwrap());
    assert_eq!(runs_started(&scene), 2);

    browser.click("New run");
    assert_eq!(browser.js("return page.inputValue('[name=until]')"), "");
}

#[test]
fn a_broken_or_missing_project_leaves_the_form_and_no_other_stands_in() {
    let workflow = "---\non: manual\n---\nTidy up.\n";
    let scene = Scene::builder().file(".loopkeep/workflows/tidy.md", workflow).build();
    let other = second_project(&scene);
    let browser = open(&scene);
    browser.go("new");

    scene.write(other.join(".git/config"), "[broken");
    choose_second_project(&browser);
    browser.see("#broken", "config");
    browser.fill("Prompt", "Work.");
    std::fs::remove_dir_all(&other).unwrap();
    browser.see("#no-project", "its folder is gone");
    browser.click("Start run");
    browser.see(".notice.problem", "its folder is gone");

    browser.js("await page.locator('select[name=project]').selectOption({ index: 1 });
         await page.getByRole('button', { name: 'Start tidy' }).focus();
         while (!page.url().includes('/runs/')) await page.keyboard.down('Enter');
         await page.keyboard.up('Enter')");
    browser.see(".subtitle", "completed");
    assert_eq!(runs_started(&scene), 1);
}

#[test]
fn the_list_searches_whole_prompts_and_tells_projects_and_landed_runs_apart() {
    let scene = Scene::new();
    second_project(&scene);
    for prompt in [format!("{}\n\nMind the Zebra.", "Do much. ".repeat(20)), "Do little.".into()] {
        scene.model.script([bash("date +%N > made"), text("Done.")]);
        Run::start(&scene, &prompt).completes();
    }
    scene.git(["config", "user.name", "Ada"]).ok();
    scene.git(["config", "user.email", "ada@example.invalid"]).ok();
    scene.lk(["land", "2"]).ok();
    let browser = open(&scene);

    browser.go("runs");
    let tags = browser.js("return page.locator('.runs .tag').allInnerTexts()");
    assert_eq!(tags, json!(["landed", "not landed"]));
    let folder = scene.root().file_name().unwrap().to_str().unwrap();
    browser.see("#run_000001", &format!("{folder}/project"));

    browser.js("await page.locator('#run_000002 a').hover();
         await page.keyboard.type('/zebra');
         await page.locator('#run_000002').waitFor({ state: 'detached' })");
    browser.see("#run_000001", "Do much.");
    browser.js("await page.keyboard.press('Escape')");
    browser.see("#run_000002", "Do little.");
    assert_eq!(browser.js("return page.inputValue('[type=search]')"), "");
}

#[test]
fn the_budget_field_suggests_what_ran_out_and_a_long_name_fits_a_phone() {
    let name = "w".repeat(60);
    let scene = Scene::builder().folder(&name).file(".loopkeep/policy.yaml", ASK_ON_TOUCH).build();
    scene.model.script([bash("true"), bash("true"), bash("touch a")]);
    let run = Run::start_with(&scene, &name, &["--name", &name, "--budget", "steps=1"]);
    run.lk("wait").run();
    let browser = open(&scene);

    browser.go("runs/1");
    let suggested = browser.js("return page.getAttribute('#budget', 'placeholder')");
    assert_eq!(suggested, "Raise it: steps=2");
    browser.js("await page.fill('#budget', 'steps=9')");
    browser.click("Take over");
    browser.see(".notice.problem", "does not send a budget");
    browser.click("Resume");
    browser.see(".command", "touch a");

    for page in ["runs/1", "inbox", "runs", "new", "tasks"] {
        browser.go(page);
        assert_safe_and_accessible(&browser, &[]);
    }
}

#[test]
fn a_bad_address_and_a_daemon_that_hangs_are_explained() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let mut daemon = scene.lk(["daemon", "start", "--foreground"]).spawn();
    baton_testkit::wait_until("the app", || scene.state().join("app.json").exists());
    let browser = open(&scene);

    for path in ["inbox/x", "runs?skip=-1", "runs/1?end=x", "runs/1/pause", "runs/%ff", "nowhere"] {
        browser.go(path);
        browser.see("h1", "There is no such page");
    }
    let refusal = browser.js("return page.evaluate(async () =>
         (await fetch('inbox/1', { method: 'POST', body: new URLSearchParams('choice=x') })).text())");
    assert_lacks(refusal.as_str().unwrap(), &["deserialize", "variant"]);

    daemon.signal(Signal::STOP);
    browser.see("#offline", "does not answer");
    daemon.signal(Signal::CONT);
    browser.js("await page.locator('#offline').waitFor({ state: 'hidden' })");
}
