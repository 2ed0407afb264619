//! A page that changes while the person types, points and clicks.

use baton_testkit::{Scene, bash, json, text, tool};

use super::{Browser, open_inbox};
use crate::runs::support::{ASK_ON_TOUCH, Run, scene_with_policy};

/// Starts a run whose `touch FILE` is held, and gives that item's number.
pub fn held<'a>(scene: &'a Scene, file: &str) -> (Run<'a>, String) {
    let prompt = format!("Make {file}.");
    scene.model.script_for(&prompt, [bash(format!("touch {file}")), text("Done.")]);
    let run = Run::start(scene, &prompt);
    let seq = run.wait_for_item("approval");
    (run, seq)
}

/// Rests the pointer on an element, and remembers where that is.
pub fn point_at(browser: &Browser, selector: &str) {
    browser.js(&format!(
        "globalThis.pointed = await page.locator({}).first().elementHandle();
         await pointed.hover();
         globalThis.box = await pointed.boundingBox()",
        json!(selector)
    ));
}

#[track_caller]
pub fn assert_pointed_is_in_place(browser: &Browser) {
    let drift = browser.js("const now = await pointed.boundingBox();
         return Math.hypot(now.x - box.x, now.y - box.y)");
    assert!(drift.as_f64().unwrap() < 1.0, "it has moved by {drift}");
}

/// Clicks where the pointer is, and gives the number of forms that this sent.
pub fn click_in_place(browser: &Browser) -> u64 {
    let sent = browser.js("await page.evaluate(() => {
           self.sent = 0;
           document.onsubmit = () => void self.sent++;
         });
         await page.mouse.down();
         await page.mouse.up();
         return page.evaluate(() => self.sent)");
    sent.as_u64().unwrap()
}

#[test]
fn a_card_that_is_decided_elsewhere_keeps_the_keyboard_the_draft_and_its_place() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let [(_, typed_in), (_, pointed), (last, _)] = ["a", "b", "c"].map(|file| held(&scene, file));
    let browser = open_inbox(&scene);

    browser.js("for (const key of 'js') await page.keyboard.press(key); await page.keyboard.type('First ')");
    scene.lk(["deny", &typed_in]).ok();
    browser.see("#item-1 .closed", "Decided elsewhere, or withdrawn. Your text was not sent");
    browser.js(
        "await page.keyboard.type('make a backup'); await page.keyboard.press('Control+Enter')",
    );
    browser.see(".notice", "this was not sent");
    assert_eq!(browser.js("return page.inputValue('#text-1')"), "First make a backup");

    point_at(&browser, "#item-2 [value=approve]");
    scene.lk(["deny", &pointed]).ok();
    browser.see("#item-2 .closed", "Decided elsewhere");
    assert_pointed_is_in_place(&browser);
    assert_eq!(click_in_place(&browser), 0);
    browser.js("await page.click('#text-2'); await page.keyboard.type('just a word')");
    assert_eq!(browser.js("return page.inputValue('#text-2')"), "just a word");
    assert_eq!(last.inbox("approval").len(), 1);

    // Neither card is on a page that is loaded anew, so the text is given back.
    browser.go("inbox");
    browser.see(".notice pre", "First make a backup");
    assert_eq!(browser.js("return page.locator('.card').count()"), 1);
}

#[test]
fn a_new_card_takes_no_click_that_was_not_meant_for_it() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let browser = open_inbox(&scene);

    // A link that the newer page does not have.
    point_at(&browser, "#empty a");
    let (first, first_item) = held(&scene, "a");
    browser.see(".command", "touch a");
    assert_pointed_is_in_place(&browser);

    // A link below the cards.
    browser.go("inbox");
    point_at(&browser, "[data-row]");
    let (second, second_item) = held(&scene, "b");
    browser.see(".command", "touch b");
    assert_pointed_is_in_place(&browser);
    browser.js("await page.mouse.down(); await page.mouse.up(); await page.waitForURL(/runs/)");
    browser.see("h1", "Make a.");

    // An empty spot, where the next card's Approve will be.
    browser.go("inbox");
    browser.js("globalThis.box = await page.locator('#item-1 [value=approve]').boundingBox()");
    for (run, item) in [(first, first_item), (second, second_item)] {
        scene.lk(["deny", &item]).ok();
        run.completes();
    }
    browser.go("inbox");
    browser.js("await page.mouse.move(box.x + 20, box.y + 16)");
    let (third, _) = held(&scene, "c");
    browser.see(".command", "touch c");
    assert_eq!(click_in_place(&browser), 0);
    browser.see(".notice", "came under the pointer by itself");
    assert_eq!(third.inbox("approval").len(), 1);

    assert_eq!(click_in_place(&browser), 1);
    third.completes();
    assert!(third.path("c").exists());
}

