//! What `lk uninstall` does with the programs, the daemon and its service.

use std::path::{Path, PathBuf};

use baton_testkit::{Ran, Scene, tools};

/// Puts the programs under `prefix` in the scene, as files of their own.
fn install(scene: &Scene, prefix: &str) -> PathBuf {
    let prefix = scene.root().join(prefix);
    let copy = "mkdir -p \"$0/bin\" && cd \"$1\" && { ln lk memprove \"$0/bin\" || cp lk memprove \"$0/bin\"; }";
    scene.sh(copy).arg(&prefix).arg(tools::binaries()).ok();
    prefix
}

fn uninstall(scene: &Scene, prefix: &Path) -> Ran {
    scene.command(prefix.join("bin/lk")).args(["uninstall", "--yes"]).ok()
}

#[test]
fn the_programs_go_in_the_way_that_they_came() {
    let scene = Scene::new();
    let by_hand = install(&scene, "opt");
    uninstall(&scene, &by_hand).says(&format!("`rm {}/bin/lk ", by_hand.display()));
    assert!(by_hand.join("bin/lk").exists());

    scene.write(by_hand.join("share/doc/baton/files"), "share/ours\nshare/../mine\nbin/other\n");
    ["share/ours", "mine", "bin/other"].iter().for_each(|it| scene.write(by_hand.join(it), ""));
    uninstall(&scene, &by_hand);
    let left = scene.sh("find . -type f | sort").cwd(&by_hand).ok().stdout;
    assert_eq!(left, "./bin/other\n./mine\n");

    let deb = install(&scene, "usr");
    scene.write(scene.root().join("var/lib/dpkg/info/baton.list"), "/usr/bin/lk\n");
    uninstall(&scene, &deb).says("sudo apt remove baton");
    assert!(deb.join("bin/lk").exists());

    let cargo = install(&scene, "cargo");
    let record = "[v1]\n\"baton 0.1.0 (path+file:///baton)\" = [\"lk\", \"memprove\"]\n";
    scene.write(cargo.join(".crates.toml"), record);
    tools::rust_toolchain().iter().for_each(|(name, program)| scene.link(name, program));
    uninstall(&scene, &cargo);
    assert_eq!(cargo.join("bin").read_dir().unwrap().count(), 0);
    assert_eq!(scene.read(cargo.join(".crates.toml")), "[v1]\n");
}

#[test]
fn a_memprove_that_something_else_put_there_later_stays() {
    let scene = Scene::new();
    tools::rust_toolchain().iter().for_each(|(name, program)| scene.link(name, program));
    let by_cargo = "[v1]\n\"baton 0.1.0 (path+file:///baton)\" = [\"lk\", \"memprove\"]\n";
    for (record, text) in [("share/doc/baton/files", ""), (".crates.toml", by_cargo)] {
        let prefix = install(&scene, &text.len().to_string());
        scene.write(prefix.join(record), text);
        std::fs::remove_file(prefix.join("bin/memprove")).unwrap();
        scene.write_executable(prefix.join("bin/memprove"), "#!/bin/sh\n");

        let listed = uninstall(&scene, &prefix).says("it is not Baton's").stdout.clone();

        assert_eq!(listed.matches("memprove").count(), 1, "{listed}");
        assert!(prefix.join("bin/memprove").exists() && !prefix.join("bin/lk").exists());
    }
}

#[test]
fn the_daemon_stops_and_its_service_goes_but_not_anothers_of_that_name() {
    let scene = Scene::new();
    let (units, calls) = (scene.home().join(".config/systemd/user"), scene.root().join("calls"));
    let manager = format!("#!/bin/sh\necho \"$*\" >>{}\n", calls.display());
    scene.write_executable(scene.bin().join("systemctl"), &manager);
    scene.write(units.join("baton.service"), "[Service]\nExecStart=/opt/relay/baton\n");
    scene.lk(["uninstall", "--yes", "--purge"]).ok().says("does not run Baton's daemon");
    assert!(units.join("baton.service").exists() && !calls.exists());

    scene.write(units.join("baton.service"), scene.lk(["daemon", "unit"]).ok().stdout);
    scene.write(units.join("baton.service.d/token.conf"), "[Service]\n");
    scene.lk(["daemon", "start"]).ok();
    scene.lk(["uninstall", "--yes"]).ok().says("the running daemon").says("baton.service.d");

    assert_eq!(scene.read(calls), "--user disable --now baton.service\n--user daemon-reload\n");
    assert!(!units.join("baton.service").exists());
    assert!(units.join("baton.service.d/token.conf").exists() && !scene.state().exists());
    baton_testkit::wait_until("the daemon's end", || scene.processes_with("daemon").is_empty());
}

#[test]
fn a_launchd_agent_is_unloaded_and_deleted() {
    let scene = Scene::builder().env("BATON_PLATFORM", "portable").build();
    let agent = scene.home().join("Library/LaunchAgents/baton.plist");
    scene.write_executable(scene.bin().join("launchctl"), "#!/bin/sh\necho \"$*\" >~/calls\n");
    scene.write(&agent, scene.lk(["daemon", "unit"]).ok().stdout);

    scene.lk(["uninstall", "--yes"]).ok();

    assert_eq!(scene.read(scene.home().join("calls")), "remove baton\n");
    assert!(!agent.exists());
}
