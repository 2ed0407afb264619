//! What a command's words mean for counting its tests.

use std::sync::LazyLock;

use regex::Regex;

use super::command::{join, shell_line};
use crate::evidence::{TestCounts, TestFormat};

/// A `go test` at the start of a command, with the one option that must come first.
static GO_TEST: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?m)(^|&&|;)\s*(env\s+)?(\w+=\S*\s+|_+\s+)*(\S*/)?go\s+test(\s+-C[\s=]+\S+)?(\s|;|$)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// What shows that a line reads its own output, or has chosen its form.
static FIXED_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"[|>`]|\$\(|\s--?(test\.)?(v|json|c|list|bench|fuzz)(\s|=|$)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A command, as it is run so that its tests can be counted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestCommand {
    pub words: Vec<String>,
    /// `-v` was added to a `go test`, which otherwise reports `ok` for a package of skipped tests.
    pub added_verbose: bool,
    asks_for_tests: bool,
}

impl TestCommand {
    pub fn of_line(line: &str) -> Self {
        Self::of_words(&["sh", "-c", line].map(String::from))
    }

    pub fn of_words(given: &[String]) -> Self {
        let mut words = given.to_vec();
        let line = shell_line(given).map_or_else(|| join(given), str::to_owned);
        let unquoted = without_quoted_text(&line);
        let ends: Vec<usize> = GO_TEST
            .captures_iter(&unquoted)
            .filter_map(|found| Some(found.get(6)?.start()))
            .filter(|_| !FIXED_OUTPUT.is_match(&unquoted.replace("2>&1", "")))
            .collect();
        for end in ends.iter().rev() {
            match shell_line(given) {
                Some(_) => words[2].insert_str(*end, " -v"),
                None => words.insert(unquoted[..*end].split(' ').count(), "-v".into()),
            }
        }
        let is_test_goal = |word: &str| {
            !word.starts_with('-')
                && ["test", "Test", "verify", "check"].iter().any(|it| word.contains(it))
        };
        let asks_for_tests = line.split_whitespace().any(is_test_goal);
        Self { words, added_verbose: !ends.is_empty(), asks_for_tests }
    }

    /// Maven and Gradle report that there are no tests also where they were only asked to build.
    pub fn counts(&self, read: Option<TestCounts>) -> Option<TestCounts> {
        read.filter(|it| {
            let is_build_tool = matches!(it.format, TestFormat::Maven | TestFormat::Gradle);
            self.asks_for_tests || !is_build_tool || it.passed + it.failed + it.skipped > 0
        })
    }
}

/// Blanks out what is quoted, byte for byte, apart from a substitution in double quotes.
fn without_quoted_text(line: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\\.|'[^']*'|"(\\.|[^"\\])*""#).expect("the pattern is valid")
    });
    let blank = |found: &regex::Captures| {
        let runs_a_command =
            found[0].starts_with('"') && (found[0].contains("$(") || found[0].contains('`'));
        if runs_a_command { "`" } else { "_" }.repeat(found[0].len())
    };
    QUOTED.replace_all(line, blank).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_go_test_is_made_to_name_its_tests() {
        for expected in [
            "go test -v",
            "go test -v ./... 2>&1",
            "go vet ./... && CGO_ENABLED=0 go test -v -race -run 'A|B' ./a; /opt/bin/go test -v ./b",
            "go test -C api -v ./...",
        ] {
            let command = TestCommand::of_line(&expected.replace(" -v", ""));
            assert_eq!((&*command.words[2], command.added_verbose), (expected, true));
        }
        let words = ["env", "A=b c", "go", "test", "-run", "A|B"].map(String::from);
        assert_eq!(TestCommand::of_words(&words).words[3..6], ["test", "-v", "-run"]);
    }

    #[test]
    fn a_line_that_reads_its_own_output_or_chooses_it_stays_as_it_is() {
        for line in [
            "go test -json ./...",
            "go test -v=false",
            "go test ./... | grep -c ok",
            "test -z \"$(true; go test ./...)\"",
            "echo 'a; go test'",
            "cargo test",
            "go tests",
        ] {
            let command = TestCommand::of_line(line);
            assert_eq!((&*command.words[2], command.added_verbose), (line, false));
        }
    }

    #[test]
    fn no_tests_is_no_flaw_of_a_command_that_only_asks_for_a_build() {
        let none = |format| Some(TestCounts { format, passed: 0, failed: 0, skipped: 0 });
        for (line, format, counts) in [
            ("mvn package -DskipTests", TestFormat::Maven, false),
            ("./gradlew build", TestFormat::Gradle, false),
            ("mvn test -DskipTests", TestFormat::Maven, true),
            ("./gradlew :app:integrationTest", TestFormat::Gradle, true),
            ("make", TestFormat::Ctest, true),
        ] {
            assert_eq!(TestCommand::of_line(line).counts(none(format)).is_some(), counts, "{line}");
        }
    }
}
