//! An update whose keeper is killed at a chosen step of the merge.

use baton_testkit::{Engine, Scene, Signal, bash, wait_until};

use crate::landing::support::{git, person};
use crate::runs::support::{Run, assert_lacks};

/// Invariant: record, then act.
fn an_update_whose_keeper_dies_in_or_after_the_merge_is_made_and_checked_once(engine: Engine) {
    for step in ["half", "whole"] {
        let scene =
            person(Scene::builder().engine(engine).file("a.txt", "old\n").file("z.txt", "old\n"));
        scene.model.script([bash("echo x > done.txt")]);
        let run = Run::start_with(&scene, "Go.", &["--until", "test -e done.txt"]);
        run.completes();
        run.leaves_no_process();
        scene.sh("for f in a m z; do echo new > $f.txt; done").ok();
        scene.commit("Move on");
        // Git removes a file before it writes the new one, and holds the index's lock throughout.
        let real = baton_testkit::tools::system("git");
        let work = match step {
            "half" => format!(
                "cd {:?}; echo new > a.txt; echo ne > m.txt; rm z.txt; \
                 touch \"$({real:?} rev-parse --git-dir)/index.lock\"",
                run.path("")
            ),
            _ => format!("{real:?} \"$@\""),
        };
        let (reached, wrapper) = (scene.root().join("reached"), scene.root().join("slow-git"));
        let script = format!(
            "#!/bin/sh\ncase \"$*\" in *' merge --quiet'*) [ -e {reached:?} ] || {{ {work}; \
             touch {reached:?}; exec sleep 86409; }};; esac\nexec {real:?} \"$@\"\n"
        );
        scene.write_executable(&wrapper, &script);
        scene.link("git", &wrapper);

        let updating = run.lk("update").spawn();
        wait_until("the merge", || reached.exists());
        run.keeper().signal(Signal::KILL);
        scene.processes_with("sleep 86409").iter().for_each(|git| git.signal(Signal::KILL));
        updating.wait().exits(1);

        wait_until("the update", || run.events("base.merged").len() == 1);
        run.completes();
        assert_eq!(run.git(&["diff", "--name-only", "main", "HEAD"]), "done.txt", "{step}");
        assert_eq!(run.git(&["status", "--porcelain"]), "");
        assert_lacks(&run.subjects().join("\n"), &["after run_000001 ended", "before an update"]);
        assert_eq!(run.show()["proof"]["current"], true, "{step}");
        run.lk("land").ok();
        assert_eq!(git(&scene, "show HEAD:z.txt"), "new");
    }
}
crate::on_both_engines!(an_update_whose_keeper_dies_in_or_after_the_merge_is_made_and_checked_once);
