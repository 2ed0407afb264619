//! A proof, and a check that failed.

use baton::output::{BAD, GOOD, WARN};
use baton_core::run::ProofReport;
use baton_core::task::ProofWords;
use baton_runs::CheckFailure;

use super::{field, indented, patch};

/// How many of the last lines of a failed check's output are shown.
const OUTPUT_LINES: usize = 30;

/// The proof's status and meaning, and the lines that go below them. `content` is as in [`ProofWords`].
pub fn proof(proof: &ProofReport, content: &str) -> (String, Vec<String>) {
    let ProofWords { status, meaning, details, patch: diff, is_good } =
        ProofWords::new(proof, content);
    let style = if is_good { GOOD } else { WARN };
    let mut lines: Vec<_> =
        details.into_iter().filter_map(|(label, text)| field((label, Some(text)))).collect();
    lines.extend(
        diff.iter().flat_map(|diff| diff.lines()).map(|line| format!("    {}", patch(line))),
    );
    (format!("{style}{status}{style:#}: {meaning}"), lines)
}

pub fn failure(CheckFailure { reason, output }: &CheckFailure) -> String {
    let lines: Vec<_> = output.lines().collect();
    let end = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
    let reason = baton_core::text::one_line(reason);
    match end.trim().is_empty() {
        true => format!("{BAD}Not confirmed:{BAD:#} {reason}. It printed nothing."),
        false => {
            format!("{BAD}Not confirmed:{BAD:#} {reason}. Its output ends:\n{}", indented(&end))
        }
    }
}
