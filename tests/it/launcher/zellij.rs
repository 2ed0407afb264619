//! Opening panes in zellij.

use baton_core::launch::Multiplexer::Zellij;
use baton_core::launch::{Exit, FloorLevel, FromLauncher, ToLauncher};
use baton_keeper::pane::{self, PaneLocation};
use baton_testkit::wait_until;

use super::fixture::{Fixture, LOCATION};

fn fixture() -> Fixture {
    let fixture = Fixture::new();
    fixture.scene.link_zellij();
    let config = "on_force_close \"quit\"\n";
    fixture.scene.write(fixture.scene.home().join(".config/zellij/config.kdl"), config);
    fixture
}

#[test]
fn a_pane_opened_with_nobody_attached_is_there_for_the_person_and_closes() {
    let fixture = fixture();
    let place =
        PaneLocation { space: "-my é #1;", tab: "-a \"b\" $c", name: "-fix it;", ..LOCATION };
    let directions = fixture.open(Zellij, &place, &fixture.env()).unwrap().directions.unwrap();
    let mut keeper = fixture.accept();
    assert_eq!(keeper.pane().multiplexer, Zellij);
    let script = "echo pane=$ZELLIJ_PANE_ID.; read line; echo got $line; read";
    keeper.launch(fixture.script(FloorLevel::Kernel, script));
    for process in fixture.scene.processes_with("--server") {
        assert!(
            !fixture.scene.read(format!("/proc/{}/environ", process.pid)).contains("ANTHROPIC")
        );
    }

    let person = fixture.scene.terminal(["sh", "-c", &directions]);
    person.wait_for("-fix it;");
    person.wait_for(&format!("pane={}.", keeper.pane().id));
    // Zellij may give a new client the focus of the tab's shell, which is on the left.
    person.keys(["C-p"]);
    person.wait_for("Close");
    person.keys(["l", "Enter"]);
    person.wait_for_screen("the normal mode", |screen| !screen.contains("Close"));
    person.keys(["hello", "Enter"]);
    person.wait_for("got hello");
    keeper.send(ToLauncher::Close { last_message: None });
    keeper.exit();
    person.wait_for_screen("the pane gone", |screen| !screen.contains("-fix it;"));

    let mut inside = fixture.env();
    inside.set("ZELLIJ_SESSION_NAME", "_-my é #1;");
    assert_eq!(fixture.open(Zellij, &place, &inside).unwrap().directions, None);
    let mut keeper = fixture.accept();
    keeper.launch(fixture.script(FloorLevel::Kernel, script));
    person.wait_for("pane=");
    person.keys(["C-p"]);
    person.wait_for("Close");
    person.keys(["x"]);
    assert_eq!(keeper.next(), Some(FromLauncher::Exited { exit: Exit::Signal(1), closed: true }));
}

#[test]
fn opens_at_once_share_one_session_and_a_full_tab_gets_a_new_one() {
    let fixture = fixture();
    let (argv, env) = (fixture.argv(Some(Zellij)), fixture.env());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| pane::open(Zellij, &LOCATION, &argv, &env).unwrap());
        }
    });
    let _keepers = [(); 4].map(|()| fixture.accept());
    wait_until("four panes in two tabs", || {
        let dump =
            fixture.scene.command("zellij").args(["-s", "loopkeep", "action", "dump-layout"]);
        let layout = dump.run().stdout;
        let tabs = layout.split("tab name=\"automation").skip(1);
        tabs.map(|tab| tab.matches("__launch").count()).eq([3, 1])
    });
}
