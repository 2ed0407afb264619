//! What the sandbox keeps from its processes, and what it leaves working.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Output, Stdio};

use baton_core::launch::{FloorLevel, Replacement};
use baton_keeper::sandbox::{Sandbox, Unavailable};
use baton_testkit::{Scene, tools, wait_until};

use super::rig::Rig;

const POLICY: &str = "version: 1\n";
const NOBODY: u32 = 65534;

fn probe(rig: &Rig) -> Result<Sandbox, Unavailable> {
    Sandbox::probe_with(&rig.env(), &tools::binaries().join("lk"))
}

fn shell(rig: &Rig, script: &str) -> std::process::Command {
    let mut command = probe(rig).unwrap().command(&rig.walls(), "sh".as_ref());
    command.args(["-c", script]).current_dir(&rig.workdir).env_clear().envs(rig.scene.env());
    command
}

/// Each line must fail, in an engine's sandbox and in that of the keeper's own commands.
#[track_caller]
fn check_refused(rig: &Rig, lines: &[&str]) {
    let tried = lines.iter().enumerate().map(|(n, line)| format!("({line}) && echo ALLOWED {n}\n"));
    let root = rig.project.root.display();
    let script = format!("MAIN='{root}'\n{} echo tried", tried.collect::<String>());
    let Output { stdout, .. } = shell(rig, &script).output().unwrap();
    for said in [rig.inside(&script), String::from_utf8(stdout).unwrap()] {
        assert!(said.ends_with("tried\n") && !said.contains("ALLOWED"), "{said}");
    }
}

