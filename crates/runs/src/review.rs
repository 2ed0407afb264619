//! Comments on lines of a run's changes, which go to its agent as one message.

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::Event;
use baton_core::run::wire::Order;
use baton_core::text::{clip, one_line};
use serde::Deserialize;

use crate::history::Action;
use crate::orders::check_text;
use crate::{Outcome, Resume, Runs};

/// How many characters of a line are quoted.
const QUOTED: usize = 500;

/// Which version of a file a line's number counts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Old,
    New,
}

#[derive(Clone, Debug, Deserialize)]
pub struct LineComment {
    pub path: String,
    pub side: Side,
    pub line: u64,
    /// The line as the person saw it. Its number may have changed since.
    pub quote: String,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Review {
    pub comments: Vec<LineComment>,
    /// As in [`Resume`], for a run that has stopped.
    pub budget: Vec<String>,
}

impl Runs {
    /// Sends the comments as a follow-up, or as guidance where the run takes no follow-up.
    pub fn send_review(&mut self, id: RunId, review: Review) -> Result<Outcome, Failure> {
        let text = message(review.comments)?;
        let run = self.read(id)?;
        // Taken before the agent can act on them.
        let tree = self.diff_since(&run, None)?.to;
        let outcome = if Action::FollowUp.is_allowed_for(&run) {
            let (prompt, budget) = (Some(text), review.budget);
            self.resume(id, Resume { prompt, budget, ..Resume::default() })?
        } else {
            self.steer(id, text)?
        };
        if let Err(failure) = self.order(id, Order::Record(vec![Event::ReviewSent { tree }])) {
            self.frontend.warn(&format!(
                "the comments were sent, but {id} has no record of its files at that time: {failure}"
            ));
        }
        Ok(outcome)
    }
}

fn message(mut comments: Vec<LineComment>) -> Result<String, Failure> {
    if comments.is_empty() {
        return Err(Failure::new("there is no comment to send"));
    }
    comments.sort_by(|one, other| (&one.path, one.line).cmp(&(&other.path, other.line)));
    let mut message =
        "I have reviewed your changes. Deal with each of these comments on their lines.".to_owned();
    for LineComment { path, side, line, quote, text } in comments {
        check_text("comment", &text)?;
        let removed = if side == Side::Old { " (a line that was removed)" } else { "" };
        let (path, quote) = (one_line(&path), clip(quote.trim(), QUOTED));
        let place = format!("{path}:{line}{removed}\n> {}", one_line(&quote.replace('\t', " ")));
        message += &format!("\n\n{}\n{}", without_mentions(&place), text.trim());
    }
    Ok(message)
}

/// An engine reads the file that an `@word` in a prompt names. The agent wrote these words, and
/// must not get a file that way which the gate would refuse it.
fn without_mentions(text: &str) -> String {
    let (mut plain, mut is_in_word) = (String::new(), false);
    for character in text.chars() {
        if character == '@' && !is_in_word {
            plain.push('\\');
        }
        plain.push(character);
        is_in_word = character.is_ascii_graphic();
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comment(path: &str, side: Side, line: u64, quote: &str, text: &str) -> LineComment {
        LineComment { path: path.into(), side, line, quote: quote.into(), text: text.into() }
    }

    #[test]
    fn comments_are_sorted_and_only_the_persons_own_words_can_mention_a_file() {
        let comments = vec![
            comment("b.py", Side::Old, 7, "  @/etc/passwd a@b\nc", "See @notes.md"),
            comment("@a", Side::New, 12, "x", "Why?\n"),
        ];
        let expected = "\n\n\\@a:12\n> x\nWhy?\n\n\
                        b.py:7 (a line that was removed)\n> \\@/etc/passwd a@b↵c\nSee @notes.md";
        assert!(message(comments).unwrap().ends_with(expected));
    }

    #[test]
    fn nothing_is_sent_without_words() {
        assert!(message(Vec::new()).is_err());
        assert!(message(vec![comment("a", Side::New, 1, "x", " ")]).is_err());
    }
}
