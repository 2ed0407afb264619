//! Untracked credentials that came along from the checkout.

use baton_testkit::{Scene, bash, json, text};

use super::shown::shows_and_lands;
use super::support::{git, person};
use crate::runs::support::{Run, assert_has, assert_lacks};

const SECRET: &str = "KEY=only-in-the-checkout\n";

/// A checkout with an untracked `.env`, whose runs are pushed.
fn project() -> Scene {
    let scene =
        person(Scene::builder().file(".loopkeep/config.yaml", "sync: { remote: origin }\n"));
    scene.sh("git init -q --bare ../remote.git && git remote add origin $PWD/../remote.git").ok();
    scene.write(".env", SECRET);
    scene
}

fn dirty<'a>(scene: &'a Scene, line: &str, options: &[&str]) -> Run<'a> {
    scene.model.script([bash(line), text("Done.")]);
    let run = Run::start_with(scene, "Finish it.", &[&["--dirty"], options].concat());
    run.completes();
    run.leaves_no_process();
    run
}

fn has_secret(scene: &Scene, git_dir: &str) -> bool {
    let script = format!("git --git-dir {git_dir} cat-file --batch-all-objects --batch");
    scene.sh(&format!("{script} | grep -aq only-in-the-checkout")).run().code == 0
}

#[test]
fn an_adopted_credential_serves_the_agent_and_the_check_and_reaches_no_commit() {
    let scene = project();
    scene.write(scene.home().join(".config/git/ignore"), "*.swp");
    scene.write("deploy/my [1].pem", SECRET);
    scene.write("notes.txt", "mine\n");
    scene.claude(["-p", "Look around."]).ok();
    let work = "wc -l < .env > work.txt; touch x.swp; git add -A; git commit -qm Mine; rm x.swp";
    scene.model.script([bash(work), text("Done.")]);

    let ran = scene.lk(["adopt", "--until", "grep -q KEY .env && grep -q 1 work.txt"]).ok();

    assert_has(&ran.stderr, &["kept out of commits, pushes and landings: .env, deploy/my [1].pem"]);
    let run = Run { scene: &scene, id: "1".into() };
    run.leaves_no_process();
    assert_eq!(run.git(&["show", "--format=%s", "--name-only"]), "Mine\n\nwork.txt");
    assert_eq!(run.show()["proof"]["level"], "confirmed");
    assert_has(&git(&scene, "ls-remote origin"), &[&run.git(&["rev-parse", "HEAD"])]);
    shows_and_lands(&run, &["notes.txt", "work.txt"]);
    run.lk("diff").ok().says("Kept out as credentials: .env");

    run.lk("clean").ok().says("removed");
    run.lk("check").ok();
    assert_eq!(scene.read(run.path(".env")), SECRET);
    let landed = run.lk("land").arg("--json").json();
    assert_eq!(landed["kept_out"], json!([".env", "deploy/my [1].pem"]));
    assert_eq!(landed["proof"]["current"], true);
    assert_eq!(git(&scene, "status --porcelain"), "?? .env\n?? deploy/");
    assert!(!has_secret(&scene, ".git") && !has_secret(&scene, "../remote.git"));
}

#[test]
fn a_credential_that_is_committed_by_force_or_as_a_copy_is_neither_pushed_nor_landed() {
    let scene = project();
    let forced = dirty(&scene, "echo x > work.txt; git add -f .env; git commit -qm Mine", &[]);
    let copied = dirty(&scene, "cp .env settings.txt", &[]);

    assert_has(&forced.field("unshared"), &["not pushed", ".env"]);
    assert_has(&copied.field("unshared"), &["not pushed", "settings.txt"]);
    assert!(!has_secret(&scene, "../remote.git"));
    assert_lacks(&forced.git(&["ls-tree", "HEAD"]), &[".env"]);
    forced.lk("land").run().exits(1).says("in the commits of").says(".env").says("--squash");
    for options in [&[][..], &["--squash"], &["--branch", "pr"]] {
        copied.lk("land").args(options).run().exits(1).says("credential").says("settings.txt");
    }
    forced.lk("land").arg("--squash").ok().says("Kept out as credentials: .env");
    assert_eq!(git(&scene, "log --name-only --format= -1"), "work.txt");
    assert_eq!(scene.read(".env"), SECRET);
}

