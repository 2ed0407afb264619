//! Pictures of the app, from real runs with a scripted model. `scripts/screenshot` runs this.

#[path = "../tests/it/app/browser.rs"]
mod browser;
#[path = "demo/project.rs"]
mod project;

use std::path::Path;

use baton_testkit::{
    Scene, bash, edit, emit, hang, interrupt, json, loopkeep, read, text, wait_until, write,
};

use crate::browser::Browser;
use crate::project::{BILL, MONEY};

const POLICY: &str = "version: 1
rules:
  - id: ask-before-deleting
    match: { tool: [bash], command: rm }
    level: ask-first
    reason: deleting files needs a person
  - id: ask-on-packaging
    match: { tool: [write, edit], paths: [pyproject.toml] }
    level: ask-first
    reason: it changes what we ship
";
const PACKAGING: &str = "[project]\nname = \"fairshare\"\nversion = \"0.3.0\"\ndependencies = []\n";
const WORKFLOW: &str = "---\ndescription: Bring the README up to date\n---\nUpdate the README.\n";
const CHECK: &str = "python3 -m unittest";

fn main() {
    interrupt::catch_signals();
    let scene = project::fairshare()
        .file(".loopkeep/policy.yaml", POLICY)
        .file(".loopkeep/workflows/docs.md", WORKFLOW)
        .file("pyproject.toml", PACKAGING)
        .build();
    let browser = Browser::open(&scene, scene.lk(["app", "--print-url"]).ok().stdout.trim());
    let gallery = std::env::args().nth(1);
    let show = |name: &str| gallery.iter().for_each(|folder| save_all(&browser, folder, name));
    show("empty");
    change_hands(&scene, &browser, show);

    if gallery.is_none() {
        browser.go("runs/1");
        let picture = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/app.png");
        browser
            .js(&format!("await page.screenshot({{ path: {}, fullPage: true }})", json!(picture)));
        return println!("Saved docs/app.png");
    }
    let pages = [
        ("report", ""),
        ("inbox", "inbox"),
        ("runs", "runs"),
        ("new", "new"),
        ("tasks", "tasks"),
        ("changes", "runs/1/changes"),
        ("run", "runs/1"),
    ];
    for (name, path) in pages {
        browser.go(path);
        show(name);
    }
    for (name, link) in [("task", "Task 1 and its Pack"), ("evidence", "Evidence r2")] {
        browser.click(link);
        show(name);
    }
}

fn save_all(browser: &Browser, folder: &str, name: &str) {
    for (look, scheme, width) in
        [("dark", "dark", 1280), ("phone", "light", 390), ("light", "light", 1280)]
    {
        browser.js(&format!(
            "await page.emulateMedia({{ colorScheme: '{scheme}' }});
             await page.setViewportSize({{ width: {width}, height: 860 }});
             await page.screenshot({{ path: {}, fullPage: true }})",
            json!(format!("{folder}/{name}-{look}.png"))
        ));
    }
}

/// The agent is steered, taken over and handed back, and its check completes the run.
fn change_hands(scene: &Scene, browser: &Browser, show: impl Fn(&str)) {
    let (stuck, hold) = hang().held();
    scene.model.script([
        read(BILL),
        edit(BILL, "return [cents // people] * people", "share, extra = divmod(cents, people)\n    return [share + 1] * extra + [share] * (people - extra)"),
        bash("memprove run -- python3 -m unittest tests.test_bill"),
        bash("memprove checkpoint create --fact 'split() loses no cent' --evidence last --open 'parse() reads 19.99 as 1998' --next 'Fix parse()'"),
        bash("rm tests/test_money.py"),
    ]);
    let options =
        ["--name", "cents", "--until", CHECK, "--budget", "time=10m", "--budget", "steps=40"];
    scene
        .lk(["run", "--detach", "-p", "Stop losing cents when a bill is split"])
        .args(options)
        .ok();
    browser.see(".command", "rm tests");
    others_wait(scene);
    browser.go("runs/1");
    show("waiting");
    let nudge = edit(MONEY, "int(float(price) * 100)", "int(float(price) * 100 + 0.001)");
    scene.model.script([nudge, stuck]);
    browser.fill("Guidance", "The test is right. Fix the code.");
    browser.click("Steer");
    hold.wait_until_reached();
    browser.see(".outcome", "steered");
    browser.click("Take over");
    browser.see(".seat", "tmux");
    let run = scene.lk(["show", "1", "--json"]).json();
    scene.pane(run["pane"].as_str().expect("the run has a pane")).wait_for_prompt();
    let money = Path::new(run["workdir"].as_str().expect("the run has a workdir")).join(MONEY);
    let fixed = scene.read(MONEY).replace("float(", "Decimal(").replacen(
        "\n\n\n",
        "\n\nfrom decimal import Decimal\n\n\n",
        1,
    );
    scene.write(money, fixed);
    browser.fill("Summary", "Parse prices with Decimal, not float");
    show("taken-over");
    let output = "`split()` hands out the cents that are left over, and `parse()` no longer goes through a float.";
    scene.model.script([
        bash(format!("memprove run -- {CHECK}")),
        emit(output),
        text("With your change, all four tests pass."),
    ]);
    browser.click("Hand back");
    browser.see(".subtitle", "completed");
}

fn others_wait(scene: &Scene) {
    let question = json!({ "question": "Should the tip be shared evenly, or by what each person ordered?", "options": ["Evenly", "By order"] });
    let released = PACKAGING.replace("0.3.0", "0.4.0");
    let runs = [
        (
            "cleanup",
            "Remove what the build leaves behind",
            vec![
                loopkeep(
                    "notify_human",
                    json!({ "message": "dist/ holds wheels of three old versions." }),
                ),
                bash("rm -r build dist"),
            ],
        ),
        (
            "release",
            "Prepare the 0.4 release",
            vec![read("pyproject.toml"), write("pyproject.toml", &released)],
        ),
        ("tips", "Add a tip to the bill", vec![loopkeep("ask_human", question)]),
    ];
    for (name, prompt, replies) in runs {
        scene.model.script(replies);
        scene.lk(["run", "--detach", "--name", name, "--budget", "time=2h", "-p", prompt]).ok();
        wait_until("the run to wait", || {
            scene.lk(["show", name, "--json"]).json()["state"] == "waiting"
        });
    }
}
