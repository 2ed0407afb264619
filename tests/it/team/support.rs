//! Machines that share a server.

use baton_testkit::{Cmd, Postgres, Ran, Scene, Value};

pub const URL: &str = "MEMPROVE_LEDGER_URL";
pub const PERSONAL: &str = ".config/loopkeep/config.yaml";

/// A home and a repository whose `origin` every such machine shares, and never contacts.
pub fn machine(url: &str) -> Scene {
    let scene = Scene::builder().env(URL, url).build();
    scene.git(["remote", "add", "origin", "git@example.invalid:acme/app.git"]).ok();
    scene
}

/// `memprove` with the words of `line`, from the named agent's own client.
pub fn by(scene: &Scene, agent: &str, line: &str) -> Cmd {
    let command = scene.memprove(line.split(' '));
    command.env("MEMPROVE_AGENT_NAME", agent).env("MEMPROVE_CLIENT_SESSION", agent)
}

/// One field of each item of an array in Task 1's `pack --json`.
pub fn column(scene: &Scene, array: &str, field: &str) -> Vec<String> {
    let pack = by(scene, "reader", "pack --json --task 1").json();
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    pack[array].as_array().unwrap().iter().map(|item| word(&item[field])).collect()
}

#[track_caller]
pub fn discreet(ran: Ran) -> Ran {
    let said = format!("{}{}", ran.stdout, ran.stderr);
    assert!(!said.contains(Postgres::PASSWORD), "{said}");
    ran
}

pub fn has_local_ledger(scene: &Scene) -> bool {
    scene.state().join("ledger.db").exists()
}
