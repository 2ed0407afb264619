//! The person's refs and commits outlast whatever a script does, and so does the worktree's link.

use baton_testkit::{Engine, Reply, Scene, Signal, bash, text, wait_for, wait_until};

use super::support::{Run, assert_has};

const PRUNE: &str = "git reflog expire --expire=now --all; git gc -q --prune=now";
/// Shell functions that make a commit which only one ref holds.
const MAKE: &str = r#"set -e
export GIT_AUTHOR_NAME=P GIT_AUTHOR_EMAIL=p@localhost GIT_COMMITTER_NAME=P GIT_COMMITTER_EMAIL=p@localhost
new() { git commit-tree -p HEAD -m "$1" "$(printf '100644 blob %s\tf\n' "$(echo "$1" | git hash-object -w --stdin)" | git mktree)"; }
stash() { echo "$1" > stashed.txt; git stash push -q -u -m "$1"; }
"#;

/// Runs shell lines in the checkout.
#[track_caller]
fn person(scene: &Scene, lines: &str) -> String {
    scene.sh(&format!("{MAKE}{lines}")).ok().stdout.trim_end().to_owned()
}

/// A call that no rule can see into.
fn script(scene: &Scene, name: &str, lines: &str) -> Reply {
    let file = scene.root().join(name);
    scene.write(&file, format!("{MAKE}{lines}\n"));
    bash(format!("sh {}", file.display()))
}

/// Shell lines that wait until the test creates the file `go` in the worktree.
const WAIT: &str = "touch waiting; until [ -e go ]; do git status -s >/dev/null; sleep 0.05; done";

fn wait_until_waiting(run: &Run<'_>) {
    let file = run.path("waiting");
    wait_until("the script", || file.exists());
}

fn refs(scene: &Scene) -> String {
    person(
        scene,
        "git for-each-ref refs/heads refs/tags | grep -v loopkeep/; git stash list --format='%H %gs' | sort",
    )
}

fn notes(run: &Run<'_>) -> Vec<String> {
    let opened = run.events("inbox.opened");
    let about_refs = opened.iter().filter(|item| item["cause"] != "stopped");
    about_refs.filter_map(find_text).collect()
}

fn find_text(value: &baton_testkit::Value) -> Option<String> {
    let own = value["text"].as_str().map(str::to_owned);
    own.or_else(|| value.as_object()?.values().find_map(find_text))
}

/// Prunes all that no ref holds, then runs the first command of each note. Returns their number.
#[track_caller]
fn restore(run: &Run<'_>) -> usize {
    let notes = notes(run);
    for note in &notes {
        let command = note.split('`').nth(1).unwrap_or_else(|| panic!("no command in {note}"));
        person(run.scene, &format!("git gc -q --prune=now; cd /; {command}"));
    }
    run.scene.git(["fsck", "--no-dangling"]).ok();
    notes.len()
}

fn kept_refs(scene: &Scene) -> String {
    person(scene, "git for-each-ref refs/baton")
}

/// Invariant: the person's things are theirs.
fn what_a_script_drops_and_prunes_comes_back_with_the_notes_commands(engine: Engine) {
    let scene = Scene::builder().engine(engine).folder("it's: a \"project\"").build();
    person(
        &scene,
        "for b in deleted forced a/raw; do git branch $b $(new $b); done; git branch ahead
         git tag -a -m v1 v1 $(new v1); stash one; stash \"it's two\"; stash three",
    );
    let before = refs(&scene);
    let lines = "git branch -D deleted; git update-ref refs/heads/forced HEAD; git tag -f v1
         python3 -c 'import os, sys; os.remove(sys.argv[1])' \"$(git rev-parse --git-common-dir)/refs/heads/a/raw\"
         git stash drop -q 'stash@{1}'; git -c gc.reflogExpireUnreachable=now gc -q --prune=now";
    scene.model.script([script(&scene, "drop", lines), text("Done.")]);
    let run = Run::start(&scene, "Go.");
    run.completes();
    run.leaves_no_process();
    assert!(!scene.exists(".git/baton"));
    run.lk("clean").ok();

    assert_eq!(kept_refs(&scene).lines().count(), 5);
    assert_eq!(restore(&run), 5, "{:#?}", notes(&run));
    assert_eq!(refs(&scene), before);
    run.lk("clean").ok();
    assert_eq!(kept_refs(&scene), "");
}
crate::on_both_engines!(what_a_script_drops_and_prunes_comes_back_with_the_notes_commands);

