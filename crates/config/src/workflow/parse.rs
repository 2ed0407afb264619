//! Parses a workflow's text into a [`Workflow`].

use std::path::Path;

use baton_core::run::{CheckOptions, Mode, OnAsk, PROMPT_LIMIT};

use super::definition::{StartPoint, Workflow, name_of};
use super::problems::{EXTRA_KEYS, NO_KEYCHAIN, TOP_KEYS};
use super::trigger::Triggers;
use super::{Concurrency, Condition, Execution, Outputs, Prompt, WorkflowBudget, tools};
use crate::mux::read_mux;
use crate::yaml::{Document, Node, refuse_tags};
use crate::{BranchTemplate, EngineOptions, Error};

/// The most characters in a workflow's name. A run's name adds the number of its firing.
const NAME_LIMIT: usize = 48;

const ON_NO_CHANGE: [(&str, bool); 2] = [("ask", false), ("complete", true)];
const ON_ASK: [(&str, OnAsk); 2] = [("wait", OnAsk::Wait), ("deny", OnAsk::Deny)];

impl Workflow {
    pub fn parse(file: &Path, text: &str) -> Result<Self, Error> {
        let invalid = |line: usize, problem: &str, fix: &str| Error::Invalid {
            file: file.to_owned(),
            line: line as u64,
            problem: problem.to_owned(),
            fix: fix.to_owned(),
        };
        let name = name_of(file);
        let fits = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        if name.chars().count() > NAME_LIMIT || name.starts_with('-') || !name.chars().all(fits) {
            let problem = format!("a name has up to {NAME_LIMIT} letters, digits, dots, - and _");
            return Err(invalid(1, &problem, "rename the file"));
        }

        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let lines: Vec<_> = text.lines().collect();
        let is_fence = |line: &&str| line.trim_end() == "---";
        let is_not_blank = |line: &&str| !line.trim().is_empty();
        let open = lines.iter().position(is_not_blank).filter(|&first| is_fence(&lines[first]));
        let Some(open) = open else {
            let fix = "begin it with three lines: `---`, `on: manual` and `---`";
            return Err(invalid(1, "the file does not begin with front matter", fix));
        };
        let Some(close) = (open + 1..lines.len()).find(|&index| is_fence(&lines[index])) else {
            let fix = "put a line of `---` between the settings and the prompt";
            return Err(invalid(open + 1, "the front matter is not closed", fix));
        };
        let body = &lines[close + 1..];
        if !body.iter().any(is_not_blank) {
            return Err(invalid(close + 1, "there is no prompt", "write it below this line"));
        }
        if body.iter().map(|line| line.len() + 1).sum::<usize>() > PROMPT_LIMIT {
            let problem = format!("the prompt is over {PROMPT_LIMIT} bytes");
            return Err(invalid(close + 2, &problem, "put the long part in a file, and name that"));
        }

        let prompt = Prompt::new(body.join("\n").trim());
        let mut workflow = Self { name, prompt, ..Self::default() };
        if workflow.prompt.names_secret() {
            let warning = format!("{}: a `secret:` stays a name: {NO_KEYCHAIN}", file.display());
            workflow.problems.warnings.push(warning);
        }
        // Pad with blank lines, so that errors have the file's line numbers.
        let front = "\n".repeat(open + 1) + &lines[open + 1..close].join("\n") + "\n";
        workflow.read(Document::parse_ignoring_tags(file, &front)?.root())?;
        workflow.problems.or_block(refuse_tags(file, &front));
        Ok(workflow)
    }

