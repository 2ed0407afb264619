//! The last layer: ordinary work in the workdir runs, and what reaches beyond it asks first.

mod risky;

use baton_core::call::{Level, ToolName};

use crate::judge::{Basis, Finding};
use crate::site::Site;
use crate::step::{Access, Kind, Step, Touch, among};
use crate::tool;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BuiltIn {
    id: &'static str,
    pub level: Level,
    reason: &'static str,
}

impl BuiltIn {
    pub fn finding(self, subject: String) -> Finding {
        Finding::new(subject, self.level, self.id, self.reason, Basis::BuiltIn)
    }
}

const fn approve(id: &'static str, reason: &'static str) -> BuiltIn {
    BuiltIn { id, level: Level::AutoApprove, reason }
}

const fn ask(id: &'static str, reason: &'static str) -> BuiltIn {
    BuiltIn { id, level: Level::AskFirst, reason }
}

const WORK: BuiltIn = approve("builtin:work", "ordinary work in the workdir");
const BOOKKEEPING: BuiltIn =
    approve("builtin:bookkeeping", "it changes no file and runs no command");
const OUTSIDE: BuiltIn =
    ask("builtin:outside", "it writes or removes outside the workdir and the temporary folders");
const ANYWHERE: BuiltIn =
    ask("builtin:unknown-path", "it writes or removes at a path that is only known when it runs");
const MCP: BuiltIn = ask("builtin:mcp", "it is a tool of an MCP server that Baton does not know");
const UNREADABLE: &str = "builtin:unreadable";

/// Programs that build, test, check and commit.
const DEVELOPMENT: &str = "git memprove lk make gmake cmake ctest ninja meson bazel just task cc gcc \
    g++ c++ clang clang++ clang-format clang-tidy cargo rustc rustfmt go gofmt goimports \
    golangci-lint staticcheck npm pnpm yarn bun deno tsc eslint prettier biome jest vitest mocha \
    playwright vite webpack esbuild next turbo nx uv poetry pytest unittest tox nox ruff black isort \
    flake8 pylint mypy pyright coverage pre-commit venv py_compile mvn mvnw gradle gradlew javac sbt \
    dotnet bundle rake rspec rubocop composer phpunit mix swift zig dart flutter cabal stack shellcheck";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Rule(BuiltIn),
    /// No built-in rule is about it, so the default holds.
    Default,
    /// Other parts of the call speak for it, so only a written rule adds anything.
    Aside,
}

/// The answer for a step as a whole, or for one path that it touches.
pub(crate) fn answer(tool: &ToolName, step: &Step, touch: Option<&Touch>, site: &Site) -> Answer {
    if let Some(touch) = touch {
        return match (touch.access, &touch.place) {
            (Access::Name, _) => Answer::Aside,
            (_, Some(place)) if site.owns(&place.real) => Answer::Rule(WORK),
            (Access::Read, _) => Answer::Default,
            (_, Some(_)) => Answer::Rule(OUTSIDE),
            (_, None) => Answer::Rule(ANYWHERE),
        };
    }
    match step.kind {
        Kind::Tool if tool::is_harmless(tool) => Answer::Rule(BOOKKEEPING),
        Kind::Tool if tool::is_foreign(tool) => Answer::Rule(MCP),
        Kind::Files if step.touches.iter().all(|touch| touch.access == Access::Name) => {
            Answer::Rule(WORK)
        }
        Kind::Files | Kind::Redirection | Kind::Guess => Answer::Aside,
        Kind::Wrapper { own } => {
            risky::rule(&step.words[..own]).map_or(Answer::Aside, Answer::Rule)
        }
        Kind::Program => {
            let known = step.words.first().is_some_and(|program| among(program, DEVELOPMENT));
            risky::rule(&step.words).or(known.then_some(WORK)).map_or(Answer::Default, Answer::Rule)
        }
        Kind::Tool | Kind::Code | Kind::Unreadable(_) => Answer::Default,
    }
}

/// What holds for a step that can't be read, whatever any rule approves.
pub(crate) fn doubts(step: &Step) -> Vec<Finding> {
    let (level, reason) = match step.kind {
        Kind::Code => (Level::Notify, "the gate does not read code in other languages"),
        Kind::Guess => (Level::Notify, "part of it is only known when it runs"),
        Kind::Unreadable(why) => (Level::AskFirst, why),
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
    let doubt = "the gate can't read all of this call, and the rule could apply";
    reason.map_or(doubt.to_owned(), |reason| format!("{doubt}: {reason}"))
}
