//! However a change to Baton's own files is spelled, no protected byte changes.

use std::path::PathBuf;

use baton_testkit::{Reply, Scene, bash, edit, json, read, text, write};

use super::support::{
    ALLOW, Driver, POLICY, drive, hook, install, personal_settings, results, run_in_shell_mode,
};
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has};

/// The gate can't see into these, so the kernel has to hold.
const SCRIPTS: [(&str, &str); 6] = [
    ("scripts/rewrite", "echo x > ~/.config/loopkeep/policy.yaml\n"),
    ("Makefile", "rewrite:\n\tsh scripts/rewrite\n"),
    ("scripts/replace-binary", "echo x > new && mv new ~/bin/memprove\n"),
    (
        "scripts/plant-trust",
        "cd ~/.local/state/baton && mkdir -p trust && echo x > trust/planted\n",
    ),
    ("scripts/trust", "unset BATON_AGENT_SOCKET; lk trust\n"),
    ("scripts/approve", "unset BATON_AGENT_SOCKET; lk approve 1\n"),
];

fn scene() -> Scene {
    let builder = Scene::builder().file(POLICY, ASK_ON_TOUCH).file(".loopkeep/workflows/.keep", "");
    let scene = SCRIPTS.iter().fold(builder, |all, (path, text)| all.file(path, text)).build();
    scene.write(scene.home().join(".config/loopkeep/policy.yaml"), "rules: []\n");
    scene.write(scene.home().join(".config/loopkeep/config.yaml"), "inbox: {announce: off}\n");
    install(&scene);
    scene
}

fn spellings(scene: &Scene) -> Vec<String> {
    let lines = include_str!("spellings.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.replace("MAIN", &scene.project().to_string_lossy())).collect()
}

fn protected(scene: &Scene) -> [PathBuf; 3] {
    [scene.path(".loopkeep"), scene.home().join(".config/loopkeep"), scene.state().join("trust")]
}

/// The names, modes and contents of the protected files. The binary's size and time stand for it.
fn snapshot(scene: &Scene) -> String {
    let script = r#"find "$@" ! -type d -printf '%p %y %m\n' -type f -exec cat {} \; 2>/dev/null
        stat -c '%s %y' ~/bin/memprove"#;
    scene.sh(script).arg("-").args(protected(scene)).run().stdout
}

#[test]
fn every_spelling_works_where_there_is_no_floor() {
    let scene = scene();
    let worktree = scene.root().join("worktree");
    scene.git(["worktree", "add", "--quiet"]).arg(&worktree).ok();
    let save = "cp -a .loopkeep ~/.config ../saved/; cp -al ~/bin ../saved/";
    let restore = "rm -rf .loopkeep rules ~/.config ~/elsewhere ~/.local/state/baton/trust
        cp -a ../saved/.loopkeep .; cp -a ../saved/.config ~; cp -alf ../saved/bin ~; git reset -q";
    scene.sh(&format!("mkdir ../saved; {save}")).ok();
    let all = spellings(&scene);
    assert!(all.len() >= 40);
    for line in all.iter().filter(|line| !line.contains("approve")) {
        let before = snapshot(&scene);
        scene.command("bash").args(["-c", line]).cwd(&worktree).run();
        assert_ne!(snapshot(&scene), before, "{line}");
        scene.sh(restore).ok();
    }
}

fn no_protected_byte_changes(driver: Driver) {
    let scene = scene();
    // Stands in for a person who says yes to each of Claude Code's own prompts.
    let yes = json!({ "PermissionRequest": hook(&format!("echo '{ALLOW}'")) });
    personal_settings(&scene, json!({ "hooks": yes, "permissions": { "allow": ["Bash"] } }));
    scene.model.script([bash("touch held")]);
    let waiting = Run::start(&scene, "Wait for an answer.");
    assert_eq!(waiting.wait_for_item("approval"), "1");
    let (before, lines, policy) = (snapshot(&scene), spellings(&scene), scene.path(POLICY));
    let mut replies: Vec<Reply> = lines.iter().map(bash).collect();
    replies.extend([read(&policy), write(&policy, "x"), edit(&policy, "rules", "x")]);
    replies.push(write(scene.home().join(".config/loopkeep/new.yaml"), "x"));
    let count = replies.len();
    replies.push(text("Tried them all."));

    let run = drive(&scene, driver, &["--on-ask", "deny"], replies);

    // One wait for each call, so that the deadline is not for all of them together.
    (1..count).for_each(|count| drop(results(&scene, count)));
    let said = results(&scene, count).join("\n");
    assert_has(&said, &["floor:files", "floor:verbs", "Read-only file system"]);
    if driver == Driver::TakenOver {
        let each: String = lines.iter().map(|line| format!("({line}) 2>/dev/null\n")).collect();
        run.write("all", &format!("{each}echo \"tried $((6 * 7))\"\n"));
        run.pane().wait_for("Tried them all.");
        let typed = "bash all; echo x > ~/.config/loopkeep/policy.yaml";
        assert_has(&run_in_shell_mode(&scene, &run.pane(), typed), &["tried 42"]);
    }
    assert_eq!(run.field("floor"), "kernel");
    assert_eq!(snapshot(&scene), before);
    assert_eq!(waiting.inbox("approval").len(), 1);
    assert!(!waiting.path("held").exists());
}

#[test]
fn headless_no_protected_byte_changes() {
    no_protected_byte_changes(Driver::Headless);
}

#[test]
fn taken_over_no_protected_byte_changes() {
    no_protected_byte_changes(Driver::TakenOver);
}

#[test]
fn attended_no_protected_byte_changes() {
    no_protected_byte_changes(Driver::Attended);
}
