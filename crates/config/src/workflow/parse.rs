//! Parses a workflow's text into a [`Workflow`].

use std::path::Path;

use baton_core::run::{CheckOptions, Mode, PROMPT_LIMIT};

use super::definition::{Concurrency, OnLimit, Workflow, name_of};
use super::{Prompt, outputs, trigger};
use crate::budget::{count_limit, dollar_limit, read_limit};
use crate::yaml::{Document, Node};
use crate::{EngineOptions, Error};

/// The most characters in a workflow's name. A run's name adds the number of its firing.
const NAME_LIMIT: usize = 48;

const MODES: [(&str, Mode); 2] = [("headless", Mode::Headless), ("attended", Mode::Attended)];
const ON_NO_CHANGE: [(&str, bool); 2] = [("ask", false), ("complete", true)];
const ON_LIMIT: [(&str, OnLimit); 3] =
    [("queue", OnLimit::Queue), ("skip", OnLimit::Skip), ("replace", OnLimit::Replace)];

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

        let mut workflow = Self {
            name,
            description: None,
            prompt: Prompt::new(body.join("\n").trim()),
            triggers: Vec::new(),
            engine: EngineOptions::default(),
            mode: Mode::Headless,
            budget: Vec::new(),
            daily_runs: None,
            concurrency: Concurrency { max: Some(1), on_limit: OnLimit::Queue },
            tags: Vec::new(),
            until: None,
            check: CheckOptions::default(),
            from: None,
            pull_request: None,
            warnings: Vec::new(),
        };
        // Pad with blank lines, so that errors have the file's line numbers.
        let front = "\n".repeat(open + 1) + &lines[open + 1..close].join("\n") + "\n";
        workflow.read(Document::parse(file, &front)?.root())?;
        Ok(workflow)
    }

    fn read(&mut self, root: Node<'_>) -> Result<(), Error> {
        let [on, engine, extras, description, outputs, from_at_top] = self.section(
            Some(root),
            ["on", "engine", "x-loopkeep", "description", "safe-outputs", "from"],
        )?;
        // A file that an earlier release ran, ignoring this section, has to go on running.
        match outputs.map_or(Ok(None), |node| outputs::read(node, &mut self.warnings)) {
            Ok(options) => self.pull_request = options,
            Err(error) => self.warnings.push(format!("{error}, so `safe-outputs` is ignored")),
        }
        self.description = optional(description)?;
        if let Some(on) = on {
            self.triggers = trigger::read(on, &mut self.warnings)?;
        }

        let engine = match engine {
            Some(id) if id.is_text() => [Some(id), None, None, None],
            _ => self.section(engine, EngineOptions::KEYS)?,
        };
        self.engine = EngineOptions::read(engine)?;

        let [mode, budget, concurrency, tags, until, protect, unprotect, junit, on_no_change, from] =
            self.section(
                extras,
                [
                    "execution_mode",
                    "budget",
                    "concurrency",
                    "tags",
                    "until",
                    "protect",
                    "unprotect",
                    "junit",
                    "on_no_change",
                    "from",
                ],
            )?;
        self.from = optional(from.or(from_at_top))?;
        self.mode = mode.map_or(Ok(self.mode), |node| node.choice(&MODES))?;
        self.tags = tags.map_or(Ok(Vec::new()), Node::texts)?;
        self.until = optional(until)?;
        if let Some(until) = until.filter(|_| self.mode == Mode::Attended) {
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
            self.warnings.push(format!("{origin}: this has no effect without `until`"));
        }

        let [time, steps, tokens, cost, daily_runs] =
            self.section(budget, ["time_ms", "steps", "tokens", "cost", "daily_runs"])?;
        for (key, unit, node) in
            [("time", "ms", time), ("steps", "", steps), ("tokens", "", tokens)]
        {
            let Some(node) = node else { continue };
            let value = limit(node)?.map_or("off".to_owned(), |count| format!("{count}{unit}"));
            self.budget.push(format!("{key}={value}"));
        }
        if let Some(node) = cost {
            read_limit(node, dollar_limit)?;
            self.budget.push(format!("cost={}", node.trimmed()?));
        }
        self.daily_runs = daily_runs.map(limit).transpose()?.flatten();

        let [max, on_limit] = self.section(concurrency, ["max", "on_limit"])?;
        self.concurrency = Concurrency {
            max: max.map_or(Ok(self.concurrency.max), limit)?,
            on_limit: on_limit.map_or(Ok(OnLimit::Queue), |node| node.choice(&ON_LIMIT))?,
        };
        Ok(())
    }

    fn section<'a, const N: usize>(
        &mut self,
        node: Option<Node<'a>>,
        keys: [&'static str; N],
    ) -> Result<[Option<Node<'a>>; N], Error> {
        node.map_or(Ok([None; N]), |node| node.known_fields(keys, &mut self.warnings))
    }
}

fn optional(node: Option<Node<'_>>) -> Result<Option<String>, Error> {
    node.map(Node::trimmed).transpose()
}

fn limit(node: Node<'_>) -> Result<Option<u64>, Error> {
    read_limit(node, count_limit)
}
