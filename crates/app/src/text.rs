//! Somebody's words, times and amounts, as a page shows them.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use askama::filters::{Escaper, Html};
use baton_core::text::{self, visible};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// Escapes markup, and spells out the characters that would hide or reorder part of a command.
#[derive(Clone, Copy)]
pub struct AsText;

impl Escaper for AsText {
    fn write_escaped_str<W: fmt::Write>(&self, page: W, text: &str) -> fmt::Result {
        Html.write_escaped_str(page, &visible(text))
    }
}

/// An agent's Markdown. HTML in it stays text, nothing is loaded, and links lead only to the web.
pub struct Markdown(pub String);

impl fmt::Display for Markdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = self.0.replace("\r\n", "\n");
        // For each open link, the address to show where it can't be followed.
        let mut links = Vec::new();
        let shown = |text: &str| visible(text).into_owned().into();
        let sanitize = |event| match event {
            Event::Html(text) | Event::InlineHtml(text) | Event::Text(text) => {
                Event::Text(shown(&text))
            }
            Event::Code(text) => Event::Code(shown(&text)),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::Start(
                Tag::Link { link_type, dest_url, id, .. }
                | Tag::Image { link_type, dest_url, id, .. },
            ) => {
                if dest_url.starts_with("https://") || dest_url.starts_with("http://") {
                    links.push(None);
                    Event::Start(Tag::Link { link_type, title: shown(&dest_url), dest_url, id })
                } else {
                    links.push(Some(dest_url));
                    Event::Text("".into())
                }
            }
            Event::End(TagEnd::Link | TagEnd::Image) => match links.pop().flatten() {
                Some(address) => Event::Text(shown(&format!(" ({address})"))),
                None => Event::End(TagEnd::Link),
            },
            // The page has its own outline.
            Event::Start(Tag::Heading { id, classes, attrs, .. }) => {
                Event::Start(Tag::Heading { level: HeadingLevel::H3, id, classes, attrs })
            }
            Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H3)),
            // Alignment would be an inline style, which the content security policy refuses.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            event => event,
        };
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
        pulldown_cmark::html::write_html_fmt(f, Parser::new_ext(&source, options).map(sanitize))
    }
}

/// Baton's own words, with the commands that they name in backticks as code.
pub struct InlineCode(String);

impl InlineCode {
    pub fn new(words: impl fmt::Display) -> Self {
        Self(sentence(&words.to_string()))
    }

    /// For words that may begin with a name, such as a branch's.
    pub fn verbatim(words: &str) -> Self {
        Self(words.into())
    }
}

impl fmt::Display for InlineCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.0.split('`').enumerate() {
            let (open, close) = if index % 2 == 1 { ("<code>", "</code>") } else { ("", "") };
            f.write_str(open)?;
            AsText.write_escaped_str(&mut *f, part)?;
            f.write_str(close)?;
        }
        Ok(())
    }
}

/// A `<time>` that says how long ago it was.
pub struct Ago(pub Timestamp);

impl Ago {
    pub fn since(time: &Timestamp) -> Self {
        Self(*time)
    }
}

impl fmt::Display for Ago {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match between(self.0, Timestamp::now()).as_secs() {
            ..60 => "just now".into(),
            s @ ..3600 => format!("{} min ago", s / 60),
            s @ ..86400 => format!("{} h ago", s / 3600),
            s => format!("{} ago", text::count((s / 86400) as usize, "day")),
        };
        let full = local(self.0, "%a %-d %b %Y, %H:%M:%S");
        write!(f, r#"<time datetime="{}" title="{full}">{words}</time>"#, self.0)
    }
}

pub fn local(time: Timestamp, format: &str) -> String {
    TimeZone::system().to_datetime(time).strftime(format).to_string()
}

pub fn between(from: Timestamp, to: Timestamp) -> Duration {
    to.duration_since(from).try_into().unwrap_or_default()
}

/// `950`, `12.3k`, `2.0M`.
pub fn amount(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        1000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

pub fn under_home(path: &Path, home: &Path) -> String {
    let short = path.strip_prefix(home).map(|rest| Path::new("~").join(rest));
    short.as_deref().unwrap_or(path).display().to_string()
}

/// Begins with a capital, unless it begins with a name such as `run_000012`.
pub fn sentence(words: &str) -> String {
    let first = words.split([' ', ':']).next().unwrap_or_default();
    let mut words = words.to_owned();
    if !first.is_empty() && first.bytes().all(|byte| byte.is_ascii_lowercase()) {
        words[..1].make_ascii_uppercase();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_loads_nothing_and_links_only_to_the_web() {
        let cases = [
            ("**a** <b>b</b>", "<p><strong>a</strong> &lt;b&gt;b&lt;/b&gt;</p>\n"),
            ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>\n"),
            ("[a](javascript:x) [b](/inbox)", "<p>a (javascript:x) b (/inbox)</p>\n"),
            ("![a](http://h/i)", "<p><a href=\"http://h/i\" title=\"http://h/i\">a</a></p>\n"),
            ("# `a\u{202e}` &#x202e;", "<h3><code>a\\u{202e}</code> \\u{202e}</h3>\n"),
        ];
        for (source, page) in cases {
            assert_eq!(Markdown(source.into()).to_string(), page);
        }
    }
}
