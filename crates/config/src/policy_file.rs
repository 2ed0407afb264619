//! Reads one policy file into a layer.

use std::path::Path;

use baton_core::call::RuleId;
use baton_core::text;
use baton_policy::{
    CommandPattern, DefaultLevel, Layer, Matcher, PathPattern, PatternError, Rule, ToolPattern,
    known_tools,
};

use crate::Error;
use crate::delivery::{self, QuietHours};
use crate::engines::tool_catalogs;
use crate::named_policies::{NamedPolicies, Outcome, no_level};
use crate::yaml::{Document, Node, nearest};

/// Rules are limited, since each is matched against every part of every call.
const MAX_RULES: usize = 1000;

pub(crate) struct PolicyFile {
    pub layer: Layer,
    pub quiet_hours: Option<Vec<QuietHours>>,
}

/// Parses the layers of one policy in their order, and keeps rule ids unique across them.
#[derive(Default)]
pub(crate) struct PolicyParser {
    taken: Vec<RuleId>,
    pub warnings: Vec<String>,
}

impl PolicyParser {
    /// Parses one file. `label` is the prefix of the ids that are generated for its rules.
    /// `is_shared` is for the project's own file, which can't say when a person is told.
    pub fn file(
        &mut self,
        label: &str,
        file: &Path,
        text: &str,
        is_shared: bool,
    ) -> Result<PolicyFile, Error> {
        let document = Document::parse(file, text)?;
        let [version, rules, defaults, policies, delivery] =
            document.root().fields(["version", "rules", "defaults", "policies", "delivery"])?;
        if let Some(version) = version
            && version.text()?.trim() != "1"
        {
            return Err(version
                .invalid("this Baton reads only version 1", "write version: 1, or upgrade Baton"));
        }
        let policies = NamedPolicies::read(policies, &mut self.warnings)?;
        let layer = self.layer(label, rules, defaults, &policies)?;
        if let Some(node) = delivery.filter(|_| is_shared) {
            let why = "it counts only in your personal policy and in policy.local.yaml";
            self.warnings.push(node.ignored_warning("delivery", why));
        }
        let quiet_hours = delivery::read(delivery.filter(|_| !is_shared), &mut self.warnings)?;
        Ok(PolicyFile { layer, quiet_hours })
    }

    fn layer(
        &mut self,
        label: &str,
        rules: Option<Node<'_>>,
        defaults: Option<Node<'_>>,
        policies: &NamedPolicies<'_>,
    ) -> Result<Layer, Error> {
        let mut layer = Layer::default();
        for node in rules.map_or(Ok(Vec::new()), |rules| rules.items("a rule"))? {
            let rule = self.rule(label, node, policies)?;
            if let Some(first) = layer.rules.iter().find(|first| first.id == rule.id) {
                let problem = format!("the rule on line {} has the same id", first.origin.line);
                return Err(node.invalid(problem, "give each rule an id of its own"));
            }
            if layer.rules.len() == MAX_RULES {
                let problem = format!("a file can have at most {MAX_RULES} rules");
                return Err(node.invalid(problem, "join rules: each key of match takes a list"));
            }
            layer.rules.push(rule);
        }
        self.taken.extend(layer.rules.iter().map(|rule| rule.id.clone()));
        let [level, policy] =
            defaults.map_or(Ok([None; 2]), |node| node.fields(["level", "policy"]))?;
        let default = policies.outcome(level, policy)?.zip(level.or(policy));
        layer.default = default.map(|(Outcome { level, timeout }, node)| DefaultLevel {
            level,
            timeout,
            origin: node.origin(),
        });
        Ok(layer)
    }

