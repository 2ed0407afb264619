//! What is wrong with a workflow that can still be read. A key that may be a limit is never just
//! ignored: it keeps the workflow, or its trigger, from firing.

use baton_core::failure::Failure;

use crate::Error;
use crate::yaml::{Node, same_key};

pub(super) const TOP_KEYS: [&str; 12] = [
    "on",
    "engine",
    "x-loopkeep",
    "description",
    "safe-outputs",
    "from",
    "if",
    "concurrency",
    "timeout-minutes",
    "on_ask",
    "tools",
    "mcp-servers",
];
/// The keys of `x-loopkeep`.
pub(super) const EXTRA_KEYS: [&str; 15] = [
    "engine",
    "execution_mode",
    "budget",
    "concurrency",
    "coalesce",
    "on_ask",
    "tags",
    "from",
    "branch_template",
    "mux",
    "until",
    "protect",
    "unprotect",
    "junit",
    "on_no_change",
];

/// A key with one of these words, or a near miss of one, narrows when a workflow fires or what it
/// may do. They come from loopkeep, GitHub Actions and the engines' own files.
const LIMIT_WORDS: &str = "allow allowed approval ask bots budget coalesce concurrency condition \
    confirm daily deny disabled disallowed enabled except exclude execution filter forks if ignore \
    launch limit loopkeep max network not only permissions readonly roles sandbox servers skip \
    stop tag tags timeout tools unless when";
/// Directly under `on`, these are a trigger's filters that have lost their indentation.
const FILTER_WORDS: &str = "actions assignee author branch branches conclusions events from labels \
    mentions min on paths repos reviewer status types workflows";
/// A limit with no value, as after its last item was commented out, must not pass for no limit.
/// These keys narrow nothing, or fall back on a default that is a limit itself.
const MAY_BE_EMPTY: &str = "budget cancel-in-progress coalesce concurrency cost debounce_ms \
    execution_mode group max mode on_limit on_no_host status steps tags time time_ms tokens x-loopkeep";

const OUT_OF_SCOPE: [(&str, &str); 3] = [
    ("slack", "Baton does not connect to Slack; a bot of yours can call `lk trigger fire`"),
    ("webhook", "Baton hosts no webhooks; a server of yours can call `lk trigger fire`"),
    ("secret", NO_KEYCHAIN),
];
pub(super) const NO_KEYCHAIN: &str =
    "Baton has no keychain; an agent gets the environment that its run was started in";

#[derive(Clone, Debug, Default)]
pub struct Problems {
    pub warnings: Vec<String>,
    /// Limits that can't be honoured. Each names its line and a fix.
    pub blocks: Vec<String>,
}

impl Problems {
    /// Turns a limit's bad value into a block. The first release ignored most limits, and an error
    /// would keep every other file of the project from being trusted.
    pub(super) fn or_block<T>(&mut self, read: Result<T, Error>) -> Option<T> {
        read.map_err(|error| self.blocks.push(Failure::from(error).to_string())).ok()
    }

    /// Reads a limit that may be absent.
    pub(super) fn limit<'a, T>(
        &mut self,
        node: Option<Node<'a>>,
        read: impl FnOnce(Node<'a>) -> Result<T, Error>,
    ) -> Option<T> {
        self.or_block(read(node?))
    }

    /// The values of a section that holds only limits, so that any other key blocks.
    pub(super) fn limits<'a, const N: usize>(
        &mut self,
        section: Option<Node<'a>>,
        keys: [&'static str; N],
    ) -> Result<[Option<Node<'a>>; N], Error> {
        let Some(section) = section else { return Ok([None; N]) };
        self.block_empty(section, keys.iter());
        section.fields_or(keys, |node, key| self.blocks.push(node.unknown_limit(key, &keys)))
    }

    /// The values of a section in which another key blocks only if it looks like a limit.
    pub(super) fn settings<'a, const N: usize>(
        &mut self,
        section: Option<Node<'a>>,
        keys: [&'static str; N],
    ) -> Result<[Option<Node<'a>>; N], Error> {
        let Some(section) = section else { return Ok([None; N]) };
        self.block_empty(section, keys.iter().filter(|key| has_word(key, LIMIT_WORDS)));
        section.fields_or(keys, |node, key| {
            let within =
                if node.is_text() { Vec::new() } else { node.entries().unwrap_or_default() };
            let mut names = within.into_iter().map(|(name, _)| name).chain([key]);
            let is_limit = names.any(|name| has_word(name, LIMIT_WORDS));
            self.add_unknown(node, key, &keys, is_limit);
        })
    }

    fn block_empty<'k>(&mut self, section: Node<'_>, limits: impl Iterator<Item = &'k &'k str>) {
        let entries = section.entries().unwrap_or_default();
        for limit in limits.filter(|key| !MAY_BE_EMPTY.split_whitespace().any(|it| it == **key)) {
            let empty = entries
                .iter()
                .find(|(key, node)| same_key(limit, key) && node.non_empty().is_none());
            if let Some((_, node)) = empty {
                let fix = "give it one, or remove the key if you want no limit";
                self.or_block::<()>(Err(node.invalid(format_args!("`{limit}` has no value"), fix)));
            }
        }
    }

    /// Reports a key under `on` that is no kind of trigger.
    pub(super) fn add_unknown_trigger(&mut self, node: Node<'_>, key: &str, kinds: &[&str]) {
        let is_limit = has_word(key, LIMIT_WORDS) || has_word(key, FILTER_WORDS);
        self.add_unknown(node, key, kinds, is_limit);
    }

    fn add_unknown(&mut self, node: Node<'_>, key: &str, known: &[&str], is_limit: bool) {
        if let Some((_, why)) = OUT_OF_SCOPE.iter().find(|(word, _)| has_word(key, word)) {
            return self.warnings.push(node.ignored_warning(key, why));
        }
        let places = [(&TOP_KEYS[..], "at the top"), (&EXTRA_KEYS, "under `x-loopkeep`")];
        let place = places.into_iter().find(|(keys, _)| keys.iter().any(|it| same_key(it, key)));
        let misplaced =
            place.map(|(_, place)| format!("{}: `{key}` belongs {place}", node.origin()));
        match (is_limit, misplaced) {
            (true, said) => {
                self.blocks.push(said.unwrap_or_else(|| node.unknown_limit(key, known)))
            }
            (false, Some(said)) => self.warnings.push(format!("{said}, and is ignored here")),
            (false, None) => self.warnings.push(node.unsupported_warning(key, known)),
        }
    }
}

/// Whether a word of `key` is among `words`, allowing for a slip in a long one.
fn has_word(key: &str, words: &str) -> bool {
    let mut spaced = String::new();
    for c in key.chars().take(100) {
        let starts_word = c.is_uppercase() && spaced.ends_with(char::is_lowercase);
        spaced.extend(starts_word.then_some(' ').into_iter().chain([c]));
    }
    spaced.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|written| {
        let is_near = |word: &str| strsim::damerau_levenshtein(written, word) <= word.len() / 5;
        words.split_whitespace().any(is_near)
    })
}
