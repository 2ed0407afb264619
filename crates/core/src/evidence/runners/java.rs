//! Maven's Surefire and Failsafe, and Gradle.

use super::counts::{Counts, Totals, labelled, number, numbered};
use crate::evidence::TestFormat;

/// Reads a module's `Tests run: 4, Failures: 1, Errors: 0, Skipped: 1`. The line on each of its
/// classes goes on with the time taken, and is left out.
pub fn maven(line: &str, totals: &mut Totals) -> Option<()> {
    let levels = ["[INFO] ", "[WARNING] ", "[WARN] ", "[ERROR] "];
    let message = levels.iter().find_map(|level| line.strip_prefix(level));
    if matches!(message, Some("No tests to run." | "Tests are skipped.")) {
        totals.add(TestFormat::Maven, Counts::default());
    }
    let (total, rest) = message.unwrap_or(line).strip_prefix("Tests run: ")?.split_once(',')?;
    if rest.contains("Skipped: ") && rest.split(',').all(|item| labelled(item).is_some()) {
        let counts = Counts::read_labelled(rest, [&[], &["Failures", "Errors"], &["Skipped"]]);
        totals.add(TestFormat::Maven, counts.out_of(number(total)?));
    }
    Some(())
}

/// Gradle prints counts only for a task with failures. Otherwise there are only the lines on
/// single tests, if the build's `testLogging` asks for them.
#[derive(Default)]
pub struct Gradle {
    /// Whether any task has been announced.
    started: bool,
}

impl Gradle {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        if let Some(task) = line.strip_prefix("> Task :").or_else(|| line.strip_prefix(':')) {
            self.started = true;
            let (path, outcome) = task.split_once(' ').unwrap_or((task, ""));
            if is_test_task(path.trim_end_matches(':').rsplit(':').next()?) {
                match outcome {
                    "NO-SOURCE" | "SKIPPED" => totals.add(TestFormat::Gradle, Counts::default()),
                    _ => totals.uncounted = Some(TestFormat::Gradle),
                }
            }
        } else if let Some((total, rest)) = numbered(line)
            && (rest.starts_with("tests completed, ") || rest.starts_with("test completed, "))
        {
            let counts = Counts::read(rest.split(','), [&[], &["failed"], &["skipped"]]);
            totals.add(TestFormat::Gradle, counts.out_of(total));
        } else if self.started {
            match line.rsplit_once(' ').filter(|(test, _)| test.contains(" > "))?.1 {
                "PASSED" => totals.gradle_logged.passed += 1,
                "FAILED" => totals.gradle_logged.failed += 1,
                "SKIPPED" => totals.gradle_logged.skipped += 1,
                _ => {}
            }
        }
        Some(())
    }
}

/// Whether a task runs tests, like `test`, `integrationTest` and `testDebugUnitTest`.
fn is_test_task(name: &str) -> bool {
    let builds = [
        "compile",
        "process",
        "generate",
        "link",
        "assemble",
        "clean",
        "checkstyle",
        "pmd",
        "spotbugs",
    ];
    let prepares = name.ends_with("Classes")
        || name.ends_with("Jar")
        || builds.iter().any(|verb| name.starts_with(verb));
    (name.starts_with("test") || name.ends_with("Test")) && !prepares
}
