//! A workflow's `safe-outputs`: what Baton does on a forge when a run of it completes.

use baton_core::run::{LabelOptions, PullRequestOptions, SafeOutputKind, SafeOutputOptions};

use super::Problems;
use crate::Error;
use crate::yaml::{Node, same_key};

const CREATE_PULL_REQUEST: &str = SafeOutputKind::CreatePullRequest.name();
const ADD_COMMENT: &str = SafeOutputKind::AddComment.name();
const ADD_LABELS: &str = SafeOutputKind::AddLabels.name();
/// The agent of any run has a tool for each of these.
const ALWAYS_THERE: [&str; 2] = ["emit-output", "notify"];

/// How the names of settings start that narrow every effect, or that have lost their indentation.
const NARROWING: [&str; 9] =
    ["staged", "dry", "allowed", "blocked", "max", "target", "threat", "required", "draft"];
/// Options of a pull request that only add to it.
const DECORATING: [&str; 4] = ["labels", "reviewers", "assignees", "footer"];
/// How many labels the agent may choose if the workflow sets neither `max` nor `allowed`.
const MAX_LABELS: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Outputs {
    pub pull_request: Option<PullRequestOptions>,
    pub comment: bool,
    pub labels: Option<LabelOptions>,
}

impl Outputs {
    /// Reads a map of outputs, a list of their names, or one name.
    pub(super) fn read(section: Option<Node<'_>>, problems: &mut Problems) -> Self {
        let mut outputs = Self::default();
        for (name, node, options) in problems.limit(section, Node::named).unwrap_or_default() {
            let read = outputs.add(name, node, options, problems);
            problems.or_block(read);
        }
        outputs
    }

    fn add(
        &mut self,
        name: &str,
        node: Node<'_>,
        options: Option<Node<'_>>,
        problems: &mut Problems,
    ) -> Result<(), Error> {
        let is = |known: &str| same_key(known, name);
        let flag = options.and_then(|options| options.flag().ok());
        let (is_on, options) = (flag != Some(false), options.filter(|_| flag.is_none()));
        let known = [&SafeOutputKind::NAMES[..], &ALWAYS_THERE].concat();
        if ALWAYS_THERE.into_iter().any(is) {
            if !is_on || !options.map_or(Ok(Vec::new()), Node::named)?.is_empty() {
                let problem = format!("every agent has {name}, and Baton can't narrow it here");
                return Err(node.invalid(problem, "list it with no options"));
            }
        } else if !is_on {
        } else if is(CREATE_PULL_REQUEST) {
            self.pull_request = pull_request(options, problems)?;
        } else if is(ADD_COMMENT) {
            let [max, target] = problems.limits(options, ["max", "target"])?;
            check_target(target, problems)?;
            self.comment = read_max(max)? != Some(0);
        } else if is(ADD_LABELS) {
            self.labels = labels(options, problems)?;
        } else if NARROWING.iter().any(|start| name.trim().to_lowercase().starts_with(start)) {
            problems.blocks.push(node.unknown_limit(name, &known));
        } else if is("dispatch-workflow") {
            let why = "Baton starts no workflow for an agent; give the next one a `run-completed` trigger";
            problems.warnings.push(node.ignored_warning(name, why));
        } else {
            problems.warnings.push(node.unsupported_warning(name, &known));
        }
        Ok(())
    }

    /// The name of each effect, by which trust knows it.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let pull_request = self.pull_request.is_some().then_some(CREATE_PULL_REQUEST);
        pull_request.into_iter().chain(self.for_run().on_issue().map(SafeOutputKind::name))
    }

    pub(super) fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.pull_request.take_if(|_| !is_kept(CREATE_PULL_REQUEST));
        self.comment &= is_kept(ADD_COMMENT);
        self.labels.take_if(|_| !is_kept(ADD_LABELS));
    }

    pub fn for_run(&self) -> SafeOutputOptions {
        let (comment, labels) = (self.comment, self.labels.clone());
        SafeOutputOptions { pull_request: self.pull_request.is_some(), comment, labels, host: None }
    }
}

fn pull_request(
    options: Option<Node<'_>>,
    problems: &mut Problems,
) -> Result<Option<PullRequestOptions>, Error> {
    let Some(options) = options else { return Ok(Some(PullRequestOptions::default())) };
    let keys = ["base-branch", "title-prefix", "draft", "follow", "max"];
    let [base, prefix, draft, follow, max] =
        options.fields_or(keys, |node, key| {
            match DECORATING.iter().any(|known| same_key(known, key)) {
                true => problems.warnings.push(node.unsupported_warning(key, &keys)),
                false => problems.blocks.push(node.unknown_limit(key, &keys)),
            }
        })?;
    let flag = |node: Option<Node<'_>>| node.map_or(Ok(false), Node::flag);
    let options = PullRequestOptions {
        base: base.map(Node::trimmed).transpose()?,
        title_prefix: prefix.map(Node::text).transpose()?.map(str::to_owned),
        draft: flag(draft)?,
        follow: flag(follow)?,
        ..PullRequestOptions::default()
    };
    Ok((read_max(max)? != Some(0)).then_some(options))
}

fn labels(
    options: Option<Node<'_>>,
    problems: &mut Problems,
) -> Result<Option<LabelOptions>, Error> {
    if let Some(list) = options.filter(|options| !options.is_map()) {
        return Ok(Some(list.texts()?).filter(|it| !it.is_empty()).map(LabelOptions::Fixed));
    }
    let [allowed, max, target] = problems.limits(options, ["allowed", "max", "target"])?;
    check_target(target, problems)?;
    let allowed = allowed.map(Node::texts).transpose()?;
    let max = read_max(max)?.unwrap_or(allowed.as_ref().map_or(MAX_LABELS, Vec::len));
    let has_choice = max > 0 && allowed.as_ref().is_none_or(|names| !names.is_empty());
    Ok(has_choice.then_some(LabelOptions::Chosen { allowed, max }))
}

fn read_max(node: Option<Node<'_>>) -> Result<Option<usize>, Error> {
    let read = |node: Node<'_>| {
        let count = node.text()?.trim().parse();
        count.map_err(|_| node.invalid("max needs a whole number", "write digits only, like 1"))
    };
    node.map(read).transpose()
}

fn check_target(node: Option<Node<'_>>, problems: &mut Problems) -> Result<(), Error> {
    const ONLY: &str = "Baton writes only to the issue or pull request that fired the run";
    let Some(node) = node else { return Ok(()) };
    match node.text()?.trim() {
        "triggering" => {}
        "*" => problems.warnings.push(node.ignored_warning("target: *", ONLY)),
        _ => return Err(node.invalid(ONLY, "write target: triggering, or remove the key")),
    }
    Ok(())
}
