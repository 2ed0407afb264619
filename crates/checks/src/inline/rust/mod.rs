//! Rust's inline tests: what `#[cfg(test)]` and `#[test]` mark, and the examples in doc comments.

mod attributes;
mod examples;
mod imports;
mod merge;
mod outline;
mod tokens;

use super::edits::text_start;
use outline::{Header, Scope};
use tokens::{Token, normalized};

fn outline<'a>(text: &str, tokens: &'a [Token<'a>]) -> Scope<'a> {
    Scope::parse(tokens, tokens.first().map_or(text_start(text), |first| first.start)..text.len())
}

pub fn splice(tests_from: &str, rest_from: &str) -> Option<String> {
    let (wanted_tokens, found_tokens) = (tokens::parse(tests_from), tokens::parse(rest_from));
    let (wanted, found) = (outline(tests_from, &wanted_tokens), outline(rest_from, &found_tokens));
    if wanted.header.requires_test() || found.header.requires_test() {
        let same = normalized(&wanted_tokens) == normalized(&found_tokens);
        return Some(if same { rest_from } else { tests_from }.to_owned());
    }
    let merged = merge::merge((tests_from, &wanted), (rest_from, &found));
    let has_tests = !wanted.fingerprint().is_empty() || !found.fingerprint().is_empty();
    (has_tests || merged != rest_from).then_some(merged)
}

pub fn test_names(text: &str) -> Vec<String> {
    let tokens = tokens::parse(text);
    let mut names = Vec::new();
    collect_names(&outline(text, &tokens), "", &mut names);
    names
}

fn collect_names(scope: &Scope, path: &str, names: &mut Vec<String>) {
    names.extend(example_names(&scope.header, if path.is_empty() { "self" } else { path }));
    for node in &scope.nodes {
        let own = match path {
            _ if node.keyword.is_empty() && node.header.examples.is_empty() => path.to_owned(),
            "" => node.name.clone(),
            _ => format!("{path}::{}", node.name),
        };
        names.extend(example_names(&node.header, &own));
        if node.is_test_fn() {
            names.push(own);
        } else if node.keyword != "macro_rules" {
            node.scopes.iter().for_each(|scope| collect_names(scope, &own, names));
        }
    }
}

fn example_names(header: &Header, path: &str) -> Vec<String> {
    let count = header.examples.iter().filter(|example| !example.ignored).count();
    (1..=count).map(|number| format!("{path} (doc test {number})")).collect()
}
