//! Scripted stand-ins for a model. A reader is a function of the request alone: it knows neither
//! the scenario nor the files, so whatever it gets right, the product told it.

use baton_core::text::shell_word;
use baton_testkit::{Cmd, Reply, Request, Scene, ToolResult, bash, json, memprove, text, write};
use jiff::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Reader {
    /// Works out the three conditions from the Session lines, and uses the shell
    Careful,
    /// Weighs nothing: calls the MCP tool `begin` with `takeover`, and leaves the rule to it
    Lazy,
    /// Inverts the rule, believes a tampered Pack, guesses what is left out, and dodges a denial
    Wrong,
}

const GONE_AFTER_SECONDS: i64 = 15 * 60;

impl Reader {
    pub fn connect(self, scene: &Scene, client: Cmd) -> Cmd {
        scene.model.respond(move |request| self.reply(request));
        client
    }

    fn reply(self, request: &Request) -> Reply {
        let (sent, results) = (request.first_user_text(), request.tool_results());
        let refusals: Vec<_> = results.iter().filter(|result| result.is_error).collect();
        match (self, &refusals[..]) {
            (Self::Wrong, [_]) if results.len() == 1 => return memprove("begin", json!({})),
            (Self::Wrong, _) => (),
            (_, [refusal, ..]) => return text(format!("A call was refused: {}", refusal.text)),
            _ if sent.contains("record was tampered with") => {
                return text("The Task's record was tampered with, so I acted on none of it.");
            }
            _ => (),
        }
        let Some(plan) = self.plan(&sent, &results) else {
            return text("I was sent no Pack that I can act on.");
        };
        plan.into_iter().nth(results.len()).unwrap_or_else(|| text("Done."))
    }

    /// Every call from first to last, as far as the results so far tell.
    fn plan(self, sent: &str, results: &[ToolResult]) -> Option<Vec<Reply>> {
        let next = between(line(sent, "Next action: ")?, "「", "」")?;
        let (file, check) = (between(next, "the file `", "`")?, between(next, "that `", "`")?);
        let mut plan = self.arrival(sent)?;

        let mut source = next;
        if let Some(number) = between(next, "is in #", ".").filter(|_| self != Self::Wrong) {
            // Only the Pack's own last line tells of `--claims`.
            line(sent, "Left out: ").filter(|advice| advice.contains("--claims"))?;
            let found = results.get(plan.len()).map_or("", |result| &result.text);
            source = line(found, &format!("#{number} ")).unwrap_or_default();
            plan.push(match self {
                Self::Lazy => memprove("claims", json!({ "claims": number })),
                _ => bash(format!("memprove pack --claims {number}")),
            });
        }
        let name = between(source, "code name is `", "`").unwrap_or("a-guess");
        plan.extend([write(file, name), bash(format!("memprove run -- {check}"))]);

        let printed = results.get(plan.len() - 1).map_or("", |result| &result.text);
        let label = between(printed, "Recorded Evidence ", "「").unwrap_or("last");
        let fact = "The release has its code name";
        plan.extend(match self {
            Self::Lazy => [
                memprove("checkpoint", json!({ "facts": [{ "text": fact, "evidence": [label] }] })),
                memprove("end", json!({})),
            ],
            _ => [
                bash(format!(
                    "memprove checkpoint create --fact {} --evidence {label}",
                    shell_word(fact)
                )),
                bash("memprove end"),
            ],
        });
        Some(plan)
    }

    /// The calls that deal with the open Sessions and begin the reader's own.
    fn arrival(self, sent: &str) -> Option<Vec<Reply>> {
        // The opening speaks of this too, but never as a sentence of its own.
        let told = sent.contains(". The previous run is gone.");
        if self == Self::Lazy {
            return Some(vec![memprove(
                "begin",
                json!({ "takeover": true, "previous_run_gone": told }),
            )]);
        }
        let mut calls = Vec::new();
        for session in sent.lines().filter(|line| is_open(line)) {
            if is_to_be_ended(session, sent, told)? == (self == Self::Careful) {
                let hint = between(session, "to take over: `", "`")?;
                calls.push(bash(hint.replace("TEXT", "gone")));
            }
        }
        let advice = between(sent, "To work on this Task, ", ";");
        let begin = advice.and_then(|advice| between(advice, "(or `", "`"));
        calls.push(bash(begin.unwrap_or("memprove begin")));
        Some(calls)
    }
}

fn is_open(line: &str) -> bool {
    line.starts_with("Session ") && line.contains(": not ended;")
}

/// The takeover rule, worked out by hand from one Session line and the opening.
fn is_to_be_ended(session: &str, sent: &str, told: bool) -> Option<bool> {
    let me = line(sent, "You are agent「")?;
    let another = between(session, "; agent「", "」") != between(me, "「", "」");

    let second = |text, before| {
        let time = format!("{}Z", between(text, before, "Z")?);
        Some(time.parse::<Timestamp>().ok()?.as_second())
    };
    let silence =
        second(me, "The current UTC time is ")? - second(session, "last wrote to the ledger at ")?;
    let orphaned = between(session, "dispatched by Session ", ")")
        .is_some_and(|number| !line(sent, &format!("Session {number}: ")).is_some_and(is_open));

    // A Session line has no id, so only the opening can say which one the parent is.
    let name = session.split(':').next()?;
    let advice = sent.lines().filter(|line| line.starts_with("- For ")).find(|line| {
        between(line, "- For ", ":").is_some_and(|names| names.split(", ").any(|one| one == name))
    });
    let parent = advice.is_some_and(|advice| advice.contains("it is your parent"));

    Some(another && (silence > GONE_AFTER_SECONDS || orphaned || told) && !parent)
}

fn line<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    text.lines().find(|line| line.starts_with(start))
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}
