//! Runs that do not start from a clean `HEAD`, and worktrees that need setting up.

use baton_testkit::{Scene, bash, text, wait_until};

use super::support::{Run, assert_has, assert_lacks};
use super::until::{CHECK, fix, project};

fn status(scene: &Scene) -> String {
    scene.git(["status", "--porcelain=v2", "--branch"]).ok().stdout
}

#[test]
fn a_run_can_start_from_the_dirty_checkout_or_from_any_commit() {
    let scene = Scene::builder().file("a.txt", "first\n").file("doomed.txt", "x\n").build();
    scene.write("a.txt", "second\n");
    scene.commit("Second");
    scene.write("a.txt", "edited\n");
    scene.write("new.txt", "untracked\n");
    scene.git(["rm", "-q", "doomed.txt"]).ok();
    let before = status(&scene);

    let dirty = Run::start_with(&scene, "Go.", &["--dirty"]);
    let earlier = Run::start_with(&scene, "Go.", &["--from", "HEAD~"]);

    dirty.completes();
    earlier.completes();
    assert_eq!(
        ["a.txt", "new.txt"].map(|file| scene.read(dirty.path(file))),
        ["edited\n", "untracked\n"]
    );
    assert!(!dirty.path("doomed.txt").exists());
    assert_eq!(scene.read(earlier.path("a.txt")), "first\n");
    assert_eq!(status(&scene), before);
    scene.lk(["run", "-p", "Go.", "--from=--all"]).run().exits(1).says("names no commit");
}

#[test]
fn adopt_continues_a_fork_of_the_latest_or_the_named_conversation() {
    let scene = project().build();
    scene.lk(["adopt"]).run().exits(1).says("no conversation");
    scene.model.script([text("An old reply."), text("The division looks wrong.")]);
    scene.claude(["-p", "--name", "older", "Something else."]).ok();
    let own = scene.claude(["-p", "--output-format=json", "Why does the mean fail?"]).json()["session_id"].clone();
    let own = own.as_str().unwrap();
    scene.write("notes.txt", "mine\n");
    let before = status(&scene);
    scene.model.script([fix()]);

    scene.lk(["adopt", "--until", CHECK]).ok().says(own).says("Why does the mean fail?");

    let run = Run { scene: &scene, id: "1".into() };
    let (sent, moved) = (scene.model.last(), format!("You now work in {}", run.field("workdir")));
    assert_has(&sent.text(), &["The division looks wrong.", &moved, "The current UTC time is"]);
    assert_has(&sent.system(), &["You are the agent of run_000001"]);
    assert_ne!(run.field("conversation"), own);
    assert_eq!((scene.read(run.path("notes.txt")), status(&scene)), ("mine\n".into(), before));
    scene.claude(["-p", "--resume", own, "Still mine?"]).ok();
    assert_lacks(&scene.model.last().text(), &["[Baton]"]);

    scene.lk(["adopt", "older", "-p", "Wrap up."]).ok();
    assert_has(&scene.model.last().text(), &["An old reply.", "Wrap up."]);
    scene.lk(["adopt", "nobody"]).run().exits(1).says("no conversation called `nobody`");
}

#[test]
fn a_new_worktree_gets_its_submodules_its_ignored_files_and_a_trusted_setup() {
    let scene = Scene::builder()
        .file(".gitignore", ".env\nbuilt\n")
        .file(".worktreeinclude", ".env\n")
        .file(".loopkeep/config.yaml", "setup: cat .env lib/README.md >> built\n")
        .build();
    let library = scene.root().join("library");
    scene.git(["clone", "-q", "."]).arg(&library).ok();
    scene
        .git(["-c", "protocol.file.allow=always", "submodule", "add"])
        .arg(&library)
        .arg("lib")
        .ok();
    scene.commit("Add a library");
    scene.write(".env", "KEY=1\n");

    scene.lk(["run", "-p", "Go."]).ok().says("lk trust");
    assert!(!Run { scene: &scene, id: "1".into() }.path("built").exists());
    scene.lk(["trust"]).ok();
    scene.model.script([bash("echo x > work.txt")]);
    let run = Run::start(&scene, "Go.");
    run.completes();
    run.lk("resume").args(["-p", "More."]).ok();
    run.completes();

    let built = format!("KEY=1\n{}", scene.read("README.md"));
    assert_eq!(scene.read(run.path("built")), built);
    assert_eq!(run.git(&["diff", "--name-only", "main"]), "work.txt");
    std::fs::remove_dir_all(run.path("")).unwrap();
    run.lk("resume").args(["-p", "Again."]).ok();
    run.completes();
    assert_eq!(scene.read(run.path("built")), built);
}

#[test]
fn a_setup_can_be_interrupted_and_one_that_fails_fails_the_run() {
    let scene = Scene::new();
    scene.configure("setup: sleep 86401\n");
    let run = Run::start(&scene, "Go.");
    wait_until("the setup", || !run.sleeps().is_empty());

    run.lk("pause").ok();

    run.leaves_no_process();
    scene.configure("setup: echo no such package >&2; exit 3\n");
    run.lk("resume").ok();
    run.lk("wait").run().exits(1).says("exit code 3: no such package");
    assert!(scene.model.requests().is_empty());
}

#[test]
fn an_editable_install_of_the_main_checkout_can_not_pass_for_the_runs_code() {
    let scene = Scene::builder()
        .file(".gitignore", ".venv\n*.egg-info\n__pycache__\n")
        .file("pyproject.toml", "[project]\nname = 'answer'\nversion = '1'\n")
        .file("src/answer/__init__.py", "VALUE = 42\n")
        .build();
    let (inside, outside) = (scene.path(".venv"), scene.root().join("venv"));
    let install = "-m pip install -q --no-index --no-build-isolation -e .";
    let make = |venv: &str| {
        format!(
            "python3 -m venv --system-site-packages --without-pip {venv} && {venv}/bin/python {install}"
        )
    };
    scene.sh(&make(".venv")).ok();
    scene.command("cp").arg("-a").args([&inside, &outside]).ok();
    let check = "python3 -B -c 'import answer; print(answer.__file__)'";

    for venv in [inside, outside] {
        let path = format!("{}/bin:{}", venv.display(), scene.env()["PATH"].display());
        scene.sh(check).env("PATH", &path).ok().says(scene.project().to_str().unwrap());
        let start = scene.lk(["run", "--detach", "-p", "Go.", "--until", check]).env("PATH", &path);
        let started = start.env("VIRTUAL_ENV", &venv).env("PYTHONPATH", scene.path("src")).ok();
        assert_has(&started.stderr, &["from VIRTUAL_ENV", "from PYTHONPATH", "from PATH"]);
        let run = Run { scene: &scene, id: started.stdout.trim().into() };
        wait_until("the baseline", || !run.events("check.finished").is_empty());
        assert_has(&run.events("check.finished")[0].to_string(), &["No module named 'answer'"]);
        run.lk("abort").ok();
    }
}

#[test]
fn a_path_into_the_linked_worktree_that_a_run_is_started_in_is_dropped_too() {
    let scene = Scene::new();
    let feature = scene.root().join("feature");
    scene.git(["worktree", "add", "-q"]).arg(&feature).ok();
    scene.model.script([bash("echo path=$PYTHONPATH.")]);

    scene
        .lk(["run", "-p", "Go."])
        .cwd(&feature)
        .env("PYTHONPATH", format!("{}:/opt", feature.display()))
        .ok();

    assert_eq!(scene.model.last().last_tool_result().text, "path=/opt.");
}
