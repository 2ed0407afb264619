//! Deciding in the inbox, in one tab that is never reloaded.

use baton_testkit::{Scene, bash, json, text, tool, write};

use super::{Browser, MARKUP, address, assert_safe_and_accessible};
use crate::runs::questions::two_questions;
use crate::runs::support::{Run, assert_has};

#[test]
fn the_inbox_decides_once_keeps_what_is_typed_and_outlives_the_daemon() {
    let policy = format!(
        "version: 1\nrules:\n  - id: ask-first\n    match: {{ tool: [bash, write] }}\n    \
         level: ask-first\n    reason: '{MARKUP}'\n"
    );
    let scene = Scene::builder().file(".loopkeep/policy.yaml", &policy).build();
    // As `lk app` opens it: through the private page.
    scene.write_executable(scene.bin().join("xdg-open"), "#!/bin/sh\n");
    scene.lk(["app"]).ok();
    let browser = Browser::open(&scene, &format!("file://{}/app.html", scene.state().display()));
    browser.go("inbox");
    browser.see("main", "Nothing needs you");
    assert_eq!(
        browser.js("return page.evaluate(() => (self.first = true) && document.cookie)"),
        ""
    );
    scene.model.script([
        bash(format!("echo once >> log # {MARKUP} \u{202e}")),
        bash("touch steered"),
        write(format!("{MARKUP}.txt"), &format!("{MARKUP}\n")),
        bash("touch denied"),
        tool("mcp__loopkeep__notify_human", json!({ "message": MARKUP })),
        tool("mcp__loopkeep__ask_human", json!({ "question": MARKUP, "options": ["No", MARKUP] })),
        bash("touch never"),
        text("Done."),
    ]);
    let run = Run::start_with(&scene, MARKUP, &["--name", MARKUP]);

    assert_safe_and_accessible(&browser, &[".command", ".rule", ".card header a", ".runs"]);
    browser.see(".command", "\\u{202e}");
    assert_eq!(browser.js("return page.title()"), "(1) Inbox · Baton");
    // More tabs than a browser has connections for one server, hidden as if behind this one.
    browser.js(
        "for (let n = 0; n < 6; n++) {
           const tab = await context.newPage();
           await tab.goto(new URL('runs/99', page.url()).href);
           await tab.evaluate(() => void Object.defineProperty(document, 'hidden', { value: true }));
         }",
    );
    another_origin_gets_nothing(&browser, &run);
    browser.js("await page.getByRole('button', { name: 'Approve', exact: true }).dblclick()");
    browser.see(".command", "touch steered");
    assert_eq!(scene.read(run.path("log")), "once\n");

    browser.js("for (const tab of context.pages().slice(1, -1)) await tab.close()");

    // No key decides until an item is chosen. What is typed survives updates and a new daemon.
    browser.js("for (const key of 'ajs') await page.keyboard.press(key); await page.keyboard.type('Use a ')");
    scene.lk(["daemon", "stop"]).ok();
    browser.see("#offline", "does not answer");
    address(&scene);
    run.lk("steer").arg("An event, to update the page.").ok();
    browser.js("await page.locator('#offline').waitFor({ state: 'hidden' });
         await page.waitForResponse(page.url());
         await page.keyboard.type('draft.');
         await page.keyboard.press('Control+Enter')");
    assert_has(
        &scene.model.wait_for_text("Use a draft.").last_tool_result().text,
        &["Use a draft."],
    );

    // Decided elsewhere, it stays until it is dismissed.
    assert_safe_and_accessible(&browser, &[".file h3", ".added"]);
    browser.fill("Guidance", "Half a thought");
    scene.lk(["approve", &run.wait_for_item("approval")]).ok();
    browser.see(".command", "touch denied");
    browser.see(".closed", "Your text was not sent");
    browser.js("for (const key of ['Escape', 'x', 'j', 'd']) await page.keyboard.press(key)");

    assert_safe_and_accessible(&browser, &[".card.note .words", ".question .words", ".option"]);
    browser.js("const tab = context.pages()[1];
         while (!(await tab.title()).startsWith('(2) ')) await tab.waitForResponse(tab.url());
         await tab.close()");
    browser.click("Clear");
    browser.js("await page.locator('.option').last().click()");
    browser.see(".command", "touch never");
    assert_has(&scene.model.last().last_tool_result().text, &[MARKUP]);
    assert!(run.inbox("note").is_empty());
    assert_eq!(browser.js("return page.evaluate(() => self.first)"), true);

    browser.click("Take over");
    browser.see(".seat", "tmux attach");
    assert_eq!(run.field("state"), "taken-over");
    assert!(["steered", "denied", "never"].iter().all(|file| !run.path(file).exists()));
    for outcome in ["approved", "steered: Use a draft.", "denied", "withdrawn"] {
        browser.see(".outcome", outcome);
    }
    assert_safe_and_accessible(&browser, &["h1", ".told", ".call", ".outcome"]);
}

#[test]
fn several_questions_are_answered_each_by_itself() {
    let scene = Scene::new();
    scene.model.script([two_questions("Build where?", MARKUP)]);
    let run = Run::start(&scene, "Ask.");
    let browser = super::open_inbox(&scene);
    assert_safe_and_accessible(&browser, &[".asked small"]);

    browser.js("await page.getByRole('radio', { name: 'spaces' }).check()");
    browser.click("Send");
    browser.see(".notice", "question 2 is empty");
    browser.js("await page.getByRole('checkbox', { name: 'Linux' }).check()");
    browser.fill("Your answer to question 2", "FreeBSD");
    browser.click("Send");

    browser.see(".notice", "Answered");
    run.completes();
    let told = scene.model.last().last_tool_result().text;
    assert_has(&told, &[r#"how?"="spaces""#, r#"where?"="Linux, FreeBSD""#]);
    assert_eq!(browser.js("return page.getByText('was not sent').count()"), 0);
}

/// A server on another port, as an agent might start for the person to look at.
fn another_origin_gets_nothing(browser: &Browser, run: &Run<'_>) {
    let target = format!("{}inbox/{}", browser.base, run.wait_for_item("approval"));
    let seen = browser.js(&format!(
        "let cookies = '';
         const server = require('http').createServer((request, response) => {{
           cookies += request.headers.cookie ?? '';
           response.setHeader('content-type', 'text/html');
           response.end('<form method=post action={target}><button name=choice value=approve>Go');
         }});
         await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
         const tab = await context.newPage();
         await tab.goto(`http://127.0.0.1:${{server.address().port}}/`);
         const [answer] = await Promise.all([tab.waitForResponse('{target}'), tab.click('button')]);
         await tab.close();
         server.close();
         return [answer.status(), cookies]"
    ));
    assert_eq!(seen, json!([403, ""]));
    assert!(!run.path("log").exists());
}

#[test]
fn a_held_run_shows_its_prompt_and_starts_when_it_is_approved() {
    let scene = Scene::new();
    let run = crate::runs::held::held(&scene, "headless", "until: 'true'", MARKUP);
    let browser = super::open_inbox(&scene);
    assert_safe_and_accessible(&browser, &[".command"]);
    browser.go("runs/1/changes");
    browser.see(".subtitle", "It waits for your approval");

    browser.fill("Guidance, or a reason to deny", "Only the docs.");
    browser.click("Approve with guidance");

    scene.model.wait_for_text("Only the docs.");
    assert!(run.show()["queued_for"].is_null());
}
