//! However an engine or its launcher ends, nothing of the engine is left.

use baton_core::launch::{Exit, FloorLevel, FromLauncher, Launch, TerminalKind, ToLauncher};
use baton_keeper::launcher::{engine_is_open, kill_leftovers};
use baton_platform::spawn_detached;
use baton_testkit::{Running, Signal, wait_for, wait_until};

use super::fixture::{BACKGROUND_SLEEPS, Fixture, Keeper, LEVELS};

/// An engine with strays, which ends with code 3 when it reads a line.
fn busy(fixture: &Fixture, level: FloorLevel) -> (Running, Keeper) {
    let (launcher, mut keeper) = fixture.headless();
    keeper.launch(fixture.script(level, &format!("{BACKGROUND_SLEEPS}read; exit 3")));
    fixture.wait_for_sleeps(3);
    assert!(engine_is_open(&fixture.files));
    (launcher, keeper)
}

fn signal_engine(fixture: &Fixture, signal: Signal) {
    fixture.scene.processes_with("engine.sh").iter().for_each(|engine| engine.signal(signal));
}

fn check_ending(expected: Exit, end: impl Fn(&Fixture, &mut Running, &Keeper)) {
    let fixture = Fixture::new();
    for level in LEVELS {
        let (mut launcher, mut keeper) = busy(&fixture, level);
        end(&fixture, &mut launcher, &keeper);
        assert_eq!(keeper.exit(), expected, "{level:?}");
        assert_eq!(fixture.sleeps(), 0, "{level:?}");
        assert!(!engine_is_open(&fixture.files));
    }
}

#[test]
fn an_engine_that_ends_by_itself_leaves_nothing() {
    check_ending(Exit::Code(3), |_, launcher, _| launcher.send("go"));
}

#[test]
fn a_stopped_engine_leaves_nothing() {
    check_ending(Exit::Signal(15), |_, _, keeper| keeper.send(ToLauncher::Stop));
}

#[test]
fn a_killed_engine_leaves_nothing() {
    check_ending(Exit::Signal(9), |fixture, _, _| signal_engine(fixture, Signal::KILL));
}

#[test]
fn an_engine_gets_its_folder_environment_and_streams_and_no_other_descriptor() {
    let fixture = Fixture::new();
    for level in LEVELS {
        let (mut launcher, mut keeper) = fixture.headless();
        assert_eq!((&keeper.terminal_kind, keeper.running), (&TerminalKind::Headless, false));
        let script =
            "read line; echo $line $SECRET $PWD $(ls /proc/self/fd); echo err >&2; trap -p";
        let mut launch = fixture.script(level, script);
        launch.env.set("SECRET", "s3");
        keeper.launch(launch);
        launcher.send("hello");
        assert_eq!(keeper.exit(), Exit::Code(0));
        keeper.send(ToLauncher::Close { last_message: Some("for a terminal".into()) });
        let ran = launcher.wait().ok();
        // The fourth descriptor is that of `ls`, and `trap` would list an ignored signal.
        let workdir = fixture.workdir.display();
        assert_eq!(ran.stdout, format!("hello s3 {workdir} 0 1 2 3\n"));
        assert_eq!(ran.stderr, "err\n");
    }
}

#[test]
fn stop_gives_time_to_save_and_then_kills() {
    let fixture = Fixture::new();
    let (launcher, mut keeper) = fixture.headless();
    // Bash can leave a trap waiting for as long as `read` blocks.
    let script = "trap 'echo saved' TERM; echo up; while :; do read -t 0.05; done";
    keeper.launch(fixture.script(FloorLevel::Kernel, script));
    launcher.wait_for("up");
    keeper.send(ToLauncher::Stop);
    assert_eq!(keeper.exit(), Exit::Signal(9));
    launcher.wait_for("saved");
}

#[test]
fn the_keepers_death_ends_the_engine_and_the_launcher() {
    let fixture = Fixture::new();
    for level in LEVELS {
        let (mut launcher, keeper) = busy(&fixture, level);
        drop(keeper);
        wait_until("the launcher to exit", || !launcher.is_running());
        assert_eq!(fixture.scene.processes(), []);
    }
}

#[test]
fn sigterm_to_the_launcher_stops_the_engine_first() {
    let fixture = Fixture::new();
    let (mut launcher, mut keeper) = busy(&fixture, FloorLevel::Kernel);
    launcher.signal(Signal::TERM);
    assert_eq!(keeper.next(), Some(FromLauncher::Exited { exit: Exit::Signal(15), closed: true }));
    launcher.wait().ok();
}

