//! Which clones are one project, and moving Tasks between stores.

use std::path::PathBuf;

use baton_testkit::{Postgres, Scene};

use super::support::{URL, machine};
use crate::tasks::{by, column};

/// A clone of the scene's project, whose `origin` is then spelled as `remote`.
fn clone(scene: &Scene, folder: &str, depth: &[&str], remote: &str) -> PathBuf {
    let path = scene.root().join(folder);
    let source = format!("file://{}", scene.project().display());
    scene.git(["clone", "--quiet"]).args(depth).arg(source).arg(&path).ok();
    scene.git(["remote", "set-url", "origin", remote]).cwd(&path).ok();
    path
}

#[test]
fn clones_are_one_project_whatever_their_path_remote_or_depth() {
    let postgres = Postgres::new();
    let scene = machine(&postgres.url());
    scene.write("second", "commit");
    scene.commit("Add a second commit");
    let begins = |folder: &PathBuf| {
        let agent = folder.file_name().unwrap().to_str().unwrap();
        by(&scene, agent, "begin --new-task Dates --json").cwd(folder).json()["task"].clone()
    };

    let token = "https://ci:t0ken@example.invalid/Acme/app";
    assert_eq!(begins(&clone(&scene, "shallow", &["--depth=1"], token)), 1);
    assert_eq!(begins(&scene.project().to_owned()), 2);
    assert_eq!(begins(&clone(&scene, "alias", &[], "work:acme/app.git")), 3);
    let detached = clone(&scene, "detached", &[], "unused");
    scene.git(["remote", "remove", "origin"]).cwd(&detached).ok();
    assert_eq!(begins(&detached), 4);
    assert!(!postgres.sql("SELECT * FROM baton.clones").contains("t0ken"));

    let named = clone(&scene, "named", &[], token);
    let plain = scene.root().join("plain");
    for folder in [&named, &plain] {
        scene.write(folder.join(".loopkeep/config.yaml"), "ledger:\n  project: dates\n");
    }
    assert_eq!((begins(&named), begins(&plain)), (1.into(), 2.into()));
    scene.write(plain.join("below/file"), "");
    by(&scene, "plain", "pack").cwd(plain.join("below")).ok().says("Pack of Task 2");

    let alone = scene.root().join("alone");
    scene.write(alone.join("file"), "");
    assert_eq!(begins(&alone), 1);
    by(&scene, "a", "doctor").cwd(&alone).run().says("no other machine can find");
}

#[test]
fn a_product_from_the_same_template_is_another_project_and_a_reader_leaves_no_trace() {
    let postgres = Postgres::new();
    let scene = machine(&postgres.url());
    by(&scene, "a", "begin --new-task Dates").ok();
    let shop = clone(&scene, "shop", &[], "git@example.invalid:acme/shop.git");
    by(&scene, "b", "hook session-start").cwd(shop).ok().says("No Task is open");
    assert_eq!(postgres.sql("SELECT address FROM baton.clones"), "example.invalid/acme/app");
}

#[test]
fn tasks_move_between_stores_with_their_chains_and_an_edit_on_the_server_shows() {
    let postgres = Postgres::new();
    let scene = machine(&postgres.url());
    let local = |line: &str| by(&scene, "a", line).env_remove(URL);
    for line in
        ["begin --new-task Dates", "run -- true", "checkpoint create --fact works --evidence last"]
    {
        local(line).ok();
    }
    let export = local("ledger export").ok().stdout;
    by(&scene, "a", "ledger import -").stdin(export.clone()).ok();
    by(&scene, "a", "ledger import -").stdin(export.clone()).ok().says("0 new events");
    assert_eq!(by(&scene, "a", "ledger export").ok().stdout, export);
    assert_eq!(column(&scene, "statements", &["verdict"]), ["verified"]);

    by(&scene, "a", "decide shared").ok();
    let backup = by(&scene, "a", "ledger export").ok().stdout;
    local("ledger import -").stdin(backup.clone()).ok();
    assert_eq!(local("ledger export").ok().stdout, backup);

    for damage in [
        "UPDATE baton.events SET body = replace(body, 'works', 'fails')",
        "DELETE FROM baton.events WHERE position = (SELECT position FROM baton.streams)",
        "DELETE FROM baton.streams",
    ] {
        postgres.sql(damage);
        by(&scene, "a", "ledger verify").run().exits(5);
        postgres.sql("DROP SCHEMA baton CASCADE");
        by(&scene, "a", "ledger import -").stdin(backup.clone()).ok();
    }
}
