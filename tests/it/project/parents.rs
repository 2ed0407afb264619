//! Paths that leave the project by `..`.

use baton_testkit::{Scene, bash, text};

use crate::proof::support::{level, start};

const READ: &str = "cat ../lib/one ../../two ../../team/lib/one ../../../three link";

#[test]
fn they_lead_where_they_do_from_the_checkout_for_setup_the_agent_the_check_and_its_copy() {
    let scene = Scene::builder().folder("src/team/shop").build();
    for file in ["../lib/one", "../../two", "../../../three", "../CLAUDE.md", "../../../CLAUDE.md"]
    {
        scene.write(file, format!("This is {file}.\n"));
    }
    scene.sh("ln -s ../lib/one link").ok();
    scene.commit("Link to a sibling");
    scene.configure(&format!("setup: {READ}\n"));
    let (work, hold) = bash(format!("{READ} > read.txt")).held();
    scene.model.script([work, text("Done.")]);

    // The last part comes back into the project, as a sibling that depends on it would.
    let run = start(&scene, &format!("{READ} ../later ../shop/read.txt"));
    hold.wait_until_reached();
    scene.write("../later", "");
    hold.release();

    assert_eq!(level(&run), "confirmed");
    assert_eq!(scene.read(run.path("read.txt")), scene.sh(READ).ok().stdout);
    let sent = scene.model.last().text();
    for file in ["../CLAUDE.md", "../../../CLAUDE.md"] {
        assert_eq!(sent.matches(&format!("This is {file}.")).count(), 1, "{file}");
    }

    let beside = run.path("").parent().unwrap().to_owned();
    scene.lk(["clean"]).ok().says("in 1 worktree");
    assert_eq!(beside.read_dir().unwrap().count(), 0);
    scene.sh(READ).ok();
}

#[test]
fn a_cargo_project_builds_with_its_sibling() {
    let manifest = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let scene = Scene::builder()
        .without_registries()
        .file(".gitignore", "target\nCargo.lock\n")
        .file("Cargo.toml", &(manifest("shop") + "[dependencies]\nlib.path = '../lib'\n"))
        .file("src/lib.rs", "pub use lib::price;\n")
        .build();
    baton_testkit::tools::rust_toolchain().iter().for_each(|(name, path)| scene.link(name, path));
    scene.write("../lib/Cargo.toml", manifest("lib"));
    scene.write("../lib/src/lib.rs", "pub fn price() {}\n");
    scene.model.script([bash("echo 'pub fn total() {}' >> src/lib.rs"), text("Done.")]);

    assert_eq!(level(&start(&scene, "cargo check && grep -q total src/lib.rs")), "confirmed");
}
