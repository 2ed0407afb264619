//! Snapshots of what the commands print, with their exit codes.

mod lk;
mod memprove;

use baton_testkit::{Cmd, Scene};
use regex::Regex;

/// What differs from one run of a test to the next, and what a snapshot shows in its place.
const VARYING: &[(&str, &str)] = &[
    (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "[UUID]"),
    (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?", "[TIME]"),
    (r"\b\d\d:\d\d(:\d\d)?\b", "[TIME]"),
    (r#"("\w*(_ms|_seconds|pid)": ?)\d+"#, "$1[NUMBER]"),
    (r"just now|\d+ ?\w+ ago", "[AGO]"),
    (r"\b[1-9]\d* KiB", "[SIZE]"),
    (r#"("\w*bytes": ?)[1-9]\d*"#, "$1[NUMBER]"),
    (r"\b(\d+m ?)?\d+(\.\d+)? ?(ms|s|m)\b", "[DURATION]"),
    (r"\b[0-9a-f]{7,64}\b", "[HASH]"),
    (r"/tmp/scene\w+", "[SCENE]"),
    (r"\b\d+\.\d+(\.\d+|[a-z])\b", "[VERSION]"),
    // How many of these a log has, and where, depends on timing.
    (r#"(?m)^.*"type":"(usage\.recorded|task\.synced|keeper\.alive)".*\n"#, ""),
    (r#"(?m)^\{"seq":\d+"#, r#"{"seq":[NUMBER]"#),
    (r#""item":\d+"#, r#""item":[NUMBER]"#),
    // A column is as wide as its values, which vary.
    (r"(\S) {2,}", "$1  "),
    (r"(?m) +$", ""),
];

/// Runs the command, and gives its standard output, standard error and exit code as one text.
fn output(command: Cmd) -> String {
    let ran = command.run();
    let mut text = ran.stdout;
    if !ran.stderr.is_empty() {
        text += &format!("--- stderr\n{}", ran.stderr);
    }
    text = text.replace(&*baton_testkit::tools::binaries().to_string_lossy(), "[BINARIES]");
    let host = baton_platform::hostname();
    text = text.replace(&format!("@{}-", baton_core::text::clip(&host, 32)), "@[HOST]-");
    for (pattern, replacement) in VARYING.iter().copied() {
        text = Regex::new(pattern).unwrap().replace_all(&text, replacement).into_owned();
    }
    format!("{text}--- exit {}", ran.code)
}

/// A project in which `sh test.sh` prints the summary of a test runner.
fn project() -> Scene {
    let summary = "test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out";
    Scene::builder().file("test.sh", &format!("echo '{summary}; finished in 0.00s'\n")).build()
}
