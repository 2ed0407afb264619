//! Machines that share a server.

use baton_testkit::{Postgres, Ran, Scene};

pub const URL: &str = "MEMPROVE_LEDGER_URL";
pub const PERSONAL: &str = ".config/loopkeep/config.yaml";

/// A home and a repository whose `origin` every such machine shares, and never contacts.
pub fn machine(url: &str) -> Scene {
    let scene = Scene::builder().env(URL, url).build();
    scene.git(["remote", "add", "origin", "git@example.invalid:acme/app.git"]).ok();
    scene
}

#[track_caller]
pub fn assert_no_password(ran: Ran) -> Ran {
    let said = format!("{}{}", ran.stdout, ran.stderr);
    assert!(!said.contains(Postgres::PASSWORD), "{said}");
    ran
}

pub fn has_local_ledger(scene: &Scene) -> bool {
    scene.state().join("ledger.db").exists()
}
