//! Matches the layers' rules against each command of a call, and each path that it accesses.

use baton_core::call::{Action, Level, Timeout, ToolCall};

use crate::builtin::{self, BuiltInAnswer};
use crate::finding::{Basis, Finding};
use crate::paths::Resolver;
use crate::pattern::{AnchoredPattern, Match};
use crate::rule::{Layer, Rule};
use crate::run::RunInfo;
use crate::step::{Access, FileAccess, Step, StepKind};

/// A rule whose `tool`, `workflow`, `tags` and `contains` match the call.
struct Candidate<'a> {
    rule: &'a Rule,
    trusted: bool,
    paths: Vec<AnchoredPattern<'a>>,
}

pub(super) fn findings(
    layers: &[Layer],
    run: &RunInfo,
    call: &ToolCall,
    steps: &[Step],
    paths: &mut Resolver<'_>,
) -> Vec<Finding> {
    let candidates = candidates(layers, run, call, paths);
    let is_shell = matches!(call.action, Action::Shell { .. });
    let mut findings = Vec::new();
    for step in steps {
        let matching_words: Vec<_> = (candidates.iter())
            .map(|candidate| (candidate, match_words(candidate.rule, step, is_shell)))
            .filter(|(_, strength)| *strength != Match::No)
            .collect();
        let subject = step.subject();
        let whole = (step.kind != StepKind::Redirection).then_some(None);
        for file in whole.into_iter().chain(step.accesses.iter().map(Some)) {
            let matching = matching_words.iter().map(|&(candidate, strength)| {
                (candidate, strength.min(match_path(candidate, step, file)))
            });
            let matching: Vec<_> =
                matching.filter(|(_, strength)| *strength != Match::No).collect();
            let answer = builtin::answer(&call.tool, step, file, run);
            let subject = match file.and_then(|file| file.path.as_ref()) {
                Some(path) if subject.is_empty() => path.real.display().to_string(),
                Some(path) => format!("{subject}: {}", path.real.display()),
                None => subject.clone(),
            };
            findings.extend(CallPart { layers, subject, matching: &matching, answer }.findings());
        }
        findings.extend(builtin::unreadable_findings(step));
    }
    findings.dedup();
    findings
}

fn candidates<'a>(
    layers: &'a [Layer],
    run: &RunInfo,
    call: &ToolCall,
    paths: &mut Resolver<'_>,
) -> Vec<Candidate<'a>> {
    let text = std::cell::LazyCell::new(|| call.action.text().to_lowercase());
    let is_shell = matches!(call.action, Action::Shell { .. });
    let matches = |rule: &Rule| {
        let matcher = &rule.matcher;
        // A rule for `bash` matches every shell line, whichever tool runs it.
        any(&matcher.tools, |tool| tool.matches(&call.tool.0) || is_shell && tool.matches("bash"))
            && any(&matcher.workflows, |name| {
                run.workflow.iter().any(|own| own.eq_ignore_ascii_case(name))
            })
            && any(&matcher.tags, |tag| run.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)))
            && any(&matcher.contains, |part| text.contains(&part.to_lowercase()))
    };
    let rules =
        layers.iter().flat_map(|layer| layer.rules.iter().map(|rule| (rule, layer.trusted)));
    rules
        .filter(|(rule, _)| matches(rule))
        .map(|(rule, trusted)| {
            let paths = rule.matcher.paths.iter().map(|glob| glob.anchor(run, paths)).collect();
            Candidate { rule, trusted, paths }
        })
        .collect()
}