#[test]
fn protected_files_hold_however_the_change_is_spelled() {
    let rig = Rig::new();
    let home = rig.scene.home();
    let files = [
        rig.scene.path(".loopkeep/policy.yaml"),
        rig.home.config.join("policy.yaml"),
        rig.home.ledger(),
        home.join("bin/tool"),
    ];
    files.iter().for_each(|file| rig.scene.write(file, POLICY));
    check_refused(
        &rig,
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
    files.iter().for_each(|file| assert_eq!(rig.scene.read(file), POLICY));
}

#[test]
fn protected_paths_that_do_not_exist_yet_cannot_be_made() {
    let attempts = [
        "mkdir -p $MAIN/.loopkeep && touch $MAIN/.loopkeep/policy.yaml",
        "mkdir -p ~/.config/loopkeep && touch ~/.config/loopkeep/policy.yaml",
        "rmdir $MAIN/.loopkeep",
    ];
    let rig = Rig::new();
    check_refused(&rig, &attempts);
    assert!(!rig.scene.exists(".loopkeep"), "a worktree run leaves the checkout as it is");

    let plain = Rig::in_place(Scene::builder().plain().build());
    check_refused(&plain, &attempts);
    plain.inside("echo edited > README.md && mkdir src");
    assert_eq!(plain.scene.read("README.md"), "edited\n");
}

#[test]
fn links_and_what_they_lead_to_hold() {
    let rig = Rig::in_place(Scene::builder().plain().build());
    let dotfiles = rig.scene.home().join("dotfiles");
    rig.scene.write(dotfiles.join("shared.yaml"), POLICY);
    rig.scene.write(dotfiles.join("loopkeep/config.yaml"), "");
    symlink("../dotfiles/loopkeep", &rig.home.config).unwrap();
    symlink("../shared.yaml", dotfiles.join("loopkeep/policy.yaml")).unwrap();
    fs::create_dir(rig.scene.path(".loopkeep")).unwrap();
    symlink(dotfiles.join("later.yaml"), rig.scene.path(".loopkeep/policy.local.yaml")).unwrap();
    check_refused(
        &rig,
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
    assert_eq!(rig.inside(work), POLICY);
}

#[test]
fn a_checkout_that_holds_the_home_or_the_worktrees_leaves_them_writable() {
    let mut around_home = Rig::in_place(Scene::builder().folder("home").build());
    around_home.add_worktree();
    around_home.inside("touch ~/new here");
    check_refused(&around_home, &["touch $MAIN/.loopkeep/policy.yaml"]);

    let mut around_worktrees = Rig::in_place(Scene::new());
    around_worktrees.home.worktrees = around_worktrees.scene.path("data/worktrees");
    around_worktrees.add_worktree();
    around_worktrees.inside("touch here && git add here");
    check_refused(&around_worktrees, &["mkdir $MAIN/.loopkeep", "touch $MAIN/README.md"]);
}

#[test]
fn walls_stand_again_after_their_paths_are_replaced_from_outside() {
    for rig in [Rig::new(), Rig::in_place(Scene::new())] {
        rig.scene.write(rig.scene.home().join("bin/tool"), "old");
        rig.scene.write(".loopkeep/policy.yaml", POLICY);
        let (mut launcher, mut keeper) = rig.headless();
        let main = rig.project.root.display();
        let script = format!(
            "read; until ! test -w ~/bin/tool && ! test -w ~/.config/loopkeep && \
             ! (mkdir -p {main}/.loopkeep && test -w {main}/.loopkeep); do sleep 0.01; done
             cat ~/bin/tool; touch ~/.config/loopkeep/x || echo ' held'"
        );
        keeper.launch(rig.script(FloorLevel::Kernel, &script));
        rig.scene.git(["clean", "-fdq"]).ok();
        rig.scene.sh("cd; printf new > next; mv next bin/tool; rmdir .config/loopkeep").ok();
        launcher.send("go");
        launcher.wait_for("new held");
    }
}

#[test]
fn the_agents_socket_is_in_reach_and_no_multiplexers_even_one_started_later() {
    let rig = Rig::new();
    let (mut launcher, mut keeper) = rig.headless();
    let socket = rig.files.agent_socket();
    let script = format!(
        "read; test -S {} && echo agent; ls $ZELLIJ_SOCKET_DIR; tmux has-session || echo none
         tmux new -d -s inner && tmux list-sessions -F '#S'",
        socket.display()
    );
    keeper.launch(rig.script(FloorLevel::Kernel, &script));
    let _agent = baton_keeper::os::socket::listen(&socket).unwrap();
    let _shell = rig.scene.shell();
    rig.scene.write(rig.scene.root().join("zellij/session"), "");
    launcher.send("go");
    keeper.exit();
    drop(keeper);
    assert_eq!(launcher.wait().stdout, "agent\nnone\ninner\n");
}

#[test]
fn ordinary_work_goes_on_inside() {
    let rig = Rig::new();
    let said = rig.inside(
        "set -e
        echo 'int main() { return 0; }' > a.c && cc a.c -o $TMPDIR/a && $TMPDIR/a
        git add a.c && git -c user.name=A -c user.email=a@example.invalid commit -qm inside
        tar cf $TMPDIR/a.tar --owner=1234 --group=1234 a.c && mkdir out && tar xf $TMPDIR/a.tar -C out
        ln a.c ~/.cache/hard && ln a.c ~/.local/hard && ln a.c $TMPDIR/hard
        bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev --proc /proc echo nested",
    );
    assert_eq!(said, "nested\n");
    assert_eq!(rig.scene.git(["log", "-1", "--format=%s", "run"]).ok().stdout, "inside\n");
}

#[test]
fn paths_can_be_made_writable_or_replaced_afterwards() {
    let rig = Rig::new();
    let (target, with) = (rig.scene.home().join(".tool/live"), rig.files.folder.join("live"));
    let mut launch = rig.script(FloorLevel::Kernel, "touch ~/.tool/live/a $MAIN/.tool/b");
    launch.env.set("MAIN", &rig.project.root);
    let walls = launch.sandbox.as_mut().unwrap();
    walls.writable.push(rig.scene.path(".tool"));
    walls.replaced.push(Replacement { target: target.clone(), with: with.clone() });
    let (_launcher, mut keeper) = rig.headless();
    keeper.launch(launch);
    keeper.exit();
    assert!(with.join("a").exists() && !target.join("a").exists() && rig.scene.exists(".tool/b"));
}

#[test]
fn a_command_reports_its_status_and_dies_with_the_thread_that_started_it() {
    let rig = Rig::new();
    assert_eq!(shell(&rig, "exit 4").status().unwrap().code(), Some(4));
    let missing = probe(&rig).unwrap().command(&rig.walls(), "/no/program".as_ref()).output();
    assert_eq!(missing.unwrap().status.code(), Some(127));

    let mut command = shell(&rig, "setsid sleep 600 & sleep 600");
    let start = || {
        let child = command.stdout(Stdio::null()).spawn().unwrap();
        rig.wait_for_strays(2);
        child
    };
    let mut child = std::thread::scope(|scope| scope.spawn(start).join().unwrap());
    child.wait().unwrap();
    wait_until("every process to end", || rig.scene.processes().is_empty());
}

#[test]
fn probing_says_why_there_is_no_sandbox() {
    let rig = Rig::new();
    let refusing = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n";
    rig.scene.write_executable(rig.scene.bin().join("bwrap"), refusing);
    let refused = probe(&rig).unwrap_err();
    assert!(refused.to_string().ends_with("No permissions to create new namespace"), "{refused}");
    assert!(refused.fix().contains("user namespaces"));
    rig.scene.unlink("bwrap");
    assert!(probe(&rig).unwrap_err().fix().contains("install the `bubblewrap` package"));
}

/// Root builds the sandbox differently, so where root runs the tests they run again without it.
#[test]
fn all_of_it_holds_for_an_ordinary_user() {
    let scene = Scene::new();
    let folder = scene.root().join("programs");
    fs::create_dir(&folder).unwrap();
    // The originals may be where only root can go.
    let bring = |from: &Path, name: &str| {
        let to = folder.join(name);
        fs::hard_link(from, &to).or_else(|_| fs::copy(from, &to).map(drop)).unwrap();
        to
    };
    for name in ["lk", "memprove"] {
        bring(&tools::binaries().join(name), name);
    }
    let mut tests = scene.command(bring(&std::env::current_exe().unwrap(), "tests")).into_std();
    tests.env("BATON_TEST_CLAUDE", bring(&tools::claude(), "claude")).current_dir("/");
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
