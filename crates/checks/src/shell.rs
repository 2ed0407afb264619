//! Splits a shell script into its simple commands, in order, whether or not they would run.

use std::iter::Peekable;
use std::str::Chars;

/// Stands for text that is known only when the script runs.
pub const UNKNOWN: char = '\u{1}';
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub struct Command {
    /// The words without their quotes. Variables are left as written.
    pub words: Vec<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// Whether its output becomes part of another command, as in `$(…)`.
    pub is_captured: bool,
    pub is_piped: bool,
}

pub enum Step {
    Command(Command),
    EnterSubshell,
    LeaveSubshell,
}

pub fn parse(script: &str) -> Vec<Step> {
    let mut parser =
        Parser { rest: script.chars().peekable(), steps: Vec::new(), heredocs: Vec::new() };
    parser.commands(None, 0);
    parser.steps
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    steps: Vec<Step>,
    /// The words that end the here-documents which start after this line.
    heredocs: Vec<String>,
}

impl Parser<'_> {
    fn eat(&mut self, c: char) -> bool {
        self.rest.next_if_eq(&c).is_some()
    }

    /// Reads up to `closer`, which ends a substitution, or to the end.
    fn commands(&mut self, closer: Option<char>, depth: usize) {
        let mut command = Command::default();
        let mut open = 0_usize;
        while let Some(&c) = self.rest.peek() {
            if Some(c) == closer && open == 0 {
                self.rest.next();
                break;
            }
            match c {
                ' ' | '\t' | '\r' => _ = self.rest.next(),
                '#' => while self.rest.next_if(|c| *c != '\n').is_some() {},
                '<' | '>' => self.redirect(&mut command, closer, depth),
                '\n' | ';' | '&' | '|' | '(' | ')' => {
                    self.rest.next();
                    command.is_piped = c == '|' && !self.eat('|');
                    command.is_captured = closer.is_some();
                    self.finish(std::mem::take(&mut command));
                    if c == '(' {
                        open += 1;
                        self.steps.push(Step::EnterSubshell);
                    } else if c == ')' && open > 0 {
                        open -= 1;
                        self.steps.push(Step::LeaveSubshell);
                    } else if c == '\n' {
                        self.skip_heredocs();
                    }
                }
                _ => {
                    let word = self.word(closer, depth);
                    let is_descriptor = is_number(&word) && self.rest.peek() == Some(&'>');
                    command.words.extend((!word.is_empty() && !is_descriptor).then_some(word));
                }
            }
        }
        command.is_captured = closer.is_some();
        self.finish(command);
    }

    fn finish(&mut self, command: Command) {
        if !command.words.is_empty() {
            self.steps.push(Step::Command(command));
        }
    }

    fn redirect(&mut self, command: &mut Command, closer: Option<char>, depth: usize) {
        let is_read = self.rest.next() == Some('<');
        if self.eat('(') {
            self.substitution(')', depth);
            return command.words.push(UNKNOWN.into());
        }
        let is_here = is_read && self.eat('<');
        let is_string = is_here && self.eat('<');
        let is_duplicate = self.eat('&');
        while self.rest.next_if(|c| "> ".contains(*c) || is_here && *c == '-').is_some() {}
        let word = self.word(closer, depth);
        match () {
            () if is_string || is_duplicate || word == "/dev/null" => {}
            () if is_here => self.heredocs.push(word),
            () if is_read => command.reads.push(word),
            () => command.writes.push(word),
        }
    }

    fn skip_heredocs(&mut self) {
        for end in std::mem::take(&mut self.heredocs) {
            while self.rest.peek().is_some() {
                if self.rest.by_ref().take_while(|c| *c != '\n').collect::<String>().trim() == end {
                    break;
                }
            }
        }
    }

    fn substitution(&mut self, closer: char, depth: usize) {
        if depth < MAX_DEPTH {
            self.steps.push(Step::EnterSubshell);
            self.commands(Some(closer), depth + 1);
            self.steps.push(Step::LeaveSubshell);
        }
    }

    fn word(&mut self, closer: Option<char>, depth: usize) -> String {
        let (mut word, mut quoted) = (String::new(), false);
        let ends = |c: char| " \t\r\n;&|()<>".contains(c) || Some(c) == closer;
        while let Some(c) = self.rest.next_if(|c| quoted || !ends(*c)) {
            match c {
                '"' => quoted = !quoted,
                '\'' if !quoted => word.extend(self.rest.by_ref().take_while(|c| *c != '\'')),
                '\\' => word.extend(self.rest.next().filter(|c| *c != '\n')),
                '`' | '$' if c == '`' || self.eat('(') => {
                    self.substitution(if c == '`' { '`' } else { ')' }, depth);
                    word.push(UNKNOWN);
                }
                _ => word.push(c),
            }
        }
        word
    }
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}