#[test]
fn a_killed_launcher_takes_the_whole_tree_with_it() {
    let fixture = Fixture::new();
    for level in LEVELS {
        let (mut launcher, _keeper) = busy(&fixture, level);
        launcher.signal(Signal::KILL);
        wait_until("every process to end", || fixture.scene.processes().is_empty());
        assert!(!engine_is_open(&fixture.files));
    }
}

#[test]
fn a_launcher_killed_while_it_builds_the_sandbox_leaves_nothing() {
    let fixture = Fixture::new();
    for delay in 0..20 {
        let (mut launcher, keeper) = fixture.headless();
        keeper.send(ToLauncher::Launch(Box::new(fixture.script(FloorLevel::Kernel, "sleep 600"))));
        // Not a wait: it spreads the kills over the start.
        std::thread::sleep(std::time::Duration::from_millis(delay));
        launcher.signal(Signal::KILL);
        wait_until("the launcher to end", || !launcher.is_running());
        kill_leftovers(&fixture.files);
        // This returns only once nothing holds the launcher's output open.
        launcher.wait();
    }
}

#[test]
fn sweep_ends_what_is_left_when_launcher_and_warden_are_killed_and_nothing_else() {
    let fixture = Fixture::new();
    let (mut launcher, _keeper) = busy(&fixture, FloorLevel::Gate);
    let mut bystander =
        fixture.scene.command("cat").env("BATON_ENGINE_OF", "/other").stdin_open().spawn();
    kill_leftovers(&fixture.files);
    assert_eq!(fixture.sleeps(), 3, "an engine whose launcher lives is left alone");

    let warden = fixture.scene.processes_with("engine.sh")[0].ppid;
    launcher.signal(Signal::STOP);
    fixture.scene.sh(&format!("kill -9 {warden}")).ok();
    launcher.signal(Signal::KILL);
    wait_until("the launcher to end", || !launcher.is_running());
    wait_until("the engine to end", || fixture.scene.processes_with("engine.sh").is_empty());
    assert_eq!(fixture.sleeps(), 3);
    kill_leftovers(&fixture.files);
    assert_eq!(fixture.sleeps(), 0);
    assert!(bystander.is_running());
}

#[test]
fn one_engine_at_a_time_has_the_conversation() {
    let fixture = Fixture::new();
    let (_first, mut first) = busy(&fixture, FloorLevel::Gate);
    let (_second, mut second) = fixture.headless();
    let launch = Launch { program: "true".into(), ..fixture.script(FloorLevel::Gate, "") };
    assert_eq!(first.refusal(launch.clone()), "an engine is running already");
    assert_eq!(second.refusal(launch.clone()), "the conversation is open in another process");
    assert_eq!(fixture.sleeps(), 3);
    first.send(ToLauncher::Stop);
    first.exit();
    second.launch(launch);
    assert_eq!(second.exit(), Exit::Code(0));
}

#[test]
fn a_launch_that_fails_says_why_and_the_next_one_works() {
    let fixture = Fixture::new();
    let (_launcher, mut keeper) = fixture.headless();
    let good = fixture.script(FloorLevel::Kernel, "exit 0");
    let mut check = |launch: Launch, expected: &str| {
        let reason = keeper.refusal(launch);
        assert!(reason.contains(expected), "{reason}");
        assert!(!engine_is_open(&fixture.files));
    };
    check(Launch { program: "/no/engine".into(), ..good.clone() }, "start /no/engine: No such");
    check(Launch { cwd: "/no/folder".into(), ..good.clone() }, "enter /no/folder: No such");
    let mut impossible = good.clone();
    impossible.sandbox.as_mut().unwrap().read_only.push(fixture.workdir.join("README.md/under"));
    check(impossible, "bwrap: ");
    let mut bare = good.clone();
    bare.env.set("PATH", fixture.scene.path_without(&["bwrap"]));
    check(bare, "bubblewrap (`bwrap`) is not installed");
    keeper.launch(good);
    assert_eq!(keeper.exit(), Exit::Code(0));
}

#[test]
fn a_detached_process_leads_no_terminal_and_is_not_the_callers_child() {
    let fixture = Fixture::new();
    spawn_detached(&mut fixture.scene.command("sleep").arg("600").into_std()).unwrap();
    let process = wait_for("the process", || fixture.scene.processes_with("sleep 600").pop());
    assert_ne!(process.ppid, std::process::id());
    // The session is the fourth field after the name, and is 0 if it began in another pid namespace.
    let session = |pid: u32| {
        let stat = fixture.scene.read(format!("/proc/{pid}/stat"));
        stat.rsplit_once(") ").unwrap().1.split(' ').nth(3).unwrap().to_owned()
    };
    assert_ne!(session(process.pid), session(std::process::id()));
    let missing = spawn_detached(&mut fixture.scene.command("/no/program").into_std());
    assert_eq!(missing.unwrap_err().kind(), std::io::ErrorKind::NotFound);
}
