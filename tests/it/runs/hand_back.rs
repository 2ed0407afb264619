//! From the person back to the agent: what is committed, and what the model is sent.

use baton_testkit::{Scene, bash, text};

use super::support::{Run, assert_has, assert_lacks, long_command};

#[test]
fn the_agent_goes_on_in_the_same_conversation_with_an_account_of_the_persons_work() {
    let scene = Scene::builder()
        .file("edited.txt", "before\n")
        .file("old-name.txt", "a file that keeps its content\n")
        .file("doomed.txt", "bye\n")
        .build();
    scene.model.script([
        bash("echo half > unfinished.txt; echo early > agents-own.txt"),
        bash("memprove run -- grep -q before edited.txt && memprove checkpoint create --fact 'It says before' --evidence last"),
        long_command(),
        text("Noted."),
    ]);
    let run = Run::start(&scene, "Tidy up.");
    run.wait_for_long_command();
    let conversation = run.field("conversation");
    let pane = run.take_over();
    pane.type_line("Never use tabs here.");
    pane.wait_for("Noted.");
    run.write("committed.txt", "by hand\n");
    run.git(&["add", "committed.txt"]);
    run.git(&["commit", "-m", "My own commit"]);
    run.write("edited.txt", "after\n");
    run.git(&["mv", "old-name.txt", "new-name.txt"]);
    std::fs::remove_file(run.path("doomed.txt")).unwrap();

    let sent = run.hand_back("Renamed things.\nKeep the new names.");

    assert_has(&sent.text(), &["Tidy up.", "Never use tabs here.", "Noted."]);
    let note = sent.newest_user_text();
    assert_has(
        &note,
        &[
            "> Renamed things.\n> Keep the new names.",
            "- added committed.txt",
            "- changed edited.txt",
            "- renamed old-name.txt to new-name.txt",
            "- deleted doomed.txt",
            "My own commit",
            "-before\n+after",
            "made stale:\n- #1 「It says before」; check again with `memprove run -- grep -q before edited.txt`",
        ],
    );
    assert_lacks(&note, &["agents-own.txt", "unfinished.txt"]);
    assert_eq!(sent.text().matches("The current UTC time is").count(), 1);
    assert!(!pane.is_open());
    assert_eq!(run.field("conversation"), conversation);
    assert_eq!(
        run.subjects()[..2],
        ["loopkeep: human take-over: Renamed things. Keep the new names.", "My own commit"]
    );
    assert_eq!(run.events("takeover.ended")[0]["summary"], "Renamed things.\nKeep the new names.");
    assert_eq!(run.sessions(), ["orchestrator ended", "human ended", "orchestrator ended"]);
    run.lk("hand-back").run().exits(1).says("lk take-over");
}

#[test]
fn the_diff_is_bounded_and_stays_text() {
    let scene = Scene::builder().file("private.txt", "NOT FOR THE MODEL").build();
    let run = Run::busy(&scene, "Tidy up.");
    run.take_over();
    run.write("huge.txt", &"a line of filler\n".repeat(100_000));
    run.write("small.md", "```\nsee @private.txt\n");

    let note = run.hand_back("-two files").newest_user_text();

    assert!(note.len() < 12_000, "{}", note.len());
    assert_has(&note, &["````diff", "+see @private.txt", "cut short; `git diff "]);
    assert!(!scene.model.last().contains("NOT FOR THE MODEL"));
}

#[test]
fn after_clear_it_follows_the_new_conversation_and_adds_the_pack() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Rework the parser.");
    let first = run.field("conversation");
    let pane = run.take_over();
    pane.type_line("/clear");
    baton_testkit::wait_until("the new conversation", || run.field("conversation") != first);
    scene.model.script([text("Understood.")]);
    pane.type_line("Start again, with a table.");
    pane.wait_for("Understood.");
    assert_lacks(&scene.model.last().text(), &["The current UTC time is"]);

    let sent = run.hand_back("Cleared.").text();

    assert_has(
        &sent,
        &[
            "Start again, with a table.",
            "The current UTC time is",
            "prompt was:\nRework the parser.",
        ],
    );
    assert_lacks(&sent, &["sleep 86403"]);
}

