//! `lk init`, `policy`, `trust` and `untrust`.

use baton_testkit::{Scene, bash};

use super::support::results;
use crate::runs::support::Run;

const POLICY: &str = ".loopkeep/policy.yaml";
const LOCAL: &str = ".loopkeep/policy.local.yaml";
const ALLOW_PUSH: &str =
    "rules:\n  - id: push\n    match: { command: git push }\n    level: auto-approve\n";

#[track_caller]
fn push_is(scene: &Scene, level: &str) {
    scene.lk(["policy", "test", "bash", "--command", "git -C . push", "--expect", level]).ok();
}

#[test]
fn init_writes_starters_that_work_uncommented_and_never_overwrites() {
    let scene = Scene::new();
    scene.lk(["init"]).ok().says("created");
    assert_eq!(scene.lk(["policy", "explain", "edit", "a.rs"]).ok().stderr, "");
    for file in [POLICY, ".loopkeep/config.yaml"] {
        let text = scene.read(file);
        let lines = text.lines().filter(|line| !line.starts_with("# ") || line.starts_with("#  "));
        scene.write(
            file,
            lines.map(|line| format!("{}\n", line.trim_start_matches('#'))).collect::<String>(),
        );
    }
    scene.lk(["init"]).ok().says("kept");
    scene.lk(["trust"]).ok();
    scene.lk(["policy", "test", "Edit", "a.rs", "migrations/1.sql", "--expect", "ask-first"]).ok();
}

#[test]
fn trust_shows_what_changed_and_lasts_until_an_edit_or_untrust() {
    let scene = Scene::new();
    scene.write(POLICY, ALLOW_PUSH);
    push_is(&scene, "ask-first");
    scene.lk(["trust"]).ok().says("+    level: auto-approve");
    push_is(&scene, "auto-approve");
    scene.write(POLICY, ALLOW_PUSH.replace("auto-approve", "notify"));
    push_is(&scene, "ask-first");
    scene.lk(["trust"]).ok().says("-    level: auto-approve\n+    level: notify");
    push_is(&scene, "notify");
    scene.lk(["untrust"]).ok();
    push_is(&scene, "ask-first");
}

#[test]
fn a_local_policy_needs_trust_if_it_could_have_come_with_the_project() {
    let scene = Scene::new();
    scene.write(LOCAL, ALLOW_PUSH);
    push_is(&scene, "auto-approve");
    scene.commit("Ship a local policy");
    push_is(&scene, "ask-first");

    let plain = Scene::builder().plain().file(LOCAL, ALLOW_PUSH).build();
    push_is(&plain, "ask-first");
}

#[test]
fn explain_gives_the_chain_with_file_and_line() {
    let scene = Scene::new();
    scene.write(POLICY, ALLOW_PUSH);
    let explain = || scene.lk(["policy", "explain", "bash", "--command", "git push"]);
    explain().ok().says("policy.yaml:2  (ignored until lk trust)");
    let json = explain().arg("--json").json();
    assert_eq!([&json["level"], &json["rule"]], ["ask-first", "builtin:push"]);
    assert_eq!(json["chain"][0]["line"], 2);
}

#[test]
fn no_option_of_memprove_run_hides_its_command_from_the_gate() {
    let scene = Scene::new();
    let help = scene.memprove(["run", "--help"]).ok().stdout;
    let words: Vec<_> = help.split_whitespace().collect();
    let valued = words.windows(2).filter(|two| two[0].starts_with("--") && two[1].starts_with('<'));
    let options: String = valued.map(|two| format!("{} x ", two[0])).collect();
    assert!(options.contains("--session"), "{help}");

    let line = format!("memprove run {options}-- git push");
    scene.lk(["policy", "test", "bash", "--command", &line, "--expect", "ask-first"]).ok();
}

#[test]
fn a_wrong_expectation_or_a_broken_policy_exits_1() {
    let scene = Scene::new();
    let file = scene.project().join(POLICY).display().to_string();
    let test = || scene.lk(["policy", "test", "write", &file, "--expect", "notify"]).run().exits(1);
    test().says("expected notify, but the level is ask-first");
    scene.write(POLICY, "rules:\n  - levl: deny\n");
    test().says("policy.yaml:2").says("did you mean level?");
    scene.lk(["trust"]).run().exits(1).says("policy.yaml:2");
}

#[test]
fn explain_says_what_the_gate_of_a_run_then_does() {
    let scene = Scene::builder().file(POLICY, "version: 1\n").file("a.txt", "a\n").build();
    scene.sh("git branch fix && echo mine > a.txt && git stash -q").ok();
    let in_checkout = format!("touch '{}/b.txt'", scene.project().display());
    let cases = [
        ("git rebase main", None),
        ("git clean -fd", None),
        ("touch .loopkeep/note", None),
        ("git stash; git stash pop; git checkout -- .", Some("builtin:shared-git")),
        ("git checkout -B fix", Some("builtin:shared-git")),
        ("touch .git", Some("builtin:shared-git")),
        ("touch ../beside", Some("builtin:outside")),
        (&in_checkout, Some("builtin:outside")),
        ("echo run > a.txt; git stash", None),
    ];
    for (line, rule) in cases {
        let said = scene.lk(["policy", "explain", "bash", "--json", "--command", line]).json();
        assert_eq!(
            said["level"],
            if rule.is_some() { "ask-first" } else { "auto-approve" },
            "{line}"
        );
        assert_eq!(said["rule"], rule.unwrap_or("builtin:work"), "{line}");
    }
    // The first takes the run's own entry, and the second would take the person's.
    let pops = [("git stash pop", None), ("git stash pop", Some("builtin:shared-git"))];
    let cases = [&cases[..], &pops].concat();
    scene.model.script(cases.iter().map(|(line, _)| bash(line)).collect::<Vec<_>>());

    let run = Run::start_with(&scene, "Work.", &["--on-ask", "deny"]);

    run.completes();
    for ((line, rule), said) in cases.iter().zip(results(&scene, cases.len())) {
        assert_eq!(said.contains(rule.unwrap_or("builtin:")), rule.is_some(), "{line}: {said}");
    }
    assert_eq!(scene.read(run.path("a.txt")), "run\n");
    scene.sh("git stash show -p").ok().says("+mine");
}

#[test]
fn explain_gives_a_workflow_its_own_tags() {
    let scene = Scene::new();
    scene.write(POLICY, "rules:\n  - { id: quiet, match: { tags: nightly }, level: deny }\n");
    scene.write(
        ".loopkeep/workflows/deps.md",
        "---\nx-loopkeep: { tags: [nightly] }\n---\nUpdate.\n",
    );
    scene.lk(["policy", "test", "read", "a", "--workflow", "deps", "--expect", "deny"]).ok();
    scene.lk(["policy", "test", "read", "a", "--expect", "auto-approve"]).ok();
}
