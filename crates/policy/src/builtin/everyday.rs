//! The commands that build, test, check and commit, which are approved.

use super::command::Command;
use super::{runners, tasks};
use crate::git_commands;
use crate::words::{UNKNOWN, in_list};

const DEVELOPMENT: &str = "git memprove lk make gmake cmake ctest ninja meson bazel just task cc gcc \
    g++ c++ clang clang++ clang-format clang-tidy cargo rustc rustfmt go gofmt goimports \
    golangci-lint staticcheck npm pnpm yarn bun deno tsc eslint prettier biome jest vitest mocha \
    playwright vite webpack esbuild next turbo nx uv poetry pytest unittest tox nox ruff black isort \
    flake8 pylint mypy pyright coverage pre-commit venv py_compile mvn mvnw gradle gradlew javac sbt \
    dotnet bundle rake rspec rubocop composer phpunit mix swift zig dart flutter cabal stack shellcheck";

/// Words in the names of ordinary tasks, and the runners' own ordinary subcommands.
const ORDINARY: &str = "test tests t spec e2e unit build compile assemble package pack all clean \
    check checks verify validate lint clippy vet fmt format fix typecheck type types tsc coverage \
    bench doc docs generate gen codegen dev start serve watch preview install i ci add remove \
    uninstall update upgrade dedupe deps dependencies dependency ls list why view info outdated \
    audit init help tasks run version credo dialyzer";

pub(super) fn is_development_tool(program: &str) -> bool {
    in_list(program, DEVELOPMENT)
}

/// A task runner does whatever its task does, so only a task with an ordinary name is approved.
pub(super) fn is_approved(words: &[String]) -> bool {
    let Some((program, args)) = words.split_first() else { return false };
    let command = Command::new(program, args);
    let is_ordinary = |name: &&str| {
        name.chars().all(|c| c.is_ascii_digit() || c == UNKNOWN)
            || is_development_tool(&runners::program_name(name))
            || tasks::pieces(name).iter().any(|piece| in_list(piece, ORDINARY))
    };
    is_development_tool(program)
        && tasks::names(&command).is_none_or(|names| names.iter().all(is_ordinary))
        && (program != "git" || command.texts().take(1).all(git_commands::is_known))
        && !installs_on_machine(&command)
}

fn installs_on_machine(command: &Command<'_>) -> bool {
    match command.program {
        "npm" | "pnpm" | "yarn" | "bun" => command.has("-g --global") || command.is("link|global"),
        "make" | "gmake" | "ninja" => {
            command.texts().any(|task| in_list(task, "install uninstall"))
        }
        "cmake" => {
            command.has("--install") || command.values("-t --target").any(|task| task == "install")
        }
        "cargo" | "go" | "meson" | "uv" => command.is("install, tool install"),
        _ => false,
    }
}
