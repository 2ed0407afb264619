//! The built-in rules: ordinary work in the workdir is approved, and anything beyond it asks first.

mod risky;
mod rule;

use baton_core::call::{Level, ToolName};

use crate::finding::{Basis, Finding};
use crate::run::RunInfo;
use crate::step::{Access, FileAccess, Step, StepKind};
use crate::tool;
use crate::words::in_list;
use rule::{BuiltInRule, UNREADABLE, approve, ask};

const WORK: BuiltInRule = approve("builtin:work", "ordinary work in the workdir");
const BOOKKEEPING: BuiltInRule =
    approve("builtin:bookkeeping", "it changes no file and runs no command");
const OUTSIDE: BuiltInRule =
    ask("builtin:outside", "it writes or removes outside the workdir and the temporary folders");
const ANYWHERE: BuiltInRule =
    ask("builtin:unknown-path", "it writes or removes at a path that is only known when it runs");
const MCP: BuiltInRule =
    ask("builtin:mcp", "it is a tool of an MCP server that Baton does not know");

/// Programs that build, test, check and commit.
const DEVELOPMENT: &str = "git memprove lk make gmake cmake ctest ninja meson bazel just task cc gcc \
    g++ c++ clang clang++ clang-format clang-tidy cargo rustc rustfmt go gofmt goimports \
    golangci-lint staticcheck npm pnpm yarn bun deno tsc eslint prettier biome jest vitest mocha \
    playwright vite webpack esbuild next turbo nx uv poetry pytest unittest tox nox ruff black isort \
    flake8 pylint mypy pyright coverage pre-commit venv py_compile mvn mvnw gradle gradlew javac sbt \
    dotnet bundle rake rspec rubocop composer phpunit mix swift zig dart flutter cabal stack shellcheck";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuiltInAnswer {
    Rule(BuiltInRule),
    /// No built-in rule matches, so the default level applies.
    Default,
    /// The call's other parts decide its level, so only a written rule adds a finding.
    NoOpinion,
}

/// Returns the built-in answer for a whole step, or for one of its file accesses.
pub(crate) fn answer(
    tool: &ToolName,
    step: &Step,
    file: Option<&FileAccess>,
    run: &RunInfo,
) -> BuiltInAnswer {
    if let Some(file) = file {
        return match (file.access, &file.path) {
            (Access::Mention, _) => BuiltInAnswer::NoOpinion,
            (_, Some(resolved)) if run.is_work_area(&resolved.real) => BuiltInAnswer::Rule(WORK),
            (Access::Read, _) => BuiltInAnswer::Default,
            (_, Some(_)) => BuiltInAnswer::Rule(OUTSIDE),
            (_, None) => BuiltInAnswer::Rule(ANYWHERE),
        };
    }
    match step.kind {
        StepKind::Tool if tool::is_bookkeeping(tool, &run.tools) => {
            BuiltInAnswer::Rule(BOOKKEEPING)
        }
        StepKind::Tool if tool::is_third_party_mcp(tool) => BuiltInAnswer::Rule(MCP),
        StepKind::Files if step.accesses.iter().all(|file| file.access == Access::Mention) => {
            BuiltInAnswer::Rule(WORK)
        }
        StepKind::Files | StepKind::Redirection | StepKind::PartlyUnknown => {
            BuiltInAnswer::NoOpinion
        }
        StepKind::Wrapper { own } => {
            risky::rule(&step.words[..own]).map_or(BuiltInAnswer::NoOpinion, BuiltInAnswer::Rule)
        }
        StepKind::Program => {
            let known = step.words.first().is_some_and(|program| in_list(program, DEVELOPMENT));
            risky::rule(&step.words)
                .or(known.then_some(WORK))
                .map_or(BuiltInAnswer::Default, BuiltInAnswer::Rule)
        }
        StepKind::Tool | StepKind::Code | StepKind::Unreadable(_) => BuiltInAnswer::Default,
    }
}

/// Returns the findings for a step that can't be fully analysed. No rule overrides them.
pub(crate) fn unreadable_findings(step: &Step) -> Vec<Finding> {
    let (level, reason) = match step.kind {
        StepKind::Code => (Level::Notify, "the gate does not read code in other languages"),
        StepKind::PartlyUnknown => (Level::Notify, "part of it is only known when it runs"),
        StepKind::Unreadable(why) => (Level::AskFirst, why),
        _ => return Vec::new(),
    };
    let mut findings =
        vec![Finding::new(step.subject(), level, UNREADABLE, reason, Basis::BuiltIn)];
    for rule in risky::rules_within(&step.words) {
        let reason = could_apply(Some(rule.reason));
        findings.push(Finding::new(step.subject(), rule.level, rule.id, &reason, Basis::Possible));
    }
    findings
}

pub(crate) fn could_apply(reason: Option<&str>) -> String {
    let caveat = "the gate can't read all of this call, and the rule could apply";
    reason.map_or(caveat.to_owned(), |reason| format!("{caveat}: {reason}"))
}
