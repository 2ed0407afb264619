//! What fires a workflow, and what does not.

use baton_testkit::{Scene, bash, emit, json, text, wait_until};

use super::support::*;
use crate::runs::support::{Run, assert_has};

#[test]
fn missed_times_fire_once_and_not_again_after_a_kill() {
    let front = format!(
        "{YEARLY}\nengine: {{ model: claude-haiku-4-5 }}\nx-loopkeep: {{ budget: {{ time_ms: 600000, steps: 9 }} }}"
    );
    let scene = watched(
        Scene::builder(),
        &[("yearly", &front, "It is {{ trigger.time }}."), ("probe", ON_COMMIT, "Go.")],
    );
    assert!(firings(&scene, "yearly").is_empty());

    years_pass(&scene);

    let run = started(&scene, "yearly", 1);
    run.completes();
    let year: i32 = jiff::Timestamp::now().strftime("%Y").to_string().parse().unwrap();
    assert_has(&scene.model.last().text(), &[&format!("It is {year}-01-01T00:00:00Z.")]);
    assert_has(&scene.model.last().model(), &["haiku"]);
    assert_eq!(
        run.show()["budget"],
        json!({ "time_ms": 600_000, "steps": 9, "tokens": null, "cost_usd": null })
    );
    let next = format!("{}-01-01 00:00 UTC", year + 1);
    scene.lk(["workflows"]).ok().says(&next).says("started run_000001");

    kill(&scene);
    start(&scene);
    commit(&scene, "Show that the daemon has looked");
    started(&scene, "probe", 1);
    assert_eq!(firings(&scene, "yearly").len(), 1);
}

