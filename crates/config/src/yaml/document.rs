//! Parsing a file's text, within limits on its size.

use std::path::Path;

use serde_saphyr::UserMessageFormatter;
use serde_saphyr::granit_parser::Parser;

use super::node::{Node, excerpt};
use super::value::Value;
use crate::Error;

const MAX_NODES: usize = 50_000;
const MAX_DEPTH: usize = 16;

pub(crate) struct Document<'a> {
    file: &'a Path,
    root: Value,
}

impl<'a> Document<'a> {
    pub fn parse(file: &'a Path, text: &str) -> Result<Self, Error> {
        let document = Self::parse_ignoring_tags(file, text)?;
        refuse_tags(file, text).map(|()| document)
    }

    pub fn parse_ignoring_tags(file: &'a Path, text: &str) -> Result<Self, Error> {
        let options = serde_saphyr::options! {
            strict_booleans: true,
            with_snippet: false,
            budget: serde_saphyr::budget! { max_nodes: MAX_NODES, max_depth: MAX_DEPTH, max_total_scalar_bytes: 4 << 20 },
            alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_NODES },
        };
        // Text copied from a web page can have a no-break space after a key.
        let fix_space = |line: &str| match line.split_once(':') {
            Some((key, rest)) if rest.starts_with('\u{a0}') => {
                format!("{key}: {}", rest.trim_start_matches('\u{a0}'))
            }
            _ => line.to_owned(),
        };
        let text: String = text.split_inclusive('\n').map(fix_space).collect();
        match serde_saphyr::from_str_with_options(&text, options) {
            Ok(root) => Ok(Self { file, root }),
            Err(error) => Err(malformed(file, &error)),
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node::root(self.file, &self.root)
    }
}

/// YAML takes the `!` of `if: !event.draft` for a tag, and leaves a value that means the opposite.
pub(crate) fn refuse_tags(file: &Path, text: &str) -> Result<(), Error> {
    let mut events = Parser::new_from_str(text).map_while(Result::ok);
    match events.find(|(event, _)| event.tag().is_some_and(|tag| !tag.is_yaml_core_schema())) {
        None => Ok(()),
        Some((_, span)) => Err(Error::Invalid {
            file: file.to_owned(),
            line: span.tag_start.unwrap_or(span.start).line() as u64,
            problem: "YAML drops a `!` that starts a value, and the word after it".into(),
            fix: "put the whole value in quotes".into(),
        }),
    }
}

fn malformed(file: &Path, error: &serde_saphyr::Error) -> Error {
    let (problem, fix) = if is_over_a_limit(error) {
        (
            format!(
                "with its aliases expanded, the file has over {MAX_NODES} values, 4 MiB or {MAX_DEPTH} levels"
            ),
            "use fewer aliases and less nesting",
        )
    } else {
        let said = error.render_with_formatter(&UserMessageFormatter);
        (
            format!("this is not valid YAML: {}", excerpt(&said, 200)),
            "indent with spaces, give each key once, and quote a value that starts with * or holds a colon",
        )
    };
    let line = error.location().map_or(1, |location| location.line().max(1));
    Error::Invalid { file: file.to_owned(), line, problem, fix: fix.to_owned() }
}

fn is_over_a_limit(error: &serde_saphyr::Error) -> bool {
    use serde_saphyr::Error as E;
    match error {
        E::AliasError { error, .. } => is_over_a_limit(error),
        // The scanner's own limit on nesting.
        E::ExternalMessage { msg, .. } => msg.contains("limit exceeded"),
        E::Budget { .. }
        | E::AliasReplayLimitExceeded { .. }
        | E::AliasExpansionLimitExceeded { .. }
        | E::AliasReplayStackDepthExceeded { .. } => true,
        _ => false,
    }
}
