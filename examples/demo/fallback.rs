//! Step 7: Claude Code runs out half way through a fix, and Codex finishes it.

use baton_testkit::{SceneBuilder, calls, edit, emit, read, text, usage_limit};

use crate::narration::{check, exhibit, heading, passage, run, say};
use crate::project::{BILL, MONEY};

const LAST_WORDS: &str = "parse() rounds now. Next is split(), which drops the remainder.";

pub fn codex_finishes(project: SceneBuilder) {
    heading("7. Claude Code runs out, and Codex finishes");
    say(
        "A new copy of the project, with both bugs, and both engines installed. Claude Code fixes \
         one bug, and hits its usage limit. With --fallback, the run does not wait for the reset.",
    );
    // As with a subscription, whose limit comes with a reset time.
    let project = project.env("ANTHROPIC_API_KEY", "").env("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
    let scene = &project.both_engines().build();
    scene.model.script([
        read(MONEY),
        edit(MONEY, "int(float(price) * 100)", "round(float(price) * 100)"),
        calls([text(LAST_WORDS), read(BILL)]),
        usage_limit(jiff::Timestamp::now().as_second() + 4 * 3600),
        edit(
            BILL,
            "    return [cents // people] * people",
            "    share, extra = divmod(cents, people)\n    \
             return [share + (person < extra) for person in range(people)]",
        ),
        emit("parse() rounds, and split() gives the odd cents to the first people."),
        text("Both are fixed."),
    ]);
    run(scene, r#"lk run -p "Fix both bugs." --until "python3 -B -m unittest" --fallback codex"#);
    let first = scene.model.wait_for("Codex's first request", |request| request.is_codex()).text();
    let note = passage(&first, "[Baton] You take this run over", "Continue with the task.");
    exhibit("What Codex was sent, beside the prompt and the Pack", note);
    let diff = run(scene, "lk diff last");
    let shown = scene.lk(["show", "last", "--json"]).json();
    let pack = scene.memprove(["pack", "--json", "--task", "1"]).json();
    check([
        (
            "Codex got Claude Code's diff and its last words",
            note.contains("+    return round(") && note.contains(LAST_WORDS),
        ),
        ("the work has both halves", diff.contains(MONEY) && diff.contains(BILL)),
        ("the Task has a Session for each", pack["sessions"].as_array().map(Vec::len) == Some(2)),
        (
            "Codex finished, and the proof is confirmed",
            shown["engine"] == "codex" && shown["proof"]["level"] == "confirmed",
        ),
    ]);
}