    fn rule(
        &mut self,
        label: &str,
        node: Node<'_>,
        policies: &NamedPolicies<'_>,
    ) -> Result<Rule, Error> {
        let [id, matcher, level, policy, allow_override, reason] =
            node.fields(["id", "match", "level", "policy", "allow_override", "reason"])?;
        let matcher = matcher.and_then(Node::non_empty).ok_or_else(|| {
            node.invalid(
                "this rule has no match",
                "add one, like match: { command: git push }; match: {} is every call",
            )
        })?;
        let Outcome { level, timeout } =
            policies.outcome(level, policy)?.ok_or_else(|| no_level(node, "rule"))?;
        Ok(Rule {
            id: match id {
                Some(id) => self.id(label, id)?,
                None => RuleId(format!("{label}:line-{}", node.origin().line)),
            },
            matcher: self.matcher(matcher)?,
            level,
            timeout,
            allow_override: allow_override.map_or(Ok(true), Node::flag)?,
            reason: reason.and_then(Node::non_empty).map(Node::trimmed).transpose()?,
            origin: node.origin(),
        })
    }

    /// Returns a rule's id, prefixed if it is reserved or taken, since grants go by id.
    fn id(&self, label: &str, node: Node<'_>) -> Result<RuleId, Error> {
        let id = RuleId(node.trimmed()?);
        let reserved = id.0 == "default"
            || ["builtin:", "floor:", "workflow:", "local:", "personal:", "project:"]
                .iter()
                .any(|prefix| id.0.starts_with(prefix));
        Ok(if reserved || self.taken.contains(&id) { RuleId(format!("{label}:{id}")) } else { id })
    }

    fn matcher(&mut self, node: Node<'_>) -> Result<Matcher, Error> {
        let [tool, command, contains, paths, workflow, tags] =
            node.fields(["tool", "command", "contains", "paths", "workflow", "tags"])?;
        Ok(Matcher {
            tools: list(tool, |node| self.tool(node))?,
            commands: list(command, |node| self.command(node))?,
            contains: list(contains, |node| Ok(node.text()?.to_owned()))?,
            paths: list(paths, |node| pattern(node, PathPattern::new))?,
            workflows: list(workflow, Node::trimmed)?,
            tags: list(tags, Node::trimmed)?,
        })
    }

    fn tool(&mut self, node: Node<'_>) -> Result<ToolPattern, Error> {
        let tool = pattern(node, ToolPattern::new)?;
        let catalogs = tool_catalogs();
        if !tool.can_match(&catalogs) {
            let name = node.text()?;
            let fix = match nearest(name, known_tools(&catalogs)) {
                _ if name.contains('(') => {
                    "name the tool alone, and put the rest under command or paths".to_owned()
                }
                _ if name.contains(',') => "write a list in brackets".to_owned(),
                Some(near) => format!("did you mean {near}?"),
                None => "tools are named like bash, edit, web-fetch and mcp:SERVER/TOOL".to_owned(),
            };
            self.warnings.push(format!(
                "{}: no known tool is called `{}`: {fix}",
                node.origin(),
                text::gist(name, 40)
            ));
        }
        Ok(tool)
    }

    fn command(&mut self, node: Node<'_>) -> Result<CommandPattern, Error> {
        let words = node.text()?;
        if words.contains(['*', '|', ';', '>', '"', '\'']) || words.contains("&&") {
            self.warnings.push(format!(
                "{}: command matches plain words, without wildcards, quotes or operators: leave them out, or use contains",
                node.origin()
            ));
        }
        Ok(CommandPattern::new(words))
    }
}

fn list<'a, T>(
    node: Option<Node<'a>>,
    read: impl FnMut(Node<'a>) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    node.map_or(Ok(Vec::new()), Node::one_or_more)?.into_iter().map(read).collect()
}

fn pattern<T>(node: Node<'_>, compile: fn(&str) -> Result<T, PatternError>) -> Result<T, Error> {
    let glob = node.text()?.trim();
    if glob.starts_with('!') {
        return Err(node.invalid(
            "a pattern can't be negated",
            "put a rule for the exception before this one",
        ));
    }
    compile(glob).map_err(|error| {
        let problem = format!("`{}` is not a valid pattern: {error}", text::gist(glob, 60));
        node.invalid(problem, "close each bracket, or put a backslash before it")
    })
}
