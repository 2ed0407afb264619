//! A run's conversation and timeline say who did what, and what came of it.

use baton_testkit::{bash, json, text};

use super::{MARKUP, assert_safe_and_accessible, open};
use crate::runs::support::{Run, assert_lacks, long_command};
use crate::runs::until;

#[test]
fn a_pause_shows_the_stopped_call_the_persons_edits_and_guidance_to_withdraw() {
    let scene = until::project().build();
    let commits = "for m in First Second; do \
        git -c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m $m; done";
    scene.model.script([bash(commits), long_command()]);
    let run = Run::start_with(&scene, "Fix it.", &["--until", until::CHECK]);
    run.wait_for_long_command();
    run.lk("steer").arg(MARKUP).ok();
    run.lk("pause").ok();
    let browser = open(&scene);
    browser.go("runs/1");

    browser.see(".call .outcome.quiet", "stopped");
    browser.see(".told .outcome", "unread");
    assert_safe_and_accessible(&browser, &[".told"]);
    browser.click("Withdraw");
    browser.see(".told .outcome", "withdrawn");
    run.write("mine.txt", "by hand\n");
    scene.model.script([until::fix(), text("Fixed.")]);
    run.lk("resume").ok();
    run.completes();

    browser.see(".subtitle", "completed");
    assert_lacks(&scene.model.last().text(), &["onerror"]);
    for commit in ["First", "Second"] {
        browser.see(".remark .words", commit);
    }
    browser.see(".persons-commit", "edits by hand");
    let drawn = "return Promise.all(['.lane.person rect', '.marks .agent', '.marks .person', \
                 '.marks .baseline', '.marks .bad'].map((s) => page.locator(s).count()))";
    assert_eq!(browser.js(drawn), json!([1, 4, 1, 1, 0]));
    browser.js("await page.locator('.marks .baseline').click()");
    browser.see("pre.panel", "FAILED");
    for (stretch, file) in [(1, "unfinished.txt"), (2, "mine.txt"), (3, "calc.py")] {
        browser.go(&format!("runs/1/changes?stretch={stretch}"));
        assert_eq!(
            browser.js("return page.locator('.file h3 code').allInnerTexts()"),
            json!([file])
        );
    }
}
