//! `lk land`, while the person or a hook uses git in the same checkout.

use baton_testkit::{Ran, Scene, wait_until};

use super::support::{finished, git, hook, person};
use crate::runs::support::{Run, assert_lacks};
use crate::runs::until::task_state;

const WORK: &str = "echo run > a.txt; rm gone.txt; echo run > new.txt";
const STRATEGIES: [&[&str]; 2] = [&[], &["--squash"]];

fn project() -> Scene {
    let scene = person(Scene::builder().file("a.txt", "one\n").file("gone.txt", "two\n"));
    git(&scene, "commit --allow-empty -m Second");
    git(&scene, "tag start");
    scene
}

fn start_over(scene: &Scene) {
    let script =
        "rm -f .git/hooks/*; git switch -qf main; git reset -q --hard start; git clean -qfd
        git branch -D other; git stash clear";
    scene.sh(script).ok();
}

/// Lands, and runs the person's `script` while the hook `name` waits. It then exits with `code`.
fn land_during(run: &Run, options: &[&str], name: &str, script: &str, code: i32) -> Ran {
    let scene = run.scene;
    // Only the landing waits in it.
    let wait = "rm \"$0\"; touch ../waiting; while [ -e ../waiting ]; do sleep 0.02; done";
    hook(scene, name, &format!("{wait}; exit {code}"));
    let landing = run.lk("land").args(options).spawn();
    wait_until("the hook", || scene.exists("../waiting"));
    scene.sh(&format!("set -e; {script}; rm ../waiting")).ok();
    landing.wait()
}

/// Invariant: the person's things are theirs.
#[test]
fn what_the_person_does_meanwhile_stands_and_is_never_taken_for_the_landing() {
    let scene = project();
    let run = finished(&scene, "Rearrange.", WORK);
    let commit = "echo mine > mine.txt; git add mine.txt; git commit -qm Mine";
    let switch = format!("git switch -qc other; {commit}");
    for (script, why, changed) in [
        (commit, "the branch moved to", "mine.txt"),
        (&switch, "switched to other", "mine.txt"),
        ("git switch -qc other", "switched to other", ""),
        ("git switch -q --detach", "HEAD was detached", ""),
        ("git reset -q HEAD^", "the branch moved to", ""),
        ("git reset -q --hard", "a.txt, gone.txt got reverted", ""),
        ("git stash -qu", "got reverted", ""),
    ] {
        let hooks = [("pre-commit", 1), ("pre-commit", 0), ("commit-msg", 0), ("commit-msg", 1)];
        for (options, (name, code)) in STRATEGIES.into_iter().cycle().zip(hooks) {
            let script = format!("{script}; git log -1 --format=%H%D > ../theirs");
            let ran = land_during(&run, options, name, &script, code).exits(1);
            let ran = ran.says(if code == 0 { why } else { "refused the commit" });
            assert_lacks(&ran.to_string(), &["Landed", "meanwhile"]);
            assert_eq!(git(&scene, "log -1 --format=%H%D"), scene.read("../theirs").trim());
            assert_eq!(git(&scene, "diff --name-only start HEAD"), changed, "{script}");
            assert_eq!(git(&scene, "status --porcelain"), "", "{script}");
            assert_eq!(git(&scene, "log --branches --grep Baton-Work"), "");
            start_over(&scene);
        }
    }
    assert_eq!(task_state(&scene), "open");
}

#[test]
fn what_the_person_stages_meanwhile_stays_staged_and_out_of_the_commit() {
    let scene = project();
    let run = finished(&scene, "Rearrange.", WORK);
    let stage = "echo mine > mine.txt; git add mine.txt";
    for options in STRATEGIES {
        land_during(&run, options, "pre-commit", stage, 1).exits(1);
        assert_eq!(git(&scene, "status --porcelain"), "A  mine.txt");
        start_over(&scene);

        let own_version = "echo mine > a.txt; git add a.txt";
        land_during(&run, options, "pre-commit", own_version, 0).exits(1).says("put back: a.txt");
        assert_eq!(git(&scene, "status --porcelain"), "M  a.txt");
        assert_eq!(scene.read("a.txt"), "mine\n");
        start_over(&scene);

        let ran = land_during(&run, options, "pre-commit", "git commit -qam Mine", 0);
        ran.exits(1).says("has not landed").says("not put back: a.txt, gone.txt");
        assert_eq!(git(&scene, "status --porcelain"), "");
        start_over(&scene);

        land_during(&run, options, "pre-commit", stage, 0).ok();
        assert_eq!(git(&scene, "status --porcelain"), "A  mine.txt");
        assert_eq!(git(&scene, "diff --name-only start HEAD"), "a.txt\ngone.txt\nnew.txt");
        start_over(&scene);
    }
}

#[test]
fn the_reported_commit_is_the_landings_own_whatever_the_hooks_do() {
    let scene = project();
    let run = finished(&scene, "Rearrange.", WORK);
    let land = || run.lk("land").args(["--squash", "--json"]);
    let once = |name, script: &str| hook(&scene, name, &format!("rm \"$0\"; {script}"));

    once("pre-commit", "git commit -qm Hook");
    land().run().exits(1).says("the branch moved");
    start_over(&scene);
    once("post-commit", "git reset -q --hard HEAD^");
    land().run().exits(1).says("taken it off the branch");
    let ran = land_during(&run, &["--branch", "other"], "commit-msg", "git branch other", 0);
    ran.exits(1).says("already exists");
    assert_eq!(git(&scene, "rev-parse other"), git(&scene, "rev-parse start"));
    assert_eq!(task_state(&scene), "open");
    start_over(&scene);

    once("post-commit", "git commit -q --allow-empty -m Later");
    assert_eq!(land().json()["commit"], git(&scene, "rev-parse HEAD^"));
    start_over(&scene);
    once("post-commit", "echo 2 > version; git add version; git commit -q --amend --no-edit");
    assert_eq!(land().json()["commit"], git(&scene, "rev-parse HEAD"));
    start_over(&scene);

    scene.write(".env", "KEY=1\n");
    scene.write("README.md", "mine\n");
    once("pre-commit", "echo tidy > a.txt; echo $GIT_AUTHOR_EMAIL > made.txt; git add -A");
    let landed = land().ok().says("your hooks changed these files").says("a.txt, made.txt").json();
    assert_eq!(landed["files"], baton_testkit::json!(["a.txt", "gone.txt", "made.txt", "new.txt"]));
    assert_eq!(git(&scene, "show HEAD:made.txt"), "person@example.invalid");
    assert_eq!(git(&scene, "status --porcelain"), " M README.md\n?? .env");
}

#[test]
fn of_two_landings_at_once_each_that_says_so_has_landed() {
    let scene = project();
    let runs =
        ["one", "two"].map(|name| (name, finished(&scene, "Add.", &format!("touch {name}"))));
    let landings = runs.each_ref().map(|(_, run)| run.lk("land").arg("--squash").spawn());
    for ((name, _), landing) in runs.iter().zip(landings) {
        let ran = landing.wait();
        let has_it = scene.git(["cat-file", "-e", &format!("main:{name}")]).run().code == 0;
        assert_eq!(ran.code == 0, has_it, "{ran}");
        assert!(has_it || ran.stderr.contains("another landing"), "{ran}");
    }
    assert_eq!(git(&scene, "status --porcelain"), "");
}
