//! Opening panes in tmux.

use baton_config::RunFiles;
use baton_core::launch::Multiplexer::{Tmux, Zellij};
use baton_core::launch::ToLauncher;
use baton_keeper::pane::{self, PaneLocation};

use super::fixture::{Fixture, LOCATION};

fn panes(fixture: &Fixture, format: &str) -> String {
    fixture.scene.tmux(["list-panes", "-a", "-F", format]).ok().stdout
}

#[test]
fn tmux_or_zellij_is_the_wanted_one_then_the_one_around_then_one_installed() {
    let fixture = Fixture::new();
    let mut env = fixture.env();
    assert_eq!(pane::choose(Some(Zellij), &env).unwrap_err().message, "zellij is not installed");
    fixture.scene.link_zellij();
    assert_eq!(pane::choose(None, &env), Ok(Some(Tmux)));
    env.set("ZELLIJ", "0");
    assert_eq!(pane::choose(None, &env), Ok(Some(Zellij)));
    assert_eq!(pane::choose(Some(Tmux), &env), Ok(Some(Tmux)));
    fixture.scene.unlink("tmux");
    assert_eq!(pane::choose(None, &fixture.env()), Ok(Some(Zellij)));
    fixture.scene.unlink("zellij");
    assert_eq!(pane::choose(None, &env), Ok(None));
}

#[test]
fn a_pane_is_named_can_be_reached_and_closes_whatever_the_config_says() {
    let fixture = Fixture::new();
    let config = "set -g remain-on-exit on\nset -g destroy-unattached on\nset -s exit-empty off\n";
    fixture.scene.write(fixture.scene.home().join(".tmux.conf"), config);
    let opened = fixture.open(Tmux, &LOCATION, &fixture.env()).unwrap();
    let keeper = fixture.accept();
    assert_eq!(panes(&fixture, "#S #W #T #{@lk_run}"), "loopkeep automation fix run_000007\n");
    assert_eq!(
        opened.directions,
        Some(pane::directions(keeper.pane(), LOCATION.space, &fixture.env()))
    );
    keeper.send(ToLauncher::Close { last_message: None });
    fixture.scene.pane(&keeper.pane().id).wait_until_closed();
}

#[test]
fn the_directions_lead_to_the_pane_and_none_are_given_for_one_in_view() {
    let fixture = Fixture::new();
    fixture.open(Tmux, &PaneLocation { tab: "other", ..LOCATION }, &fixture.env()).unwrap();
    let _first = fixture.accept();
    let directions = fixture.open(Tmux, &LOCATION, &fixture.env()).unwrap().directions.unwrap();
    let keeper = fixture.accept();
    keeper.send(ToLauncher::OfferHandBack { notice: "Found me.".into() });
    let shell = fixture.scene.shell();
    shell.type_line(&format!("TMUX= {directions}"));
    shell.wait_for("Found me.");

    let mut inside = fixture.env();
    inside.set("TMUX", panes(&fixture, "#{socket_path},#{pid},0").lines().next().unwrap());
    inside.set("TMUX_PANE", &keeper.pane().id);
    assert_eq!(fixture.open(Tmux, &LOCATION, &inside).unwrap().directions, None);
    inside.set("TMUX_PANE", shell.id());
    let directions = fixture.open(Tmux, &LOCATION, &inside).unwrap().directions.unwrap();
    assert!(directions.starts_with("tmux switch-client -t %"), "{directions}");
}

#[test]
fn opens_at_once_share_one_session_and_a_full_window_gets_a_new_one() {
    let fixture = Fixture::new();
    let (argv, env) = (fixture.argv(Some(Tmux)), fixture.env());
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| pane::open(Tmux, &LOCATION, &argv, &env).unwrap());
        }
    });
    let windows = fixture.scene.tmux(["list-windows", "-a", "-F", "#S #W #{window_panes}"]).ok();
    assert_eq!(windows.stdout, "loopkeep automation 4\nloopkeep automation 2\n");
}

#[test]
fn odd_characters_stay_text() {
    let mut fixture = Fixture::new();
    fixture.files = RunFiles { folder: fixture.scene.root().join("é #{pid} $HOME '\\;") };
    fixture.files.create().unwrap();
    fixture.listen();
    let odd = "-é #(touch ran) #{pid} ##[x] %d;";
    let mut keepers = Vec::new();
    for (space, tab) in [(odd, odd), (odd, odd), ("a.b:$c", "1\n"), ("a.b:$c", "1\n")] {
        fixture
            .open(Tmux, &PaneLocation { space, tab, name: odd, ..LOCATION }, &fixture.env())
            .unwrap();
        keepers.push(fixture.accept());
    }
    let expected =
        format!("{odd}|{odd}|{odd}|2\n").repeat(2) + &format!("a_b__c|1|{odd}|2\n").repeat(2);
    assert_eq!(panes(&fixture, "#S|#W|#T|#{window_panes}"), expected);
}

#[test]
fn a_server_that_we_start_keeps_no_secret() {
    let fixture = Fixture::new();
    let mut env = fixture.env();
    env.set("MEMPROVE_TASK", "3");
    fixture.open(Tmux, &LOCATION, &env).unwrap();
    let kept = fixture.scene.tmux(["show-environment", "-g"]).ok().stdout;
    assert!(kept.contains("HOME=") && !kept.contains("ANTHROPIC") && !kept.contains("MEMPROVE"));
}
