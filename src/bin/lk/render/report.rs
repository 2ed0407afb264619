//! The report, as one screen.

use baton::output::{BAD, BOLD, DIM, GOOD, WARN};
use baton_core::text::{self, gist};
use baton_runs::report::{Group, Report, ReportEntry};

/// The most of a title or an answer, in characters. A status, which has the cause, gets twice that.
const WIDTH: usize = 100;
/// How many runs are shown of a group that needs nobody.
const SHOWN: usize = 10;

/// `names_projects` is for a report on more than one.
pub fn report(report: &Report, names_projects: bool) -> String {
    if report.entries.is_empty() {
        let (place, more) =
            if names_projects { ("", "lk runs") } else { (" of this project", "lk report --all") };
        return format!(
            "No run{place} was active in that time, or needs you. `{more}` shows others."
        );
    }
    let mut lines = Vec::new();
    for (group, entries) in report.groups() {
        let style = match group {
            Group::Decision => WARN,
            Group::Failure => BAD,
            Group::Ready => GOOD,
            _ => BOLD,
        };
        lines.push(format!("{style}{}{style:#}", group.title()));
        let shown = if group.needs_person() { entries.len() } else { entries.len().min(SHOWN) };
        lines.extend(entries[..shown].iter().flat_map(|it| entry(it, names_projects)));
        lines.extend(
            (shown < entries.len())
                .then(|| format!("  and {} more: lk runs", entries.len() - shown)),
        );
        lines.push(String::new());
    }
    lines.push(format!(
        "{BOLD}Total{BOLD:#}: {}, {}",
        text::count(report.entries.len(), "run"),
        report.usage
    ));
    lines.join("\n")
}

fn entry(entry: &ReportEntry, names_project: bool) -> Vec<String> {
    let run = &entry.view.summary;
    let project = run.project.file_name().filter(|_| names_project);
    let project = project.map(|name| format!("[{}] ", name.to_string_lossy())).unwrap_or_default();
    let name =
        if run.name == run.id.to_string() { String::new() } else { format!("{}: ", run.name) };
    let next =
        entry.next.as_ref().map(|next| format!("  {DIM}next:{DIM:#} {next}")).unwrap_or_default();
    let mut lines = vec![
        format!(
            "  {BOLD}{}{BOLD:#}  {}",
            run.id,
            gist(&format!("{project}{name}{}", run.title), WIDTH)
        ),
        format!("    {}{next}", entry.figures().join(", ")),
    ];
    lines.extend(
        entry.status_line().map(|status| format!("    {}", text::clip(&status, 2 * WIDTH))),
    );
    lines.extend(
        entry
            .answer
            .as_ref()
            .map(|answer| format!("    {DIM}agent:{DIM:#} {}", gist(answer, WIDTH))),
    );
    lines
}