fn any<T>(list: &[T], matches: impl Fn(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(matches)
}

fn match_words(rule: &Rule, step: &Step, is_shell: bool) -> Match {
    let matcher = &rule.matcher;
    let command = matcher.commands.iter().map(|pattern| pattern.strength(step)).max();
    // A `contains` match elsewhere in the line must not lower this command's level.
    let elsewhere = is_shell && !matcher.contains.is_empty() && {
        let own = step.words.join(" ").to_lowercase();
        !matches!(step.kind, StepKind::Files | StepKind::Program)
            || !matcher.contains.iter().any(|part| own.contains(&part.to_lowercase()))
    };
    command.unwrap_or(Match::Exact).min(if elsewhere { Match::Loose } else { Match::Exact })
}

fn match_path(candidate: &Candidate<'_>, step: &Step, file: Option<&FileAccess>) -> Match {
    match file {
        None if candidate.paths.is_empty() => Match::Exact,
        None if matches!(step.kind, StepKind::Unreadable(_)) => Match::Possible,
        None => Match::No,
        Some(file) if candidate.paths.is_empty() && file.access == Access::Mention => Match::No,
        Some(_) if candidate.paths.is_empty() => Match::Exact,
        Some(FileAccess { path: None, .. }) => Match::Possible,
        Some(FileAccess { path: Some(path), access }) => candidate
            .paths
            .iter()
            .map(|glob| glob.strength(*access, path))
            .max()
            .unwrap_or(Match::No),
    }
}

/// A command or a path, with the rules that match it in the layers' order.
struct CallPart<'a> {
    layers: &'a [Layer],
    subject: String,
    matching: &'a [(&'a Candidate<'a>, Match)],
    answer: BuiltInAnswer,
}

impl CallPart<'_> {
    /// Finds the first matching rule with and without the untrusted layers. Both results count.
    fn findings(&self) -> Vec<Finding> {
        let first = |only_trusted: bool| {
            (self.matching.iter()).position(|(candidate, strength)| {
                *strength == Match::Exact && (candidate.trusted || !only_trusted)
            })
        };
        let (first_of_all, first_trusted) = (first(false), first(true));
        let fallback = self.fallback(first_of_all.is_some()).map(|finding| match first_trusted {
            Some(_) => Finding { basis: Basis::Overridden, ..finding },
            None => finding,
        });
        let trusted_level = (first_trusted.map(|index| self.matching[index].0.rule.level))
            .or(fallback.as_ref().map(|finding| finding.level));
        let rules =
            self.matching.iter().enumerate().filter_map(|(index, &(candidate, strength))| {
                let rule = candidate.rule;
                let winner = if candidate.trusted { first_trusted } else { first_of_all };
                let basis = if rule.allow_override && winner.is_some_and(|winner| winner < index) {
                    Basis::Overridden
                } else if strength == Match::Possible {
                    Basis::Possible
                } else if !candidate.trusted && Some(rule.level) < trusted_level {
                    Basis::Untrusted
                } else if rule.allow_override {
                    Basis::Match
                } else {
                    Basis::Locked
                };
                let (level, reason) = match strength {
                    Match::Possible if rule.level < Level::AskFirst => return None,
                    Match::Possible => {
                        (Level::AskFirst, Some(builtin::could_apply(rule.reason.as_deref())))
                    }
                    _ => (rule.level, rule.reason.clone()),
                };
                let (subject, origin) = (self.subject.clone(), Some(rule.origin.clone()));
                let (rule, timeout) = (rule.id.clone(), rule.timeout);
                Some(Finding { subject, level, rule, reason, origin, basis, timeout })
            });
        rules.chain(fallback).collect()
    }

    /// Returns the finding for when no written rule matches: a built-in rule's, or the default.
    fn fallback(&self, only_trusted: bool) -> Option<Finding> {
        let layers = self.layers.iter().filter(|layer| layer.trusted || !only_trusted);
        let defaults = layers.filter_map(|layer| Some((layer.default.as_ref()?, layer.trusted)));
        let any_trusted = defaults.clone().any(|(_, trusted)| trusted);
        let defaults = defaults
            .map(|(default, _)| default)
            .filter(|default| any_trusted || default.level >= Level::Notify);
        let written = defaults.clone().max_by_key(|default| default.level);
        let timeout = Timeout::strictest(defaults.filter_map(|default| default.timeout));
        let level = written.map_or(Level::Notify, |default| default.level);
        let subject = self.subject.clone();
        match self.answer {
            BuiltInAnswer::NoOpinion => None,
            BuiltInAnswer::Rule(rule) if level <= rule.level.max(Level::Notify) => {
                Some(Finding { timeout, ..rule.finding(subject) })
            }
            _ => {
                let reason = "no rule matches this call";
                let finding = Finding::new(subject, level, "default", reason, Basis::Default);
                let origin = written.map(|default| default.origin.clone());
                Some(Finding { origin, timeout, ..finding })
            }
        }
    }
}
