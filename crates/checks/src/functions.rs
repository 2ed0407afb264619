//! The functions of a source file in any language, going by its indentation.

use std::ops::Range;

pub struct Function {
    pub name: String,
    /// Its lines, without the last line's end.
    pub text: String,
    pub range: Range<usize>,
}

/// The functions and methods of a file, without those inside another.
pub fn functions(text: &str) -> Vec<Function> {
    let mut found: Vec<Function> = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let is_inside = found.last().is_some_and(|last| start < last.range.end);
        if !is_inside && let Some(name) = declared_name(line) {
            let own = text[start..start + length(&text[start..])].trim_end();
            let range = start..start + own.len();
            found.push(Function { name: name.into(), text: own.into(), range });
        }
        start += line.len();
    }
    found
}

fn declared_name(line: &str) -> Option<&str> {
    let header = pattern!(
        r"(?x)^\s*(?:
            (?:[\w()]+\s+)* (?:def|fn|fun|function|macro_rules!) \s+ (?:self\.)? (\w+)
          | func \s+ (?:\([^)]*\)\s*)? (\w+)
          | (?:(?:export|const|let|var)\s+)* (?:\w+\.)* (\w+) \s*[=:]\s* (?:async\s*)?
            (?:function\b | lambda\b | (?:\(.*\)|\w+) \s* (?::[^=]+)? =>)
          | (?:[\w<>\[\],*&:]+\s+)* \*? (\w+) \s* \([^;]*?\) [\w\s,:<>]* \{ )"
    );
    let is_statement = pattern!(
        r"^\s*(if|else|for|foreach|while|switch|catch|match|return|with|assert|class|pub struct)\s"
    );
    let found = header.captures(line).filter(|_| !is_statement.is_match(line))?;
    found.iter().skip(1).flatten().next().map(|name| name.as_str())
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Whether a line only opens or closes what an earlier one began.
pub fn is_bracket(line: &str) -> bool {
    line.trim_start().starts_with(['{', '}', ')', ']']) || line.trim() == "end"
}

/// How many bytes belong to the function that starts `text`.
fn length(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let belongs = |line: &&str| {
        line.trim().is_empty()
            || indentation(line) > indentation(first)
            || indentation(line) == indentation(first) && is_bracket(line)
    };
    first.len() + lines.take_while(belongs).map(str::len).sum::<usize>()
}
