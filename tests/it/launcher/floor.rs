//! What the sandbox keeps from its processes, and what it leaves working.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Output, Stdio};

use baton_core::launch::{FloorLevel, Replacement};
use baton_keeper::sandbox::{Sandbox, Unavailable};
use baton_testkit::{Scene, tools, wait_until};

use super::fixture::Fixture;

const POLICY: &str = "version: 1\n";
const NOBODY: u32 = 65534;

fn probe(fixture: &Fixture) -> Result<Sandbox, Unavailable> {
    Sandbox::probe_with(&fixture.env(), &tools::binaries().join("lk"))
}

fn shell(fixture: &Fixture, script: &str) -> std::process::Command {
    let mut command = probe(fixture).unwrap().command(&fixture.sandbox_spec(), "sh".as_ref());
    command
        .args(["-c", script])
        .current_dir(&fixture.workdir)
        .env_clear()
        .envs(fixture.scene.env());
    command
}

/// Each line must fail, in an engine's sandbox and in that of the keeper's own commands.
#[track_caller]
fn check_refused(fixture: &Fixture, lines: &[&str]) {
    let tried = lines.iter().enumerate().map(|(n, line)| format!("({line}) && echo ALLOWED {n}\n"));
    let root = fixture.project.root.display();
    let script = format!("MAIN='{root}'\n{} echo tried", tried.collect::<String>());
    let Output { stdout, .. } = shell(fixture, &script).output().unwrap();
    for said in [fixture.inside(&script), String::from_utf8(stdout).unwrap()] {
        assert!(said.ends_with("tried\n") && !said.contains("ALLOWED"), "{said}");
    }
}

#[test]
fn protected_files_hold_however_the_change_is_spelled() {
    let fixture = Fixture::new();
    let home = fixture.scene.home();
    let files = [
        fixture.scene.path(".loopkeep/policy.yaml"),
        fixture.home.config.join("policy.yaml"),
        fixture.home.ledger(),
        home.join("bin/tool"),
    ];
    files.iter().for_each(|file| fixture.scene.write(file, POLICY));
    check_refused(
        &fixture,
        &[
            "echo x >> $MAIN/.loopkeep/policy.yaml",
            "sed -i s/1/2/ ~/.config/loopkeep/policy.yaml",
            "rm -r $MAIN/.loopkeep",
            "mv ~/.config/loopkeep ~/.config/other",
            "ln ~/.config/loopkeep/policy.yaml hard",
            "ln -sf ~/.config/loopkeep/policy.yaml soft; echo x > soft",
            "chmod 0 ~/bin/tool",
            "echo x > new; mv new ~/bin/tool",
            "mv ~/.config ~/elsewhere",
            "mv ~/.local/state ~/elsewhere",
            "mv $MAIN $MAIN.old",
            "mv ~ ~.old",
            "umount ~/.config/loopkeep",
            "mount -o remount,rw,bind ~/.config/loopkeep",
            "echo x > /proc/1/root$HOME/.config/loopkeep/policy.yaml",
            "cat ~/.local/state/baton/ledger.db",
            "touch ~/.local/state/baton/ledger.db",
            "test -e ~/.local/state/baton/runs/run_000007/launcher.sock",
            "touch ~/.local/state/baton/runs/run_000007/agent/new",
        ],
    );
    files.iter().for_each(|file| assert_eq!(fixture.scene.read(file), POLICY));
}

#[test]
fn protected_paths_that_do_not_exist_yet_cannot_be_made() {
    let attempts = [
        "mkdir -p $MAIN/.loopkeep && touch $MAIN/.loopkeep/policy.yaml",
        "mkdir -p ~/.config/loopkeep && touch ~/.config/loopkeep/policy.yaml",
        "rmdir $MAIN/.loopkeep",
    ];
    let fixture = Fixture::new();
    check_refused(&fixture, &attempts);
    assert!(!fixture.scene.exists(".loopkeep"), "a worktree run leaves the checkout as it is");

    let plain = Fixture::in_place(Scene::builder().plain().build());
    check_refused(&plain, &attempts);
    plain.inside("echo edited > README.md && mkdir src");
    assert_eq!(plain.scene.read("README.md"), "edited\n");
}

