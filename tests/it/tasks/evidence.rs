//! `memprove run`, and verdicts on real working copies.

use super::*;

#[test]
fn a_fact_follows_the_content_and_not_head() {
    let scene = begun();
    scene.write("api/lib.rs", "two\n");
    by(&scene, "a", "run -- sh suite.sh").ok().says("r1「sh suite.sh」3 tests passed");
    by(&scene, "a", "checkpoint create --fact works --evidence r1").ok();
    scene.commit("what was tested");
    assert_eq!(verdicts(&scene), ["verified"]);

    scene.write("api/lib.rs", "three\n");
    by(&scene, "b", "pack").ok().says("[stale]「works」").says("changed since r1:「api/lib.rs」");
    scene.write("api/lib.rs", "two\n");
    assert_eq!(verdicts(&scene), ["verified"]);
}

#[test]
fn reaffirming_needs_the_same_command_to_pass_again() {
    let scene = with_fact();
    scene.write("counts", "2 0 0\n");
    by(&scene, "a", "run -- true").ok().says("with no test count");
    by(&scene, "a", "checkpoint create --reaffirm 1")
        .run()
        .exits(1)
        .says("has not passed on the present content");
    by(&scene, "a", "checkpoint create --reaffirm-all").ok().says("Not reaffirmed: #1");
    by(&scene, "a", "checkpoint create --reaffirm 1 --evidence r1").run().exits(1);

    by(&scene, "a", "run -- sh suite.sh").ok();
    by(&scene, "a", "checkpoint create --reaffirm-all").ok();
    by(&scene, "b", "pack")
        .ok()
        .says("[verified]「works」")
        .says("the test count fell from 3 to 2");
}

#[test]
fn what_proves_nothing_carries_no_fact() {
    let scene = begun();
    let check = |counts: &str, line: &str, code, why: &str| {
        scene.write("counts", counts);
        by(&scene, "a", "run -- sh -c").arg(line).run().exits(code).says(why);
        by(&scene, "a", "checkpoint create --open kept --fact works --evidence last")
            .run()
            .exits(1)
            .says(why);
    };
    check("0 0 0\n", "sh suite.sh", 0, "it ran no tests");
    check("0 0 2\n", "sh suite.sh", 0, "it skipped every test");
    check("2 1 0\n", "sh suite.sh", 0, "its summary counts failures");
    check("3 0 0\n", "sh suite.sh; exit 7", 7, "exit code 7");
    check("3 0 0\n", "kill -9 $$", 137, "signal 9");
    check(
        "3 0 0\n",
        "sh suite.sh; echo x >> api/lib.rs",
        0,
        "files changed while it ran:「api/lib.rs」",
    );
    assert!(verdicts(&scene).is_empty(), "a refused checkpoint records nothing");
}

#[test]
fn files_that_the_command_creates_do_not_spoil_it() {
    let scene = begun();
    for _ in 0..2 {
        by(&scene, "a", "run -- sh -c").arg("sh suite.sh; echo line >> test.log").ok();
        by(&scene, "a", "checkpoint create --fact works --evidence last").ok().says("[verified]");
    }
}

#[test]
fn a_later_failure_on_the_same_content_overrules_a_pass() {
    let scene = begun();
    let flaky = |exit| {
        by(&scene, "a", "run -- sh -c").arg("sh suite.sh; exit $CODE").env("CODE", exit).run()
    };
    flaky("0").ok();
    by(&scene, "a", "checkpoint create --fact works --evidence last").ok();
    flaky("1").exits(1);
    by(&scene, "b", "pack").ok().says("[unconfirmed]「works」").says("overruled by r2");
    by(&scene, "a", "task complete").run().exits(1);
}

