//! Opening panes in zellij.

use baton_core::launch::Multiplexer::Zellij;
use baton_core::launch::{Exit, FloorLevel, FromLauncher, ToLauncher};
use baton_keeper::pane::{self, PaneLocation};
use baton_testkit::wait_until;

use super::rig::{PLACE, Rig};

fn rig() -> Rig {
    let rig = Rig::new();
    rig.scene.link_zellij();
    let config = "on_force_close \"quit\"\n";
    rig.scene.write(rig.scene.home().join(".config/zellij/config.kdl"), config);
    rig
}

#[test]
fn a_pane_opened_with_nobody_attached_is_there_for_the_person_and_closes() {
    let rig = rig();
    let place = PaneLocation { space: "-my é #1;", tab: "-a \"b\" $c", name: "-fix it;", ..PLACE };
    let directions = rig.open(Zellij, &place, &rig.env()).unwrap().directions.unwrap();
    let mut keeper = rig.accept();
    assert_eq!(keeper.pane().multiplexer, Zellij);
    let script = "echo pane=$ZELLIJ_PANE_ID.; read line; echo got $line; read";
    keeper.launch(rig.script(FloorLevel::Kernel, script));
    for process in rig.scene.processes_with("--server") {
        assert!(!rig.scene.read(format!("/proc/{}/environ", process.pid)).contains("ANTHROPIC"));
    }

    let person = rig.scene.terminal(["sh", "-c", &directions]);
    person.wait_for("-fix it;");
    person.wait_for(&format!("pane={}.", keeper.pane().id));
    // Zellij may give a new client the focus of the tab's shell, which is on the left.
    person.keys(["C-p"]);
    person.wait_for("Close");
    person.keys(["l", "Enter"]);
    person.wait_for_screen("the normal mode", |screen| !screen.contains("Close"));
    person.keys(["hello", "Enter"]);
    person.wait_for("got hello");
    keeper.send(ToLauncher::Close { farewell: None });
    keeper.exit();
    person.wait_for_screen("the pane gone", |screen| !screen.contains("-fix it;"));

    let mut inside = rig.env();
    inside.set("ZELLIJ_SESSION_NAME", "_-my é #1;");
    assert_eq!(rig.open(Zellij, &place, &inside).unwrap().directions, None);
    let mut keeper = rig.accept();
    keeper.launch(rig.script(FloorLevel::Kernel, script));
    person.wait_for("pane=");
    person.keys(["C-p"]);
    person.wait_for("Close");
    person.keys(["x"]);
    assert_eq!(keeper.next(), Some(FromLauncher::Exited { exit: Exit::Signal(1), closed: true }));
}

#[test]
fn opens_at_once_share_one_session_and_a_full_tab_gets_a_new_one() {
    let rig = rig();
    let (argv, env) = (rig.argv(Some(Zellij)), rig.env());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| pane::open(Zellij, &PLACE, &argv, &env).unwrap());
        }
    });
    let _keepers = [(); 4].map(|()| rig.accept());
    wait_until("four panes in two tabs", || {
        let dump = rig.scene.command("zellij").args(["-s", "loopkeep", "action", "dump-layout"]);
        let layout = dump.run().stdout;
        let tabs = layout.split("tab name=\"automation").skip(1);
        tabs.map(|tab| tab.matches("__launch").count()).eq([3, 1])
    });
}
