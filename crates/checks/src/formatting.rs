//! Telling a reformatted file from a changed one.

use crate::roles::{Language, language};

/// Whether two texts differ only in spacing, the kind of quotes, and trailing commas.
pub fn differs_only_in_format(path: &str, before: &str, after: &str) -> bool {
    match language(path) {
        None | Some(Language::Shell | Language::Other | Language::Ruby) => false,
        Some(language) => tokens(before, language) == tokens(after, language),
    }
}

fn tokens(text: &str, language: Language) -> Vec<String> {
    let pattern = match language {
        Language::Python => pattern!(
            r#"(?s)"""(.*?)"""|"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|#[^\n]*|\w+|\n[ \t]*|\S"#
        ),
        Language::JavaScript => pattern!(
            r#"(?s)`([^`]*)`|"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|//[^\n]*|\w+|[^\s;]"#
        ),
        _ => pattern!(r#"(?s)`([^`]*)`|"((?:\\.|[^"\\])*)"|'(\\?.)'|//[^\n]*|\w+|\S"#),
    };
    let (mut tokens, mut indents, mut depth) = (Vec::<String>::new(), vec![0], 0_usize);
    let mut line_start = None;
    for found in pattern.captures_iter(text) {
        let token = &found[0];
        if token.starts_with('\n') {
            line_start = (depth == 0).then_some(token.len() - 1);
            continue;
        }
        // In Python, the level of a line's indentation is part of its meaning.
        if let Some(width) = line_start.take() {
            indents.retain(|indent| *indent < width);
            indents.push(width);
            tokens.push(format!("\n{}", indents.len()));
        }
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => {
                depth = depth.saturating_sub(1);
                tokens.pop_if(|last| last == ",");
            }
            _ => {}
        }
        tokens.push(match found.iter().skip(1).flatten().next() {
            Some(string) => format!("\"{}", string.as_str()),
            None => token.split_whitespace().collect(),
        });
    }
    tokens
}
