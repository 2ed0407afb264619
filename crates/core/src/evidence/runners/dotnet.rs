//! `dotnet test`, through VSTest or Microsoft.Testing.Platform.

use super::counts::{Counts, Totals, labelled};
use crate::evidence::TestFormat;

const LABELS: [&[&str]; 3] =
    [&["Passed", "succeeded"], &["Failed", "failed"], &["Skipped", "skipped"]];

#[derive(Default)]
pub struct Dotnet {
    /// Whether a summary with a line for each count is being read.
    in_summary: bool,
}

impl Dotnet {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        let starts = |texts: &[&str]| texts.iter().any(|text| line.starts_with(text));
        let counts = if starts(&["Test Run Successful.", "Test Run Failed.", "Test run summary: "])
        {
            self.in_summary = true;
            return None;
        } else if starts(&["No test is available in ", "No test matches the given testcase "]) {
            ""
        } else if starts(&["Passed! ", "Failed! ", "Skipped! "]) {
            line.split_once(" - ").filter(|(_, counts)| counts.starts_with("Failed:"))?.1
        } else if let Some(counts) = line.strip_prefix("Test summary: total: ") {
            counts
        } else if self.in_summary && labelled(line).is_some() {
            line
        } else {
            // Microsoft.Testing.Platform lists its test assemblies before the counts.
            self.in_summary = self.in_summary && line.contains(".dll");
            return None;
        };
        totals.add(TestFormat::Dotnet, Counts::read_labelled(counts, LABELS));
        Some(())
    }
}
