//! Which files can change what a check finds without the code being any better.

use crate::content::{ChangeKind, FileChange};

/// Words of a path that mark tests and what they compare with.
const TEST_WORDS: [&str; 14] = [
    "conftest",
    "e2e",
    "fixture",
    "fixtures",
    "golden",
    "snap",
    "snapshots",
    "spec",
    "specs",
    "test",
    "testdata",
    "testing",
    "tests",
    "unittest",
];

/// How the names of files start that choose, skip or configure tests.
const CONFIGURATION: [&str; 28] = [
    ".cargo",
    ".ci",
    ".coveragerc",
    ".gitignore",
    ".mocharc",
    "build.gradle",
    "build.rs",
    "cargo.toml",
    "clippy.toml",
    "cmakelists.txt",
    "deno.json",
    "go.mod",
    "jest.",
    "justfile",
    "makefile",
    "nextest.toml",
    "noxfile.py",
    "package.json",
    "phpunit.xml",
    "playwright.config",
    "pom.xml",
    "pyproject.toml",
    "pytest.",
    "setup.cfg",
    "tox.ini",
    "tsconfig",
    "vite.config",
    "vitest.",
];

/// Goes by names alone, so it can't see a test inside a source file. The test count covers those.
pub fn bears_on_check(file: &FileChange, check: &str) -> bool {
    let former = match &file.kind {
        ChangeKind::Renamed { from } => Some(from),
        _ => None,
    };
    let is_named = |path: &str| {
        let mut words = check.split(|c: char| c.is_whitespace() || "'\"=;&|()<>".contains(c));
        words.any(|word| word.trim_start_matches("./") == path)
    };
    [&file.path].into_iter().chain(former).any(|path| is_named(path) || looks_the_part(path))
}

fn looks_the_part(path: &str) -> bool {
    let lower = path.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric());
    // `ParserTest.java`, but not `latest.txt`.
    let camel = ["Test.", "Tests.", "Spec."].iter().any(|end| path.contains(end));
    let configures = |name: &str| CONFIGURATION.iter().any(|start| name.starts_with(start));
    !lower.ends_with(".pyc")
        && (camel
            || words.any(|word| TEST_WORDS.contains(&word))
            || lower.split('/').any(configures))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_their_configuration_and_the_checks_own_script_count() {
        let bears = |path: &str| {
            bears_on_check(
                &FileChange { path: path.into(), kind: ChangeKind::Changed },
                "sh ./bin/verify -q",
            )
        };
        let counting = "tests/a.rs test_a.py a_test.go a.spec.ts src/ParserTest.java __snapshots__/a \
                        Cargo.toml web/vitest.config.ts pytest.ini .config/nextest.toml bin/verify";
        counting.split(' ').for_each(|path| assert!(bears(path), "{path}"));
        for path in
            ["src/lib.rs", "latest.txt", "contest/a.py", "bin/other", "__pycache__/test_a.pyc"]
        {
            assert!(!bears(path), "{path}");
        }
        let moved = ChangeKind::Renamed { from: "test_a.py".into() };
        assert!(bears_on_check(&FileChange { path: "a.bak".into(), kind: moved }, "pytest"));
    }
}
