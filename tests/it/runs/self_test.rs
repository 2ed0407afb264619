//! `lk doctor --live`, and the self-test before the first run on an untried version.

use std::time::Duration;

use baton_testkit::{Engine, Scene, Signal, tools, wait_until};

use super::support::{assert_has, assert_lacks};

/// The pinned client under a version that Baton's tests don't run, after these shell lines.
fn untried(scene: &Scene, lines: &str) {
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec echo '2.9.1 (Claude Code)'\n{lines}\nexec '{}' \"$@\"\n",
        tools::claude().display()
    );
    scene.write_executable(scene.bin().join("claude"), &script);
}

/// Every file of the scene's home, project and temporary folder, with its checksum.
/// Codex leaves a lock in its own `tmp` whenever it starts, even for `--version`.
fn files(scene: &Scene) -> String {
    let list = "find home project tmp -type f ! -name 'ledger.db*' ! -path 'home/.codex/tmp/*' \
                -exec cksum {} + | sort; ls tmp";
    scene.sh(list).cwd(scene.root()).ok().stdout
}

/// The self-test's own processes have a home under the scene's temporary folder.
fn has_scratch_process(scene: &Scene) -> bool {
    let home = format!("HOME={}/", scene.root().join("tmp").display());
    let mut all = std::fs::read_dir("/proc").unwrap().flatten();
    all.any(|process| {
        let environment = std::fs::read(process.path().join("environ")).unwrap_or_default();
        String::from_utf8_lossy(&environment).contains(&home)
    })
}

fn the_live_story_passes_and_leaves_nothing(scene: &Scene) {
    let before = files(scene);

    // The engine starts six times.
    let doctor = scene.lk(["doctor", "--live", "--json"]).deadline(Duration::from_secs(170));
    let report = doctor.json();

    for name in ["headless", "attended"] {
        let check = report["checks"].as_array().unwrap().iter().find(|it| it["name"] == name);
        assert_has(&check.unwrap().to_string(), &["\"ok\"", "a call was held"]);
    }
    assert!(scene.model.requests().is_empty());
    assert_eq!(files(scene), before);
    assert!(!has_scratch_process(scene));
    assert_eq!(scene.lk(["runs", "--json"]).json().as_array().unwrap().len(), 0);
}

#[test]
fn the_live_story_needs_no_tmux_and_ignores_the_persons_settings() {
    let scene = Scene::new();
    scene.unlink("tmux");
    let settings = r#"{ "permissions": { "deny": ["Bash"] } }"#;
    scene.write(scene.home().join(".claude/settings.json"), settings);
    the_live_story_passes_and_leaves_nothing(&scene);
}

#[test]
fn the_live_story_passes_on_the_oldest_claude() {
    let scene = Scene::new();
    scene.link("claude", tools::oldest_claude());
    the_live_story_passes_and_leaves_nothing(&scene);
}

#[test]
fn the_live_story_passes_on_codex() {
    the_live_story_passes_and_leaves_nothing(&Scene::builder().engine(Engine::Codex).build());
}

#[test]
fn an_untried_version_is_tested_once_even_by_two_runs_at_a_time() {
    let scene = Scene::new();
    untried(&scene, "");
    let run = || scene.lk(["run", "-p", "Work."]);

    let together = [run().spawn(), run().spawn()].map(|it| it.wait().ok().stderr).concat();

    assert_eq!(together.matches("has not tried Claude Code 2.9.1").count(), 1, "{together}");
    assert_has(&together, &["The self-test passed."]);
    assert_lacks(&run().ok().stderr, &["self-test"]);
    assert_eq!(scene.model.requests().len(), 3);
}

#[test]
fn a_version_that_breaks_the_story_starts_no_run_and_names_the_way_out() {
    let scene = Scene::new();
    // It forgets the conversation that it was to resume.
    untried(
        &scene,
        r#"case "$*" in *--resume*) find "$HOME/.claude" -name '*.jsonl' -delete;; esac"#,
    );

    let ran = scene.lk(["run", "-p", "Work."]).run().exits(1);

    let said = ["2.9.1 failed", "did not resume", "claude-code@2.1.358", "BATON_SKIP_SELF_TEST=1"];
    assert_has(&ran.stderr, &said);
    assert!(scene.model.requests().is_empty() && !has_scratch_process(&scene));
    let skipped = scene.lk(["run", "-p", "Work."]).env("BATON_SKIP_SELF_TEST", "1").ok();
    assert_has(&skipped.stdout, &["run_000001"]);
}

#[test]
fn a_client_that_needs_the_persons_home_gets_a_warning_and_its_run() {
    let scene = Scene::new();
    scene.write(scene.home().join(".tool-versions"), "");
    untried(&scene, "");
    let shim = scene.read(scene.bin().join("claude"));
    let shim = shim.replacen('\n', "\n[ -e ~/.tool-versions ] || exit 1\n", 1);
    scene.write_executable(scene.bin().join("claude"), &shim);

    scene.lk(["run", "-p", "Work."]).ok().says("can't be played here");
}

#[test]
fn an_interrupted_self_test_still_clears_up() {
    let scene = Scene::new();
    untried(&scene, "");
    let mut command = scene.lk(["run", "-p", "Work."]).spawn();
    wait_until("the scratch run", || has_scratch_process(&scene));

    command.signal(Signal::INT);

    wait_until("the self-test to end", || scene.processes().is_empty());
    assert!(!has_scratch_process(&scene));
    assert_lacks(&files(&scene), &["baton-self-test"]);
}
