//! The parsers that we wrote, on damaged copies of real input. `scripts/fuzz` runs many more cases.

use baton_config::{Gate, GateContext, Home};
use baton_core::call::{Action, Level, Ruling, ToolCall, ToolName};
use baton_core::evidence::{MAX_TAIL_BYTES, Secrets, Stream, Transcript};
use baton_core::launch::Environment;
use baton_core::run::machine::{AskId, Response, Signal};
use baton_engine::{Host, Output, default_engine};
use baton_testkit::{Scene, bash, text};
use baton_workspace::Workspace;
use fastrand::Rng;

use crate::setting;

const FRAGMENTS: [&str; 16] = [
    "\"",
    "'",
    "\\",
    "\n",
    "\r",
    "\0",
    "$(",
    "`",
    "<<",
    "{",
    "}",
    "é",
    "\u{1b}[",
    "-1",
    "null",
    "18446744073709551615",
];

/// Calls `check` with samples that are cut, doubled, spliced and sprinkled. A panic shows its input.
fn fuzz(samples: &[&str], mut check: impl FnMut(&[u8], &mut Rng)) {
    let (cases, mut rng) = (setting("BATON_CASES", 500), Rng::with_seed(setting("BATON_SEED", 1)));
    for _ in 0..cases {
        let mut input = rng.choice(samples).unwrap().as_bytes().to_vec();
        for _ in 0..rng.u8(..5) {
            let other = rng.choice(samples).unwrap().as_bytes();
            let at = rng.usize(..=input.len());
            let end = rng.usize(at..=input.len().min(at + 40));
            let (removed, put) = match rng.u8(..5) {
                0 => (at..end, Vec::new()),
                1 => (at..at, input[at..end].repeat(rng.usize(..20))),
                2 => (at..end, other[rng.usize(..=other.len())..].to_vec()),
                3 => (at..at, vec![rng.u8(..)]),
                _ => (at..at, rng.choice(FRAGMENTS).unwrap().into()),
            };
            input.splice(removed, put);
        }
        let held =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&input, &mut rng)));
        assert!(held.is_ok(), "on {:?}", String::from_utf8_lossy(&input));
    }
    println!("{cases} cases held");
}

/// No line that is judged here is ever run.
#[test]
fn whatever_follows_a_call_on_the_floor_never_hides_it() {
    let scene = Scene::new();
    let user = scene.home();
    let home = Home {
        config: user.join(".config/loopkeep"),
        state: scene.state(),
        worktrees: user.join("w"),
        user,
    };
    let (here, env) = (Workspace::containing(scene.project()).unwrap(), Environment::default());
    let job = GateContext {
        workdir: scene.project().into(),
        workflow: None,
        tags: Vec::new(),
        env: &env,
    };
    let gate = Gate::load(&home, here.project(), job).unwrap();
    let lines = [
        include_str!("../../crates/policy/tests/it/lines/ordinary.txt"),
        include_str!("../../crates/policy/tests/it/lines/judged.txt"),
    ];

    fuzz(&lines.iter().flat_map(|file| file.lines()).collect::<Vec<_>>(), |input, _| {
        let command = format!("rm -r .loopkeep\n{}", String::from_utf8_lossy(input));
        let call = ToolCall {
            tool: ToolName("bash".into()),
            cwd: scene.project().into(),
            action: Action::Shell { command },
        };
        assert!(gate.judge(&call, &[]).level >= Level::AskFirst);
    });
}

#[test]
fn a_summary_reads_the_same_however_it_arrives_and_its_tail_is_bounded_text() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/core/tests/runners");
    let files = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let mut files: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|kind| kind == "txt")).collect();
    files.sort();
    let outputs: Vec<String> =
        files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let lines: Vec<&str> = outputs.iter().flat_map(|output| output.split_inclusive('\n')).collect();
    let stretches: Vec<String> = lines.chunks(12).map(<[&str]>::concat).collect();
    let secrets = Secrets::of(&Environment::default());

    fuzz(&stretches.iter().map(String::as_str).collect::<Vec<_>>(), |input, rng| {
        let read = |chunk: usize| {
            let mut transcript = Transcript::default();
            input.chunks(chunk).for_each(|bytes| transcript.feed(Stream::Stdout, bytes));
            transcript.finish(None, &secrets)
        };
        let whole = read(usize::MAX);
        assert_eq!(read(rng.usize(1..40)), whole);
        assert!(whole.1.len() <= MAX_TAIL_BYTES && !whole.1.contains('\u{1b}'));
    });
}

struct Refuser(u64);

impl Host for Refuser {
    fn new_ask(&mut self) -> AskId {
        self.0 += 1;
        AskId(self.0)
    }

    fn judge(&self, _: &ToolCall) -> Ruling {
        Ruling::new(Level::Deny, None, None)
    }

    fn judge_asked(&self, call: &ToolCall, _: &str, _: &str) -> Ruling {
        self.judge(call)
    }
}

#[test]
fn no_line_of_the_engine_gets_a_call_allowed_that_the_gate_refuses() {
    let scene = Scene::new();
    scene.model.script([bash("true"), text("Done.")]);
    let stream = scene
        .claude([
            "-p",
            "Go.",
            "--output-format=stream-json",
            "--verbose",
            "--include-partial-messages",
        ])
        .ok()
        .stdout;
    let requests = [
        r#"{"type":"control_request","request_id":"1","request":{"subtype":"hook_callback","input":{"tool_name":"Bash","tool_input":{"command":"x"},"tool_use_id":"t"}}}"#,
        r#"{"type":"control_request","request_id":"2","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"x"},"tool_use_id":"t"}}"#,
        r#"{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1}}"#,
    ];
    let (mut connection, mut host) = (default_engine().connect("/w".as_ref()), Refuser(0));

    fuzz(&stream.lines().chain(requests.repeat(3)).collect::<Vec<_>>(), |input, _| {
        connection.read_line(input, &mut host);
        for signal in connection.take_signals() {
            if let Signal::Call(call) = signal {
                assert!(connection.respond(call.ask, &Response::Refuse("no".into())));
            }
        }
        let allows = |output: &Output| matches!(output, Output::Line(line) if line.contains(r#""behavior":"allow""#));
        assert!(!connection.take_output().iter().any(allows));
    });
}
