//! Reading a run's changes, and commenting on their lines.

use baton_testkit::{bash, json, text};

use super::{Browser, MARKUP, assert_safe_and_accessible, open};
use crate::runs::support::{Run, assert_has, assert_lacks, long_command};
use crate::runs::until;

const FILES: &str = "return page.locator('.file h3 code').allInnerTexts()";
const DRAFTS: &str =
    "return page.locator('.draft textarea').evaluateAll((all) => all.map((it) => it.value))";

/// Clicks the number of the first row that matches, and types.
fn comment(browser: &Browser, row: &str, line: &str, words: &str) {
    browser.js(&format!(
        "await page.locator({}, {{ hasText: {} }}).first().click({{ position: {{ x: 60, y: 8 }} }});
         await page.keyboard.type({})",
        json!(row),
        json!(line),
        json!(words)
    ));
}

#[test]
fn the_list_of_files_marks_each_kind_and_stays_in_reach() {
    let project = until::project()
        .file("old.txt", "It keeps these words.\n")
        .file("gone.txt", "Gone.\n")
        .file("dos.txt", "one\r\ntwo\r\n")
        .file("ends.txt", "same\r\n")
        .file("verify.sh", &format!("{}\n", until::CHECK))
        .file("release.sh", "true\n");
    let scene = project.build();
    let edits = "mv old.txt new.txt; rm gone.txt; ln -s calc.py link; printf '\\0' > blob; \
                 sed -i s/two/three/ dos.txt; echo same > ends.txt; seq 300 > zz.txt; \
                 echo true | tee -a verify.sh release.sh; echo 'X = 1' >> test_calc.py";
    scene.model.script([until::fix(), bash(edits), text("Done.")]);
    Run::start_with(&scene, "Fix it.", &["--until", "sh -e verify.sh"]).completes();
    let browser = open(&scene);

    browser.go("runs/1/changes");

    let marks = "return page.locator('.index li').evaluateAll((all) => all.map((item) =>
         [...item.querySelectorAll('a, .tag')].map((part) => part.textContent).join(', ')))";
    let expected = json!([
        "blob, new, binary",
        "calc.py",
        "dos.txt, CRLF",
        "ends.txt, only line endings",
        "gone.txt, deleted",
        "link, new, symbolic link",
        "new.txt, renamed from old.txt",
        "release.sh",
        "test_calc.py, decides the check",
        "verify.sh, decides the check",
        "zz.txt, new",
    ]);
    assert_eq!(browser.js(marks), expected);
    browser.see(".added .k", "return");
    browser.see(".removed [data-ending=CRLF]", "same");
    assert!(!browser.js("return page.innerText('#changes')").as_str().unwrap().contains("\\r"));
    for width in [1280, 360] {
        let top = browser.js(&format!(
            "await page.setViewportSize({{ width: {width}, height: 700 }});
             await page.locator('[data-new=\"200\"]').scrollIntoViewIfNeeded();
             return (await page.locator('.index summary').boundingBox()).y"
        ));
        assert!((0.0..100.0).contains(&top.as_f64().unwrap()), "{top} at {width}");
    }
    assert_safe_and_accessible(&browser, &[]);
}

#[test]
fn drafts_outlast_paging_and_a_reload_and_go_to_the_agent_as_one_follow_up() {
    let scene = until::project().build();
    scene.model.script([until::fix(), bash("seq 2000 > long.txt"), text("Done.")]);
    let run = Run::start(&scene, "Fix it.");
    run.completes();
    let browser = open(&scene);
    browser.go("runs/1/changes");

    comment(&browser, ".removed", "sum(xs)", "Why not this?");
    comment(&browser, ".same", "def mean", "Never mind.");
    browser.js("await page.locator('.same').getByRole('button', { name: 'Discard' }).click()");
    browser.click("Next page");
    browser.js("await page.locator('[data-new=\"1998\"]').focus();
         await page.keyboard.press('ArrowDown'); await page.keyboard.press('Enter')");
    browser.fill("Comment on long.txt:1999", MARKUP);
    browser.js("await page.reload()");
    browser.see("#other-drafts", "calc.py:2");
    assert_eq!(browser.js(DRAFTS), json!([MARKUP, "Why not this?"]));
    assert_safe_and_accessible(&browser, &[]);

    scene.model.script([bash("echo after > after.txt"), text("Changed.")]);
    browser.js("await page.getByRole('button', { name: 'Send comments' }).dblclick()");
    browser.see("#review", "Sent 2 comments");
    browser.see("#last-message", "Changed.");

    let old = "calc.py:2 (a line that was removed)\n> return sum(xs) // len(xs)\nWhy not this?";
    assert_has(&scene.model.last().text(), &[old, &format!("long.txt:1999\n> 1999\n{MARKUP}")]);
    assert_eq!((browser.js(DRAFTS), run.events("review.sent").len()), (json!([]), 1));
    browser.js("await page.evaluate(() => { localStorage.clear(); sessionStorage.clear() })");
    browser.go("runs/1/changes");
    browser.click("Since your comments");
    browser.see("#stretches [aria-current]", "Since your comments");
    assert_eq!(browser.js(FILES), json!(["after.txt"]));
}

#[test]
fn a_draft_follows_its_line_in_a_live_run_and_is_sent_as_guidance() {
    let scene = until::project().build();
    scene.model.script([bash("printf 'a\\nb\\n' > notes.txt"), long_command()]);
    let run = Run::start(&scene, "Work.");
    run.wait_for_long_command();
    let browser = open(&scene);
    browser.go("runs/1/changes");
    comment(&browser, "[data-new=\"2\"]", "b", "Not ");

    run.write("first.txt", "A file before it.\n");
    run.write("notes.txt", "moved\ndown\na\nb\n");
    browser.see("[data-new=\"4\"]:has(.draft)", "b");
    browser.js("await page.keyboard.type('enough')");
    assert_eq!(browser.js(DRAFTS), json!(["Not enough"]));
    browser.click("Send comments");
    browser.see("#review", "Sent 1 comment");

    // What the agent had not committed when they were sent is not new.
    run.write("later.txt", "Later.\n");
    browser.click("Since your comments");
    browser.see("#stretches [aria-current]", "Since your comments");
    assert_eq!(browser.js(FILES), json!(["later.txt"]));
    run.lk("pause").ok();
    scene.model.script([text("Understood.")]);
    run.lk("resume").ok();
    scene.model.wait_for_text("Not enough");
    assert_has(&scene.model.last().text(), &["Guidance from the person", "notes.txt:2\n> b\n"]);
}

/// Invariant: text stays text.
#[test]
fn a_file_that_the_agents_line_mentions_is_not_read_for_it() {
    let project = until::project().file("its.txt", "Wanted by the agent.\n");
    let scene = project.file("mine.txt", "Named by the person.\n").build();
    scene.model.script([bash("echo 'see @its.txt' > notes.txt"), text("Done."), text("Read.")]);
    Run::start(&scene, "Work.").completes();
    let browser = open(&scene);
    browser.go("runs/1/changes");

    comment(&browser, ".added", "see", "Do as in @mine.txt");
    browser.click("Send comments");

    browser.see("#last-message", "Read.");
    let sent = scene.model.last().text();
    assert_has(&sent, &["Named by the person."]);
    assert_lacks(&sent, &["Wanted by the agent."]);
}
