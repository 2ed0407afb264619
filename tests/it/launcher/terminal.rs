//! A launcher in the person's terminal.

use baton_core::launch::{Exit, FloorLevel, FromLauncher, Launch, ToLauncher};
use baton_testkit::{Signal, Terminal, wait_until};

use super::fixture::{BACKGROUND_SLEEPS, Fixture, Keeper, LEVELS};

const ECHOES: &str = "echo up; while read line; do echo \"got $line\"; done";

fn offer(terminal: &Terminal, keeper: &Keeper) {
    keeper.send(ToLauncher::OfferHandBack { notice: "You left \x1b[2J it.".into() });
    terminal.wait_for("You left \\u{1b}[2J it. Hand the run back to the agent now? [Y/n]");
}

#[test]
fn the_engine_gets_the_runs_environment_and_this_terminals_description() {
    let fixture = Fixture::new();
    let (pane, mut keeper) = fixture.in_pane();
    assert_eq!(keeper.pane().id, pane.id());
    let script = "echo \"$SECRET $TMUX_PANE [$COLUMNS_OF$ZELLIJ] $TERM.\"; read";
    let mut launch = fixture.script(FloorLevel::Kernel, script);
    for (name, value) in [("SECRET", "s3"), ("TMUX_PANE", "%99"), ("ZELLIJ", "0"), ("TERM", "old")]
    {
        launch.env.set(name, value);
    }
    keeper.launch(Launch { banner: Some("Yours now.\x07".into()), ..launch });
    let term = fixture.scene.tmux(["show", "-gv", "default-terminal"]).ok().stdout;
    pane.wait_for(&format!("Yours now.\\u{{7}} s3 {} [] {}.", pane.id(), term.trim()));
}

#[test]
fn ctrl_c_resizing_and_ctrl_z_reach_the_engine_and_wedge_nothing() {
    let fixture = Fixture::new();
    let script = "trap 'echo interrupted' INT; trap 'stty size' WINCH; echo up
        while :; do read -t 0.1 line || continue; [ $line = stop ] && kill -STOP $$; echo got $line; done";
    for level in LEVELS {
        for (terminal, mut keeper) in [fixture.in_pane(), fixture.in_shell()] {
            keeper.launch(fixture.script(level, script));
            terminal.wait_for("up");
            terminal.keys(["C-c"]);
            terminal.wait_for("interrupted");
            terminal.resize(111, 33);
            terminal.wait_for("33 111");
            terminal.keys(["C-z", "one", "Enter"]);
            terminal.wait_for("got one");
            terminal.keys(["stop", "Enter"]);
            terminal.wait_for("got stop");
            keeper.send(ToLauncher::Stop);
            assert_eq!(keeper.exit(), Exit::Signal(15));
        }
    }
}

#[test]
fn a_closed_pane_is_passed_on_and_leaves_nothing() {
    let fixture = Fixture::new();
    let script = format!("trap 'echo > hung-up; exit 129' HUP\n{BACKGROUND_SLEEPS}wait");
    for level in LEVELS {
        for (terminal, mut keeper) in [fixture.in_pane(), fixture.in_shell()] {
            keeper.launch(fixture.script(level, &script));
            fixture.wait_for_sleeps(3);
            terminal.kill();
            let exited = FromLauncher::Exited { exit: Exit::Code(129), closed: true };
            assert_eq!(keeper.next(), Some(exited));
            assert_eq!(fixture.sleeps(), 0);
            std::fs::remove_file(fixture.workdir.join("hung-up")).unwrap();
            assert_eq!(keeper.next(), None);
        }
    }
}

#[test]
fn the_terminal_is_restored_after_a_killed_engine() {
    let fixture = Fixture::new();
    let (pane, mut keeper) = fixture.in_pane();
    let ask = |format| fixture.scene.tmux(["display", "-p", "-t", pane.id(), format]).ok().stdout;
    let tty = ask("#{pane_tty}");
    let modes = || {
        let flags = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}";
        (ask(flags), fixture.scene.command("stty").args(["-g", "-F", tty.trim()]).ok().stdout)
    };
    let before = modes();
    let script = r"stty raw -echo; printf '\e[?1049h\e[?25l\e[?1003h\e[?1h\e[?2004hfull'; read";
    for level in LEVELS {
        keeper.launch(Launch { banner: Some("above".into()), ..fixture.script(level, script) });
        pane.wait_for("full");
        assert_ne!(modes(), before);
        fixture.scene.processes_with("engine.sh")[0].signal(Signal::KILL);
        assert_eq!(keeper.exit(), Exit::Signal(9));
        wait_until("the modes to be as before", || modes() == before);
    }
    offer(&pane, &keeper);
    pane.keys(["Enter"]);
    fixture.scene.tmux(["set-buffer", "pasted", ";", "paste-buffer", "-p", "-t", pane.id()]).ok();
    pane.keys(["Enter"]);
    assert_eq!(keeper.next(), Some(FromLauncher::HandBack { summary: Some("pasted".into()) }));
    assert!(pane.screen().starts_with("above\nabove\n\nYou left"), "{}", pane.screen());
}

