//! The folders outside the workdir that the client writes to.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use baton_testkit::{Reply, Request, Scene, bash, json, reply_with, text, tool, write};
use regex::Regex;

use super::comparison::Comparison;
use crate::rules::support::personal_settings;
use crate::runs::support::{Run, assert_has};

/// The folder in which the system prompt tells the model to keep its memory.
fn memory(sent: &Request) -> PathBuf {
    let named = Regex::new(r"`(/[^`]*/memory)/?`").unwrap();
    named.captures(&sent.system()).expect("the prompt names a memory")[1].into()
}

/// Writes a note, and removes it again so that the other agent finds the same folder.
fn remember() -> [Reply; 2] {
    [
        reply_with(|sent| write(memory(sent).join("fact.md"), "A fact.\n")),
        reply_with(|sent| bash(format!("rm '{}/fact.md'", memory(sent).display()))),
    ]
}

#[track_caller]
fn assert_remembers(scene: &Scene) -> PathBuf {
    assert_eq!(Comparison::of(scene, remember()).assert_same().succeeded(), [true, true]);
    memory(&scene.model.last())
}

#[test]
fn the_memory_is_the_persons_and_a_write_to_it_is_not_held() {
    let scene = Scene::builder().folder(&format!("café {}", "long".repeat(50))).build();
    let folder = assert_remembers(&scene);
    scene.write(folder.join("MEMORY.md"), "MARK-remembered");
    assert_has(&Comparison::of(&scene, []).assert_same().text, &["MARK-remembered"]);
}

#[test]
fn a_repository_whose_git_directory_is_elsewhere_has_the_same_memory() {
    let scene = Scene::new();
    scene.git(["init", "--quiet", "--separate-git-dir"]).arg(scene.root().join("store")).ok();
    assert_remembers(&scene);
}

#[test]
fn a_memory_that_the_settings_move_is_not_held() {
    let scene = Scene::new();
    personal_settings(&scene, json!({ "autoMemoryDirectory": "~/notes/memory" }));
    assert_eq!(assert_remembers(&scene), scene.home().join("notes/memory"));
}

#[test]
fn a_plan_is_not_held_and_the_clients_other_files_are() {
    let scene = Scene::new();
    let own = scene.home().join(".claude");
    scene.model.script([
        write(own.join("plans/plan.md"), "A plan.\n"),
        write(own.join("settings.json"), "{}"),
        write(own.join("projects/-another/memory/fact.md"), "Not this project's.\n"),
        bash("rm ~/.claude/plans/*"),
        bash("rm -r ~/.claude/plans"),
    ]);

    Run::start_with(&scene, "Plan.", &["--on-ask=deny"]).completes();

    let results = scene.model.last().tool_results();
    results[1..].iter().for_each(|result| assert_has(&result.text, &["builtin:outside"]));
    assert_eq!(scene.read(own.join("plans/plan.md")), "A plan.\n");
}

#[test]
fn a_config_folder_that_leads_into_the_checkout_is_writable() {
    for link in [".claude", ".claude/projects"] {
        let scene = Scene::builder().file(".gitignore", "dotfiles/\n").build();
        let link = scene.home().join(link);
        for folder in [link.parent().unwrap(), &scene.path("dotfiles/client")] {
            std::fs::create_dir_all(folder).unwrap();
        }
        symlink(scene.path("dotfiles/client"), &link).unwrap();
        // Plain `claude` asks before it writes through such a link, so there is nothing to compare.
        scene.model.script([reply_with(|sent| write(memory(sent).join("fact.md"), "A fact."))]);

        Run::start_with(&scene, "Remember.", &["--on-ask=deny"]).completes();

        assert_eq!(scene.read(memory(&scene.model.last()).join("fact.md")), "A fact.");
    }
}

#[test]
fn a_config_folder_in_the_checkout_is_writable_and_the_rest_is_not() {
    let scene = Scene::builder().file(".gitignore", ".config/\n").file(".loopkeep/a", "").build();
    let config = scene.path(".config/client");
    scene.write(config.join(".claude.json"), scene.read(scene.home().join(".claude.json")));
    symlink(scene.path(".loopkeep"), config.join("plans")).unwrap();
    let plant = |path: &str| {
        // In two parts, so that the gate does not see a path.
        let (start, end) = path.split_at(3);
        bash(format!("python3 -c \"open('{}/{start}' + '{end}', 'w')\"", scene.project().display()))
    };
    scene
        .model
        .script(remember().into_iter().chain([plant("planted"), plant(".loopkeep/planted")]));

    let lk = |args: &[&str]| scene.lk(args).env("CLAUDE_CONFIG_DIR", &config).ok();
    lk(&["run", "--on-ask=deny", "-p", "Remember."]);
    let results = scene.model.last().tool_results();
    lk(&["resume", "1", "-p", "More."]);
    lk(&["wait", "1"]);

    assert!(!results[0].is_error && !results[1].is_error, "{results:?}");
    results[2..].iter().for_each(|result| assert_has(&result.text, &["Read-only file system"]));
    assert_eq!(scene.model.last().tool_results().len(), 4, "the conversation was saved");
}

#[test]
fn a_subagent_works_in_a_worktree_of_its_own_under_the_same_policy() {
    let policy = "rules:\n  - { id: no-keys, match: { paths: [keys/**] }, level: deny }\n";
    let scene = Scene::builder()
        .file(".loopkeep/policy.yaml", policy)
        .env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
        .build();
    let task = json!({ "description": "Try", "prompt": "SUBTASK", "isolation": "worktree" });
    let play = |start: baton_testkit::Cmd| {
        scene.model.script([tool("Agent", task.clone())]);
        let work = [bash("pwd"), write("made.txt", "made\n"), bash("rm made.txt")];
        scene.model.script_for("SUBTASK", work);
        scene
            .model
            .script_for("SUBTASK", [bash("mkdir keys; touch keys/a; rm -r keys"), text("Tried.")]);
        start.ok();
        let is_subagents = |sent: &Request| sent.first_user_text().contains("SUBTASK");
        let results =
            scene.model.requests().into_iter().rfind(is_subagents).unwrap().tool_results();
        assert_eq!(Path::new(&results[0].text).parent().unwrap(), scene.path(".claude/worktrees"));
        assert!(results[..3].iter().all(|result| !result.is_error), "{results:?}");
        assert_has(&scene.model.last().last_tool_result().text, &["Tried."]);
        results[3].clone()
    };

    assert_has(&play(scene.lk(["run", "--on-ask=deny", "-p", "Work."])).text, &["no-keys"]);
    assert_eq!(Run { scene: &scene, id: "1".into() }.notes(), "");
    assert!(!play(scene.claude(["-p", "Work.", "--allowedTools=Bash,Write"])).is_error);
}
