//! What `lk uninstall` deletes and keeps in projects and in the home.

use baton_testkit::{Scene, Signal, Value, wait_until};

use crate::landing::support::{finished, git, hook, person};
use crate::pull_requests::support::on_github;
use crate::runs::support::Run;

/// Each item of this kind, as its name and its fate.
fn fates(items: &Value, kind: &str) -> Vec<String> {
    let of_kind = items.as_array().unwrap().iter().filter(|item| item["kind"] == kind);
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    of_kind.map(|item| format!("{} {}", text(&item["name"]), text(&item["fate"]))).collect()
}

fn refs(scene: &Scene) -> String {
    git(scene, "for-each-ref --format=%(refname:strip=1)").replace('\n', " ")
}

#[test]
fn work_that_has_not_landed_stays_and_the_rest_goes_as_the_dry_run_said() {
    let scene = person(Scene::builder().file(".gitignore", "lib/\n"));
    scene.configure("run: { branch_template: 'bot/{run_id}' }");
    finished(&scene, "Merged.", "touch one").lk("land").ok();
    finished(&scene, "Squashed.", "touch two").lk("land").arg("--squash").ok();
    let unlanded = finished(&scene, "Only pushed.", "touch three");
    git(&scene, "update-ref refs/remotes/origin/three bot/run_000003");
    std::fs::remove_dir_all(unlanded.path("")).unwrap();
    let edited = finished(&scene, "Edited later.", "true");
    edited.write("notes.txt", "mine");
    let ignored =
        finished(&scene, "Ignored.", "mkdir lib; echo fix >lib/fix.py").path("lib/fix.py");
    let (notes, stray) = (edited.path("notes.txt"), edited.path("../stray.txt"));
    scene.write(&stray, "an agent's");
    let lost = git(&scene, "commit-tree -m Lost HEAD^{tree}");
    git(&scene, &format!("update-ref refs/baton/dropped/run_000001-a/x {lost}"));
    git(&scene, "update-ref refs/baton/kept/held HEAD~");
    git(&scene, "branch loopkeep/run_000099");
    let before = refs(&scene);

    let plan = scene.lk(["uninstall", "--dry-run", "--json"]).json();
    scene.lk(["uninstall"]).run().exits(1).says("Would remove").says("--yes");
    assert_eq!(refs(&scene), before);
    let done = scene.lk(["uninstall", "--yes", "--json"]).json();

    assert_eq!(plan.to_string().replace("removable", "removed"), done.to_string());
    assert_eq!(
        refs(&scene),
        "baton/dropped/run_000001-a/x heads/bot/run_000003 heads/bot/run_000004 \
         heads/bot/run_000005 heads/loopkeep/run_000099 heads/main remotes/origin/three"
    );
    assert_eq!(
        fates(&done, "worktree"),
        ["run_000001 removed", "run_000002 removed", "run_000004 kept", "run_000005 kept", " kept"]
    );
    assert!(notes.exists() && ignored.exists() && stray.exists() && !scene.state().exists());
    assert_eq!(git(&scene, "worktree list").lines().count(), 3);
    git(&scene, "merge bot/run_000003");

    scene.lk(["uninstall", "--yes"]).ok().says("no run on record has it");
    assert!(notes.exists() && ignored.exists());
}

#[test]
fn hooks_go_from_every_project_and_what_people_wrote_only_when_asked() {
    let settings = "{ \"model\": \"opus\" }\n";
    let scene = person(Scene::builder().file(".loopkeep/policy.yaml", "version: 1\n"));
    scene.configure("");
    scene.write(".loopkeep/events.db", "loopkeep's");
    scene.write(".claude/settings.local.json", settings);
    let set_up = "memprove hook install && for it in other gone; do
        git init -q ../$it && cd ../$it && memprove hook install --client codex; done; rm -rf ../gone";
    scene.sh(set_up).ok();
    let uninstall = |options: &[&str]| scene.lk(["uninstall", "--yes"]).args(options).cwd("/");

    let installed = scene.read(".claude/settings.local.json");
    scene.write(".claude/settings.local.json", format!("{installed},"));
    uninstall(&[]).run().exits(1).says("Failed on").says("settings.local.json");
    assert!(scene.state().join("ledger.db").exists());

    scene.write(".claude/settings.local.json", installed);
    uninstall(&[]).ok().says("it has moved or gone");
    assert_eq!(scene.read(".claude/settings.local.json"), settings);
    assert!(!scene.exists(".mcp.json") && !scene.exists("../other/.codex/hooks.json"));
    let personal = scene.home().join(".config/loopkeep");
    assert!(scene.exists(".loopkeep/events.db") && personal.exists());

    uninstall(&["--purge"]).cwd(scene.project()).ok();
    assert!(!scene.exists(".loopkeep") && !personal.exists());
}

