//! Plays the `console` blocks of docs/guide.md, and compares what they print with what it shows.

use baton_testkit::{Scene, bash, edit, emit, hang, read, text, wait_until};
use regex::Regex;

use crate::landing::support::person;

const GUIDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/guide.md");
const BILL: &str = "fairshare/bill.py";

/// What differs from one play to the next: ids, paths and times.
const VARYING: [(&str, &str); 4] = [
    (r"fairshare-[0-9a-f]{8}", "fairshare-HASH"),
    (r"\b[0-9a-f]{7,40}\b", "ID"),
    (r"\b(\d+m ?)?\d+(\.\d+)?s\b", "DURATION"),
    (r"(just now|\d+ ?\w+ ago) +|OPENED +", "TIME "),
];

fn normalised(text: &str) -> String {
    let replace = |text: String, (pattern, name): &(&str, &str)| {
        Regex::new(pattern).unwrap().replace_all(&text, *name).into_owned()
    };
    VARYING.iter().fold(text.to_owned(), replace)
}

fn fairshare() -> Scene {
    let project = Scene::builder()
        .folder("home/fairshare")
        .file("README.md", "# fairshare\n\n")
        .file(".gitignore", "__pycache__/\n")
        .file("fairshare/__init__.py", "")
        .file(BILL, include_str!("../../examples/demo/project/fairshare/bill.py"))
        .file("tests/__init__.py", "")
        .file("tests/test_bill.py", include_str!("../../examples/demo/project/tests/test_bill.py"));
    person(project.env("COLUMNS", "120"))
}

/// The commands of a block, each as it is shown. A line that starts with `> ` continues one.
fn commands(block: &str) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    for line in block.split_inclusive('\n') {
        match commands.last_mut() {
            Some(last) if line.starts_with("> ") && last.contains("<<") => *last += line,
            _ if line.starts_with("$ ") => commands.push(line.into()),
            _ => {}
        }
    }
    commands
}

/// Runs a command, which must succeed, and returns it with its output.
fn play(scene: &Scene, shown: &str) -> String {
    let typed: Vec<_> = shown.lines().map(|line| &line[2..]).collect();
    let output = scene.sh(&format!("exec 2>&1\n{}", typed.join("\n"))).ok().stdout;
    let output = output.replace(&*scene.home().to_string_lossy(), "/home/you");
    let output = output.replace(&*scene.root().to_string_lossy(), "/tmp");
    output.lines().fold(shown.into(), |all, line| format!("{all}{}\n", line.trim_end()))
}

#[test]
fn the_guide_shows_what_its_commands_print() {
    let scene = fairshare();
    let (thinking, is_thinking) = hang().held();
    let (goes_on, handed_back) = read(BILL).held();
    scene.model.script([
        bash("python3 -m unittest 2>failures.txt; cat failures.txt"),
        bash("rm failures.txt"),
        thinking,
        goes_on,
        edit(
            BILL,
            "return [cents // people] * people",
            "share, extra = divmod(cents, people)\n    \
             return [share + 1] * extra + [share] * (people - extra)",
        ),
        emit("split() now gives the odd cents to the first people."),
        text("Fixed."),
    ]);
    // A reader takes longer from one command to the next than the run does.
    let get_ready = |command: &str| match command.split_whitespace().nth(2) {
        Some("inbox") => wait_until("the held call", || {
            scene.lk(["inbox", "--json"]).json().as_array().is_some_and(|all| !all.is_empty())
        }),
        Some("take-over") => is_thinking.wait_until_reached(),
        Some("hand-back") => {
            let run = scene.lk(["show", "last", "--json"]).json();
            scene.pane(run["pane"].as_str().unwrap()).wait_for_prompt();
        }
        Some("wait") => handed_back.release(),
        _ => {}
    };

    let guide = scene.read(GUIDE);
    let blocks = Regex::new(r"(?s)```console\n(.*?)```").unwrap();
    let played = blocks.replace_all(&guide, |block: &regex::Captures<'_>| {
        let commands = commands(&block[1]).into_iter().inspect(|command| get_ready(command));
        format!("```console\n{}```", commands.map(|it| play(&scene, &it)).collect::<String>())
    });

    if std::env::var_os("BATON_WRITE_DOCS").is_some() {
        scene.write(GUIDE, &*played);
    }
    let (shown, played) = (normalised(&scene.read(GUIDE)), normalised(&played));
    let difference = similar::TextDiff::from_lines(&shown, &played).unified_diff().to_string();
    assert!(shown == played, "{difference}\nrun BATON_WRITE_DOCS=1 scripts/test guide::");
    assert_eq!(scene.model.unused(), 0);
    scene.lk(["doctor"]).ok();
}

#[test]
fn the_readme_shows_only_lines_of_the_guide() {
    let (readme, guide) = (include_str!("../../README.md"), include_str!("../../docs/guide.md"));
    let block = Regex::new(r"(?s)```console\n(.*?)```").unwrap().captures(readme).unwrap();

    for part in block[1].split("…\n") {
        assert!(normalised(guide).contains(&normalised(part)), "the guide lacks:\n{part}");
    }
}
