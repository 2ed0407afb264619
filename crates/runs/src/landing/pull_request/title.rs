//! A pull request's title and the messages of its commits.

use baton_core::run::{AgentAnswer, AnswerStage, PullRequestOptions, Run};
use baton_core::text;

use super::super::markdown::without_closing_words;
use super::super::messages::{heading, subject};
use super::super::work::Work;

/// In characters. GitHub takes 256.
const TITLE_LIMIT: usize = 200;
const COMMIT_BODY_LIMIT: usize = 2_000;

/// The agent's answers about the change as a whole, oldest first. Those to a round are about its
/// feedback, and count only where they are all that a new pull request has.
pub(super) fn answers(run: &Run) -> impl DoubleEndedIterator<Item = &AgentAnswer> {
    let all = run.dialogue.earlier.iter().chain([&run.dialogue.latest]);
    let all = all.filter(|answer| answer.stage != AnswerStage::Merged && answer.text().is_some());
    let has_own = all.clone().any(|answer| !answer.is_for_round);
    all.filter(move |answer| !(has_own && answer.is_for_round))
}

pub(super) fn title(run: &Run, work: &Work, options: &PullRequestOptions) -> String {
    if let Some(title) = &options.title {
        return text::gist(title, TITLE_LIMIT);
    }
    let given = answers(run).rev().find_map(|answer| answer.title.as_deref());
    let headed = answers(run).find_map(|answer| first_line_as_title(answer.text()?));
    let own = given
        .or(headed)
        .map_or_else(|| heading(work, None).0, |title| text::gist(title, TITLE_LIMIT));
    without_closing_words(&format!("{}{own}", options.title_prefix.as_deref().unwrap_or_default()))
}

/// An agent may put the title that it was asked for at the top of its answer.
fn first_line_as_title(answer: &str) -> Option<&str> {
    let (first, rest) = answer.trim().split_once('\n')?;
    let labelled = first.trim_start_matches(['#', '*', ' ']).strip_prefix("Title:");
    let title = labelled.unwrap_or(first).trim_matches(['#', '*', ' ', '\r']);
    let stands_alone =
        labelled.is_some() || rest.starts_with(['\n', '\r']) && !title.ends_with(['.', ':', '!']);
    (stands_alone && title.contains(' ') && title.chars().count() <= 72).then_some(title)
}

/// The message of the branch's next commit. `is_given` if the person has just given `title`.
pub(super) fn commit_message(run: &Run, title: &str, is_given: bool, is_first: bool) -> String {
    let answer = if is_first { answers(run).next() } else { Some(&run.dialogue.latest) };
    let subject = match answer.and_then(|answer| answer.title.as_deref()) {
        _ if is_first || is_given => title.to_owned(),
        Some(own) if without_closing_words(own) != title => without_closing_words(&subject(own)),
        // It passes a `commit-msg` hook that the first one passed.
        _ if run.pull_request.unanswered.is_some() => {
            format!("{title} (round {})", run.pull_request.rounds)
        }
        _ => format!("{title} (follow-up)"),
    };
    let body = answer.and_then(AgentAnswer::prose).unwrap_or_default().trim().replace("\r\n", "\n");
    let body = body.strip_prefix(&format!("{subject}\n")).unwrap_or(&body);
    // The agent's words must not pass for one of Baton's trailers.
    let body = without_closing_words(&text::visible(&text::clip(body, COMMIT_BODY_LIMIT)))
        .replace("\nBaton-", "\n Baton-");
    format!("{subject}\n\n{}", if body.starts_with("Baton-") { format!(" {body}") } else { body })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_stands_alone_is_a_title() {
        for (answer, expected) in [
            ("# Parse ISO dates\n\nThey were dropped.", Some("Parse ISO dates")),
            ("**Title:** Parse dates\nSummary: more", Some("Parse dates")),
            ("## Summary\n\nIt parses.", None),
            ("All of it is done.\n\nIt parses.", None),
            ("Here is what changed:\n\n- a", None),
            ("Parse dates", None),
        ] {
            assert_eq!(first_line_as_title(answer), expected, "{answer}");
        }
    }
}
