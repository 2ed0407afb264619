//! Python's doctests: the `>>>` examples in the docstrings of a module, its classes and functions.

use std::ops::Range;

use super::edits::{Edits, indent_before, line_end, text_start};

/// The module, a class or a function.
struct Definition<'a> {
    /// The dotted name, which is empty for the module.
    name: String,
    /// Where the first statement of the body starts.
    body: usize,
    docstring: Option<Docstring<'a>>,
}

struct Docstring<'a> {
    range: Range<usize>,
    /// The prefix and the opening quotes, such as `r"""`.
    opening: &'a str,
    content: &'a str,
}

impl Definition<'_> {
    fn examples(&self) -> Vec<(Range<usize>, String)> {
        self.docstring.as_ref().map(Docstring::examples).unwrap_or_default()
    }

    fn example_texts(&self) -> Vec<String> {
        self.examples().into_iter().map(|(_, text)| text).collect()
    }
}

impl Docstring<'_> {
    /// Each run of lines from a `>>>` to a blank line: its place, and its text without the indent.
    fn examples(&self) -> Vec<(Range<usize>, String)> {
        let mut examples: Vec<(Range<usize>, String)> = Vec::new();
        let (mut at, mut indent) = (self.range.start + self.opening.len(), None);
        for whole in self.content.split_inclusive('\n') {
            let line = whole.trim_end_matches(['\r', '\n']);
            let blanks = line.len() - line.trim_ascii_start().len();
            if blanks == line.len() {
                indent = None;
            } else if let (Some(indent), Some((range, text))) = (indent, examples.last_mut()) {
                range.end = at + line.len();
                *text += &format!("\n{}", &line[blanks.min(indent)..]);
            } else if line[blanks..].starts_with(">>>") {
                indent = Some(blanks);
                examples.push((at + blanks..at + line.len(), line[blanks..].to_owned()));
            }
            at += whole.len();
        }
        examples
    }
}

pub fn splice(tests_from: &str, rest_from: &str) -> Option<String> {
    let (wanted, found) = (definitions(tests_from), definitions(rest_from));
    if wanted.iter().chain(&found).all(|definition| definition.examples().is_empty()) {
        return None;
    }
    let mut edits = Edits::new(rest_from);
    let mut free: Vec<&Definition> = found.iter().collect();
    let mut gone = Vec::new();
    for definition in &wanted {
        let examples = definition.example_texts();
        let named = |other: &&Definition| other.name == definition.name;
        let same = free.iter().position(|it| named(it) && it.example_texts() == examples);
        match same.or_else(|| free.iter().position(named)).map(|at| free.remove(at)) {
            Some(_) if same.is_some() => {}
            Some(partner) => restore(definition, tests_from, partner, rest_from, &mut edits),
            None => gone.push(definition),
        }
    }
    for (number, definition) in gone.into_iter().enumerate() {
        let examples = definition.example_texts();
        let renamed = free.iter().any(|other| other.example_texts() == examples);
        if let Some(docstring) = definition.docstring.as_ref()
            && !examples.is_empty()
            && !renamed
        {
            let (name, text) = (definition.name.replace('.', "_"), docstring.range.clone());
            let placeholder = format!("\n\ndef _{name}_{number}():\n    {}\n", &tests_from[text]);
            edits.insert(rest_from.len(), placeholder);
        }
    }
    Some(edits.apply())
}

/// Gives the `found` definition the examples of the `wanted` one.
fn restore(wanted: &Definition, source: &str, found: &Definition, target: &str, edits: &mut Edits) {
    let (examples, places) = (wanted.example_texts(), found.examples());
    let Some(docstring) = wanted.docstring.as_ref().filter(|_| !examples.is_empty()) else {
        return places.into_iter().for_each(|(place, _)| edits.remove(place));
    };
    let whole = &source[docstring.range.clone()];
    let Some(other) = &found.docstring else {
        let indent = indent_before(target, found.body);
        let separator = indent.map_or("; ".to_owned(), |indent| format!("\n{indent}"));
        return edits.insert(found.body, format!("{whole}{separator}"));
    };
    // The examples fit into the other's prose only where they are quoted alike.
    let first = places.first().and_then(|(place, _)| indent_before(target, place.start));
    let Some(indent) = first.filter(|_| other.opening == docstring.opening) else {
        return edits.replace(other.range.clone(), whole);
    };
    let mut text = examples.join("\n\n").replace('\n', &format!("\n{indent}"));
    if text.ends_with(['"', '\'']) {
        text.push('\n');
    }
    places.into_iter().for_each(|(place, _)| edits.replace(place, std::mem::take(&mut text)));
}

pub fn test_names(text: &str) -> Vec<String> {
    let tested = definitions(text).into_iter().filter(|it| !it.examples().is_empty());
    let name = |it: Definition| if it.name.is_empty() { "__doc__".to_owned() } else { it.name };
    tested.map(|definition| format!("{} (doctest)", name(definition))).collect()
}

fn definitions(text: &str) -> Vec<Definition<'_>> {
    let tokens = tokens(text);
    let define = |name, first: Option<&Range<usize>>| Definition {
        name,
        body: first.map_or(text.len(), |token| token.start),
        docstring: first.and_then(|token| docstring(text, token.clone())),
    };
    let mut all = vec![define(String::new(), tokens.first())];
    let mut enclosing: Vec<(usize, &str)> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let word = |at: usize| tokens.get(at).map_or("", |token| &text[token.clone()]);
        let Some(indent) = indent_before(text, token.start).map(str::len) else { continue };
        enclosing.retain(|(outer, _)| *outer < indent);
        let keyword = at + usize::from(word(at) == "async");
        if matches!(word(keyword), "def" | "class")
            && let Some(colon) = (keyword..tokens.len()).find(|&at| word(at) == ":")
        {
            enclosing.push((indent, word(keyword + 1)));
            let name = enclosing.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(".");
            all.push(define(name, tokens.get(colon + 1)));
        }
    }
    all
}

fn docstring(text: &str, range: Range<usize>) -> Option<Docstring<'_>> {
    let literal = &text[range.clone()];
    let quoted = literal.trim_start_matches(['r', 'R', 'u', 'U']);
    let quotes = quotes(quoted)?;
    let (opening, rest) = literal.split_at(literal.len() - quoted.len() + quotes.len());
    Some(Docstring { range, opening, content: rest.strip_suffix(quotes)? })
}

fn quotes(text: &str) -> Option<&'static str> {
    ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quotes| text.starts_with(quotes))
}

/// The words, strings and marks outside brackets and comments.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let (mut tokens, mut at, mut depth) = (Vec::new(), text_start(text), 0_usize);
    while let Some(first) = text[at..].chars().next() {
        let (start, rest) = (at, &text[at..]);
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        at += match quotes(&rest[word..]) {
            Some(quotes) => word + string_len(&rest[word..], quotes),
            None if first == '#' => line_end(rest, 0),
            None => word.max(first.len_utf8()),
        };
        match first {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ if depth > 0 || first == '#' || first.is_whitespace() => {}
            _ => tokens.push(start..at),
        }
    }
    tokens
}

fn string_len(text: &str, quotes: &str) -> usize {
    let mut at = quotes.len();
    while let Some(rest) = text.as_bytes().get(at..) {
        match rest {
            _ if rest.starts_with(quotes.as_bytes()) => return at + quotes.len(),
            [b'\n', ..] if quotes.len() == 1 => return at,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}
