//! A browser in a scene, used as a person uses it: by the names of buttons and fields.
//!
//! Every step fails if a page has thrown, broken its security policy or loaded from outside.

use std::cell::{Cell, RefCell};
use std::path::Path;

use baton_testkit::{DEADLINE, Running, Scene, Value, json, tools};

pub struct Browser {
    driver: RefCell<Running>,
    steps: Cell<usize>,
    /// The address of the first page, which those of the other pages continue.
    pub base: String,
}

impl Browser {
    /// Chromium, signed in at `address` and on the first page.
    pub fn open(scene: &Scene, address: &str) -> Self {
        Self::open_with(scene, &tools::chromium(), address)
    }

    /// `program` is Chromium or Firefox.
    pub fn open_with(scene: &Scene, program: &Path, address: &str) -> Self {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
        let driver = scene
            .command(tools::system("node"))
            .args([
                repository.join("tests/it/app/driver.mjs"),
                repository.join("target/tools/playwright"),
            ])
            .arg(program)
            // Sooner than the wait for its answer, so that a failure shows the page.
            .arg((DEADLINE * 3 / 4).as_millis().to_string())
            .stdin_open()
            .spawn();
        let mut browser = Self { driver: driver.into(), steps: 0.into(), base: String::new() };
        browser.js(&format!("await page.goto({}, {{ waitUntil: 'commit' }})", json!(address)));
        let base = browser.js(
            "await page.waitForSelector('main'); await page.waitForLoadState(); return page.url()",
        );
        browser.base = base.as_str().expect("a page has an address").to_owned();
        browser
    }

    /// The body of an async function that has Playwright's `page` and `context`.
    #[track_caller]
    pub fn js(&self, code: &str) -> Value {
        self.steps.set(self.steps.get() + 1);
        let (mut driver, mark) =
            (self.driver.borrow_mut(), format!(" answer {}.", self.steps.get()));
        driver.send(json!(code));
        driver.wait_for(&format!("{mark}\n"));
        let answers = driver.stdout();
        let answer = answers.lines().find_map(|line| line.strip_suffix(&mark)).unwrap_or_default();
        let mut answer: Value = serde_json::from_str(answer).expect("the driver answers in JSON");
        if let Some(error) = answer["error"].as_str() {
            panic!("{code}\n{error}");
        }
        answer["value"].take()
    }

    #[track_caller]
    pub fn go(&self, path: &str) {
        self.js(&format!("await page.goto({})", json!(format!("{}{path}", self.base))));
    }

    /// A button or a link.
    #[track_caller]
    pub fn click(&self, name: &str) {
        let named = format!("{{ name: {}, exact: true }}", json!(name));
        self.js(&format!(
            "await page.getByRole('button', {named}).or(page.getByRole('link', {named})).click();
             await page.waitForLoadState()"
        ));
    }

    #[track_caller]
    pub fn fill(&self, label: &str, text: &str) {
        let field = format!("page.getByRole('textbox', {{ name: {} }})", json!(label));
        self.js(&format!("await {field}.fill({})", json!(text)));
    }

    /// Waits for an element that matches `selector` and has `text`.
    #[track_caller]
    pub fn see(&self, selector: &str, text: &str) {
        let found = format!("page.locator({}, {{ hasText: {} }})", json!(selector), json!(text));
        self.js(&format!("await {found}.first().waitFor(); await page.waitForLoadState()"));
    }
}