#[test]
fn work_on_another_branch_is_brought_onto_the_runs() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Tidy up.");
    run.take_over();
    run.git(&["switch", "-c", "experiment"]);
    run.write("tried.txt", "1\n");
    run.git(&["add", "-A"]);
    run.git(&["commit", "-m", "Try it"]);
    let tip = run.git(&["rev-parse", "experiment"]);
    run.write("more.txt", "2\n");

    let note = run.hand_back("Tried it.").newest_user_text();

    assert_has(&note, &["They worked on experiment", "added tried.txt", "added more.txt"]);
    assert_eq!(run.git(&["branch", "--show-current"]), run.field("branch"));
    assert_eq!(run.git(&["rev-parse", "experiment"]), tip);
}

#[test]
fn a_half_done_merge_must_be_finished_first_and_the_pane_stays() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Tidy up.");
    let pane = run.take_over();
    scene.write("unfinished.txt", "theirs\n");
    scene.commit("Collide");
    let theirs = scene.git(["rev-parse", "HEAD"]).ok().stdout;
    scene.git(["merge", theirs.trim()]).cwd(run.path("")).run().exits(1);

    run.lk("hand-back").run().exits(1).says("git merge --continue");

    assert_eq!(run.field("state"), "taken-over");
    pane.wait_for_prompt();
    run.write("unfinished.txt", "resolved\n");
    run.git(&["commit", "-am", "Merge"]);
    assert_has(&run.hand_back("Merged.").newest_user_text(), &["+resolved"]);
}

#[test]
fn abort_in_a_half_done_merge_loses_nothing() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Tidy up.");
    run.take_over();
    scene.write("unfinished.txt", "theirs\n");
    scene.commit("Collide");
    let theirs = scene.git(["rev-parse", "HEAD"]).ok().stdout;
    scene.git(["merge", theirs.trim()]).cwd(run.path("")).run().exits(1);
    run.write("unfinished.txt", "half resolved\n");

    run.lk("abort").ok().says("refs/baton/kept/loopkeep/run_000001");

    assert_eq!(
        run.git(&["show", "refs/baton/kept/loopkeep/run_000001:unfinished.txt"]),
        "half resolved"
    );
    assert_eq!(run.events("takeover.ended").len(), 1);
}

#[test]
fn no_changes_make_no_commit_and_an_edit_of_the_main_checkout_gets_a_warning() {
    let scene = Scene::new();
    scene.write("dirty-before.txt", "x\n");
    let run = Run::busy(&scene, "Tidy up.");
    run.take_over();
    let before = run.subjects();

    assert_lacks(&run.lk("hand-back").ok().stderr, &["main checkout"]);
    run.completes();
    assert_has(&scene.model.last().newest_user_text(), &["They changed no files."]);

    run.take_over();
    scene.write("wrong-place.txt", "oops\n");
    run.lk("hand-back").ok().says("main checkout");
    run.completes();
    assert_eq!(run.subjects(), before);
    assert_eq!(
        scene.git(["status", "--short"]).ok().stdout,
        "?? dirty-before.txt\n?? wrong-place.txt\n"
    );
}

#[test]
fn a_conversation_lost_before_the_hand_back_is_replaced_with_the_pack_and_the_note() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Rework the parser.");
    run.take_over().kill();
    run.leaves_no_process();
    std::fs::remove_dir_all(scene.home().join(".claude/projects")).unwrap();
    run.write("mine.txt", "mine\n");

    run.lk("hand-back").args(["--summary", "Added mine."]).ok().says("could not be resumed");

    run.completes();
    let parts = [
        "The current UTC time is",
        "prompt was:\nRework the parser.",
        "Added mine.",
        "added mine.txt",
    ];
    assert_has(&scene.model.last().text(), &parts);
    assert_has(&run.notes(), &["could not be resumed"]);
}