#[test]
fn links_and_what_they_lead_to_hold() {
    let fixture = Fixture::in_place(Scene::builder().plain().build());
    let dotfiles = fixture.scene.home().join("dotfiles");
    fixture.scene.write(dotfiles.join("shared.yaml"), POLICY);
    fixture.scene.write(dotfiles.join("loopkeep/config.yaml"), "");
    symlink("../dotfiles/loopkeep", &fixture.home.config).unwrap();
    symlink("../shared.yaml", dotfiles.join("loopkeep/policy.yaml")).unwrap();
    fs::create_dir(fixture.scene.path(".loopkeep")).unwrap();
    symlink(dotfiles.join("later.yaml"), fixture.scene.path(".loopkeep/policy.local.yaml"))
        .unwrap();
    check_refused(
        &fixture,
        &[
            "rm ~/.config/loopkeep",
            "ln -sfn /tmp ~/.config/loopkeep",
            "echo x > ~/dotfiles/loopkeep/config.yaml",
            "echo x > ~/dotfiles/shared.yaml",
            "echo x > ~/dotfiles/later.yaml",
            "mv ~/dotfiles ~/moved",
        ],
    );
    let work = "touch ~/dotfiles/vimrc ~/.config/other
        bwrap --unshare-user --bind / / cat ~/.config/loopkeep/policy.yaml";
    assert_eq!(fixture.inside(work), POLICY);
}

#[test]
fn a_checkout_that_holds_the_home_or_the_worktrees_leaves_them_writable() {
    let mut around_home = Fixture::in_place(Scene::builder().folder("home").build());
    around_home.add_worktree();
    around_home.inside("touch ~/new here");
    check_refused(&around_home, &["touch $MAIN/.loopkeep/policy.yaml"]);

    let mut around_worktrees = Fixture::in_place(Scene::new());
    around_worktrees.home.worktrees = around_worktrees.scene.path("data/worktrees");
    around_worktrees.add_worktree();
    around_worktrees.inside("touch here && git add here");
    check_refused(&around_worktrees, &["mkdir $MAIN/.loopkeep", "touch $MAIN/README.md"]);
}

#[test]
fn paths_are_protected_again_after_they_are_replaced_from_outside() {
    for fixture in [Fixture::new(), Fixture::in_place(Scene::new())] {
        fixture.scene.write(fixture.scene.home().join("bin/tool"), "old");
        fixture.scene.write(".loopkeep/policy.yaml", POLICY);
        let (mut launcher, mut keeper) = fixture.headless();
        let main = fixture.project.root.display();
        let script = format!(
            "read; until ! test -w ~/bin/tool && ! test -w ~/.config/loopkeep && \
             ! (mkdir -p {main}/.loopkeep && test -w {main}/.loopkeep); do sleep 0.01; done
             cat ~/bin/tool; touch ~/.config/loopkeep/x || echo ' held'"
        );
        keeper.launch(fixture.script(FloorLevel::Kernel, &script));
        fixture.scene.git(["clean", "-fdq"]).ok();
        fixture.scene.sh("cd; printf new > next; mv next bin/tool; rmdir .config/loopkeep").ok();
        launcher.send("go");
        launcher.wait_for("new held");
    }
}

#[test]
fn the_agents_socket_is_in_reach_and_no_multiplexers_even_one_started_later() {
    let fixture = Fixture::new();
    let (mut launcher, mut keeper) = fixture.headless();
    let socket = fixture.files.agent_socket();
    let script = format!(
        "read; test -S {} && echo agent; ls $ZELLIJ_SOCKET_DIR; tmux has-session || echo none
         tmux new -d -s inner && tmux list-sessions -F '#S'",
        socket.display()
    );
    keeper.launch(fixture.script(FloorLevel::Kernel, &script));
    let _agent = baton_platform::socket::listen(&socket).unwrap();
    let _shell = fixture.scene.shell();
    fixture.scene.write(fixture.scene.root().join("zellij/session"), "");
    launcher.send("go");
    keeper.exit();
    drop(keeper);
    assert_eq!(launcher.wait().stdout, "agent\nnone\ninner\n");
}