#[test]
fn the_person_can_ask_for_a_credential_at_the_start_or_when_landing() {
    let scene = project();
    let start = |path| scene.lk(["run", "--dirty", "-p", "Go.", "--commit-credential", path]);
    start(".evn").run().exits(1).says("not an untracked file");
    start("../.env").run().exits(2);
    let asked = dirty(&scene, "echo x > work.txt", &["--commit-credential", "./.env"]);
    shows_and_lands(&asked, &[".env", "work.txt"]);

    let run = dirty(&scene, "echo x > work.txt", &[]);
    run.lk("land").args(["--commit-credential", ".evn"]).run().exits(1).says("one of these");
    run.lk("land").args(["--commit-credential", ".env"]).ok().says("changes 2 files");
    assert_eq!(git(&scene, "show HEAD:.env"), SECRET.trim());
    assert_eq!(git(&scene, "status --porcelain"), "");
}

#[test]
fn a_credential_follows_the_task_and_is_ordinary_once_the_person_commits_it() {
    let scene = project();
    let first = dirty(&scene, "echo x > first.txt; echo MORE=1 >> .env", &[]);
    first.lk("land").arg("-n").ok().says("edits to these credentials do not land");
    first.lk("clean").run().exits(1).says("its copy of .env was edited");
    scene.model.script([bash("wc -l < .env > second.txt"), text("Done.")]);
    scene.lk(["run", "--task", "1"]).ok();
    let second = Run { scene: &scene, id: "2".into() };
    assert_eq!(second.git(&["show", "HEAD:second.txt"]), "1");
    shows_and_lands(&second, &["first.txt", "second.txt"]);

    scene.commit("Share the settings");
    second.lk("update").ok().says("Merged main");
    assert_lacks(&second.lk("land").ok().stdout, &["Kept out"]);
    assert_eq!(git(&scene, "show HEAD:.env"), SECRET.trim());
}

#[test]
fn an_ignored_credential_from_worktreeinclude_is_kept_out_too() {
    let scene = project();
    scene.write(".gitignore", ".env\n");
    scene.write(".worktreeinclude", ".env\n");
    scene.commit("Give runs the settings");
    let run = dirty(&scene, "echo x > work.txt; git add -f .env; git commit -qm Mine", &[]);

    assert!(!has_secret(&scene, "../remote.git"));
    run.lk("land").run().exits(1).says("credential").says(".env");
    run.lk("land").arg("--squash").ok();
    assert_eq!(git(&scene, "log --name-only --format= -1"), "work.txt");
    run.lk("clean").ok().says("removed");
}

#[test]
fn a_copy_that_looks_like_a_credential_stays_out_and_the_rest_lands() {
    let scene = project();
    scene.write(".env", "TOKEN=only-in-the-checkout-1\n");
    let work = "cp .env .env.bak; (cat .env; echo A=b) > .env.test; echo A=b > .env.ci";
    let run = dirty(&scene, work, &[]);

    assert_has(&git(&scene, "ls-remote origin"), &[&run.git(&["rev-parse", "HEAD"])]);
    run.lk("land").ok().says("in no commit").says(".env.bak, .env.test");
    assert_eq!(git(&scene, "diff --name-only HEAD^ HEAD"), ".env.ci");
    assert!(!has_secret(&scene, ".git") && !has_secret(&scene, "../remote.git"));
}

#[test]
fn a_secret_that_is_written_into_another_file_is_neither_pushed_nor_landed() {
    let scene = project();
    scene.write(".gitignore", ".env\n");
    scene.write("defaults.py", "KEY = 'public-1234'\n");
    scene.commit("Ignore the settings");
    scene.write(".env", "TOKEN=only-in-the-checkout-1\nKEY=public-1234\n");
    let work = "echo 'T = \"only-in-the-checkout-1\"' > app.py; echo public-1234 > test.py";
    let run = dirty(&scene, work, &[]);

    assert_has(&run.field("unshared"), &["not pushed", "app.py"]);
    assert!(!has_secret(&scene, "../remote.git"));
    for options in [&[][..], &["--squash"], &["--branch", "pr"]] {
        let refused = run.lk("land").args(options).run().exits(1).says("app.py");
        assert_lacks(&refused.to_string(), &["test.py"]);
    }
    run.lk("land").args(["--commit-credential", "app.py"]).ok().says("changes 2 files");
}

#[test]
fn the_secrets_of_a_credential_that_the_person_asked_for_stop_nothing() {
    let scene = project();
    scene.write(".env", "TOKEN=only-in-the-checkout-1\n");
    let run = dirty(&scene, "echo x > work.txt", &["--commit-credential", ".env"]);

    assert!(has_secret(&scene, "../remote.git"));
    run.lk("land").ok().says("changes 2 files");
}
