//! Secrets in a run's check, its prompt and its agent's commands.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use baton_testkit::{Scene, Signal, bash, emit, hang, text, wait_until};

use super::support::{ASK_ON_TOUCH, Run, assert_has, assert_lacks, scene_with_policy};

/// Only the name before it gives it away.
const IN_CHECK: &str = "c4eck-0123456789";
/// Only the environment gives it away.
const IN_ENV: &str = "e4v-0123456789";
/// Its shape gives it away.
const SHAPED: &str = concat!("gh", "p_000000000000000000000000000000000000");

/// Prints its token, and passes only with the real one.
const SCRIPT: &str = "echo \"using $API_TOKEN\"; test -e done.txt || exit 1
test \"$(echo \"$API_TOKEN\" | tr 0-9 a-j)\" = ceeck-abcdefghij\n";

#[test]
fn a_check_keeps_its_token_through_a_recovery_and_nothing_shows_it() {
    let scene = Scene::builder().file("check.sh", SCRIPT).env("DEPLOY_SECRET", IN_ENV).build();
    scene.configure("inbox:\n  announce: cat >> ~/announced\n");
    let (check, claim) = (format!("API_TOKEN={IN_CHECK} sh check.sh"), "It passes");
    // The title is cut in the middle of the token.
    let prompt = format!("{} {SHAPED} and {IN_ENV}.", "Deploy. ".repeat(8));
    scene.model.script([hang()]);
    let run = Run::start_with(&scene, &prompt, &["--until", &check]);
    scene.model.wait_for_text(SHAPED);
    let keeper = run.keeper();
    keeper.signal(Signal::KILL);
    run.wait_for("state", "interrupted");
    assert_lacks(&scene.model.last().text(), &[IN_CHECK]);
    scene.model.script([
        bash(format!("echo {SHAPED} {IN_ENV} > /dev/null; echo > done.txt")),
        bash(format!(
            "memprove run -- env {check} && memprove checkpoint create --fact '{claim} with {IN_CHECK}' \
             --evidence last --open 'Rotate {IN_ENV}'"
        )),
        baton_testkit::loopkeep("notify_human", baton_testkit::json!({ "message": format!("Used {IN_CHECK}") })),
        emit(&format!("Deployed with {IN_CHECK}.")),
        text(format!("Done with {IN_ENV}.")),
    ]);

    run.lk("resume").ok();
    run.completes();

    let pack = scene.memprove(["pack", "--task", "1", "--json"]).cwd(run.path("")).json();
    assert_eq!(
        (&pack["state"], &pack["proof"]["level"]),
        (&"completed".into(), &"confirmed".into())
    );
    assert_eq!(pack["statements"][0]["verdict"], "verified", "{pack:#}");
    let note = run.wait_for_item("note");
    wait_until("the announcement", || {
        scene.exists(scene.home().join("announced"))
            && scene.read(scene.home().join("announced")).contains("Used")
    });
    let mut shown = vec![pack.to_string(), scene.read(scene.home().join("announced"))];
    let listings = ["runs", "status", "inbox", &format!("inbox {note}")].map(String::from);
    let of_run = ["show", "logs", "wait", "check"].map(|verb| format!("{verb} {}", run.id));
    for line in listings.iter().chain(&of_run) {
        for form in [None, Some("--json")] {
            let ran = scene.lk(line.split(' ').chain(form)).ok();
            shown.extend([ran.stdout, ran.stderr]);
        }
    }
    for line in ["ledger export", "task list", "evidence r1 --task 1"] {
        shown.push(scene.memprove(line.split(' ')).ok().stdout);
    }
    scene.git(["config", "user.name", "Tester"]).ok();
    scene.git(["config", "user.email", "tester@example.com"]).ok();
    let landed = run.lk("land").args(["--branch", "review"]).ok();
    shown.extend([landed.stdout, landed.stderr, scene.git(["log", "--all"]).ok().stdout]);
    shown.push(scene.read(scene.state().join("runs").join(&run.id).join("keeper.log")));
    let shown = shown.join("\n");
    assert_has(&shown, &["API_TOKEN=[masked] sh check.sh", "using [masked]", "Used [masked]"]);
    assert_lacks(&shown, &["0123456789", "ghp_"]);
}

#[test]
fn an_exported_secret_is_masked_for_a_reader_who_does_not_have_it() {
    let scene = Scene::new();
    scene.model.script([
        bash(format!("echo {IN_ENV}")),
        baton_testkit::loopkeep(
            "notify_human",
            baton_testkit::json!({ "message": format!("Used {IN_ENV}") }),
        ),
        emit(&format!("Deployed with {IN_ENV}.")),
        text(format!("Done with {IN_ENV}.")),
    ]);
    let run = scene.lk(["run", "-p", &format!("Deploy with {IN_ENV}.")]);
    run.env("DEPLOY_SECRET", IN_ENV).env("UNUSED_SECRET", "unused-secret-1").ok();

    let shown = || {
        let lines = ["runs", "status", "inbox", "inbox 1", "show 1", "logs 1", "wait 1"];
        let forms = lines.iter().flat_map(|line| [line.to_string(), format!("{line} --json")]);
        forms.map(|line| scene.lk(line.split(' ')).ok().stdout).collect::<String>()
    };
    let before = shown();
    assert_has(&before, &["Deploy with [masked]", "echo [masked]", "Used [masked]"]);
    assert_lacks(&before, &[IN_ENV, "env_secrets"]);
    // This rebuilds the listings.
    scene.lk(["doctor"]).ok();
    assert_lacks(&shown(), &[IN_ENV]);
    for file in ["ledger.db", "ledger.db-wal"] {
        let stored = fs::read(scene.state().join(file)).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&stored).contains("unused-secret-1"));
    }
}

#[test]
fn a_held_call_is_exact_where_it_is_approved_and_masked_in_the_log() {
    let (scene, command) = (scene_with_policy(ASK_ON_TOUCH), format!("touch {SHAPED}"));
    scene.model.script([bash(&command), text("Done.")]);
    let run = Run::start(&scene, "Work.");
    let seq = run.wait_for_item("approval");

    scene.lk(["inbox", &seq]).ok().says(&command);
    assert_eq!(scene.lk(["inbox", &seq, "--json"]).json()["command"], command);
    assert_lacks(&scene.lk(["status", "--json"]).ok().stdout, &[SHAPED]);
    scene.lk(["approve", &seq]).ok().says("touch [masked]");
    run.completes();

    assert!(run.path(SHAPED).exists());
    assert_eq!(run.events("inbox.opened")[0]["held"]["action"]["command"], "touch [masked]");
}

#[test]
fn worktrees_and_state_are_private_also_where_they_were_made_open() {
    let scene = Scene::new();
    scene.model.respond(|_| text("Done."));
    let run = Run::start(&scene, "Work.");
    run.completes();
    let worktrees = run.path("").ancestors().nth(2).unwrap().to_owned();
    let folders = [worktrees, scene.state()];
    let modes =
        || folders.each_ref().map(|it| fs::metadata(it).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes(), [0o700; 2]);

    folders.iter().for_each(|it| fs::set_permissions(it, Permissions::from_mode(0o755)).unwrap());
    scene.lk(["status"]).ok();

    assert_eq!(modes(), [0o700; 2]);
}
