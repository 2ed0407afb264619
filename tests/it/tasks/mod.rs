//! `memprove`: Tasks, Sessions, Evidence and the Pack.

mod claude;
mod command;
mod evidence;
mod hook;
mod identity;
mod in_a_run;
mod large_files;
mod ledger;
mod mcp;
mod sessions;
mod statements;
mod supervised;

use baton_testkit::{Cmd, Scene, SceneBuilder, Value};

/// Prints a test runner's summary, whose counts come from the file `counts`.
const SUITE: &str = r#"read passed failed skipped < counts
echo "test result: ok. $passed passed; $failed failed; $skipped ignored; 0 measured; 0 filtered out; finished in 0.00s"
"#;

fn files() -> SceneBuilder {
    Scene::builder().file("suite.sh", SUITE).file("counts", "3 0 0\n").file("api/lib.rs", "one\n")
}

fn project() -> Scene {
    files().build()
}

/// A project in which agent `a` holds Session 1 of Task 1.
fn begun() -> Scene {
    let scene = project();
    by(&scene, "a", "begin --new-task Dates").ok();
    scene
}

/// As `begun`, with r1 and the verified fact #1.
fn with_fact() -> Scene {
    let scene = begun();
    by(&scene, "a", "run -- sh suite.sh").ok();
    by(&scene, "a", "checkpoint create --fact works --evidence last").ok();
    scene
}

/// `memprove` with the words of `line`, from the named agent's own client.
pub fn by(scene: &Scene, agent: &str, line: &str) -> Cmd {
    scene
        .memprove(line.split(' '))
        .env("MEMPROVE_AGENT_NAME", agent)
        .env("MEMPROVE_CLIENT_SESSION", agent)
}

fn pack(scene: &Scene) -> Value {
    by(scene, "reader", "pack --json --task 1").json()
}

/// One line for each item of an array in Task 1's `pack --json`, made of these fields.
pub fn column(scene: &Scene, array: &str, fields: &[&str]) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let line =
        |item: &Value| fields.iter().map(|field| word(&item[field])).collect::<Vec<_>>().join(" ");
    pack(scene)[array].as_array().unwrap().iter().map(line).collect()
}

fn sessions(scene: &Scene) -> Vec<String> {
    column(scene, "sessions", &["agent", "state", "ended_by"])
}

fn verdicts(scene: &Scene) -> Vec<String> {
    column(scene, "statements", &["verdict"])
}

fn authors(scene: &Scene) -> Vec<String> {
    column(scene, "statements", &["text", "session"])
}

fn export(scene: &Scene) -> String {
    by(scene, "reader", "ledger export").ok().stdout
}

fn sql(scene: &Scene, statements: &str) {
    rusqlite::Connection::open(scene.state().join("ledger.db"))
        .unwrap()
        .execute_batch(statements)
        .unwrap();
}