#[test]
fn a_live_run_stops_it_an_agent_cannot_use_it_and_a_terminal_is_asked() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Go.");
    scene.lk(["uninstall", "--yes"]).run().exits(1).says("in use by run_000001");
    run.lk("abort").ok();
    scene.lk(["uninstall", "--yes"]).env("MEMPROVE_RUN", "1").run().exits(1).says("the person's");

    for (answer, outcome) in [("n", "nothing was deleted"), ("y", "Removed:")] {
        let terminal = scene.shell();
        terminal.type_line("lk uninstall");
        terminal.wait_for("Uninstall Baton? [y/N]");
        terminal.keys([answer, "Enter"]);
        terminal.wait_for(outcome);
        assert_eq!(scene.state().exists(), answer == "n");
    }
    assert!(!scene.home().join(".local/share/baton").exists());
}

#[test]
fn a_moved_project_keeps_its_worktree_also_where_the_state_shares_the_folder() {
    let scene = Scene::builder().env("XDG_STATE_HOME", "").env("XDG_DATA_HOME", "").build();
    let file = finished(&scene, "Go.", "touch one").path("one");
    let share = "cd ~/.local && mv state/baton/* share/baton && mv ~/../project ~/../moved";
    scene.sh(share).ok();

    let uninstall = scene.lk(["uninstall", "--yes"]).cwd(scene.root());
    uninstall.env("XDG_STATE_HOME", scene.home().join(".local/share")).ok().says("moved or gone");

    assert!(file.exists() && !scene.home().join(".local/share/baton/ledger.db").exists());
}

#[test]
fn the_persons_files_in_a_linked_state_folder_stay() {
    let scene = Scene::new();
    let disk = scene.root().join("disk");
    ["photos/one.jpg", "ledger.db.bak"].iter().for_each(|it| scene.write(disk.join(it), "mine"));
    scene.sh("mkdir -p ~/.local/state && ln -s \"$0\" ~/.local/state/baton").arg(&disk).ok();
    finished(&scene, "Go.", "touch one");

    let done = scene.lk(["uninstall", "--yes", "--purge", "--json"]).json();

    assert_eq!(fates(&done, "other"), [" kept", " kept"]);
    let left = scene.sh("find . -type f | sort").cwd(&disk).ok().stdout;
    assert_eq!(left, "./ledger.db.bak\n./photos/one.jpg\n");
}

#[test]
fn a_killed_uninstall_can_be_repeated() {
    let scene = person(Scene::builder());
    finished(&scene, "Go.", "touch one").lk("land").ok();
    scene.memprove(["hook", "install"]).ok();
    // Git finds the run's branch locked, and waits for it.
    git(&scene, "config core.filesRefLockTimeout -1");
    let lock = scene.path(".git/refs/heads/loopkeep/run_000001.lock");
    scene.write(&lock, "");
    hook(&scene, "reference-transaction", "touch hook-ran");
    let mut first = scene.lk(["uninstall", "--yes"]).spawn();
    wait_until("the branch's deletion", || !scene.processes_with("update-ref").is_empty());
    first.signal(Signal::KILL);
    std::fs::remove_file(lock).unwrap();
    wait_until("git's end", || scene.processes_with("update-ref").is_empty());

    scene.lk(["uninstall", "--yes"]).ok();

    assert_eq!(refs(&scene), "heads/main");
    assert!(!scene.state().exists() && !scene.exists(".mcp.json") && !scene.exists("hook-ran"));
}

#[test]
fn the_follower_of_a_github_pull_request_stops_and_its_branch_stays() {
    let team = on_github();
    team.followed();
    wait_until("the follower", || !team.followers().is_empty());

    let done = team.scene.lk(["uninstall", "--yes", "--json"]).json();

    assert_eq!(fates(&done, "follower"), ["run_000001 removed"]);
    assert_eq!(fates(&done, "branch"), ["loopkeep/run_000001 kept"]);
    wait_until("the follower's end", || team.followers().is_empty());
    assert!(!team.scene.state().exists());
}
