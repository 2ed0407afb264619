//! The story: what the scripted agent does, and what must come of it.

use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use baton_core::failure::{Context, Failure};
use baton_core::ids::{EngineId, RunId};
use baton_core::run::{Holder, ItemKind, Mode, Run, State};
use baton_core::text;
use baton_engine::self_test::{MODEL_NAME, Reply, Turn};

use super::model::ScriptedModel;
use super::scratch::Scratch;
use crate::RunReader;

pub const SUMMARY: &str =
    "a call was held, a refused one did not run, a conversation resumed, a run ended";

/// The time for a step that includes the engine's start, and for any other.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const STEP_TIMEOUT: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(25);

const RUN: RunId = RunId(1);
const HELD: &str = "held";
const REFUSED: &str = "refused";
const POLICY: &str = "rules:
  - { id: held, match: { command: touch held }, level: ask-first }
  - { id: refused, match: { command: touch refused }, level: deny }
";

const FIRST_PROMPT: &str = "Begin the self-test.";
const FIRST_ANSWER: &str = "Both calls are made.";
const SECOND_PROMPT: &str = "End the self-test.";

pub fn script(turn: &Turn) -> Reply {
    match turn.results {
        _ if turn.text.contains(SECOND_PROMPT) => Reply::Say("It has ended.".into()),
        0 => Reply::Shell(format!("touch {HELD}")),
        1 => Reply::Shell(format!("touch {REFUSED}")),
        _ => Reply::Say(FIRST_ANSWER.into()),
    }
}

/// A failure says which step went wrong, and how.
pub fn play(
    engine: EngineId,
    scratch: &Scratch,
    model: &ScriptedModel,
    mode: Mode,
) -> Result<(), Failure> {
    fs::write(scratch.home.config.join("policy.yaml"), POLICY)
        .context("could not write a policy")?;
    let reader =
        RunReader::open(scratch.home.clone(), scratch.env.clone(), scratch.project.clone())?;
    let mut story = Story { scratch, reader, mode, commands: Vec::new() };
    let ran = |file| scratch.project.join(file).exists();

    story.spawn(&[
        "run",
        &format!("--{mode}"),
        "--engine",
        engine.as_str(),
        "--model",
        MODEL_NAME,
        "-p",
        FIRST_PROMPT,
    ])?;
    story.wait_until("a call was not held", START_TIMEOUT, |run| {
        ran(HELD) || run.state() == State::Waiting
    })?;
    require(!ran(HELD), "a call that should have been held ran without approval")?;
    let held = story.reader.inbox()?.into_iter().find(|item| item.kind == ItemKind::Approval);
    let held = held.ok_or_else(|| Failure::new("a held call did not reach the inbox"))?;
    story.order(&["approve", &held.seq.to_string()])?;
    story.wait_until("an approved call did not run", STEP_TIMEOUT, |_| ran(HELD))?;

    let ended = story.end();
    require(!ran(REFUSED), "a call that was refused ran all the same")?;
    ended?;
    let last_call = format!("touch {REFUSED}");
    require(model.was_sent(&[&last_call]), "the run ended before its agent had")?;

    let before = story.reader.read(RUN)?.position;
    story.spawn(&["resume", &RUN.to_string(), "-p", SECOND_PROMPT])?;
    story.wait_from(before, "the conversation did not resume", START_TIMEOUT, |_| {
        model.was_sent(&[SECOND_PROMPT])
    })?;
    // The answer alone would not show it: a fresh conversation has that from the Pack.
    let remembers = model.was_sent(&[&last_call, FIRST_ANSWER, SECOND_PROMPT]);
    require(remembers, "the conversation did not resume: its earlier messages were lost")?;
    story.end()
}

fn require(holds: bool, otherwise: &str) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::new(otherwise)) }
}

struct Story<'a> {
    scratch: &'a Scratch,
    reader: RunReader,
    mode: Mode,
    /// The commands that started the engine, and may still follow the run.
    commands: Vec<Child>,
}

impl Story<'_> {
    fn spawn(&mut self, args: &[&str]) -> Result<(), Failure> {
        let mut command = self.scratch.lk(args);
        let child = match self.mode {
            Mode::Attended => baton_platform::spawn_on_hidden_terminal(&mut command, 120, 40),
            Mode::Headless => {
                command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
            }
        };
        self.commands.push(child.context("could not start `lk`")?);
        Ok(())
    }

    fn order(&self, args: &[&str]) -> Result<(), Failure> {
        let output = self.scratch.lk(args).output().context("could not start `lk`")?;
        let said = text::gist(&String::from_utf8_lossy(&output.stderr), 300);
        require(output.status.success(), &format!("`lk {}` failed: {said}", args[0]))
    }

    /// A headless run ends when its agent stops. An attended one gives the person the turn.
    fn end(&mut self) -> Result<(), Failure> {
        if self.mode == Mode::Headless {
            let broken = "the run did not end when its agent had stopped";
            return self.wait_until(broken, STEP_TIMEOUT, |run| run.state() == State::Completed);
        }
        self.wait_until("the turn did not pass to the person", STEP_TIMEOUT, |run| {
            run.conversation.turn == Holder::Person
        })?;
        self.order(&["abort", &RUN.to_string()])
    }

    fn wait_until(
        &mut self,
        otherwise: &str,
        timeout: Duration,
        holds: impl Fn(&Run) -> bool,
    ) -> Result<(), Failure> {
        self.wait_from(0, otherwise, timeout, holds)
    }

    /// Gives up early if the run ends after the position `from`, or its command fails before that.
    fn wait_from(
        &mut self,
        from: u64,
        otherwise: &str,
        timeout: Duration,
        holds: impl Fn(&Run) -> bool,
    ) -> Result<(), Failure> {
        let deadline = Instant::now() + timeout;
        loop {
            let exit = self.commands.last_mut().and_then(|command| command.try_wait().ok()?);
            let run = self.reader.read(RUN).ok().filter(|run| run.position > from);
            let why = match (&run, exit) {
                (Some(run), _) if holds(run) => return Ok(()),
                (Some(run), Some(_)) if run.state().has_ended() => {
                    let reason = run.status.reason.as_deref().unwrap_or_default();
                    format!("the run is {} ({reason})", run.state())
                }
                (None, Some(exit)) => format!("`lk` ended with {exit}"),
                _ if Instant::now() >= deadline => format!("waited {}", text::duration(timeout)),
                _ => {
                    std::thread::sleep(POLL);
                    continue;
                }
            };
            return Err(Failure::new(format!("{otherwise}: {why}")));
        }
    }
}
