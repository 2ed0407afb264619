//! Repositories, paths and prompts as people really have them.

use baton_testkit::{Engine, Scene, text, write};

use super::support::{Run, assert_has};

#[test]
fn checkpoint_commits_need_no_identity_no_key_and_no_passing_hook() {
    let scene = Scene::new();
    scene.git(["config", "commit.gpgsign", "true"]).ok();
    scene.git(["config", "user.useConfigOnly", "true"]).ok();
    scene.write_executable(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    let run = Run::busy(&scene, "Go.");

    run.take_over();
    run.write("mine.txt", "mine\n");
    scene.model.script([write("last.txt", "last\n")]);
    run.hand_back("Mine.");

    assert_eq!(run.subjects().len(), 3, "{:?}", run.subjects());
}

#[test]
fn work_that_could_not_be_committed_for_a_take_over_is_not_called_the_persons() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Go.");
    scene.write(".git/info/attributes", "unfinished.txt filter=broken\n");
    scene.git(["config", "filter.broken.clean", "false"]).ok();
    scene.git(["config", "filter.broken.required", "true"]).ok();

    run.lk("take-over").ok().says("is not committed").says("filter 'broken' failed");
    run.lk("hand-back").run().exits(1).says("filter 'broken' failed");
    scene.git(["config", "filter.broken.clean", "cat"]).ok();

    let sent = run.hand_back("Mended the filter.").text();
    assert_has(&sent, &["Your own last changes could not be committed", "added unfinished.txt"]);
}

/// Invariant: the person's things are theirs.
fn a_dirty_checkout_is_untouched_and_the_run_starts_from_head(engine: Engine) {
    let scene = Scene::builder().engine(engine).file("a.txt", "committed\n").build();
    scene.write("a.txt", "staged\n");
    scene.git(["add", "a.txt"]).ok();
    scene.write("a.txt", "edited\n");
    scene.write("sub/new.txt", "untracked\n");
    let state = || {
        let git = |args: &[&str]| scene.git(["--no-optional-locks"]).args(args).ok().stdout;
        let index = std::fs::read(scene.path(".git/index")).unwrap();
        (
            index,
            git(&["status", "--porcelain=v2", "--branch", "--ignored"]),
            git(&["diff"]),
            scene.read(".git/config"),
        )
    };
    let before = state();
    scene.model.script([write("b.txt", "b\n")]);

    scene.lk(["run", "-p", "Go."]).cwd(scene.path("sub")).ok().says("starts from HEAD");
    let run = Run { scene: &scene, id: "run_000001".into() };
    run.take_over();
    run.hand_back("Nothing.");

    assert_eq!(scene.read(run.path("a.txt")), "committed\n");
    assert!(!run.path("sub").exists() && !scene.exists(".loopkeep"));
    assert!(state() == before);
}
crate::on_both_engines!(a_dirty_checkout_is_untouched_and_the_run_starts_from_head);

#[test]
fn a_repository_with_no_commit_gets_a_clear_message() {
    let scene = Scene::builder().no_commit().build();

    scene.lk(["run", "-p", "Go."]).run().exits(1).says("no commit yet").says("git commit");
}

/// Invariant: text stays text.
fn odd_paths_names_and_prompts_stay_text(engine: Engine) {
    let scene = Scene::builder().engine(engine).folder("my #1 #{pane_id}; café;").build();
    let deep = scene.home().join(format!("état #2; {}", "long ".repeat(30).trim()));
    let lk = |args: &[&str]| {
        scene.lk(args).env("XDG_STATE_HOME", deep.join("s")).env("XDG_DATA_HOME", deep.join("d"))
    };
    let prompt = "--help $(touch pwned); `id` 'é' #1;";
    scene.model.script([write("-naïve #1;.txt", "x\n"), text("Wrote it.")]);

    lk(&["run", "-p", prompt, "--name=-my #{run}; é;"]).ok();
    lk(&["take-over", "--", "-my #{run}; é;"]).ok();

    let shown = lk(&["show", "last", "--json"]).json();
    let pane = scene.pane(shown["pane"].as_str().unwrap());
    pane.wait_for("Wrote it.");
    // Only Claude Code has a status line of Baton's.
    if !engine.is_codex() {
        pane.wait_for("-my #{run}; é; · taken over");
    }
    let workdir = std::path::Path::new(shown["workdir"].as_str().unwrap());
    scene.write(workdir.join("ünï; #2\n.txt"), "y\n");
    lk(&["hand-back", "last", "--summary", "--amend $(id)"]).ok();
    lk(&["wait", "last"]).ok();
    assert_has(&scene.model.last().text(), &[prompt, "> --amend $(id)", "- added ünï; #2\\n.txt"]);
    assert!(workdir.join("-naïve #1;.txt").exists() && !workdir.join("pwned").exists());
}
crate::on_both_engines!(odd_paths_names_and_prompts_stay_text);

