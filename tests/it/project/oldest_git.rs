//! The main story on the oldest git. `scripts/test --oldest-git` runs any other test on it.

use baton_testkit::{Scene, bash, text, tools};

use crate::landing::support::{finished, git, hook, person};
use crate::runs::support::{Run, assert_has};

#[test]
fn runs_are_compared_updated_landed_in_each_way_and_cleaned() {
    let scene = person(Scene::builder().file("list.txt", "start\n"));
    scene.link("git", tools::oldest_git());
    scene.sh("git version").ok().says("2.34");
    scene.lk(["doctor"]).ok();
    hook(&scene, "commit-msg", "echo Hooked: yes >> \"$1\"");
    scene.model.script([bash("echo apple >> list.txt"), text("Done.")]);
    let merged = Run::start_with(&scene, "Add apple.", &["--until", "grep -q apple list.txt"]);
    merged.completes();
    let squashed = finished(&scene, "Add pear.", "echo pear >> list.txt");
    let branched = finished(&scene, "Add a file.", "echo new > new.txt");

    merged.lk("diff").ok().says("+apple");
    merged.lk("land").ok();
    assert_has(&git(&scene, "log -1 --format=%B"), &["Hooked: yes"]);
    squashed.lk("land").arg("--squash").run().exits(1).says("list.txt").says("lk update");
    scene.model.script([bash("sed -i '/^[<=>]/d' list.txt"), text("Done.")]);
    squashed.lk("update").ok().says("1 file in conflict");
    hook(&scene, "pre-commit", "echo Not today; exit 1");
    squashed.lk("land").arg("--squash").run().exits(1).says("Not today");
    hook(&scene, "pre-commit", "true");
    squashed.lk("land").arg("--squash").ok();
    branched.lk("land").args(["--branch", "topic"]).ok();

    assert_eq!(scene.read("list.txt"), "start\npear\napple\n");
    assert_eq!(git(&scene, "show topic:new.txt"), "new");
    scene.lk(["clean"]).ok().says("in 3 worktrees");
}
