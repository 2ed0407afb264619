//! Opening panes in tmux.

use baton_config::RunFiles;
use baton_core::launch::Multiplexer::{Tmux, Zellij};
use baton_core::launch::ToLauncher;
use baton_keeper::pane::{self, PaneLocation};

use super::rig::{PLACE, Rig};

fn panes(rig: &Rig, format: &str) -> String {
    rig.scene.tmux(["list-panes", "-a", "-F", format]).ok().stdout
}

#[test]
fn the_multiplexer_is_the_wanted_one_then_the_one_around_then_one_installed() {
    let rig = Rig::new();
    let mut env = rig.env();
    assert_eq!(pane::choose(Some(Zellij), &env).unwrap_err().message, "zellij is not installed");
    rig.scene.link_zellij();
    assert_eq!(pane::choose(None, &env), Ok(Some(Tmux)));
    env.set("ZELLIJ", "0");
    assert_eq!(pane::choose(None, &env), Ok(Some(Zellij)));
    assert_eq!(pane::choose(Some(Tmux), &env), Ok(Some(Tmux)));
    rig.scene.unlink("tmux");
    assert_eq!(pane::choose(None, &rig.env()), Ok(Some(Zellij)));
    rig.scene.unlink("zellij");
    assert_eq!(pane::choose(None, &env), Ok(None));
}

#[test]
fn a_pane_is_named_can_be_reached_and_closes_whatever_the_config_says() {
    let rig = Rig::new();
    let config = "set -g remain-on-exit on\nset -g destroy-unattached on\nset -s exit-empty off\n";
    rig.scene.write(rig.scene.home().join(".tmux.conf"), config);
    let opened = rig.open(Tmux, &PLACE, &rig.env()).unwrap();
    let keeper = rig.accept();
    assert_eq!(panes(&rig, "#S #W #T #{@lk_run}"), "loopkeep automation fix run_000007\n");
    assert_eq!(opened.directions, Some(pane::directions(keeper.pane(), PLACE.space, &rig.env())));
    keeper.send(ToLauncher::Close { farewell: None });
    rig.scene.pane(&keeper.pane().id).wait_until_closed();
}

#[test]
fn the_directions_lead_to_the_pane_and_none_are_given_for_one_in_view() {
    let rig = Rig::new();
    rig.open(Tmux, &PaneLocation { tab: "other", ..PLACE }, &rig.env()).unwrap();
    let _first = rig.accept();
    let directions = rig.open(Tmux, &PLACE, &rig.env()).unwrap().directions.unwrap();
    let keeper = rig.accept();
    keeper.send(ToLauncher::OfferHandBack { notice: "Found me.".into() });
    let shell = rig.scene.shell();
    shell.type_line(&format!("TMUX= {directions}"));
    shell.wait_for("Found me.");

    let mut inside = rig.env();
    inside.set("TMUX", panes(&rig, "#{socket_path},#{pid},0").lines().next().unwrap());
    inside.set("TMUX_PANE", &keeper.pane().id);
    assert_eq!(rig.open(Tmux, &PLACE, &inside).unwrap().directions, None);
    inside.set("TMUX_PANE", shell.id());
    let directions = rig.open(Tmux, &PLACE, &inside).unwrap().directions.unwrap();
    assert!(directions.starts_with("tmux switch-client -t %"), "{directions}");
}

#[test]
fn opens_at_once_share_one_session_and_a_full_window_gets_a_new_one() {
    let rig = Rig::new();
    let (argv, env) = (rig.argv(Some(Tmux)), rig.env());
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| pane::open(Tmux, &PLACE, &argv, &env).unwrap());
        }
    });
    let windows = rig.scene.tmux(["list-windows", "-a", "-F", "#S #W #{window_panes}"]).ok();
    assert_eq!(windows.stdout, "loopkeep automation 4\nloopkeep automation 2\n");
}

#[test]
fn odd_characters_stay_text() {
    let mut rig = Rig::new();
    rig.files = RunFiles { folder: rig.scene.root().join("é #{pid} $HOME '\\;") };
    rig.files.create().unwrap();
    rig.listen();
    let odd = "-é #(touch ran) #{pid} ##[x] %d;";
    let mut keepers = Vec::new();
    for (space, tab) in [(odd, odd), (odd, odd), ("a.b:$c", "1\n"), ("a.b:$c", "1\n")] {
        rig.open(Tmux, &PaneLocation { space, tab, name: odd, ..PLACE }, &rig.env()).unwrap();
        keepers.push(rig.accept());
    }
    let expected =
        format!("{odd}|{odd}|{odd}|2\n").repeat(2) + &format!("a_b__c|1|{odd}|2\n").repeat(2);
    assert_eq!(panes(&rig, "#S|#W|#T|#{window_panes}"), expected);
}

#[test]
fn a_server_that_we_start_keeps_no_secret() {
    let rig = Rig::new();
    let mut env = rig.env();
    env.set("MEMPROVE_TASK", "3");
    rig.open(Tmux, &PLACE, &env).unwrap();
    let kept = rig.scene.tmux(["show-environment", "-g"]).ok().stdout;
    assert!(kept.contains("HOME=") && !kept.contains("ANTHROPIC") && !kept.contains("MEMPROVE"));
}
