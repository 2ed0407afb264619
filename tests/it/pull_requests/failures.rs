//! Kills, outages, rate limits and expired tokens lose no review and double nothing.

use baton_testkit::{Fault, GitHub, Signal, bash, text, wait_until};

use super::support::{Team, on_github, wait_for_note, works};
use crate::landing::support::hook;
use crate::runs::support::{Run, assert_has};
use crate::workflows::support as daemon;

/// Ends every process but tmux at once, as a power cut does.
pub fn reboot(team: &Team<GitHub>) {
    wait_until("every process to die", || {
        let all = team.scene.processes();
        all.iter().for_each(|process| process.signal(Signal::KILL));
        all.is_empty()
    });
}

#[test]
fn lk_pr_killed_after_its_push_or_its_request_to_github_opens_one_pull_request() {
    let team = on_github();
    let run = team.completed("", &[]);
    // Git moves the remote-tracking ref once the push has arrived.
    hook(
        &team.scene,
        "reference-transaction",
        "grep -q refs/remotes/origin/baton && touch ../pushed && sleep 86400; true",
    );
    let _first = run.lk("pr").spawn();
    wait_until("the push", || team.scene.exists("../pushed"));
    reboot(&team);
    hook(&team.scene, "reference-transaction", "");
    team.scene.sh("find .git/refs -name '*.lock' -delete").ok();

    let held = team.forge.hold("POST", "/pulls");
    let _second = run.lk("pr").spawn();
    held.wait();
    reboot(&team);
    held.release();

    let racing = [run.lk("pr").spawn(), run.lk("pr").spawn()];
    racing.into_iter().for_each(|pr| drop(pr.wait().ok().says("/1")));
    assert_eq!(
        (team.pull_requests(), team.pushed("rev-list --count origin/main..@")),
        (1, "1".into())
    );
    assert_eq!(team.git("ls-remote --heads origin").lines().count(), 2);
}

#[test]
fn the_daemon_finishes_a_github_round_after_a_reboot_in_its_work_or_in_its_answer() {
    let team = on_github();
    let (scene, run) = (&team.scene, team.followed());
    reboot(&team);
    let (reply, hold) = bash("true").held();
    scene.model.script([reply]);
    team.comment(&team.bob, 1, "Add a fourth.");

    daemon::start(scene);
    hold.wait_until_reached();
    reboot(&team);
    hold.release();
    scene.model.script(works("echo four >> list.txt", "Add a fourth", "Added."));
    let held = team.forge.hold("POST", "/comments");
    daemon::start(scene);
    held.wait();
    reboot(&team);
    held.release();
    daemon::start(scene);

    run.completes();
    assert_has(&scene.model.last().text(), &["> Add a fourth."]);
    assert_eq!((team.answers(1).len(), run.events("pull_request.round_started").len()), (1, 1));
    assert_eq!(team.pushed("rev-list --count origin/main..@"), "2");
}

#[test]
fn a_follower_killed_at_random_answers_each_github_comment_once() {
    let team = on_github();
    let (scene, run) = (&team.scene, team.followed());
    let mut random = fastrand::Rng::with_seed(18);
    for round in 1..=4 {
        scene.model.script([bash(format!("touch file{round}")), text(format!("Answer {round}."))]);
        team.comment(&team.bob, 1, &format!("Remark {round}."));
        for _ in 0..8 {
            // The command starts the next follower.
            run.show();
            std::thread::sleep(std::time::Duration::from_millis(random.u64(..600)));
            team.followers().iter().for_each(|follower| follower.signal(Signal::KILL));
        }
        wait_until("the answer", || run.events("pull_request.updated").len() >= round);
    }

    let answers = team.answers(1);
    assert_eq!((answers.len(), team.pushed("rev-list --count origin/main..@")), (4, "5".into()));
    (1..=4).for_each(|round| assert_has(&answers[round - 1], &[&format!("Answer {round}.")]));
}

#[test]
fn an_outage_a_rate_limit_an_expired_token_and_pages_of_github_lose_and_double_nothing() {
    let team = on_github();
    let (scene, forge) = (&team.scene, &team.forge);
    forge.fail("POST", "/pulls", 1, Fault::DropReply);
    let run: Run<'_> = team.completed("", &["--pr", "--follow"]);
    scene.model.respond(|_| text("Noted."));
    wait_until("the pull request", || run.show()["pull_request"]["number"] == 1);

    forge.fail("*", "", usize::MAX, Fault::Outage);
    wait_for_note(&run, "did not answer");
    (1..=5).for_each(|nth| team.comment(&team.bob, 1, &format!("Remark {nth}.")));
    forge.set_page_size(2);
    forge.clear_faults();
    forge.fail("GET", "/reviews", 1, Fault::SecondaryRateLimit { retry_after: Some(1) });
    forge.fail("POST", "/comments", 1, Fault::DropReply);
    wait_until("the round", || run.events("pull_request.updated").len() == 2);
    assert_has(&scene.model.last().text(), &["Remark 1.", "Remark 5."]);
    assert_eq!(run.notes(), "");

    forge.set_page_size(100);
    forge.fail("*", "", usize::MAX, Fault::BadToken);
    wait_for_note(&run, "does not accept the token");
    team.comment(&team.bob, 1, "Remark 6.");
    forge.clear_faults();
    run.lk("pr").arg("--follow").env("GH_ENTERPRISE_TOKEN", &team.bob).ok();
    team.answer(&run, 2);

    assert_eq!((team.pull_requests(), team.answers(1).len()), (1, 2));
    let is_bobs =
        || forge.requests().pop().unwrap().authorization.is_some_and(|it| it.ends_with(&team.bob));
    wait_until("the new token to be used", || is_bobs() && team.followers().len() == 1);
    let stored = format!("grep -rlF -e {} -e {} .", team.ann, team.bob);
    scene.sh(&stored).cwd(scene.state()).run().exits(1);
}