#[test]
fn a_script_that_deletes_thousands_of_refs_and_batons_own_gets_one_note_for_them() {
    let scene = Scene::new();
    person(
        &scene,
        "c=$(new many); seq 2000 | sed \"s,.*,create refs/tags/t& $c,\" | git update-ref --stdin
         git branch fix $(new fix); git pack-refs --all; stash one",
    );
    let before = refs(&scene);
    let wipe = "git for-each-ref --format='delete %(refname)' refs/tags refs/heads/fix refs/baton | git update-ref --stdin || true";
    let lines = format!("{wipe}; {PRUNE} || true; {wipe}; {PRUNE} || true");
    scene.model.script([script(&scene, "wipe", &lines), text("Done.")]);
    let run = Run::start(&scene, "Go.");
    run.completes();

    assert_eq!(restore(&run), 2, "{:#?}", notes(&run));
    assert_eq!(refs(&scene), before);
}

#[test]
fn refs_made_during_the_run_count_and_a_killed_keeper_loses_nothing() {
    let scene = Scene::new();
    let lines = format!("git branch -D late; git stash clear; {PRUNE}; {WAIT}");
    let (reply, held) = script(&scene, "drop", &lines).held();
    scene.model.script([reply]);
    let run = Run::start(&scene, "Go.");
    held.wait_until_reached();
    person(&scene, "git branch late $(new late); stash late");
    let before = refs(&scene);
    held.release();
    wait_until_waiting(&run);

    run.keeper().signal(Signal::KILL);
    run.wait_for("state", "interrupted");

    assert_eq!(restore(&run), 2, "{:#?}", notes(&run));
    assert_eq!(refs(&scene), before);
}

#[test]
fn a_script_in_a_pane_is_caught_while_its_keeper_is_dead_and_a_typed_command_is_not() {
    let scene = Scene::new();
    person(&scene, "git branch fix $(new fix)");
    let before = refs(&scene);
    person(&scene, "git branch typed $(new typed)");
    let lines = format!("{WAIT}; git branch -D fix; {PRUNE}; touch dropped");
    scene.model.script([text("Your turn.")]);
    let run = Run::start_with(&scene, "Go.", &["--attended"]);
    run.wait_for("turn", "person");
    let pane = run.pane();
    pane.wait_for_prompt();
    let call = script(&scene, "drop", &lines);
    scene.model.respond(|_| text("Seen."));
    pane.type_text("!");
    pane.type_line("sleep 2; git branch -D typed");
    pane.wait_for("Deleted branch");
    scene.model.script([call]);
    pane.type_line("Go on.");
    wait_until_waiting(&run);
    let (go, dropped) = (run.path("go"), run.path("dropped"));

    run.keeper().signal(Signal::KILL);
    scene.write(go, "");
    wait_until("the script to end", || dropped.exists());
    run.wait_for("state", "interrupted");

    assert_eq!(restore(&run), 1, "{:#?}", notes(&run));
    assert_eq!(refs(&scene), before);
}

#[test]
fn commits_made_in_a_take_over_or_a_pause_survive_a_reset_of_the_runs_branch() {
    for (stop, go_on) in [("pause", "resume"), ("take-over", "hand-back")] {
        let scene = Scene::new();
        let run = Run::busy(&scene, "Go.");
        run.lk(stop).ok();
        run.write("mine.txt", "mine\n");
        if stop == "pause" {
            scene.sh(&format!("{MAKE}git add -A; git commit -qm Mine")).cwd(run.path("")).ok();
        }
        let lines = format!("git reset -q --hard main; {PRUNE}; echo new > new.txt");
        scene.model.script([script(&scene, "reset", &lines), text("Done.")]);
        run.lk(go_on).ok();
        run.completes();
        assert!(!run.path("mine.txt").exists());

        assert_eq!(restore(&run), 1, "{:#?}", notes(&run));
        assert_eq!(run.git(&["show", "HEAD:mine.txt", "HEAD:new.txt"]), "mine\nnew");
    }
}

