//! A long run with a large diff. A page stays quick by staying small.

use baton_core::ids::RunId;
use baton_core::run::Event;
use baton_ledger::{Append, Ledger, RunLog};
use baton_testkit::{Scene, bash};

use super::{Browser, open};
use crate::runs::support::Run;

#[test]
fn ten_thousand_events_and_a_diff_of_five_megabytes_come_in_small_pages() {
    let scene = Scene::new();
    scene.model.script([bash("seq -f 'line %045.0f' 100000 > big.txt; echo last > z.txt")]);
    Run::start(&scene, "Write a lot.").completes();
    // The engine would take many minutes to say this much.
    let mut ledger = Ledger::open(&scene.state().join("ledger.db")).unwrap();
    let mut run = RunLog::read(&ledger, RunId(1)).unwrap();
    let (stream, expected) = (run.stream, run.position);
    let say = |number| {
        let event = Event::AgentSaid { text: format!("Thought {number}.") };
        run.apply(&event);
        event.draft().unwrap()
    };
    let drafts: Vec<_> = (1..=10_000).map(say).collect();
    ledger.append_run(Append { stream, expected, key: None, drafts: &drafts }, &run).unwrap();
    let browser = open(&scene);

    browser.go("runs/1");
    browser.see(".said", "Thought 10000.");
    assert_small(&browser);
    browser.js("await page.locator('#earlier a').click()");
    browser.see(".said", "Thought 9800.");
    browser.js("await page.locator('.marks a').click()");
    browser.see(":target", "checkpoint");

    browser.click("Changes");
    browser.see(".index", "+100001");
    assert_small(&browser);
    browser.click("z.txt");
    browser.see(".added", "0100000");
    browser.see(".added", "last");
}

#[track_caller]
fn assert_small(browser: &Browser) {
    let bytes = browser.js("return (await page.content()).length").as_u64().unwrap();
    assert!(bytes < 300_000, "{bytes} bytes");
}
