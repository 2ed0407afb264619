//! `BATON_RUN`, `BATON_PROJECT` and `BATON_PORT`.

use std::collections::BTreeSet;

use baton_testkit::{Scene, bash, text};

use crate::proof::support::{level, logged, start};

fn note(who: &str) -> String {
    format!("note {who}")
}

fn install_note(scene: &Scene) {
    let script = "#!/bin/sh\necho $1 $BATON_RUN $BATON_PROJECT $BATON_PORT >> $HOME/log\n";
    scene.write_executable(scene.bin().join("note"), script);
}

#[test]
fn all_of_a_run_has_the_same_also_after_a_resume_and_in_a_take_over() {
    let scene = Scene::builder().env("BATON_PORT", "1").build();
    install_note(&scene);
    scene.configure(&format!("setup: {}\nteardown: {}\n", note("setup"), note("teardown")));
    scene.model.script([bash(note("agent") + "; touch done"), text("Done.")]);
    let run = start(&scene, &(note("check") + "; test -e done"));
    assert_eq!(level(&run), "confirmed");
    run.leaves_no_process();
    scene.model.script([bash(note("resumed")), text("Done.")]);
    run.lk("resume").args(["-p", "More."]).ok();
    run.completes();
    let pane = run.take_over();
    scene.model.script([bash(note("person")), text("Noted.")]);
    pane.type_line("Note it.");
    pane.answer_dialog("Do you want to proceed?", "Enter");
    baton_testkit::wait_until("the note", || {
        scene.read(scene.home().join("log")).contains("person")
    });

    let (who, values): (BTreeSet<_>, BTreeSet<_>) = logged(&scene).into_iter().unzip();
    assert_eq!(Vec::from_iter(who), ["agent", "check", "person", "resumed", "setup", "teardown"]);
    let [values] = &Vec::from_iter(values)[..] else { panic!("{:?}", logged(&scene)) };
    let port = values.strip_prefix(&format!("{} {} ", run.id, scene.project().display())).unwrap();
    assert!((20_000..30_000).contains(&port.parse::<u16>().unwrap()));
}

#[test]
fn runs_that_start_together_in_several_projects_have_ten_ports_each() {
    let scene = Scene::new();
    scene.sh("git clone -q . ../other").ok();
    install_note(&scene);
    scene.configure(&format!("setup: {}\n", note("setup")));

    let runs = [".", "../other", ".", "../other"]
        .map(|folder| scene.lk(["run", "-p", "Go."]).cwd(scene.path(folder)).spawn());
    runs.into_iter().for_each(|run| drop(run.wait().ok()));

    let first = |line: &str| line.rsplit(' ').next().unwrap().parse::<u16>().unwrap();
    let ports = logged(&scene).into_iter().flat_map(|(_, line)| first(&line)..first(&line) + 10);
    assert_eq!(ports.collect::<BTreeSet<_>>().len(), 40);
}
