//! Asking a person who has left the conversation whether to hand the run back.

use super::terminal::{Input, Terminal};

const WHETHER: &str = "Hand the run back to the agent now? [Y/n]";
const SUMMARY: &str = "What should the agent know? One line, or Enter for none:";

/// The question that is on the screen.
pub enum Offer {
    Whether,
    Summary,
}

pub enum Answer {
    Accepted { summary: Option<String> },
    Declined,
}

impl Offer {
    pub fn make(terminal: &mut Terminal, notice: &str) -> Self {
        terminal.discard_input();
        terminal.say(&format!("\n{notice}"));
        terminal.ask(WHETHER);
        Self::Whether
    }

    /// Takes in what has been typed. `None` until the person has answered everything.
    pub fn answer(&mut self, terminal: &mut Terminal) -> Option<Answer> {
        loop {
            let line = match terminal.read_line() {
                Input::Line(line) => line,
                Input::Nothing => return None,
                Input::End => return Some(Answer::Declined),
            };
            let line = line.trim();
            match (&self, line.to_lowercase().as_str()) {
                (Self::Summary, _) => {
                    let summary = (!line.is_empty()).then(|| line.to_owned());
                    return Some(Answer::Accepted { summary });
                }
                (Self::Whether, "" | "y" | "yes") => {
                    *self = Self::Summary;
                    terminal.ask(SUMMARY);
                }
                (Self::Whether, "n" | "no") => return Some(Answer::Declined),
                (Self::Whether, _) => terminal.ask(WHETHER),
            }
        }
    }
}