#[test]
fn a_button_that_sends_no_text_does_nothing_while_there_is_some() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let question = json!({ "question": "Where?", "options": ["Everywhere"] });
    scene.model.script([bash("touch a"), tool("mcp__loopkeep__ask_human", question)]);
    let run = Run::start(&scene, "Deploy.");
    let browser = open_inbox(&scene);
    let is_refused = |button: &str, advice: &str| {
        browser.click(button);
        browser.see(".notice.problem", advice);
        browser.click("Close");
        assert_eq!(run.field("state"), "waiting");
    };

    browser.fill("Guidance", "only on staging");
    for button in ["Approve", "Approve for run", "Take over"] {
        is_refused(button, "Press Steer to send it");
    }
    browser.click("Steer");
    scene.model.wait_for_text("only on staging");

    // What is decided here stays under the pointer too, so a second click decides nothing.
    browser.see("#item-1 .closed", "Steered");
    browser.see(".question", "Where?");
    assert_eq!(click_in_place(&browser), 0);
    browser.fill("Your answer", "not in production");
    for button in ["Everywhere", "Take over"] {
        is_refused(button, "Press Send to send it");
    }
}

#[test]
fn a_runs_page_holds_its_buttons_links_and_fields_while_the_run_moves_on() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let (call, hold) = bash("touch a").held();
    scene.model.script([call]);
    let run = Run::start(&scene, "Work.");
    hold.wait_until_reached();
    let browser = open_inbox(&scene);
    browser.go("runs/1");

    point_at(&browser, "#work a[href*=changes]");
    hold.release();
    browser.see(".command", "touch a");
    assert_pointed_is_in_place(&browser);

    point_at(&browser, "#pause");
    run.lk("pause").ok();
    browser.see(".subtitle", "paused");
    browser.see(".closed", "Decided elsewhere");
    assert_pointed_is_in_place(&browser);
    assert_eq!(click_in_place(&browser), 0);

    // The field keeps the keyboard, although it is empty.
    browser.js("await page.getByRole('textbox', { name: 'Message' }).focus()");
    run.take_over();
    browser.see(".notice", "can't be sent");
    browser.js("await page.keyboard.type('Mind the tests'); await page.keyboard.press('Escape')");
    browser.see(".notice pre", "Mind the tests");
    browser.see("h1", "Work.");
}

#[test]
fn words_that_go_on_after_a_button_or_a_sent_form_decide_nothing() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let [(first, _), (second, _), (third, _)] = ["a", "b", "c"].map(|file| held(&scene, file));
    let browser = open_inbox(&scene);
    let write = |words: &str| browser.js(&format!("await page.keyboard.type({})", json!(words)));

    browser.js("await page.click('#text-2')");
    write("only on staging");
    browser.js("await page.click('#item-2 [value=approve]')");
    browser.see(".notice", "Nothing was done");
    write(", make a backup");
    assert_eq!(browser.js("return page.inputValue('#text-2')"), "only on staging, make a backup");
    browser.js("await page.mouse.move(0, 0); await page.keyboard.press('Control+Enter')");
    second.completes();
    browser.js("await page.waitForSelector('#text-2:enabled', { state: 'hidden' })");
    write("make a jam");

    browser.see(".notice", "these keys do nothing");
    assert_eq!([&first, &third].map(|run| run.inbox("approval").len()), [1, 1]);
    browser.js("await page.keyboard.press('Escape')");
    write("ja");
    baton_testkit::wait_until("one approval", || {
        first.inbox("approval").len() + third.inbox("approval").len() == 1
    });
}
