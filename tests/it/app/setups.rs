//! The app with other multiplexers, ledgers and browsers, and opened by the system.

use baton_testkit::{Postgres, Scene, bash, text, tools, wait_until};

use super::live::{assert_pointed_is_in_place, click_in_place, held, point_at};
use super::{Browser, MARKUP, address, assert_safe_and_accessible, open};
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, assert_lacks, scene_with_policy};
use crate::runs::until;

#[test]
fn a_take_over_opens_a_zellij_pane_that_the_pages_command_reaches() {
    let scene = Scene::new();
    scene.link_zellij();
    scene.configure("mux: { driver: zellij }\n");
    scene.write(scene.home().join(".config/zellij/config.kdl"), "on_force_close \"quit\"\n");
    let run = Run::busy(&scene, "Rework the parser.");
    let browser = open(&scene);

    browser.go("runs/1");
    browser.click("Take over");
    browser.see("#directions code", "zellij");
    let command = browser.js("return page.innerText('#directions code')");
    let person = scene.terminal(["sh", "-c", command.as_str().unwrap()]);
    person.resize(160, 50);
    person.wait_for("Rework the parser.");
    run.write("mine.txt", "mine\n");
    browser.fill("Summary", "Added mine.");
    browser.click("Hand back");

    browser.see(".subtitle", "completed");
    assert_has(&scene.model.last().newest_user_text(), &["Added mine.", "added mine.txt"]);
    person.wait_for_screen("the pane gone", |screen| !screen.contains("Rework the parser."));
}

#[test]
fn with_no_multiplexer_the_page_gives_the_command_and_hands_back() {
    let scene = Scene::new();
    scene.unlink("tmux");
    let run = Run::busy(&scene, "Rework the parser.");
    let browser = open(&scene);

    browser.go("new");
    browser.fill("Prompt", "Together.");
    browser.js("await page.locator('select[name=mode]').selectOption('attended')");
    browser.click("Start run");
    browser.see(".notice.problem", "tmux");
    assert_lacks(browser.js("return page.innerText('#notices')").as_str().unwrap(), &["--"]);

    browser.go("runs/1");
    browser.click("Take over");
    browser.see(".notice.problem pre", "lk take-over run_000001");
    assert_eq!(run.field("state"), "running");
    let command = browser.js("return page.innerText('.notice pre')");
    let person = scene.terminal(["sh", "-c", command.as_str().unwrap()]);
    person.wait_for_prompt();
    browser.fill("Summary", "Looked at it.");
    browser.click("Hand back");

    browser.see(".subtitle", "completed");
    assert_has(&scene.model.last().newest_user_text(), &["Looked at it."]);
}

#[test]
fn a_run_on_a_postgres_ledger_is_started_approved_and_read_with_its_task() {
    let server = Postgres::new();
    let scene = until::project().file(".loopkeep/policy.yaml", ASK_ON_TOUCH).build();
    scene.write(".loopkeep/config.yaml", "ledger: { project: calc }\n");
    scene.configure(&format!("ledger: {{ url: '{}' }}\n", server.url()));
    let fact =
        "memprove run -- echo shown; memprove checkpoint create --fact 'It adds' --evidence last";
    scene.model.script([bash("touch a"), until::fix(), bash(fact), text("Done.")]);
    let browser = open(&scene);

    browser.go("new");
    browser.fill("Prompt", "Fix the sum.");
    browser.fill("Check", until::CHECK);
    browser.click("Start run");
    browser.click("Approve");
    browser.see(".subtitle", "completed");
    browser.click("Task 1 and its Pack");
    browser.see(".statements .verified + div", "It adds");
    browser.js("await page.locator('.statements li', { hasText: 'It adds' }).getByRole('link').first().click()");
    browser.see("pre.panel", "shown");
    browser.click("Tasks");
    browser.see(".list", "Fix the sum.");

    // Another machine has the Task, so it is on the server.
    let other =
        Scene::builder().file(".loopkeep/config.yaml", "ledger: { project: calc }\n").build();
    other.configure(&format!("ledger: {{ url: '{}' }}\n", server.url()));
    other.memprove(["pack", "--task", "1"]).ok().says("It adds");
}

#[test]
fn xdg_open_hands_the_desktops_browser_a_page_that_signs_it_in() {
    let scene = Scene::new();
    scene.link("xdg-open", tools::xdg_open());
    let (program, opened) = (scene.bin().join("browser"), scene.root().join("opened"));
    let script =
        format!("#!/bin/sh\necho \"$1\" > '{0}.new'; mv '{0}.new' '{0}'\n", opened.display());
    scene.write_executable(&program, &script);

    scene.lk(["app"]).env("BROWSER", &program).ok();

    wait_until("the browser to be opened", || opened.exists());
    let page = scene.read(&opened);
    let browser = Browser::open(&scene, &format!("file://{}", page.trim()));
    browser.see("nav", "Inbox");
    assert_lacks(&page, &["token"]);
}

#[test]
fn firefox_decides_holds_still_starts_a_run_and_shows_each_page() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let (_, first) = held(&scene, "a");
    let browser = Browser::open_with(&scene, &tools::firefox(), &address(&scene));
    assert_has(
        browser.js("return page.evaluate(() => navigator.userAgent)").as_str().unwrap(),
        &["Firefox"],
    );
    browser.go("inbox");

    browser.fill("Guidance", "First ");
    point_at(&browser, "[data-row]");
    let (second, _) = held(&scene, "b");
    browser.see(".command", "touch b");
    assert_pointed_is_in_place(&browser);
    point_at(&browser, "[value=approve]");
    scene.lk(["deny", &first]).ok();
    browser.see(".closed", "Your text was not sent");
    browser.js("await page.keyboard.type('make a backup')");
    assert_eq!(browser.js("return page.inputValue('#text-1')"), "First make a backup");
    assert_eq!(click_in_place(&browser), 0);
    browser.click("Approve");
    second.completes();
    assert!(second.path("b").exists());

    scene.model.script([bash("echo new > new.txt"), text("Done.")]);
    browser.go("new");
    browser.fill("Prompt", MARKUP);
    browser.js("await page.keyboard.press('Control+Enter')");
    browser.see(".subtitle", "completed");
    for (page, part) in [("runs/3/changes", "h1"), ("runs", ".runs"), ("tasks", ".list")] {
        browser.go(page);
        assert_safe_and_accessible(&browser, &[part]);
    }
}