#[test]
fn a_scope_ignores_edits_elsewhere_and_cannot_complete_a_task() {
    let scene = begun();
    by(&scene, "a", "run --scope . -- true").cwd("api").ok();
    by(&scene, "a", "run --scope api -- sh suite.sh").ok();
    by(&scene, "a", "checkpoint create --fact one --evidence r1 --fact two --evidence r2").ok();
    by(&scene, "a", "task complete").run().exits(1).says("--scope");
    scene.write("README.md", "edited\n");
    by(&scene, "b", "pack").ok().says("r1「true」in「api」scope「api」");
    assert_eq!(verdicts(&scene), ["verified", "verified"]);
    scene.write("api/new.rs", "");
    assert_eq!(verdicts(&scene), ["stale", "stale"]);
    by(&scene, "a", "run --scope counts -- sh suite.sh").ok();
    by(&scene, "a", "checkpoint create --reaffirm 2").run().exits(1);
    by(&scene, "a", "run -- sh suite.sh").ok();
    by(&scene, "b", "pack").ok().says("r4 passed on the present content");
    by(&scene, "a", "checkpoint create --reaffirm 2").ok().says("[verified]");
    for scope in ["missing", ".."] {
        by(&scene, "a", &format!("run --scope {scope} -- true")).run().exits(125);
    }
}

#[test]
fn completing_needs_tests_or_the_tasks_own_check_on_the_present_content() {
    let scene = begun();
    by(&scene, "a", "run -- true").ok();
    by(&scene, "a", "task complete").run().exits(1).says("needs passed tests");
    by(&scene, "a", "run -- sh suite.sh").ok();
    scene.write("new.rs", "");
    by(&scene, "a", "task complete").run().exits(1).says("files changed since r2");
    by(&scene, "a", "run -- sh suite.sh").ok();
    by(&scene, "a", "task complete").ok();
    by(&scene, "a", "end").ok();
    by(&scene, "a", "pack").ok().says("(completed on r3)");

    by(&scene, "a", "begin --new-task Docs --check").arg("test -f new.rs").ok();
    by(&scene, "a", "run -- test -f new.rs").ok();
    assert_eq!(by(&scene, "a", "task complete --json").json()["state"], "completed");
}

#[test]
fn run_passes_output_through_and_marks_the_command() {
    let scene = begun();
    let ran =
        by(&scene, "a", "run sh -c").arg("echo marked=$MEMPROVE_RUN; cat").stdin("typed\n").ok();
    assert_eq!(ran.stdout, "marked=1\ntyped\n");
    by(&scene, "b", "evidence r1").ok().says("| marked=1");
    assert_eq!(
        by(&scene, "b", "evidence r1 --json").json()["outcome"]["tail"].as_str().unwrap().trim(),
        "marked=1\ntyped"
    );
    by(&scene, "a", "run -- no-such-program").run().exits(125).says("could not start");
    by(&scene, "b", "run -- touch ran").run().exits(125).says("memprove begin --task 1");
    assert!(!scene.exists("ran"));
}

#[test]
fn a_plain_folder_has_verdicts_too_also_from_a_subfolder() {
    let scene = Scene::builder().plain().file("src/a.txt", "one").build();
    by(&scene, "a", "begin --new-task Notes").ok();
    by(&scene, "a", "run -- true").cwd("src").ok();
    by(&scene, "a", "checkpoint create --fact works --evidence last").ok().says("[verified]");
    scene.write("README.md", "edited");
    by(&scene, "b", "pack").cwd("src").ok().says("changed since r1:「README.md」");
}

#[test]
fn an_edit_inside_a_submodule_makes_a_fact_stale() {
    let (scene, library) = (begun(), project());
    let add = ["-c", "protocol.file.allow=always", "submodule", "--quiet", "add"];
    scene.git(add).arg(library.project()).arg("vendor").ok();
    by(&scene, "a", "run -- sh suite.sh").ok();
    by(&scene, "a", "checkpoint create --fact works --evidence last").ok();

    scene.write("vendor/api/lib.rs", "two\n");
    by(&scene, "b", "pack").ok().says("[stale]「works」").says("changed since r1:「vendor");
    scene.write("vendor/api/lib.rs", "one\n");
    assert_eq!(verdicts(&scene), ["verified"]);
}