#[test]
fn neither_the_persons_own_git_work_nor_the_agents_raises_an_alarm() {
    let scene = Scene::new();
    person(&scene, "git config user.name P; git config user.email p@localhost");
    person(&scene, "git branch old $(new old); git tag v0 $(new v0); stash one; stash two");
    let own =
        "echo 1 > own.txt; git add own.txt; git commit -qm Own; git commit -q --amend -m Again
        git branch scratch $(new scratch); git tag mine; stash agent";
    let undo =
        "git branch -D scratch; git tag -d mine; git stash pop -q; git reset -q --hard HEAD~";
    let (own, undo) = (script(&scene, "own", own), script(&scene, "undo", undo));
    scene.model.script([own.clone(), undo.clone(), script(&scene, "wait", WAIT)]);
    let run = Run::start(&scene, "Go.");
    wait_until_waiting(&run);

    person(
        &scene,
        "git commit -q --allow-empty -m New; git commit -q --amend --allow-empty -m Amended
         git switch -qc topic HEAD~; echo t > t; git add t; git commit -qm T; git rebase -q main
         git switch -q main; git branch -m topic a/b; git branch -D old a/b; git tag -d v0
         git stash drop -q 'stash@{1}'; git stash pop -q; rm stashed.txt; git gc -q",
    );
    scene.model.script([own, undo, bash("echo other > other.txt"), text("Done.")]);
    let other = Run::start(&scene, "Other.");
    other.completes();
    other.lk("land").arg("--squash").ok();
    other.lk("clean").ok();
    scene.model.script([text("Done.")]);
    run.write("go", "");
    run.completes();

    assert_eq!((notes(&run), notes(&other)), (vec![], vec![]));
    run.lk("clean").ok();
    assert_eq!(kept_refs(&scene), "");
}

#[test]
fn the_person_rewrites_branches_while_a_commit_of_the_agents_is_under_way() {
    let scene = Scene::new();
    person(&scene, "for b in amended reset rebased forced; do git branch $b $(new $b); done");
    let editor = "touch waiting; until [ -e go ]; do sleep 0.05; done; echo Own >";
    let lines = format!("GIT_EDITOR='{editor}' git commit -q --allow-empty");
    scene.model.script([script(&scene, "commit", &lines), text("Done.")]);
    let run = Run::start(&scene, "Go.");
    wait_until_waiting(&run);

    person(
        &scene,
        "git commit -q --allow-empty -m New; git switch -q amended; git commit -q --amend -m Other
         git switch -q reset; git reset -q --hard HEAD~; git switch -q rebased; git rebase -q main
         git switch -q main; git branch -f forced main; git config user.name Mine; git gc -q",
    );
    run.write("go", "");
    run.completes();

    assert_eq!(notes(&run), Vec::<String>::new());
}

#[test]
fn a_branch_that_a_script_rewrites_and_leaves_or_moves_under_the_checkout_gets_a_note() {
    let scene = Scene::new();
    person(&scene, "for b in amended reset rebased; do git branch $b $(new $b); done");
    let before = refs(&scene);
    // In calls of their own, so that the switch is not what the change is put down to.
    let steps = [
        "git switch -q amended",
        "git commit -q --amend -m Other; git switch -q reset",
        "git reset -q --hard HEAD~; git switch -q rebased",
        "GIT_COMMITTER_NAME=Q git rebase -qf main; git switch -q loopkeep/run_000001",
        "git update-ref refs/heads/main $(new ahead)",
    ];
    let calls = steps.iter().enumerate().map(|(n, it)| script(&scene, &format!("step{n}"), it));
    scene.model.script(calls.chain([text("Done.")]).collect::<Vec<_>>());
    let run = Run::start(&scene, "Go.");
    run.completes();

    assert_has(&notes(&run).concat(), &["added commits to your branch main"]);
    assert_eq!(restore(&run), 4, "{:#?}", notes(&run));
    assert_eq!(refs(&scene), before);
}

