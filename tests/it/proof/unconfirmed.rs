//! Where there can be no copy, a pass completes the run and says why it is not confirmed.

use baton_testkit::{Scene, bash};

use super::support::{folders, level, log, start};

#[test]
fn in_a_plain_folder() {
    let scene = Scene::builder().plain().build();
    scene.model.script([bash("echo x > done.txt")]);

    let run = start(&scene, "test -s done.txt");

    assert_eq!(level(&run), "unconfirmed");
    run.lk("wait").ok().says("unconfirmed").says("plain folder");
}

#[test]
fn when_the_config_turns_confirming_off() {
    let scene = Scene::builder().file(".loopkeep/config.yaml", "until: { confirm: off }\n").build();
    scene.model.script([bash("echo x > done.txt")]);

    let run = start(&scene, &format!("{}; test -s done.txt", log("check")));

    assert_eq!(level(&run), "unconfirmed");
    assert_eq!(folders(&scene, "check"), [run.field("workdir"), run.field("workdir")]);
    run.lk("wait").ok().says("until.confirm");
    run.lk("check").run().exits(1).says("until.confirm");
}

#[test]
fn when_the_check_needs_a_prepared_folder_that_no_setup_makes() {
    let scene = Scene::builder()
        .file(".gitignore", "build/\n")
        .file(
            "configure",
            "mkdir -p build; echo 'all: ; grep -q right ../answer.txt' > build/Makefile\n",
        )
        .file("answer.txt", "wrong\n")
        .build();
    let work = || bash("sh configure && echo right > answer.txt");
    scene.model.script([work()]);

    let run = start(&scene, "make -C build");

    assert_eq!(level(&run), "unconfirmed");
    assert_eq!(scene.model.requests().len(), 2);
    run.lk("wait").ok().says("`setup`");
    scene.configure("setup: sh configure\n");
    scene.model.script([work()]);
    assert_eq!(level(&start(&scene, "make -C build")), "confirmed");
}

#[test]
fn when_a_program_in_a_lent_virtual_environment_was_edited() {
    let scene = Scene::builder()
        .file(".gitignore", ".venv/\n")
        .file("edit.sh", "ln -sf /bin/true .venv/bin/python\n")
        .build();
    let install = "python3 -m venv --without-pip .venv && \
        mkdir .venv/lib/a-1.dist-info && touch .venv/lib/a-1.dist-info/RECORD && echo x > done.txt";
    let check = ".venv/bin/python -c 'open(\"done.txt\")'";
    scene.model.script([bash(install)]);
    assert_eq!(level(&start(&scene, check)), "confirmed");

    scene.model.script([bash(install), bash("sh edit.sh")]);
    let run = start(&scene, check);

    assert_eq!(level(&run), "unconfirmed");
    run.lk("show").ok().says(".venv/bin/python, which was edited after its install");
}
