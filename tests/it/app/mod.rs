//! The web app, in a real browser. A browser is slow to start, so each test shows much.

mod access;
mod browser;
mod forms;
mod inbox;
mod landing;
mod large;
mod live;
mod report;
mod review;
mod runs;
mod setups;
mod story;

use baton_testkit::Scene;

use self::browser::Browser;

/// Short enough for a run's name, and fit for a file's.
const MARKUP: &str = "\"><img src=x onerror=alert(1)><u>";

fn address(scene: &Scene) -> String {
    scene.lk(["app", "--print-url"]).ok().stdout.trim().to_owned()
}

fn open(scene: &Scene) -> Browser {
    Browser::open(scene, &address(scene))
}

fn open_inbox(scene: &Scene) -> Browser {
    let browser = open(scene);
    browser.go("inbox");
    browser
}

/// Invariant: text stays text. `selectors` must show [`MARKUP`], and nothing on the page may have
/// come from it. The page must also label its controls, and fit a phone.
#[track_caller]
fn assert_safe_and_accessible(browser: &Browser, selectors: &[&str]) {
    selectors.iter().for_each(|selector| browser.see(selector, MARKUP));
    let faults = browser.js("await page.setViewportSize({ width: 360, height: 700 });
         const faults = await page.evaluate(() => [
           ...document.querySelectorAll('main img, u, [onerror]'),
           ...[...document.querySelectorAll('textarea, select, input:not([type=hidden])')]
             .filter((field) => !field.labels.length && !field.ariaLabel),
           ...[...document.querySelectorAll('.top > *, main .panel, main button, .card header > *, h1, .tag')]
             .filter((part) => part.getBoundingClientRect().right > innerWidth),
         ].map((part) => part.outerHTML.slice(0, 200)));
         await page.setViewportSize({ width: 1280, height: 860 });
         return faults");
    assert_eq!(faults, baton_testkit::json!([]));
}