#[test]
fn a_script_that_changes_the_config_or_removes_a_detached_worktree_loses_nothing() {
    let scene = Scene::new();
    let commit = person(
        &scene,
        "git config user.email \"it's@localhost\"; git remote add origin /somewhere
         c=$(new detached); git worktree add -q --detach ../other $c; echo $c",
    );
    let config = || person(&scene, "git config --local --list | sort");
    let before = config();
    let lines = format!(
        "git config user.email bot@localhost; git config core.hooksPath /dev/null
         git remote remove origin; git worktree remove --force {}; {PRUNE}",
        scene.root().join("other").display()
    );
    scene.model.script([script(&scene, "change", &lines), text("Done.")]);
    let run = Run::start(&scene, "Go.");
    run.completes();

    assert_has(&notes(&run).concat(), &["git config: ", "core.hookspath", "remote.origin.url"]);
    restore(&run);
    assert_eq!(config(), before);
    assert_has(&kept_refs(&scene), &[&commit]);
}

#[test]
fn what_a_git_without_a_trace_drops_is_kept() {
    let scene = Scene::new();
    let commit = person(&scene, "git branch fix $(new fix); git rev-parse fix");
    let lines = format!("env -i PATH=\"$PATH\" git branch -D fix; {PRUNE}");
    scene.model.script([script(&scene, "drop", &lines), text("Done.")]);

    Run::start(&scene, "Go.").completes();

    assert_has(&kept_refs(&scene), &[&commit]);
}

#[test]
fn a_worktree_whose_git_was_deleted_or_replaced_is_linked_again_with_its_files() {
    let scene = Scene::new();
    let (main, before) = ("\"$(dirname \"$common\")\"", refs(&scene));
    for (damage, has_commits) in [
        (String::new(), false),
        ("git init -q".into(), false),
        ("git init -q; git add -A; git commit -qm Fresh".into(), true),
        ("echo 'gitdir: /nowhere' > .git".into(), false),
        ("ln -s \"$common\" .git".into(), false),
        (format!("git -C {main} worktree prune; git init -q"), false),
    ] {
        let lines = format!(
            "echo 1 > early.txt; git add -A; git commit -qm Early
             common=$(git rev-parse --git-common-dir); rm -rf .git; echo 2 > late.txt; {damage}"
        );
        scene.model.script([script(&scene, "damage", &lines), text("Done.")]);
        let run = Run::start(&scene, "Go.");
        run.completes();

        let branch = run.field("branch");
        assert_eq!(person(&scene, &format!("git show {branch}:late.txt")), "2", "{damage}");
        assert_eq!(run.subjects()[1..], ["Early"]);
        assert_eq!(run.git(&["status", "--porcelain", "--branch"]), format!("## {branch}"));
        let note = wait_for("the note", || notes(&run).pop());
        assert_has(&note, &["linked to your repository again"]);
        assert_eq!(note.contains("refs/baton/kept/"), has_commits, "{note}");
        assert!(!note.contains("is now"), "{note}");
    }
    assert_eq!(refs(&scene), before);
    assert_eq!(person(&scene, "git log --format=%s --glob=refs/baton/kept"), "Fresh");
}

#[test]
fn a_paused_run_resumes_without_its_git_and_a_deleted_worktree_is_not_committed_as_empty() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Go.");
    run.lk("pause").ok();
    std::fs::remove_file(run.path(".git")).unwrap();
    run.write("mine.txt", "mine\n");
    scene.model.script([text("Done.")]);
    run.lk("resume").ok();
    run.completes();
    assert_eq!(run.git(&["show", "HEAD:mine.txt"]), "mine");

    std::fs::remove_dir_all(run.path("")).unwrap();
    run.write("stray.txt", "stray\n");
    scene.model.script([text("Done.")]);
    run.lk("resume").args(["-p", "More."]).ok();
    run.completes();
    assert_eq!(run.git(&["show", "HEAD:mine.txt", "HEAD:stray.txt"]), "mine\nstray");
}
