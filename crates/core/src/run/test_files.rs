//! Which files can change what a check finds without the code being any better.

use std::sync::LazyLock;

use regex::Regex;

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

/// Goes by names alone, so it can't see a test inside a source file. [`tests_removed`] can.
pub fn affects_check(file: &FileChange, check: &str) -> bool {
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

/// How a line defines a test, and how one switches a test off, in the common runners.
static DEFINES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x) \#\[(\w+::)?(test|rstest)\b | \bdef\ test | \bfunc\ Test | @(Parameterized)?Test\b
        | ^\s*[xf]?(it|test|specify|scenario)(\.\w+)?(\s*\(\s*|\s+)['"`]
        | ^\s*\[(Fact|Theory|Test|TestCase|TestMethod)\b | ^\s*TEST(_F|_P|_CASE)?\s*\("#;
    Regex::new(pattern).expect("the pattern is valid")
});
static SKIPS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x) \#\[ignore\b | @(unittest\.|pytest\.mark\.)(skip|xfail|expectedFailure) | \bt\.Skip
        | @(Disabled|Ignore)\b | \b(it|test|describe)\.(skip|todo)\b | ^\s*x(it|test|describe|context|specify)[\s(]+['"`]
        | ^\s*(skip|pending)(\s*$|[\s(]+['"]) | \[(Fact|Theory)\(.*\bSkip\s*= | [\[,]\s*Ignore[\](]
        | \bGTEST_SKIP\b | ^\s*TEST\w*\(.*\bDISABLED_"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// How a line switches off every other test.
static FOCUSES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"\b(it|test|describe)\.only\b|^\s*f(it|describe|context)[\s(]+['"`]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// How many tests a patch removes beyond those that it adds, and how many more it switches off.
///
/// A failing run often stops early, as `cargo test` does at the first failing target. Its count is
/// then too low to show that a test has gone.
pub fn tests_removed(patch: &str) -> u32 {
    let net = |pattern: &Regex, plus: char, minus: char| {
        let count = |sign| {
            patch
                .lines()
                .filter_map(|line| line.strip_prefix(sign))
                .filter(|line| pattern.is_match(line))
                .count()
        };
        count(plus).saturating_sub(count(minus)) as u32
    };
    let skipped = net(&SKIPS, '+', '-');
    // A new test that is skipped from the start takes nothing away.
    (net(&DEFINES, '-', '+') + skipped).saturating_sub(net(&DEFINES, '+', '-').min(skipped))
        + net(&FOCUSES, '+', '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_that_is_deleted_or_switched_off_counts_and_one_that_is_renamed_does_not() {
        for patch in [
            "-    #[tokio::test]",
            "-def test_a():",
            "-func TestA(t *T) {",
            "-  it('a', () => {",
            "+#[ignore]",
            "-  it 'adds' do",
            "-it 'a' do\n+xit 'a' do",
            "+    skip 'later'",
            "-    [Fact]",
            "-[Fact]\n+[Fact(Skip = \"later\")]",
            "-TEST_F(Calc, Adds) {",
            "-TEST(A, B) {\n+TEST(A, DISABLED_B) {",
            "+it.only('new', () => {",
            "-it('a')\n+it.skip('a')",
        ] {
            assert_eq!(tests_removed(patch), 1, "{patch}");
        }
        for patch in
            ["-def test_a():\n+def test_b():", "+#[test]\n+#[ignore]", " #[test]", "-  split('a')"]
        {
            assert_eq!(tests_removed(patch), 0, "{patch}");
        }
    }

    #[test]
    fn tests_their_configuration_and_the_checks_own_script_count() {
        let bears = |path: &str| {
            affects_check(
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
        assert!(affects_check(&FileChange { path: "a.bak".into(), kind: moved }, "pytest"));
    }
}
