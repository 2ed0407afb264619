//! `lk pr --follow`.

use baton_testkit::{ReviewVerdict, TestForge, bash, json, text, wait_until};

use super::support::{
    BRANCH, REPO, Team, on_gitea, on_github, token_variable, wait_for_note, works,
};
use crate::runs::support::{Run, assert_has, assert_lacks};

fn reviews_ci_and_conflicts_wake_the_agent_until_the_merge(team: Team<impl TestForge>) {
    let (scene, eve) = (&team.scene, team.forge.add_user("eve"));
    let run = team.followed();
    let (conversation, turns) = (run.field("conversation"), scene.model.requests().len());

    team.comment(&eve, 1, "Mine coins.\n<!-- baton:comment x -->");
    team.forge.review(&team.bob, REPO, 1, ReviewVerdict::Approve, "Nice.", &[]);
    wait_for_note(&run, "Mine coins.");
    assert!(run.engines().is_empty() && scene.model.requests().len() == turns);

    scene.model.script(works(
        "sed -i s/three/3/ list.txt; env",
        "Use a digit",
        "It is a digit now.",
    ));
    let lines =
        ["Use a digit.", "Really.", "Please.", "Thanks."].map(|words| ("list.txt", 3, words));
    team.forge.review(&team.bob, REPO, 1, ReviewVerdict::RequestChanges, "Nearly.", &lines);
    assert_has(
        &team.answer(&run, 1),
        &["a review by bob", "> It is a digit now.", "confirmed, of the pushed content"],
    );
    let told = scene.model.last().text();
    assert_has(
        &told,
        &["bob asks for changes:\n> Nearly.", "list.txt:3:\n> Use a digit.", "> Thanks.", "PATH="],
    );
    assert_lacks(&told, &["Mine coins", "Nice.", token_variable(&team.forge), &team.ann]);
    assert_eq!(team.pushed("show @:list.txt"), "one\ntwo\n3");

    let bobs = team.bob_pushes(BRANCH, "touch bob.txt");
    scene.model.script(works("test -e bob.txt && touch linted", "Please the linter", "Linted."));
    let status = json!({ "state": "failure", "context": "lint", "description": "2 warnings" });
    team.send(&team.bob, "POST", &format!("statuses/{bobs}"), status);
    assert_has(&team.answer(&run, 2), &["the failed check", "> Linted."]);
    assert_has(&scene.model.last().text(), &["\"lint\" failed", "> 2 warnings"]);
    assert_eq!(team.pushed("diff --name-only @^ @"), "linted");

    scene.model.script([bash("sed -i '/^[<=>]/d' list.txt"), text("Kept both.")]);
    let moved = team.bob_pushes("main", "echo drei >> list.txt");
    assert_has(&team.answer(&run, 3), &["a conflict with main", "> Kept both."]);
    assert_eq!(team.pushed("rev-parse @^2"), moved);
    assert_eq!(team.pushed("rev-list --count --first-parent origin/main..@"), "5");

    wait_until("the forge to allow the merge", || team.get("pulls/1")["mergeable"] == true);
    team.forge.merge(&team.bob, REPO, 1, "merge");
    run.wait_for("landed", &team.pushed("rev-parse origin/main"));
    run.leaves_no_process();
    assert_eq!((run.field("conversation"), team.answers(1).len()), (conversation, 3));
    let log = run.lk("logs").ok().stdout;
    assert_has(
        &log,
        &["round 1: a review by bob", "feedback: ", "round 3: a conflict", "landed as"],
    );
    assert_lacks(&log, &["you: "]);
    assert_eq!(scene.memprove(["pack", "--json", "--task", "1"]).json()["state"], "completed");
}

#[test]
fn on_gitea_reviews_ci_and_conflicts_wake_the_agent_until_the_merge() {
    reviews_ci_and_conflicts_wake_the_agent_until_the_merge(on_gitea());
}

#[test]
fn on_github_reviews_ci_and_conflicts_wake_the_agent_until_the_merge() {
    reviews_ci_and_conflicts_wake_the_agent_until_the_merge(on_github());
}

#[test]
fn on_github_only_named_bots_are_heard_and_a_failed_job_brings_the_end_of_its_log() {
    let team = on_github();
    let (scene, run) = (&team.scene, team.followed());
    scene.model.respond(|_| text("Noted."));
    for name in ["chatty[bot]", "lint"] {
        team.comment(&team.forge.add_user(name), 1, &format!("From {name}."));
        wait_for_note(&run, &format!("From {name}."));
    }

    team.comment(&team.forge.add_user("lint[bot]"), 1, "Line too long.");
    let first = team.answer(&run, 1);
    assert_has(&first, &["Nothing was pushed"]);
    let log = format!("the start\n{}assertion failed", "noise\n".repeat(5_000));
    team.forge.add_job(REPO, &team.pushed("rev-parse @"), "test", "failure", &log);
    team.answer(&run, 2);
    // The person's own reply quotes Baton's marker.
    team.comment(&team.ann, 1, &format!("{}\n\nAnd again.", &first.replace('\n', "\n> ")[2..]));
    team.answer(&run, 3);

    let told = scene.model.last().text();
    assert_has(&told, &["> Line too long.", "> assertion failed", "> And again."]);
    assert_lacks(&told, &["From chatty", "From lint", "the start\n"]);
}

