//! Step 6: plain Claude Code with `memprove`, and no `lk`.

use baton_testkit::{Request, Scene, bash, edit, hang, json, memprove, read, text};

use crate::narration::{check, exhibit, heading, passage, run, say, typed};
use crate::project::BILL;

const TESTS: &str = "memprove run -- python3 -m unittest";
/// How the text that Claude Code puts after the hook's begins.
const CLIENTS_OWN: &str = "\n# Environment";
const FACT: &str = "split() refuses zero people, and a test shows it";
const NEXT: &str = "Add a test for split(1000, 0)";

pub fn a_fresh_agent_takes_over(scene: &Scene) {
    heading("6. An agent is killed, and a fresh one carries on");
    say("Back in the repository, with no `lk` at all: just `claude -p` and memprove's hooks.");
    run(scene, "memprove hook install --allow-tools");
    the_first_agent_is_killed(scene);

    say("A second agent starts in a new conversation. Its prompt says nothing about the work.");
    let bill_tests = "tests/test_bill.py";
    scene.model.script([
        memprove("begin", json!({ "takeover": true, "previous_run_gone": true })),
        read(bill_tests),
        edit(
            bill_tests,
            "    def test_an_even_bill",
            "    def test_nobody_pays(self):\n        \
             self.assertRaises(ValueError, split, 1000, 0)\n\n    def test_an_even_bill",
        ),
        bash(TESTS),
        memprove(
            "checkpoint",
            json!({
                "facts": [{ "text": FACT, "evidence": ["last"] }],
                "supersedes": [1],
                "next": "Review and commit",
            }),
        ),
        memprove("end", json!({})),
        text("I took over from the night agent and added the missing test. All five pass."),
    ]);
    let prompt = "The previous run is gone. Carry on.";
    run(scene, &claude("morning", prompt));
    let opening = scene.model.wait_for_text(prompt).first_user_text();
    let hook = passage(&opening, "memprove keeps the record of this", CLIENTS_OWN);
    let hook = hook.trim_end_matches(CLIENTS_OWN);
    exhibit("What the SessionStart hook sent the model", hook);
    exhibit("What the morning agent did with it", &records(&scene.model.last()));

    say("This is what the next agent, or you, would now be given.");
    let task = passage(hook, "Task ", ".").trim_matches(|c: char| !c.is_ascii_digit());
    run(scene, &format!("memprove resume --pack --task {task}"));
    run(scene, "memprove ledger verify");
    let pack = scene.memprove(["pack", "--json", "--task", task]).json();
    let session = |at: usize, agent: &str, state: &str| {
        pack["sessions"][at]["agent"] == agent && pack["sessions"][at]["state"] == state
    };
    let mut statements = pack["statements"].as_array().into_iter().flatten();
    let proven = statements.any(|one| one["text"] == FACT && one["verdict"] == "verified");
    let tests = scene.sh("python3 -m unittest").ok().stderr;
    check([
        ("the hook gave the second agent the next step", hook.contains(NEXT)),
        ("the first Session is abandoned", session(0, "night", "abandoned")),
        ("the second Session is ended", session(1, "morning", "ended")),
        (
            "the new fact is verified, and five tests do pass",
            proven && tests.contains("Ran 5 tests"),
        ),
    ]);
}

/// An agent's calls to memprove, each with its answer. No call may have failed.
fn records(conversation: &Request) -> String {
    let mut shown = String::new();
    for (call, result) in conversation.tool_calls().iter().zip(conversation.tool_results()) {
        assert!(!result.is_error, "{} failed: {}", call.name, result.text);
        let line = match (call.name.strip_prefix("mcp__memprove__"), call.input["command"].as_str())
        {
            (Some(name), _) => format!("memprove's {name} tool"),
            (_, Some(command)) => command.to_owned(),
            _ => continue,
        };
        shown += &format!("● {line}\n  {}\n\n", result.text.trim().replace('\n', "\n  "));
    }
    shown
}

fn claude(agent: &str, prompt: &str) -> String {
    format!("MEMPROVE_AGENT_NAME={agent} claude --permission-mode acceptEdits -p \"{prompt}\"")
}

fn the_first_agent_is_killed(scene: &Scene) {
    let (never, stuck) = hang().held();
    scene.model.script([
        memprove("begin", json!({ "new_task": "Refuse a bill for nobody" })),
        read(BILL),
        edit(
            BILL,
            "    share, extra",
            "    if people < 1:\n        raise ValueError(\"somebody has to pay\")\n    share, extra",
        ),
        bash(TESTS),
        memprove("checkpoint", json!({
            "facts": [{ "text": "The old tests pass with the new check", "evidence": ["last"] }],
            "next": NEXT,
        })),
        never,
    ]);
    let shell = typed(scene, &(claude("night", "Make split() refuse zero people.") + " &")).spawn();
    stuck.wait_until_reached();
    exhibit("The night agent edits bill.py, and records as it goes", &records(&scene.model.last()));

    let mut processes = scene.processes().into_iter();
    let client = processes.find(|process| process.name() == "claude").expect("the client is alive");
    run(scene, &format!("kill -9 {}", client.pid));
    shell.wait();
}
