//! Reads a line that is nothing but plain commands, for an allowlist. Where the rest of the shell
//! analysis follows whatever it can, this declines whatever it is not sure of.

use super::parse::parse;
use super::syntax::{Body, CLOSE, COMMA, Command, GLOB, OPEN, Redirect, Word, WordPart};
use crate::words::UNKNOWN;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum PlainWord {
    Text(String),
    /// A word that the shell expands, with the text that it is known to start with.
    Expanded {
        start: String,
    },
}

impl PlainWord {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// Returns the words of each command in a line of pipes and chains. `None` if the line has anything
/// else, such as a substitution, an assignment, a loop or a redirection to a file.
pub(crate) fn plain_commands(line: &str) -> Option<Vec<Vec<PlainWord>>> {
    let (script, is_whole) = parse(line, 0);
    let commands = script.iter().flat_map(|(_, pipeline)| pipeline);
    commands.map(words).collect::<Option<_>>().filter(|_| is_whole)
}

fn words(command: &Command) -> Option<Vec<PlainWord>> {
    let Body::Simple { assigns, words } = &command.body else { return None };
    let is_plain = assigns.is_empty() && command.redirects.iter().all(writes_nothing);
    words.iter().map(plain_word).collect::<Option<_>>().filter(|_| is_plain)
}

fn writes_nothing(redirect: &Redirect) -> bool {
    let is = |word, wanted: fn(&str) -> bool| {
        plain_word(word).is_some_and(|word| word.text().is_some_and(wanted))
    };
    match redirect {
        // Bash opens a connection for a path under /dev/tcp.
        Redirect::Read(word) => is(word, |path| path == "/dev/null" || !path.starts_with("/dev/")),
        Redirect::Write(word) => is(word, |path| path == "/dev/null"),
        Redirect::Duplicate(word) => is(word, |descriptor| matches!(descriptor, "1" | "2")),
        Redirect::Here(text) => text.get().is_some_and(|word| plain_word(word).is_some()),
    }
}

fn plain_word(word: &Word) -> Option<PlainWord> {
    let (mut start, mut is_expanded) = (String::new(), false);
    for part in word {
        match part {
            WordPart::Text(text) if !text.contains(UNKNOWN) => {
                let known = text.split([GLOB, OPEN]).next().unwrap_or_default();
                if !is_expanded {
                    start += &known.replace(COMMA, ",").replace(CLOSE, "}");
                }
                is_expanded |= known.len() < text.len();
            }
            WordPart::Tilde(_) if !is_expanded => (start, is_expanded) = (start + "/", true),
            WordPart::Variable { modifier: None, quoted, .. } => {
                // Without quotes, its value may split into more words.
                start.truncate(if *quoted { start.len() } else { 0 });
                is_expanded = true;
            }
            _ => return None,
        }
    }
    Some(if is_expanded { PlainWord::Expanded { start } } else { PlainWord::Text(start) })
}