#[test]
fn a_branch_that_has_the_runs_name_is_left_alone() {
    let scene = Scene::new();
    scene.git(["branch", "loopkeep/run_000001"]).ok();
    scene.model.script([write("a.txt", "a\n")]);

    let run = Run::start(&scene, "Go.");
    run.completes();

    assert_ne!(run.field("branch"), "loopkeep/run_000001");
    assert_eq!(
        scene.git(["rev-parse", "loopkeep/run_000001"]).ok().stdout.trim(),
        run.field("base")
    );
    scene.git(["worktree", "remove", &run.field("workdir")]).ok();
    scene.git(["branch", "-D", "loopkeep/run_000001", &run.field("branch")]).ok();
    scene.git(["branch", "loopkeep"]).ok();
    assert_eq!(Run::start(&scene, "Go.").field("branch"), "loopkeep-run_000002");
}

#[test]
fn a_deleted_branch_comes_back_with_its_work_and_a_moved_project_is_named() {
    let scene = Scene::new();
    scene.model.script([write("a.txt", "a\n")]);
    let run = Run::start(&scene, "Go.");
    run.completes();
    scene.git(["worktree", "remove", &run.field("workdir")]).ok();
    scene.git(["branch", "-D", &run.field("branch")]).ok();
    run.lk("diff").ok().says("+a");

    run.lk("resume").args(["-p", "More."]).ok();

    run.completes();
    assert_eq!(scene.read(run.path("a.txt")), "a\n");
    let moved = scene.root().join("moved");
    std::fs::rename(scene.project(), &moved).unwrap();
    run.lk("take-over").cwd(&moved).run().exits(1).says("move it back");
    assert_eq!(run.lk("show").arg("--json").cwd(&moved).json()["state"], "completed");
}

#[test]
fn a_look_at_an_older_commit_undoes_nothing() {
    let scene = Scene::new();
    scene.write("later.txt", "mine\n");
    scene.commit("Later");
    let back = baton_testkit::bash("git switch loopkeep/run_000001");
    scene.model.script([baton_testkit::bash("git checkout HEAD~"), text("Looked."), back]);
    let run = Run::start(&scene, "Go.");

    run.completes();

    assert_has(&scene.model.last().text(), &["not on the run's branch yet"]);
    assert_eq!(run.git(&["diff", "main", &run.field("branch")]), "");
    run.take_over();
    run.git(&["checkout", "--detach", "HEAD~"]);
    run.lk("hand-back").run().exits(1).says("git switch loopkeep/run_000001");
    run.git(&["switch", "-"]);
    run.write("later.txt", "edited\n");
    let editor = "echo editing; until [ -e ../go ]; do sleep 0.05; done; echo Mine >";
    let committing =
        scene.git(["commit", "-a"]).env("GIT_EDITOR", editor).cwd(run.path("")).spawn();
    committing.wait_for("editing");
    run.lk("hand-back").run().exits(1).says("git command is still running");
    run.write("../go", "");
    committing.wait().ok();
    assert_has(&run.hand_back("Done.").text(), &["+edited"]);
}

#[test]
fn a_prompt_that_starts_like_one_of_the_clients_commands_reaches_the_model() {
    let scene =
        Scene::builder().file(".claude/commands/greet.md", "Say hello to $ARGUMENTS.").build();

    for (prompt, sent) in
        [("/login fails with 500", "/login fails with 500"), ("/greet them", "Say hello to them.")]
    {
        scene.lk(["run", "-p", prompt]).ok();
        assert_has(&scene.model.last().text(), &[sent]);
    }
}