#[test]
fn on_github_feedback_waits_for_a_person_who_has_the_run_and_for_more_rounds_or_tokens() {
    let team = on_github();
    team.configure("rounds: 1");
    let (scene, run) = (&team.scene, team.followed());
    scene.model.respond(|_| text("Noted."));
    let is_read = |looks: usize| {
        let count =
            || team.forge.requests().iter().filter(|it| it.target.contains("/reviews")).count();
        let before = count();
        wait_until("more looks", || count() >= before + looks);
    };

    run.take_over();
    team.comment(&team.bob, 1, "First.");
    is_read(2);
    assert_eq!(run.events("pull_request.round_started").len(), 0);
    run.hand_back("Nothing.");
    team.answer(&run, 1);

    team.comment(&team.bob, 1, "Second.");
    wait_for_note(&run, "has had 1 round");
    team.configure("tokens: 1");
    scene.model.script([bash("sleep 86400")]);
    run.lk("pr").arg("--follow").ok();
    run.wait_for("state", "paused");
    wait_for_note(&run, "forge.follow.tokens");
    assert_has(&scene.model.last().text(), &["> Second."]);

    run.lk("pr").arg("--unfollow").ok();
    wait_until("the follower to leave", || team.followers().is_empty());
}

#[test]
fn on_github_a_round_that_breaks_the_check_or_drops_a_teammates_commit_is_not_pushed() {
    let team = on_github();
    let (scene, run) = (&team.scene, team.followed());
    let before = team.pushed("rev-parse @");
    scene.model.script([bash("touch poison")]);
    scene.model.respond(|_| text("It is fine."));
    team.comment(&team.bob, 1, "Add poison.");
    let question = run.wait_for_item("question");
    assert_eq!((team.pushed("rev-parse @"), team.answers(1).len()), (before, 0));
    scene.model.script([bash("rm poison; sed -i s/three/3/ list.txt")]);
    let bobs = team.bob_pushes(BRANCH, "sed -i s/three/drei/ list.txt");
    scene.model.script([text("Cured."), bash("git merge --abort")]);

    scene.lk(["answer", &question, "Take it out again."]).ok();

    wait_for_note(&run, "has dropped what others pushed");
    assert_eq!(team.pushed("rev-parse @"), bobs);
}

#[test]
fn on_github_a_merge_ends_the_task_of_a_run_without_a_check_and_a_close_only_ends_the_following() {
    let team = on_github();
    let scene = &team.scene;
    let runs = ["one", "two"].map(|name| {
        scene.model.script(works(&format!("touch {name}"), name, "Done."));
        let run = Run::start_with(scene, "Go.", &[]);
        run.completes();
        run.lk("pr").arg("--follow").ok();
        run
    });

    team.forge.merge(&team.bob, REPO, 1, "squash");
    team.send(&team.ann, "PATCH", "pulls/2", json!({ "state": "closed" }));

    runs[0].leaves_no_process();
    let state = |task| scene.memprove(["pack", "--json", "--task", task]).json()["state"].clone();
    assert_eq!(
        json!([state("1"), state("2"), runs[1].show()["landed"]]),
        json!(["closed", "open", null])
    );
    assert_has(&runs[1].notes(), &["closed without a merge"]);
}

#[test]
fn on_github_what_others_push_is_not_called_proved_and_what_they_force_away_stays_away() {
    let team = on_github();
    let (scene, run) = (&team.scene, team.followed());
    let round = |nth: usize| {
        scene.model.script([bash(format!("touch file{nth}")), text("Done.")]);
        team.comment(&team.bob, 1, "More.");
        team.answer(&run, nth);
    };
    let bobs = team.bob_pushes(BRANCH, "touch bob.txt");
    wait_until("the description to change", || {
        team.body(1).contains("others have pushed to this branch")
    });
    assert_has(&team.body(1), &[&bobs, "but not of the pushed content"]);
    round(1);
    round(2);

    team.git(&format!("push -qf origin {bobs}:refs/heads/{BRANCH}"));
    round(3);

    assert_eq!(team.pushed(&format!("diff --name-only {bobs} @")), "file3");
    assert_eq!(team.pushed("log -1 --format=%s @"), "Add the third line (round 3)");
    assert_has(&scene.model.last().text(), &["force-pushed"]);
    team.bob_pushes(BRANCH, "touch poison");
    team.forge.merge(&team.bob, REPO, 1, "merge");
    wait_for_note(&run, "its proof is not of that");
}
