//! Putting other people's and agents' text into Markdown, where a forge must not act on it.

use std::sync::LazyLock;

use baton_core::evidence::mask_prose;
use baton_core::text;
use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

/// Shows as nothing, and keeps a forge from seeing a word or a name where it stands.
const WORD_JOINER: char = '\u{2060}';

/// Escapes text for one line, so that it makes no heading, link, image or HTML.
pub(super) fn plain(words: &str) -> String {
    let mut escaped = String::new();
    for c in inert(&text::one_line(&mask_prose(words))).chars() {
        if "\\`*_[]<>#|~&".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

pub(super) fn code(command: &str) -> String {
    let longest = command.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text::one_line(command))
}

/// Quotes an agent's own Markdown. Its lists and code stay, and it makes no HTML or image.
pub(super) fn quoted(markdown: &str) -> String {
    let source = text::quoted(&mask_prose(markdown));
    let prose = |part: &str| inert(part).replace('<', "&lt;").replace("![", "!&#91;");
    let (mut safe, mut done) = (String::new(), 0);
    for (event, range) in Parser::new(&source).into_offset_iter() {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) {
            safe += &(prose(&source[done..range.start]) + &source[range.clone()]);
            done = range.end;
        }
    }
    safe + &prose(&source[done..])
}

/// The same text to a reader, but it notifies nobody and closes no issue.
fn inert(words: &str) -> String {
    without_mentions(&without_closing_words(words))
}

fn without_mentions(words: &str) -> String {
    static MENTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^|[^[:alnum:]])@(\w)").expect("a valid pattern"));
    MENTION.replace_all(words, format!("${{1}}@{WORD_JOINER}${{2}}")).into_owned()
}

/// A merge closes the issue in `fixes #5`, be that in a description, a title or a commit.
pub(super) fn without_closing_words(words: &str) -> String {
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        let word = r"(?i)\b(clos|fi|resolv|reope)(e[sd]?|x(?:e[sd])?|n(?:s|ed)?)";
        let issue = r"([\s:*_`\[]+(?:[\w./-]*[#!]\d|gh-\d|https?://))";
        Regex::new(&[word, issue].concat()).expect("a valid pattern")
    });
    CLOSING.replace_all(words, format!("${{1}}{WORD_JOINER}${{2}}${{3}}")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: String) -> String {
        text.replace(WORD_JOINER, "·")
    }

    #[test]
    fn words_and_commands_stay_text() {
        assert_eq!(plain("ok\n# ![x](y) <b>"), r"ok↵\# !\[x\](y) \<b\>");
        assert_eq!(code("echo `date`"), "`` echo `date` ``");
    }

    #[test]
    fn nobody_is_notified_and_no_issue_is_closed() {
        assert_eq!(
            shown(inert(
                "@ana, a@b.c: Fixes #5, closed: o/r#6, resolve https://h/o/r/issues/7; fixes it"
            )),
            "@·ana, a@b.c: Fi·xes #5, clos·ed: o/r#6, resolv·e https://h/o/r/issues/7; fixes it"
        );
    }

    #[test]
    fn quoted_markdown_keeps_its_code_and_cannot_leave_the_quotation() {
        let markdown =
            "- `Vec<@a>` for @ana\r\n<!-- baton:end -->\n\n![](http://x)\n```\n@cache <b>\n";
        assert_eq!(
            shown(quoted(markdown)),
            "> - `Vec<@a>` for @·ana\n> &lt;!-- baton:end -->\n>\n> !&#91;](http://x)\n> ```\n> @cache <b>"
        );
    }
}
