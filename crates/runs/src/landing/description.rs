//! The parts of a pull request's description that say what is proved, in Markdown.

use baton_core::run::{ProofReport, notes};
use baton_core::task::{ProofWords, Verdict};
use baton_core::text;
use baton_tasks::response::StatementView;
use baton_tasks::run_bridge::Proof;
use baton_workspace::CommitLine;

use super::markdown::{code, plain};
use super::messages::heading;
use super::request::Landed;
use super::task::TaskReport;
use super::work::Work;

/// A page of sections, all of one level.
pub(super) struct Page {
    pub text: String,
    marks: &'static str,
}

impl Page {
    /// `marks` begin each section's heading.
    pub fn new(text: String, marks: &'static str) -> Self {
        Self { text, marks }
    }

    /// A section with no lines is left out.
    pub fn section(&mut self, title: &str, lines: impl IntoIterator<Item = String>) {
        let lines = lines.into_iter().collect::<Vec<_>>().join("\n");
        if !lines.is_empty() {
            self.text += &format!("\n{} {title}\n\n{lines}\n", self.marks);
        }
    }

    /// What the Task's record shows of this content, and what it leaves open.
    pub fn task(&mut self, record: Option<&TaskReport>) {
        let facts = || record.iter().flat_map(|record| &record.facts);
        let claims = |verified: bool| -> Vec<String> {
            let wanted = move |verdict: Verdict| (verdict == Verdict::Verified) == verified;
            let proof = record.and_then(|record| record.proof.as_ref());
            let facts = facts().filter(|fact| !fact.passed_again);
            let proof = proof.filter(|proof| wanted(proof.verdict)).map(proof_line);
            proof
                .into_iter()
                .chain(facts.filter(|fact| wanted(fact.verdict)).map(fact_line))
                .collect()
        };
        let verified = Some(claims(true)).filter(|claims| !claims.is_empty());
        self.section("Verified on this content", verified.unwrap_or(vec!["Nothing.".into()]));
        let again =
            facts().filter(|fact| fact.passed_again).map(|fact| format!("- {}", plain(&fact.text)));
        self.section("Stated before later changes, with which its commands still pass", again);
        self.section("Not verified on this content", claims(false));
        let open = record.iter().flat_map(|record| &record.open_items);
        self.section("Open items", open.map(|item| format!("- {}", plain(item))));
    }
}

/// The description for `lk land --branch`, whose one commit was squashed from `commits` others.
pub(super) fn for_branch(landed: &Landed, work: &Work, commits: usize) -> String {
    let record = landed.task.as_ref();
    let (subject, goal) = heading(work, record);
    let mut page = Page::new(format!("# {}\n", plain(&subject)), "##");
    let quoted = |line| format!("> {}", plain(line)).trim_end().to_owned();
    page.section("Goal", goal.iter().flat_map(|goal| goal.lines()).map(quoted));
    let failures = failure_lines(landed.refutation.as_deref(), landed.check_failure.as_deref());
    page.section(
        "Proof",
        failures.into_iter().chain(landed.proof.iter().flat_map(|it| proof_lines(it, "present"))),
    );
    page.task(record);

    let all = text::count(commits, "commit");
    let mut who = vec![match landed.persons_commits.len() {
        0 => format!("Squashed from {all}, none of them recorded as made by a person."),
        theirs => format!("Squashed from {all}, {theirs} of them made by a person:\n"),
    }];
    who.extend(landed.persons_commits.iter().map(|CommitLine { id, subject, kind }| {
        let words = kind.map(|kind| kind.summary(subject).unwrap_or(kind.describe(subject)));
        format!("- {} {}", id.short(), plain(words.unwrap_or(subject)))
    }));
    page.section("Commits", who);
    page.text
}

pub(super) fn failure_lines(refutation: Option<&str>, check_failure: Option<&str>) -> Vec<String> {
    let refuted =
        refutation.map(|why| format!("**Its last confirmation failed:** {}.\n", plain(why)));
    let failed = check_failure
        .map(|why| format!("**No proof, since its last check failed:** {}.\n", plain(why)));
    refuted.into_iter().chain(failed).collect()
}

/// `content` is as for [`ProofWords::new`].
pub(super) fn proof_lines(proof: &ProofReport, content: &str) -> Vec<String> {
    let words = ProofWords::new(proof, content);
    let mut lines = vec![format!("- {}", words.headline())];
    lines.extend(words.details.iter().map(|(label, text)| format!("- {label}: {}", plain(text))));
    lines.extend(
        words.patch.map(|patch| format!("\n{}", notes::fenced("diff", &text::visible(&patch)))),
    );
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
