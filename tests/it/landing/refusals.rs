//! `lk land`, where it changes nothing.

use std::os::unix::process::CommandExt;

use baton_testkit::{Scene, wait_until};
use rustix::process::{Pid, Signal, kill_process_group};

use super::support::{checkout_state, finished, git, hook, message, person};
use crate::runs::until::task_state;

/// Invariant: the person's things are theirs.
#[test]
fn whatever_stops_a_landing_changes_nothing() {
    let scene = person(Scene::builder().file("a.txt", "one\n").file("gone/b.txt", "two\n"));
    let work = "echo run > a.txt; rm -r gone; mkdir -p new/deep; echo run > new/deep/c.txt";
    let run = finished(&scene, "Rearrange.", work);
    let refused = |parts: &[&str]| {
        let before = checkout_state(&scene);
        for options in [&[][..], &["--squash"]] {
            let ran = run.lk("land").args(options).run().exits(1);
            parts.iter().fold(ran, |ran, part| ran.says(part));
            assert_eq!(checkout_state(&scene), before);
        }
    };
    let reset = || scene.sh("git reset -q --hard; git clean -qfdx").ok();

    scene.write("a.txt", "mine\n");
    refused(&["would overwrite", "a.txt", "git stash"]);
    reset();
    scene.write(".git/info/exclude", "new\n");
    for ignored in ["new", "new/deep/c.txt", "new/deep/c.txt/inner"] {
        scene.write(ignored, "mine\n");
        refused(&["would overwrite", ignored]);
        reset();
    }
    scene.write("README.md", "mine\n");
    git(&scene, "add README.md");
    refused(&["staged", "README.md"]);
    git(&scene, "restore --staged :/");

    hook(&scene, "pre-commit", "echo tidy > a.txt; git add -u; echo 'a.txt was untidy'; exit 1");
    refused(&["refused the commit", "a.txt was untidy", "meanwhile are in the commit"]);
    let kept = git(&scene, "for-each-ref --count=1 --format=%(refname) refs/baton/kept/landing");
    assert_eq!(git(&scene, &format!("show {kept}:a.txt")), "tidy");
    hook(&scene, "pre-commit", "");
    hook(&scene, "commit-msg", "grep -q ^fix: \"$1\"");
    refused(&["refused the commit", "--message"]);
    run.lk("land").args(["--branch", "pr"]).run().exits(1).says("refused the commit");
    hook(&scene, "commit-msg", "");
    git(&scene, "config commit.gpgSign true");
    git(&scene, "config gpg.program false");
    refused(&["failed to sign"]);
    git(&scene, "config commit.gpgSign false");

    hook(&scene, "pre-commit", "touch ../started; sleep 600");
    let before = checkout_state(&scene);
    let mut landing = run.lk("land").into_std().process_group(0).spawn().unwrap();
    wait_until("the hook", || scene.exists("../started"));
    run.lk("land").run().exits(1).says("another landing");
    kill_process_group(Pid::from_child(&landing), Signal::INT).unwrap();
    assert_eq!(landing.wait().unwrap().code(), Some(1));
    assert_eq!(checkout_state(&scene), before);
    hook(&scene, "pre-commit", "");

    git(&scene, "switch --detach");
    refused(&["HEAD is detached"]);
    git(&scene, "switch main");
    run.lk("land").cwd(run.path("")).run().exits(1).says("itself");
    scene.write("a.txt", "mine\n");
    scene.commit("Conflict");
    refused(&["conflicts with this branch in a.txt", "`lk update run_000001`"]);
    assert_eq!(task_state(&scene), "open");

    git(&scene, "reset --hard HEAD^");
    run.lk("land").args(["--squash", "--message", "fix: rearrange"]).ok();
    assert_eq!(message(&scene), "fix: rearrange");
}
