//! `memprove run` as a stand-in for its command: signals, output and secrets.

use baton_testkit::Signal;

use super::*;

fn run(scene: &Scene, line: &str) -> Cmd {
    by(scene, "a", "run -- sh -c").arg(line)
}

#[test]
fn a_signal_reaches_the_command_and_its_result_is_still_recorded() {
    let scene = begun();
    for (signal, name) in [(Signal::TERM, "TERM"), (Signal::HUP, "HUP")] {
        let line =
            format!("trap 'kill $!; echo caught; exit 3' {name}; sleep 600 & echo ready; wait");
        let mut running = run(&scene, &line).spawn();
        running.wait_for("ready\n");
        running.signal(signal);
        let ran = running.wait().exits(3).says("it failed with exit code 3");
        assert_eq!(ran.stdout, "ready\ncaught\n");
    }
}

#[test]
fn ctrl_c_in_a_terminal_ends_the_command_and_is_recorded() {
    let scene = project();
    scene.memprove(["begin", "--new-task", "Dates"]).ok();
    let shell = scene.shell();
    shell.type_line("memprove run -- sh -c 'echo ready-$((1+1)); exec sleep 600'");
    shell.wait_for("ready-2");
    shell.keys(["C-c"]);
    shell.wait_for("Recorded Evidence r1");
    scene.memprove(["evidence", "r1"]).ok().says("signal 2");
}

#[test]
fn neither_a_background_process_nor_a_closed_pipe_loses_the_result() {
    let scene = begun();
    run(&scene, "sleep 600 & sh suite.sh").ok().says("3 tests passed");
    let piped = scene.sh("memprove run -- sh -c 'seq 100000; sh suite.sh' | head -n 1");
    assert_eq!(piped.env("MEMPROVE_CLIENT_SESSION", "a").ok().says("3 tests passed").stdout, "1\n");
}

#[test]
fn output_is_not_kept_in_memory_and_an_early_summary_still_counts() {
    const OUTPUT_KB: u64 = 80_000;
    let scene = begun();
    let flood = format!("head -c {}K /dev/zero", OUTPUT_KB / 2);
    let wide = "x".repeat(999);
    scene.write(
        "flood.sh",
        format!(
            "sh suite.sh; {flood}; yes {wide} | head -c {}K; echo; grep VmHWM /proc/$PPID/status",
            OUTPUT_KB / 2
        ),
    );
    let flooded = scene.sh("memprove run -- sh flood.sh > /dev/null");
    flooded.env("MEMPROVE_CLIENT_SESSION", "a").ok().says("3 tests passed");

    let evidence = by(&scene, "a", "evidence r1 --json").json();
    let tail = evidence["outcome"]["tail"].as_str().unwrap();
    let peak_kb: u64 = tail.split_whitespace().nth_back(1).unwrap().parse().unwrap();
    assert!(tail.len() <= 4096 && peak_kb < OUTPUT_KB / 2, "{peak_kb} kB, {tail}");
}

#[test]
fn secrets_in_the_output_or_the_command_reach_the_caller_but_not_the_ledger() {
    let scene = begun();
    let token = ["gh", "p_", &"0".repeat(36)].concat();
    let ran = by(&scene, "a", "run -- sh -c")
        .args(["echo $DEPLOY_KEY $@", "sh", &token, "--password", "hunter22", "plain"])
        .env("DEPLOY_KEY", "open sesame")
        .ok();
    assert_eq!(ran.stdout, format!("open sesame {token} --password hunter22 plain\n"));

    by(&scene, "b", "evidence r1")
        .ok()
        .says("sh '[masked]' --password '[masked]' plain」")
        .says("| [masked] [masked] --password [masked] plain");
    let stored = export(&scene);
    assert!(["sesame", &token, "hunter22"].iter().all(|secret| !stored.contains(secret)));
}

#[test]
fn a_check_that_holds_a_secrets_shape_still_completes_its_task() {
    let scene = project();
    for (check, words) in [
        ("TOKEN=example true", &["sh", "-c", "TOKEN=example true"][..]),
        ("env TOKEN=example true", &["env", "TOKEN=example", "true"]),
    ] {
        by(&scene, "a", "begin --new-task Docs --check").arg(check).ok();
        by(&scene, "a", "run --").args(words).ok();
        by(&scene, "a", "task complete").ok();
        by(&scene, "a", "end").ok();
    }
}

#[test]
fn counts_come_from_the_named_format_or_a_junit_report() {
    let scene = begun();
    by(&scene, "a", "run --test-format pytest -- sh suite.sh").ok().says("it ran no tests");
    by(&scene, "a", "run --test-format nosuch -- true").run().exits(2).says("--junit");

    scene.write("report.xml", "an old report, which the command may rewrite");
    let junit = || by(&scene, "a", "run --junit report.xml --");
    junit().arg("true").run().exits(125).says("did not write");
    junit().args(["sh", "-c", "echo '<testsuite><testcase/></testsuite>' > report.xml"]).ok();
    by(&scene, "a", "checkpoint create --fact works --evidence last").ok().says("[verified]");
    by(&scene, "a", "pack").ok().says("1 test passed");
}

#[test]
fn lk_decides_nothing_under_memprove_run() {
    let scene = begun();
    for verb in ["approve 1", "deny 1", "abort 1", "hand-back 1", "run -p x"] {
        by(&scene, "a", &format!("run -- lk {verb}")).run().exits(1).says("is the person's");
    }
    by(&scene, "a", "run -- lk runs").ok();
}

#[test]
fn a_plain_go_test_shows_its_skipped_tests_and_not_its_progress() {
    let scene = begun();
    // What Go 1.26 prints for a package whose one test is skipped, cut inside a line.
    let go = r#"#!/bin/sh
        case $2 in -v) printf '=== R'; sleep 0.1; printf 'UN   TestA\n--- SKIP: TestA (0.00s)\nPASS\n' ;; esac
        printf 'ok  \td\t0.003s\n'"#;
    scene.write("go", go);
    scene.sh("chmod +x go").ok();

    let ran = by(&scene, "a", "run -- ./go test ./...").ok().says("it skipped every test");

    assert_eq!(ran.stdout, "--- SKIP: TestA (0.00s)\nPASS\nok  \td\t0.003s\n");
}
