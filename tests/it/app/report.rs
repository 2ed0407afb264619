//! The first screen.

use baton_testkit::{Scene, bash, emit, text};

use super::{MARKUP, assert_safe_and_accessible, open};
use crate::landing::support::person;
use crate::runs::support::{ASK_ON_TOUCH, Run};

#[test]
fn the_first_screen_is_the_report_on_which_a_decision_can_be_made() {
    let scene = person(Scene::builder().file(".loopkeep/policy.yaml", ASK_ON_TOUCH));
    scene.model.script([
        bash("seq 2 > a"),
        emit(MARKUP),
        text("Done."),
        bash("touch b"),
        text("Done."),
    ]);
    let ready = Run::start_with(&scene, MARKUP, &["--until", "test -e a"]);
    ready.completes();
    let waiting = Run::start(&scene, "Ask me.");
    waiting.wait_for_item("approval");

    let browser = open(&scene);

    browser.see("#group-decision", "Ask me.");
    browser.see("#group-ready", "proof: confirmed · 1 file +2 -0");
    browser.see("#total", "2 runs");
    assert_safe_and_accessible(&browser, &["#group-ready a", "#group-ready .quiet"]);
    browser.click("Approve");
    waiting.completes();
    ready.lk("land").ok();
    browser.js("await page.mouse.move(0, 0)");
    browser.see("#group-landed", "lk clean run_000001");
}