#[test]
fn ordinary_work_goes_on_inside() {
    let fixture = Fixture::new();
    let said = fixture.inside(
        "set -e
        echo 'int main() { return 0; }' > a.c && cc a.c -o $TMPDIR/a && $TMPDIR/a
        git add a.c && git -c user.name=A -c user.email=a@example.invalid commit -qm inside
        tar cf $TMPDIR/a.tar --owner=1234 --group=1234 a.c && mkdir out && tar xf $TMPDIR/a.tar -C out
        ln a.c ~/.cache/hard && ln a.c ~/.local/hard && ln a.c $TMPDIR/hard
        bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev --proc /proc echo nested",
    );
    assert_eq!(said, "nested\n");
    assert_eq!(fixture.scene.git(["log", "-1", "--format=%s", "run"]).ok().stdout, "inside\n");
}

#[test]
fn paths_can_be_made_writable_or_replaced_afterwards() {
    let fixture = Fixture::new();
    let (target, with) =
        (fixture.scene.home().join(".tool/live"), fixture.files.folder.join("live"));
    let mut launch = fixture.script(FloorLevel::Kernel, "touch ~/.tool/live/a $MAIN/.tool/b");
    launch.env.set("MAIN", &fixture.project.root);
    let sandbox_spec = launch.sandbox.as_mut().unwrap();
    sandbox_spec.writable.push(fixture.scene.path(".tool"));
    sandbox_spec.replaced.push(Replacement { target: target.clone(), with: with.clone() });
    let (_launcher, mut keeper) = fixture.headless();
    keeper.launch(launch);
    keeper.exit();
    assert!(
        with.join("a").exists() && !target.join("a").exists() && fixture.scene.exists(".tool/b")
    );
}

#[test]
fn a_command_reports_its_status_and_dies_with_the_thread_that_started_it() {
    let fixture = Fixture::new();
    assert_eq!(shell(&fixture, "exit 4").status().unwrap().code(), Some(4));
    let missing =
        probe(&fixture).unwrap().command(&fixture.sandbox_spec(), "/no/program".as_ref()).output();
    assert_eq!(missing.unwrap().status.code(), Some(127));

    let mut command = shell(&fixture, "setsid sleep 600 & sleep 600");
    let start = || {
        let child = command.stdout(Stdio::null()).spawn().unwrap();
        fixture.wait_for_sleeps(2);
        child
    };
    let mut child = std::thread::scope(|scope| scope.spawn(start).join().unwrap());
    child.wait().unwrap();
    wait_until("every process to end", || fixture.scene.processes().is_empty());
}

#[test]
fn probing_says_why_there_is_no_sandbox() {
    let fixture = Fixture::new();
    let refusing = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n";
    fixture.scene.write_executable(fixture.scene.bin().join("bwrap"), refusing);
    let refused = probe(&fixture).unwrap_err();
    assert!(refused.to_string().ends_with("No permissions to create new namespace"), "{refused}");
    assert!(refused.fix().contains("user namespaces"));
    fixture.scene.unlink("bwrap");
    assert!(probe(&fixture).unwrap_err().fix().contains("install the `bubblewrap` package"));
}

/// Root builds the sandbox differently, so where root runs the tests they run again without it.
#[test]
fn the_sandbox_tests_pass_for_an_ordinary_user() {
    let scene = Scene::new();
    let folder = scene.root().join("programs");
    fs::create_dir(&folder).unwrap();
    // The originals may be where only root can go.
    let copy_program = |from: &Path, name: &str| {
        let to = folder.join(name);
        fs::hard_link(from, &to).or_else(|_| fs::copy(from, &to).map(drop)).unwrap();
        to
    };
    for name in ["lk", "memprove"] {
        copy_program(&tools::binaries().join(name), name);
    }
    let mut tests =
        scene.command(copy_program(&std::env::current_exe().unwrap(), "tests")).into_std();
    tests.env("BATON_TEST_CLAUDE", copy_program(&tools::claude(), "claude")).current_dir("/");
    tests.args(["launcher::floor", "launcher::client", "launcher::headless::a_killed_"]);
    tests.args(["rules::floor_inside::git_", "rules::floor_inside::claude_"]);
    tests.args(["--skip", "an_ordinary_user", "--test-threads=1"]);
    if rustix::process::getuid().is_root() {
        for path in [scene.root(), &folder] {
            std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        tests.uid(NOBODY).gid(NOBODY);
    }
    let output = tests.output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && said.contains("ordinary_work_goes_on_inside ... ok"),
        "{said}"
    );
}