    fn read(&mut self, root: Node<'_>) -> Result<(), Error> {
        let problems = &mut self.problems;
        let [
            on,
            engine,
            extras,
            description,
            outputs,
            from,
            condition,
            concurrency,
            minutes,
            on_ask,
            tools,
            servers,
        ] = problems.settings(Some(root), TOP_KEYS)?;
        self.outputs = Outputs::read(outputs, problems);
        self.tools = tools::read(tools, servers, problems);
        self.description = optional(description)?;
        self.condition = problems.limit(condition, Condition::read);
        if let Some(on) = on {
            let Triggers { entries, blocked } = Triggers::read(on, problems)?;
            (self.triggers, self.blocked_triggers) = (entries, blocked);
        }
        self.read_extras(extras, AtTop { engine, from, concurrency, minutes, on_ask })
    }

    /// Reads `x-loopkeep`.
    fn read_extras(&mut self, extras: Option<Node<'_>>, top: AtTop<'_>) -> Result<(), Error> {
        let problems = &mut self.problems;
        let [
            engine,
            mode,
            budget,
            concurrency,
            window,
            on_ask,
            tags,
            from,
            branch,
            mux,
            check @ ..,
        ] = problems.settings(extras, EXTRA_KEYS)?;
        self.from = optional(from.or(top.from))?.map(|from| match from.as_str() {
            "trigger" => StartPoint::Trigger,
            _ => StartPoint::Revision(from),
        });
        self.branch_template = problems.limit(branch, BranchTemplate::read);
        let mux = mux.map(|node| read_mux(node, &mut problems.warnings));
        self.mux = mux.and_then(|mux| problems.or_block(mux)).unwrap_or_default();
        self.execution = Execution::read(mode, problems)?;
        let on_ask = problems.limit(on_ask.or(top.on_ask), |node| node.choice(&ON_ASK));
        self.on_ask = on_ask.unwrap_or_default();
        self.tags = tags.map_or(Ok(Vec::new()), Node::texts)?;
        self.budget = WorkflowBudget::read(budget, top.minutes, problems)?;
        self.concurrency = Concurrency::read(concurrency, top.concurrency, window, problems)?;
        let options = self.read_engine(engine.or(top.engine));
        self.engine = match engine {
            Some(_) => self.problems.or_block(options).unwrap_or_default(),
            None => options?,
        };
        self.read_check(check)
    }

    fn read_engine(&mut self, node: Option<Node<'_>>) -> Result<EngineOptions, Error> {
        EngineOptions::read(match node {
            Some(id) if id.is_text() => [Some(id), None, None, None],
            _ => self.problems.settings(node, EngineOptions::KEYS)?,
        })
    }

    fn read_check(
        &mut self,
        [until, protect, unprotect, junit, on_no_change]: [Option<Node<'_>>; 5],
    ) -> Result<(), Error> {
        self.until = optional(until)?;
        if let Some(until) = until.filter(|_| self.execution.mode == Some(Mode::Attended)) {
            let problem = "an attended run ends when you say so, and takes no check";
            return Err(until.invalid(problem, "remove `until`, or make it headless"));
        }
        self.check = CheckOptions {
            protect: protect.map_or(Ok(Vec::new()), Node::globs)?,
            unprotect: unprotect.map_or(Ok(Vec::new()), Node::globs)?,
            junit: optional(junit)?.map(Into::into),
            allow_no_change: on_no_change.map_or(Ok(false), |node| node.choice(&ON_NO_CHANGE))?,
            ..CheckOptions::default()
        };
        if let (None, Some(node)) = (until, protect.or(unprotect).or(junit).or(on_no_change)) {
            let origin = node.origin();
            self.problems.warnings.push(format!("{origin}: this has no effect without `until`"));
        }
        Ok(())
    }
}

/// The keys at the top that `x-loopkeep` can give too.
struct AtTop<'a> {
    engine: Option<Node<'a>>,
    from: Option<Node<'a>>,
    concurrency: Option<Node<'a>>,
    minutes: Option<Node<'a>>,
    on_ask: Option<Node<'a>>,
}

fn optional(node: Option<Node<'_>>) -> Result<Option<String>, Error> {
    node.map(Node::trimmed).transpose()
}
