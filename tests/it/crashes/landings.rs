//! A landing that is killed at a chosen step.

use std::os::unix::process::CommandExt;

use baton_testkit::{Scene, wait_until};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::landing::support::{finished, git, hook, person};

/// Invariant: the person's things are theirs.
#[test]
fn the_next_landing_undoes_or_finishes_one_that_was_killed() {
    let scene = person(Scene::builder().file("a.txt", "one\n").file("gone/b.txt", "two\n"));
    let run = finished(&scene, "Rearrange.", "echo run > a.txt; rm -r gone; echo run > new.txt");
    git(&scene, "tag start");
    let kill_in = |name: &str, step: &str| {
        git(&scene, "reset --hard start");
        scene.write("README.md", "mine\n");
        let wait = format!("[ \"$1\" = '{step}' ] || exit 0; rm \"$0\"; touch ../{name}{step}");
        hook(&scene, name, &format!("{wait}; sleep 600"));
        let mut landing = run.lk("land").into_std().process_group(0).spawn().unwrap();
        wait_until("the hook", || scene.exists(format!("../{name}{step}")));
        kill_process_group(Pid::from_child(&landing), Signal::KILL).unwrap();
        landing.wait().unwrap();
    };

    for (name, step, said) in [
        ("pre-commit", "", "is now undone"),
        ("reference-transaction", "committed", "is now finished"),
        ("post-commit", "", "has all of this work already"),
    ] {
        kill_in(name, step);
        run.lk("land").ok().says(said);
        assert_eq!(git(&scene, "rev-list --count --first-parent start..main"), "1");
        assert_eq!(git(&scene, "status --porcelain"), " M README.md");
        assert_eq!(scene.sh("ls .git | grep -E 'baton|lock|MERGE'").run().stdout, "");
    }

    kill_in("pre-merge-commit", "");
    scene.write("a.txt", "edited since\n");
    run.lk("land").run().exits(1).says("is now undone").says("would overwrite");
    assert_eq!(git(&scene, "status --porcelain"), " M README.md\n M a.txt");
    assert_eq!(scene.read("a.txt"), "edited since\n");
}