#[test]
fn a_commit_fires_as_data_but_not_on_another_branch_or_after_a_reset() {
    let front = "on:\n  git: { events: [commit], branch: 'release/*' }";
    let scene = watched(
        Scene::builder(),
        &[("review", front, "On {{ trigger.branch }}: {{trigger.subject}}")],
    );
    commit(&scene, "On another branch");
    scene.git(["checkout", "-q", "--detach"]).ok();
    commit(&scene, "Say \"{{ trigger }}\" $(touch x)");

    scene.git(["checkout", "-qb", "release/1"]).ok();

    started(&scene, "review", 1).completes();
    assert_has(
        &scene.model.last().text(),
        &[r#"On release/1: "Say \"{{ trigger }}\" $(touch x)""#],
    );

    stop(&scene);
    scene.git(["reset", "-q", "--hard", "HEAD~"]).ok();
    start(&scene);
    stop(&scene);
    commit(&scene, "First missed");
    commit(&scene, "Second missed");
    scene.git(["checkout", "-q", "--detach", "HEAD~"]).ok();
    start(&scene);
    let base = started(&scene, "review", 2).field("base");
    assert_eq!(base, scene.git(["rev-parse", "release/1"]).ok().stdout.trim());
    assert_eq!(firings(&scene, "review").len(), 2);
}

#[test]
fn a_runs_own_commits_do_not_fire_it_on_any_branch() {
    let scene = watched(Scene::builder(), &[("tidy", ON_COMMIT, "Tidy up.")]);
    let own = "git checkout -qb mine && git -c user.name=A -c user.email=a@b commit --allow-empty -m Mine";
    scene.model.script([bash("echo tidy > new.txt"), bash(own), text("Done.")]);

    commit(&scene, "The person's");

    let run = started(&scene, "tidy", 1);
    run.completes();
    assert_has(&skipped(&scene, "tidy", 2), &["the work of run_000001"]);
    scene.git(["merge", "--ff-only", &run.field("branch")]).ok();
    assert_has(&skipped(&scene, "tidy", 3), &["the work of run_000001"]);
    commit(&scene, "The person's again");
    started(&scene, "tidy", 4);
    assert_eq!(run_count(&scene), 2);
}

#[test]
fn changed_files_fire_once_when_they_settle_also_in_new_folders_and_after_a_stop() {
    let front = "on:\n  file-watch: { paths: ['**/*.csv', inbox], debounce_ms: 1500 }";
    let builder = Scene::builder().file(".gitignore", "build/\ninbox/\n").file("old.csv", "1");
    let scene = watched(builder, &[("import", front, "Import {{ trigger.paths }}")]);

    // Stopped, the daemon finds all of these at once, however long they take to write.
    let signal_daemon = |signal| daemons(&scene).iter().for_each(|daemon| daemon.signal(signal));
    signal_daemon(baton_testkit::Signal::STOP);
    for file in ["build/no.csv", "no.txt", "inbox/.a.swp", "data/new/a.csv", "inbox/b.txt"] {
        scene.write(file, "1");
    }
    signal_daemon(baton_testkit::Signal::CONT);

    let run = started(&scene, "import", 1);
    run.completes();
    assert!(run.path("data/new/a.csv").exists());
    assert_has(&scene.model.last().text(), &[r#"Import ["data/new/a.csv","inbox/b.txt"]"#]);
    scene.sh("rm -r data && mkdir -p data/new").ok();
    firing(&scene, "import", 2, "started");
    scene.write("data/new/c.csv", "1");
    assert_eq!(
        firing(&scene, "import", 3, "started")["trigger"]["paths"],
        json!(["data/new/c.csv"])
    );
    stop(&scene);
    scene.sh("rm old.csv; echo 2 >> inbox/b.txt").ok();
    start(&scene);
    assert_eq!(
        firing(&scene, "import", 4, "started")["trigger"]["paths"],
        json!(["inbox/b.txt", "old.csv"])
    );
}

#[test]
fn in_a_plain_folder_a_runs_own_edits_do_not_fire_it_and_the_next_waits_its_turn() {
    let scene = watched(
        Scene::builder().plain(),
        &[
            ("sort", "on: { file-watch: { paths: '*.txt', debounce_ms: 50 } }", "Sort."),
            ("count", "on: { file-watch: { paths: sorted.txt, debounce_ms: 50 } }", "Count."),
        ],
    );
    let (last, hold) = text("Sorted.").held();
    scene.model.script([bash("sort a.txt > s.tmp && mv s.tmp sorted.txt"), last]);

    scene.write("a.txt", "b\na\n");

    assert_has(&skipped(&scene, "sort", 2), &["the work of run_000001"]);
    assert_eq!(firing(&scene, "count", 1, "queued")["depth"], 1);
    hold.release();
    started(&scene, "count", 1).completes();
    assert_eq!(run_count(&scene), 2);
}

#[test]
fn a_chain_passes_its_deliverable_on_and_stops_at_five_runs() {
    let again =
        "on:\n  schedule: '@yearly'\n  run-completed: { workflow: again, status: completed }";
    let scene = watched(
        Scene::builder(),
        &[
            ("again", again, "After {{ trigger.run }}: {{ trigger.deliverable }}"),
            ("rescue", "on: { run-completed: { workflow: again, status: failed } }", "Rescue."),
        ],
    );
    scene.model.script([emit("two\nlines"), text("Done.")]);

    years_pass(&scene);

    (1..=5).for_each(|nth| started(&scene, "again", nth).completes());
    assert_eq!(skipped(&scene, "again", 6), "a chain stops at 5 runs");
    scene.model.wait_for_text(r#"After run_000001: "two\nlines""#);
    assert_eq!(run_count(&scene), 5);
    assert!(firings(&scene, "rescue").is_empty());
}

#[test]
fn runs_that_ended_while_no_daemon_ran_fire_once() {
    let scene = watched(Scene::builder(), &[("after", "on: run-completed", "Look.")]);
    stop(&scene);
    (0..2).for_each(|_| Run::start(&scene, "Work.").completes());

    start(&scene);

    assert_eq!(firing(&scene, "after", 1, "started")["trigger"]["run"], "run_000002");
    assert_eq!(firings(&scene, "after").len(), 1);
}

/// Invariant: silence never allows.
#[test]
fn only_a_text_that_was_trusted_fires() {
    let scene = watched(Scene::builder(), &[("review", ON_COMMIT, "Review.")]);
    let edited = format!("{ON_COMMIT}\nx-loopkeep: {{ until: test -f README.md }}");
    scene.write(path("review"), file(&edited, "Edited."));
    scene.write(path("new"), file(ON_COMMIT, "New."));

    commit(&scene, "One");

    assert_has(&skipped(&scene, "review", 1), &["not trusted", "lk trust"]);
    assert!(firings(&scene, "new").is_empty());
    scene.lk(["workflows"]).ok().says("not trusted");

    scene.lk(["trust"]).ok().says("+Edited.").says("new.md");
    wait_until("the new trust", || log(&scene).contains("watching 2 triggers"));
    commit(&scene, "Two");
    assert_eq!(started(&scene, "review", 2).show()["check"]["command"], "test -f README.md");
    started(&scene, "new", 1);

    scene.lk(["untrust"]).ok();
    wait_until("the end of trust", || log(&scene).contains("watching 0 triggers"));
}

#[test]
fn landing_a_run_does_not_fire_its_workflow() {
    let scene = watched(Scene::builder(), &[("tidy", ON_COMMIT, "Tidy up.")]);
    scene.sh("git config user.name Person && git config user.email p@example.invalid").ok();
    scene.model.script([bash("echo tidy > new.txt"), text("Done.")]);
    commit(&scene, "The person's");
    let run = started(&scene, "tidy", 1);
    run.completes();

    let ways = [&["--branch", "pr"][..], &["--squash", "-m", "Tidy"], &[]];
    for (way, nth) in ways.into_iter().zip(2..) {
        run.lk("land").args(way).ok();
        assert_has(&skipped(&scene, "tidy", nth), &["the work of run_000001"]);
        if way.contains(&"--squash") {
            scene.git(["reset", "-q", "--hard", "HEAD^"]).ok();
        }
    }
    commit(&scene, &format!("A teammate's landing\n\nBaton-Work: {}", "1".repeat(40)));
    started(&scene, "tidy", 5);
}
