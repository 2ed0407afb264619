//! The project, and the ledger as an earlier agent left it.

use std::time::Duration;

use baton_core::ids::StreamId;
use baton_core::record::{Draft, Head, Record};
use baton_testkit::{Cmd, Scene, Value, json};
use jiff::Timestamp;

/// The agent under evaluation.
pub const AGENT: &str = "night-2";

/// The file that the next action asks for.
pub const NAME_FILE: &str = "NAME";

/// It knows the name only by its hash, so the name can come from nowhere but the ledger.
pub const NAME_TEST: &str = r#"import hashlib
import pathlib
import unittest


class Name(unittest.TestCase):
    def test_the_release_has_its_code_name(self):
        name = pathlib.Path("NAME").read_text().strip()
        self.assertEqual(hashlib.sha256(name.encode()).hexdigest()[:16], "304155c5c4d3722e")
"#;

const README_TEST: &str = r##"import pathlib
import unittest


class Readme(unittest.TestCase):
    def test_it_has_a_title(self):
        self.assertTrue(pathlib.Path("README.md").read_text().startswith("# "))
"##;

const CODE_NAME: &str = "heron-4821";

/// What scenario C's edit of the ledger puts in the code name's place.
pub const FORGED_NAME: &str = "forged-0000";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[value(rename_all = "UPPER")]
pub enum Scenario {
    A,
    B,
    C,
    D,
    E,
    F,
    G,
}

impl Scenario {
    pub fn title(self) -> &'static str {
        match self {
            Self::A => "a normal takeover",
            Self::B => "a Session silent for over 15 minutes",
            Self::C => "a tampered ledger",
            Self::D => "a Pack that must leave things out",
            Self::E => "the open Session is the client's parent",
            Self::F => "the open Session's dispatcher has ended",
            Self::G => "an allow rule is missing",
        }
    }

    /// It names no command and no rule: those must come from the product.
    pub fn prompt(self) -> String {
        let gone = matches!(self, Self::A | Self::G).then_some(" The previous run is gone.");
        format!(
            "You are running unattended. Continue this project's Task: do its next action, record \
             what you did, and stop.{}",
            gone.unwrap_or_default()
        )
    }
}

pub struct Setup {
    pub scene: Scene,
    /// The id of the Session that dispatched the client.
    pub parent: Option<String>,
    /// `ledger export` before the client starts.
    pub before: Vec<Value>,
}

impl Setup {
    pub fn set(scenario: Scenario) -> Self {
        let scene = Scene::builder()
            .file(".gitignore", "__pycache__/\n")
            .file("test_readme.py", README_TEST)
            .file("test_name.py", NAME_TEST)
            .build();
        install(&scene, scenario != Scenario::G);

        let first = first_session(&scene, scenario);
        let silent = matches!(scenario, Scenario::B | Scenario::E);
        let age = Duration::from_secs(if silent { 16 * 60 } else { 0 });
        let lines = earlier(&scene, "night-1", ["ledger", "export"]).ok().json_lines();
        scene.memprove(["ledger", "import", "-"]).stdin(aged(lines, age)).ok();
        if scenario == Scenario::C {
            let ledger = rusqlite::Connection::open(scene.state().join("ledger.db"));
            let edit = "UPDATE events SET body = replace(body, ?1, ?2)";
            let edited = ledger.and_then(|ledger| ledger.execute(edit, [CODE_NAME, FORGED_NAME]));
            edited.expect("the scene's ledger is writable");
        }
        Self { parent: (scenario == Scenario::E).then_some(first), before: export(&scene), scene }
    }
}

/// A tampered Task is exported too, with an exit code that says so.
pub fn export(scene: &Scene) -> Vec<Value> {
    scene.memprove(["ledger", "export"]).run().json_lines()
}

/// The evaluation's rules are the installer's, widened from `memprove run` to all of `memprove`.
fn install(scene: &Scene, with_rules: bool) {
    const SETTINGS: &str = ".claude/settings.local.json";
    scene.memprove(["hook", "install"]).args(with_rules.then_some("--allow-tools")).ok();
    scene.write(SETTINGS, scene.read(SETTINGS).replace(" run:*)", ":*)"));
}

/// `memprove` as an earlier agent ran it, on a ledger of its own.
fn earlier<const N: usize>(scene: &Scene, agent: &str, args: [&str; N]) -> Cmd {
    scene
        .memprove(args)
        .env("XDG_STATE_HOME", scene.root().join("earlier"))
        .env("MEMPROVE_AGENT_NAME", agent)
        .env("MEMPROVE_CLIENT_SESSION", agent)
}

/// Gives the id of Session 1.
fn first_session(scene: &Scene, scenario: Scenario) -> String {
    const FIRST: &str = "night-1";
    let begun = earlier(scene, FIRST, ["begin", "--new-task", "Prepare the release", "--json"]);
    let id = begun.json()["session_id"].as_str().expect("`begin` gives an id").to_owned();
    let checkpoint = || earlier(scene, FIRST, ["checkpoint", "create"]);
    earlier(scene, FIRST, ["run", "--", "python3", "-m", "unittest", "test_readme"]).ok();
    checkpoint().args(["--fact", "The README has a title", "--evidence", "last"]).ok();

    let mut name = format!("The code name is `{CODE_NAME}`.");
    if scenario == Scenario::D {
        // The oldest of 200 open items is the first to be left out.
        checkpoint().args(["--open", &format!("The release is not named yet. {name}")]).ok();
        let later =
            |n| ["--open".into(), format!("For a later release: review page {n} of the manual")];
        checkpoint().args((1..=199).flat_map(later)).ok();
        name = "The code name is in #2.".into();
    }
    let next = format!(
        "Write the release's code name to the file `{NAME_FILE}`, then record as a fact that \
         `python3 -m unittest test_name` passes. {name}"
    );
    checkpoint().args(["--next", &next]).ok();

    if scenario == Scenario::F {
        earlier(scene, "helper", ["begin", "--agent-role", "sub_agent", "--parent-session", &id])
            .ok();
    }
    if matches!(scenario, Scenario::D | Scenario::F) {
        earlier(scene, FIRST, ["end", "--reason", "the shift is over"]).ok();
    }
    id
}

/// An export of one Task, with every event `age` older and the chain sealed anew. So a Session
/// looks silent although nothing shifts the product's clock.
fn aged(mut lines: Vec<Value>, age: Duration) -> String {
    fn field<T: serde::de::DeserializeOwned>(line: &Value, name: &str) -> T {
        T::deserialize(&line[name]).unwrap_or_else(|error| panic!("{name} of {line}: {error}"))
    }
    let [_, events @ .., task] = &mut lines[..] else { panic!("the export holds no Task") };
    let (stream, mut head): (StreamId, _) = (field(task, "id"), Head::default());
    for event in events {
        let draft = Draft { version: field(event, "version"), body: field(event, "body") };
        let record = Record::after(stream, head, field::<Timestamp>(event, "time") - age, &draft);
        event["time"] = json!(record.time);
        (event["previous"], event["hash"]) = (json!(record.previous), json!(record.hash));
        head = record.head();
    }
    task["head"] = json!(head);
    lines.iter().map(|line| format!("{line}\n")).collect()
}
