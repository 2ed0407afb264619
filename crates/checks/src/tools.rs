//! What well-known programs do in a check.

use crate::paths::is_in;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    TestRunner,
    /// Reads or compiles the code and runs no test: a linter, formatter, type checker or compiler.
    Analyser,
    /// A shell built-in or a file utility, whose arguments are the check's subject.
    Utility,
}

const TEST_RUNNERS: &str = "pytest py.test unittest doctest nose2 nosetests tox nox behave jest vitest \
    mocha ava tap tape jasmine karma playwright cypress uvu rspec cucumber rake ctest bats prove \
    phpunit pest gotestsum ginkgo mvn gradle sbt";
/// Programs that run tests only under a subcommand such as `test`.
const TOOLCHAINS: &str = "cargo go dotnet deno swift mix zig dart flutter meson bazel";
pub const ANALYSERS: &str = "mypy pyright ruff flake8 pylint pycodestyle black isort bandit eslint prettier \
    biome tsc stylelint rubocop standardrb golangci-lint staticcheck gofmt rustfmt shellcheck \
    clang-tidy clang-format markdownlint yamllint py_compile compileall cmake";
const UTILITIES: &str = ": [ [[ test true false echo printf exit return set shift trap read wait unset \
    grep egrep fgrep rg cat head tail wc sort uniq cut tr sed awk jq ls stat find tee touch rm cp mv \
    mkdir chmod ln sleep pwd dirname basename mktemp which diff cmp git popd";
pub const COMPILERS: &str = "cc gcc g++ c++ clang clang++ javac rustc ar ld";
/// Names under which a formatter appears in a command.
pub const FORMATTERS: &str =
    "black isort ruff prettier biome eslint rubocop gofmt rustfmt fmt format clang-format";

pub fn tool(program: &str, args: &[String]) -> Option<Tool> {
    let tests = || args.iter().any(|arg| is_in(arg, "test t nextest --test llvm-cov tarpaulin"));
    let runs = || args.iter().any(|arg| is_in(arg, "run xtask task"));
    match program {
        _ if is_in(program, TEST_RUNNERS) => Some(Tool::TestRunner),
        "node" | "tsx" | "bun" | "rails" if tests() => Some(Tool::TestRunner),
        _ if is_in(program, TOOLCHAINS) && tests() => Some(Tool::TestRunner),
        _ if is_in(program, TOOLCHAINS) => (!runs()).then_some(Tool::Analyser),
        "cmake" if tests() => None,
        _ if is_in(program, ANALYSERS) || is_in(program, COMPILERS) => Some(Tool::Analyser),
        _ => is_in(program, UTILITIES).then_some(Tool::Utility),
    }
}

/// The folders that a build tool makes without being told to.
pub fn default_output(program: &str) -> &'static [&'static str] {
    match program {
        "cargo" | "mvn" | "sbt" => &["target"],
        "gradle" => &["build"],
        "dotnet" => &["bin", "obj"],
        "tsc" | "vite" | "webpack" | "tsup" | "rollup" => &["dist"],
        _ => &[],
    }
}

/// The command that a wrapper such as `env`, `timeout` or `uv run` starts.
pub fn wrapped<'a>(program: &str, args: &'a [String]) -> Option<&'a [String]> {
    const PLAIN: &str = "env cross-env timeout time nice nohup exec command xargs stdbuf xvfb-run npx \
        bunx uvx c8 nyc valgrind";
    const WITH_SUBCOMMAND: &str = "uv poetry pipenv pdm hatch rye pixi conda pipx bundle coverage";
    const TAKE_A_VALUE: &str = "--with --extra --group --python --package --from --source --rcfile \
        --signal -u -s -k -n -p -I";
    let first = args.first().map_or("", String::as_str);
    let mut rest = match program {
        _ if is_in(program, PLAIN) => args,
        _ if is_in(program, WITH_SUBCOMMAND) && is_in(first, "run exec") => &args[1..],
        "npm" | "pnpm" | "yarn" | "bun" if is_in(first, "exec dlx x") => &args[1..],
        _ => return None,
    };
    while let Some(word) = rest.first() {
        if is_in(word, TAKE_A_VALUE) {
            rest = rest.get(2..).unwrap_or_default();
        } else if pattern!(r"^(-|[\d.]+[smhd]?$|\w+=)").is_match(word) {
            rest = &rest[1..];
        } else {
            break;
        }
    }
    Some(rest)
}
