//! The commit message and the pull request's description.

use baton_core::evidence::mask_prose;
use baton_core::task::{ProofWords, Verdict};
use baton_core::text;
use baton_tasks::response::StatementView;
use baton_tasks::run_bridge::Proof;
use baton_workspace::CommitLine;

use super::request::{LandStrategy, Landed};
use super::task::TaskReport;
use super::work::Work;

const SUBJECT_LIMIT: usize = 72;
const GOAL_LIMIT: usize = 4000;
/// How many of the work's own commits a squashed one lists.
const STEPS_LISTED: usize = 30;

/// The work's subject line, and its goal where that says more.
fn heading(work: &Work, record: Option<&TaskReport>) -> (String, Option<String>) {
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
fn subject(words: &str) -> String {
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

/// The description for a pull request, whose one commit was squashed from `commits` others.
pub(super) fn description(landed: &Landed, work: &Work, commits: usize) -> String {
    let record = landed.task.as_ref();
    let (subject, goal) = heading(work, record);
    let mut page = format!("# {}\n", plain(&subject));
    let mut section = |title: &str, lines: Vec<String>, otherwise: Option<&str>| {
        let lines = Some(lines.join("\n")).filter(|lines| !lines.is_empty());
        if let Some(lines) = lines.as_deref().or(otherwise) {
            page += &format!("\n## {title}\n\n{lines}\n");
        }
    };
    let quoted = |line| format!("> {}", plain(line)).trim_end().to_owned();
    section("Goal", goal.iter().flat_map(|goal| goal.lines()).map(quoted).collect(), None);
    section("Proof", proof_section(landed), None);

    let facts = || record.iter().flat_map(|record| &record.facts);
    let claims = |verified: bool| -> Vec<String> {
        let wanted = move |verdict: Verdict| (verdict == Verdict::Verified) == verified;
        let proof = record.and_then(|record| record.proof.as_ref());
        let facts = facts().filter(|fact| !fact.passed_again);
        let proof = proof.filter(|proof| wanted(proof.verdict)).map(proof_line);
        proof.into_iter().chain(facts.filter(|fact| wanted(fact.verdict)).map(fact_line)).collect()
    };
    section("Verified on this content", claims(true), Some("Nothing."));
    let again = facts().filter(|fact| fact.passed_again);
    let again = again.map(|fact| format!("- {}", plain(&fact.text))).collect();
    section("Stated before later changes, with which its commands still pass", again, None);
    section("Not verified on this content", claims(false), None);
    let open = record.iter().flat_map(|record| &record.open_items);
    section("Open items", open.map(|item| format!("- {}", plain(item))).collect(), None);

    let all = text::count(commits, "commit");
    let mut who = vec![match landed.persons_commits.len() {
        0 => format!("Squashed from {all}, none of them recorded as made by a person."),
        theirs => format!("Squashed from {all}, {theirs} of them made by a person:\n"),
    }];
    who.extend(landed.persons_commits.iter().map(|CommitLine { id, subject, kind }| {
        let words = kind.map(|kind| kind.summary(subject).unwrap_or(kind.describe(subject)));
        format!("- {} {}", id.short(), plain(words.unwrap_or(subject)))
    }));
    section("Commits", who, None);
    page
}

fn proof_section(landed: &Landed) -> Vec<String> {
    let failed = |why| format!("**Its last confirmation failed:** {}.\n", plain(why));
    let mut lines: Vec<_> = landed.refutation.as_deref().map(failed).into_iter().collect();
    let failed = |why| format!("**No proof, since its last check failed:** {}.\n", plain(why));
    lines.extend(landed.check_failure.as_deref().map(failed));
    let Some(proof) = &landed.proof else { return lines };
    let words = ProofWords::new(proof, "present");
    lines.push(format!("- {}", words.headline()));
    lines.extend(words.details.iter().map(|(label, text)| format!("- {label}: {}", plain(text))));
    lines.extend(words.patch.map(|patch| {
        let fence = "`".repeat(longest_backticks(&patch).max(2) + 1);
        format!("\n{fence}diff\n{}\n{fence}", text::visible(&patch))
    }));
    lines
}

fn proof_line(Proof { command, result, verdict, .. }: &Proof) -> String {
    format!("- {}: {}{}", code(command), plain(result), unless_verified(*verdict))
}

fn fact_line(fact: &StatementView) -> String {
    let commands: Vec<_> = fact.evidence.iter().map(|cited| code(&cited.command)).collect();
    let commands = Some(commands.join(", ")).filter(|commands| !commands.is_empty());
    let by = commands.map(|commands| format!(": {commands}")).unwrap_or_default();
    format!("- {}{by}{}", plain(&fact.text), unless_verified(fact.verdict))
}

fn unless_verified(verdict: Verdict) -> String {
    if verdict == Verdict::Verified { String::new() } else { format!(" ({verdict})") }
}

/// Escapes text for one line of Markdown, so that it makes no heading, link, image or HTML.
fn plain(words: &str) -> String {
    let mut escaped = String::new();
    for c in text::one_line(&mask_prose(words)).chars() {
        if "\\`*_[]<>#|~&".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn code(command: &str) -> String {
    let longest = longest_backticks(command);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text::one_line(command))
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

    #[test]
    fn words_and_commands_stay_text_in_markdown() {
        assert_eq!(plain("ok\n# ![x](y) <b>"), r"ok\\n\# !\[x\](y) \<b\>");
        assert_eq!(code("echo `date`"), "`` echo `date` ``");
    }
}
