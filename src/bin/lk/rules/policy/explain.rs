//! `lk policy explain`: the level, then the chain of findings behind it.

use std::borrow::Cow;

use baton::output::{self, BOLD, DIM};
use baton_core::call::{Level, RuleId, Timeout};
use baton_core::failure::Failure;
use baton_core::text::{self, one_line};
use baton_policy::{Basis, Finding, Verdict};
use serde::Serialize;

#[derive(Serialize)]
struct Explanation<'a> {
    level: Level,
    rule: Option<&'a RuleId>,
    reason: Option<&'a str>,
    floor: bool,
    timeout: Option<Timeout>,
    chain: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    subject: &'a str,
    level: Level,
    rule: &'a RuleId,
    reason: Option<&'a str>,
    basis: &'static str,
    applies: bool,
    file: Option<Cow<'a, str>>,
    line: Option<u64>,
}

/// Returns the name of a basis in JSON, and its note in the text output.
fn labels(basis: Basis) -> (&'static str, &'static str) {
    match basis {
        Basis::Overridden => ("overridden", "  (an earlier rule matched)"),
        Basis::Untrusted => ("untrusted", "  (ignored until lk trust)"),
        Basis::BuiltIn => ("built-in", ""),
        Basis::Default => ("default", ""),
        Basis::Possible => ("possible", "  (could apply)"),
        Basis::Match => ("match", ""),
        Basis::Locked => ("locked", "  (allow_override: false)"),
        Basis::Limit => ("limit", "  (no rule relaxes it)"),
        Basis::Floor => ("floor", "  (no rule relaxes it)"),
    }
}

fn finding_json(finding: &Finding) -> FindingJson<'_> {
    FindingJson {
        subject: &finding.subject,
        level: finding.level,
        rule: &finding.rule,
        reason: finding.reason.as_deref(),
        basis: labels(finding.basis).0,
        applies: finding.basis.counts(),
        file: finding.origin.as_ref().map(|origin| origin.file.to_string_lossy()),
        line: finding.origin.as_ref().map(|origin| origin.line),
    }
}

pub fn print(Verdict { ruling, findings }: &Verdict, json: bool) -> Result<(), Failure> {
    if json {
        return output::json(&Explanation {
            level: ruling.level,
            rule: ruling.rule.as_ref(),
            reason: ruling.reason.as_deref(),
            floor: ruling.floor,
            timeout: ruling.timeout,
            chain: findings.iter().map(finding_json).collect(),
        });
    }
    let rule = ruling.rule.as_ref().map(|rule| format!(" ({rule})")).unwrap_or_default();
    let reason = ruling.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    output::line(format_args!(
        "{BOLD}{}{BOLD:#}{}{}",
        ruling.level,
        one_line(&rule),
        one_line(&reason)
    ));
    if let Some(timeout) = ruling.timeout {
        let after = text::duration(timeout.after());
        output::line(format_args!("{} after {after} without an answer", timeout.then));
    }
    for group in findings.chunk_by(|a, b| a.subject == b.subject) {
        output::line(format_args!(
            "\n{}",
            one_line(if group[0].subject.is_empty() { "the call" } else { &group[0].subject })
        ));
        for finding in group {
            let style = if finding.basis.counts() { anstyle::Style::new() } else { DIM };
            let origin =
                finding.origin.as_ref().map(|origin| format!("  {origin}")).unwrap_or_default();
            let line = format!(
                "{:<12}  {}{origin}{}",
                finding.level,
                finding.rule,
                labels(finding.basis).1
            );
            output::line(format_args!("  {style}{}{style:#}", one_line(&line)));
        }
    }
    Ok(())
}
