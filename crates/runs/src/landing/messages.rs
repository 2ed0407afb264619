//! A landing's commit message.

use baton_core::evidence::mask_prose;
use baton_core::text;
use baton_workspace::CommitLine;

use super::request::LandStrategy;
use super::task::TaskReport;
use super::work::Work;

const SUBJECT_LIMIT: usize = 72;
const GOAL_LIMIT: usize = 4000;
/// How many of the work's own commits a squashed one lists.
const STEPS_LISTED: usize = 30;

/// The work's subject line, and its goal where that says more.
pub(super) fn heading(work: &Work, record: Option<&TaskReport>) -> (String, Option<String>) {
    if let Some(issue) = work.issue() {
        return (subject(&issue.title), Some(format!("For {}", text::one_line(&issue.url))));
    }
    let prompt = || work.run.as_ref().map(|run| run.spec.prompt.clone());
    let goal = record.map_or_else(prompt, |record| record.goal.clone()).unwrap_or_default();
    // A run's Task is titled with the start of its prompt, cut wherever the room ends.
    let title = record.map(|record| &record.title).filter(|t| **t != text::gist(&goal, 80));
    let subject = subject(title.unwrap_or(&goal));
    let goal = text::clip(goal.trim(), GOAL_LIMIT).replace("\r\n", "\n");
    let says_more = !goal.is_empty() && goal.trim_end_matches('.') != subject;
    (subject, says_more.then(|| text::visible(&goal).into_owned()))
}

/// The first sentence of the first line, cut between words.
pub(super) fn subject(words: &str) -> String {
    let lines = words.lines().map(|line| line.trim_start_matches(['\u{feff}', '#', ' ']).trim());
    let line = lines.into_iter().find(|line| !line.is_empty()).unwrap_or("Land the work");
    let ends = |(at, _): &(usize, _)| line[at + 2..].starts_with(char::is_uppercase);
    let end = line.match_indices(". ").find(ends).map_or(line.len(), |(at, _)| at);
    let gist = text::gist(line[..end].trim_end_matches(['.', ':']), SUBJECT_LIMIT);
    match gist.rsplit_once(' ').filter(|_| gist.ends_with('…')) {
        Some((whole_words, _)) => format!("{whole_words}…"),
        None => gist,
    }
}

pub(super) fn message(
    strategy: &LandStrategy,
    work: &Work,
    record: Option<&TaskReport>,
    commits: &[CommitLine],
) -> String {
    let (subject, goal) = heading(work, record);
    let name = work.name();
    let subject =
        if *strategy == LandStrategy::Merge { format!("Merge {name}: {subject}") } else { subject };
    let steps = commits.iter().filter(|_| *strategy != LandStrategy::Merge).filter_map(|commit| {
        commit.kind.map_or(Some(&*commit.subject), |kind| kind.summary(&commit.subject))
    });
    let steps: Vec<_> = steps
        .take(STEPS_LISTED)
        .map(|step| format!("- {}", text::one_line(&mask_prose(step))))
        .collect();
    let paragraphs = [Some(subject), goal, Some(steps.join("\n"))];
    paragraphs.into_iter().flatten().filter(|p| !p.is_empty()).collect::<Vec<_>>().join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_the_first_sentence_cut_between_words() {
        assert_eq!(
            subject("\u{feff}\r\n# Fix it, e.g. in v1.2. Then test.\r\nMore"),
            "Fix it, e.g. in v1.2"
        );
        assert_eq!(subject(&"words ".repeat(30)), format!("{}words…", "words ".repeat(10)));
    }
}
