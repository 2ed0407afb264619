//! Asks the layers about each part of a call: every command, and every path that it touches.

use baton_core::call::{Action, Level, ToolCall};

use super::{Basis, Finding, Policy};
use crate::builtin::{self, Answer};
use crate::paths::Paths;
use crate::pattern::Anchored;
use crate::rule::{Fit, Rule};
use crate::step::{Access, Kind, Step, Touch};

/// A rule whose `tool`, `workflow`, `tags` and `contains` hold for the call.
struct Candidate<'a> {
    rule: &'a Rule,
    trusted: bool,
    paths: Vec<Anchored<'a>>,
}

pub(super) fn findings(
    policy: &Policy,
    call: &ToolCall,
    steps: &[Step],
    paths: &mut Paths<'_>,
) -> Vec<Finding> {
    let candidates = candidates(policy, call, paths);
    let is_shell = matches!(call.action, Action::Shell { .. });
    let mut findings = Vec::new();
    for step in steps {
        let by_words: Vec<_> = (candidates.iter())
            .map(|candidate| (candidate, fit_words(candidate.rule, step, is_shell)))
            .filter(|(_, fit)| *fit != Fit::No)
            .collect();
        let subject = step.subject();
        let whole = (step.kind != Kind::Redirection).then_some(None);
        for touch in whole.into_iter().chain(step.touches.iter().map(Some)) {
            let fits = by_words
                .iter()
                .map(|&(candidate, fit)| (candidate, fit.min(fit_path(candidate, step, touch))));
            let fits: Vec<_> = fits.filter(|(_, fit)| *fit != Fit::No).collect();
            let answer = builtin::answer(&call.tool, step, touch, &policy.site);
            let subject = match touch.and_then(|touch| touch.place.as_ref()) {
                Some(place) if subject.is_empty() => place.real.display().to_string(),
                Some(place) => format!("{subject}: {}", place.real.display()),
                None => subject.clone(),
            };
            findings.extend(Part { policy, subject, fits: &fits, answer }.findings());
        }
        findings.extend(builtin::doubts(step));
    }
    findings.dedup();
    findings
}

fn candidates<'a>(
    policy: &'a Policy,
    call: &ToolCall,
    paths: &mut Paths<'_>,
) -> Vec<Candidate<'a>> {
    let site = &policy.site;
    let text = std::cell::LazyCell::new(|| raw_text(&call.action).to_lowercase());
    let is_shell = matches!(call.action, Action::Shell { .. });
    let holds = |rule: &Rule| {
        let matcher = &rule.matcher;
        // A rule about `bash` is about shell lines, whichever tool runs them.
        any(&matcher.tools, |tool| tool.matches(&call.tool.0) || is_shell && tool.matches("bash"))
            && any(&matcher.workflows, |name| {
                site.workflow.iter().any(|own| own.eq_ignore_ascii_case(name))
            })
            && any(&matcher.tags, |tag| site.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)))
            && any(&matcher.contains, |part| text.contains(&part.to_lowercase()))
    };
    let rules =
        policy.layers.iter().flat_map(|layer| layer.rules.iter().map(|rule| (rule, layer.trusted)));
    rules
        .filter(|(rule, _)| holds(rule))
        .map(|(rule, trusted)| {
            let paths = rule.matcher.paths.iter().map(|glob| glob.anchor(site, paths)).collect();
            Candidate { rule, trusted, paths }
        })
        .collect()
}