#[test]
fn a_key_that_is_not_sent_yet_is_reported_and_output_is_not() {
    let fixture = Fixture::new();
    let (pane, mut keeper) = fixture.in_pane();
    keeper.launch(fixture.script(FloorLevel::Kernel, "seq 20000"));
    let exited = FromLauncher::Exited { exit: Exit::Code(0), closed: false };
    assert_eq!(keeper.next_or_typed(), Some(exited));
    keeper.launch(fixture.script(FloorLevel::Kernel, "stty raw; echo up; cat"));
    pane.wait_for("up");
    for _ in 0..2 {
        pane.keys(["a"]);
        assert_eq!(keeper.next_or_typed(), Some(FromLauncher::Typed));
    }
}

#[test]
fn an_accepted_offer_carries_the_summary_and_type_ahead_does_not_answer_it() {
    let fixture = Fixture::new();
    let (shell, mut keeper) = fixture.in_shell();
    shell.type_line("n");
    offer(&shell, &keeper);
    shell.keys(["what?", "Enter", "Y", "Enter"]);
    shell.wait_for("Enter for none:");
    shell.type_line(" fixed the é parser ");
    let summary = Some("fixed the é parser".into());
    assert_eq!(keeper.next(), Some(FromLauncher::HandBack { summary }));
    keeper.send(ToLauncher::Close { last_message: Some("Handed back.".into()) });
    shell.wait_for("Handed back. left=0");
}

#[test]
fn a_declined_offer_says_how_to_come_back() {
    let fixture = Fixture::new();
    for keys in [&["n", "Enter"][..], &["C-d"], &["C-c"], &["Enter", "C-c"]] {
        let (pane, mut keeper) = fixture.in_pane();
        offer(&pane, &keeper);
        pane.keys(keys);
        assert_eq!(keeper.next(), None);
        pane.wait_for("`lk take-over run_000007` opens the conversation again, and `lk hand-back");
        pane.keys(["Enter"]);
        pane.wait_until_closed();
    }
}

#[test]
fn an_unanswered_offer_takes_no_key_from_the_next_engine() {
    let fixture = Fixture::new();
    let (pane, mut keeper) = fixture.in_pane();
    offer(&pane, &keeper);
    pane.type_text("half");
    pane.wait_for("half");
    keeper.launch(fixture.script(FloorLevel::Kernel, ECHOES));
    pane.type_line("first");
    pane.wait_for("got first");
}

#[test]
fn an_engine_in_a_terminal_outlives_its_keeper_and_finds_the_next() {
    let mut fixture = Fixture::new();
    let (shell, mut keeper) = fixture.in_shell();
    let id = shell.id().to_owned();
    keeper.launch(fixture.script(FloorLevel::Kernel, ECHOES));
    fixture.die(keeper);
    fixture.scene.pane(&id).type_line("alone");
    fixture.scene.pane(&id).wait_for("got alone");
    fixture.listen();
    let keeper = fixture.accept();
    assert!(keeper.running);
    fixture.die(keeper);
    fixture.scene.pane(&id).keys(["C-d"]);
    let screen = fixture.scene.pane(&id).wait_for("`lk resume run_000007`. left=0");
    assert!(screen.contains("The keeper of run_000007 is gone"), "{screen}");
}

#[test]
fn an_offer_ends_with_its_keeper() {
    let fixture = Fixture::new();
    let (shell, keeper) = fixture.in_shell();
    offer(&shell, &keeper);
    drop(keeper);
    shell.wait_for("is gone. To go on, use `lk hand-back run_000007`");
    shell.wait_for("left=0");
}

#[test]
fn a_launcher_works_in_a_pid_namespace_that_its_shell_is_outside_of() {
    let fixture = Fixture::new();
    let (shell, folder) = (fixture.scene.shell(), fixture.files.folder.display());
    let inside = "bwrap --dev-bind / / --unshare-pid --proc /proc";
    shell.type_line(&format!("{inside} lk __launch --run {folder} --pane tmux"));
    let mut keeper = fixture.accept();
    keeper.launch(fixture.script(FloorLevel::Gate, ECHOES));
    shell.type_line("hello");
    shell.wait_for("got hello");
    keeper.send(ToLauncher::Stop);
    assert_eq!(keeper.exit(), Exit::Signal(15));
}

#[test]
fn an_idle_launcher_never_wakes() {
    let fixture = Fixture::new();
    let (pane, mut keeper) = fixture.in_pane();
    keeper.launch(fixture.script(FloorLevel::Kernel, ECHOES));
    pane.wait_for("up");
    let launcher = fixture.scene.processes().into_iter().find(|p| p.name() == "lk").unwrap();
    let wakings = || {
        let status = fixture.scene.read(format!("/proc/{}/status", launcher.pid));
        status.lines().filter(|line| line.contains("ctxt_switches")).collect::<String>()
    };
    wait_until("a second with no waking", || {
        let before = wakings();
        std::thread::sleep(std::time::Duration::from_secs(1));
        wakings() == before
    });
}