fn any<T>(list: &[T], holds: impl Fn(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(holds)
}

fn raw_text(action: &Action) -> String {
    match action {
        Action::Shell { command } => command.clone(),
        Action::Read { path } => path.display().to_string(),
        Action::Write { path, content: text }
        | Action::Edit { path, new: text, .. }
        | Action::Modify { path, input: text } => format!("{}\n{text}", path.display()),
        Action::Other { subject, input } => format!("{subject}\n{input}"),
    }
}

fn fit_words(rule: &Rule, step: &Step, is_shell: bool) -> Fit {
    let matcher = &rule.matcher;
    let command = matcher.commands.iter().map(|phrase| phrase.fit(step)).max();
    // Text that stands elsewhere in a line must not relax this command.
    let elsewhere = is_shell && !matcher.contains.is_empty() && {
        let own = step.words.join(" ").to_lowercase();
        !matches!(step.kind, Kind::Files | Kind::Program)
            || !matcher.contains.iter().any(|part| own.contains(&part.to_lowercase()))
    };
    command.unwrap_or(Fit::Exact).min(if elsewhere { Fit::Loose } else { Fit::Exact })
}

fn fit_path(candidate: &Candidate<'_>, step: &Step, touch: Option<&Touch>) -> Fit {
    match touch {
        None if candidate.paths.is_empty() => Fit::Exact,
        None if matches!(step.kind, Kind::Unreadable(_)) => Fit::Maybe,
        None => Fit::No,
        Some(touch) if candidate.paths.is_empty() => {
            if touch.access == Access::Name {
                Fit::No
            } else {
                Fit::Exact
            }
        }
        Some(Touch { place: None, .. }) => Fit::Maybe,
        Some(Touch { place: Some(place), access }) => {
            candidate.paths.iter().map(|glob| glob.fit(*access, place)).max().unwrap_or(Fit::No)
        }
    }
}

/// A command or a path, with the rules that fit it in the layers' order.
struct Part<'a> {
    policy: &'a Policy,
    subject: String,
    fits: &'a [(&'a Candidate<'a>, Fit)],
    answer: Answer,
}

impl Part<'_> {
    /// The answer is worked out with and without the untrusted layers, and both count.
    fn findings(&self) -> Vec<Finding> {
        let first = |only_trusted: bool| {
            (self.fits.iter()).position(|(candidate, fit)| {
                *fit == Fit::Exact && (candidate.trusted || !only_trusted)
            })
        };
        let (first_of_all, first_trusted) = (first(false), first(true));
        let fallback = self.fallback(first_of_all.is_some()).map(|finding| match first_trusted {
            Some(_) => Finding { basis: Basis::Overridden, ..finding },
            None => finding,
        });
        let trusted_level = (first_trusted.map(|index| self.fits[index].0.rule.level))
            .or(fallback.as_ref().map(|finding| finding.level));
        let rules = self.fits.iter().enumerate().filter_map(|(index, &(candidate, fit))| {
            let rule = candidate.rule;
            let winner = if candidate.trusted { first_trusted } else { first_of_all };
            let basis = if rule.allow_override && winner.is_some_and(|winner| winner < index) {
                Basis::Overridden
            } else if fit == Fit::Maybe {
                Basis::Possible
            } else if !candidate.trusted && Some(rule.level) < trusted_level {
                Basis::Untrusted
            } else if rule.allow_override {
                Basis::Match
            } else {
                Basis::Locked
            };
            let (level, reason) = match fit {
                Fit::Maybe if rule.level < Level::AskFirst => return None,
                Fit::Maybe => (Level::AskFirst, Some(builtin::could_apply(rule.reason.as_deref()))),
                _ => (rule.level, rule.reason.clone()),
            };
            let (subject, origin) = (self.subject.clone(), Some(rule.origin.clone()));
            Some(Finding { subject, level, rule: rule.id.clone(), reason, origin, basis })
        });
        rules.chain(fallback).collect()
    }

    /// What holds where no written rule does: a built-in rule, or the default.
    fn fallback(&self, only_trusted: bool) -> Option<Finding> {
        let layers = self.policy.layers.iter().filter(|layer| layer.trusted || !only_trusted);
        let defaults = layers.filter_map(|layer| Some((layer.default.as_ref()?, layer.trusted)));
        let any_trusted = defaults.clone().any(|(_, trusted)| trusted);
        let written = defaults
            .map(|(default, _)| default)
            .filter(|default| any_trusted || default.level >= Level::Notify)
            .max_by_key(|default| default.level);
        let level = written.map_or(Level::Notify, |default| default.level);
        let subject = self.subject.clone();
        match self.answer {
            Answer::Aside => None,
            Answer::Rule(rule) if level <= rule.level.max(Level::Notify) => {
                Some(rule.finding(subject))
            }
            _ => Some(Finding {
                origin: written.map(|default| default.origin.clone()),
                ..Finding::new(
                    subject,
                    level,
                    "default",
                    "no rule is about this call",
                    Basis::Default,
                )
            }),
        }
    }
}
