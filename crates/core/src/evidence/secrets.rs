//! Masking what looks like a secret, before it is recorded or shown. Some secrets may be missed.

use std::fmt;
use std::ops::Range;

use super::json_text;
use super::secret_shapes::{self as shapes, Found, MASK, SHORTEST_VALUE, is_wordlike};
use crate::launch::Environment;

/// How many values are known at most. Each costs a search of every text.
const MOST_VALUES: usize = 512;

/// How many words before one, besides the program, can give it away as a secret.
const CONTEXT_WORDS: usize = 24;

/// Masks the known shapes of secrets in a command line.
pub fn mask(line: &str) -> String {
    Secrets::default().mask_command(line)
}

/// Masks the known shapes of secrets in what somebody wrote.
pub fn mask_prose(text: &str) -> String {
    Secrets::default().mask_prose(text)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TextKind {
    Output,
    /// With POSTGRES_PASSWORD=postgres, `--features postgres` must stay a command to run again.
    Command,
    /// Also, "add a --password flag" must stay a sentence.
    Prose,
}

/// The known shapes of secrets, and the values that are known to be secret.
#[derive(Clone, Default)]
pub struct Secrets {
    values: Vec<String>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Secrets {
    /// Knows the values of the environment's secret variables.
    pub fn of(env: &Environment) -> Self {
        let mut secrets = Self::default();
        let secret =
            env.0.iter().filter(|(name, _)| shapes::is_secret_name(&name.to_string_lossy()));
        // Line by line, since output may change the line ends or put something between the lines.
        let lines = secret.filter_map(|(_, value)| value.to_str()).flat_map(str::lines);
        for line in lines {
            secrets.add(line.trim());
        }
        secrets
    }

    /// Remembers the secrets in a command, to mask them also where they stand alone.
    pub fn learn(&mut self, command: &str) {
        let value = |range: Range<usize>| command[range].trim_matches(['\'', '"']);
        let assigned = shapes::assignments(command).map(value);
        let shaped = shapes::find(command).into_iter().map(|found| value(found.range));
        let shaped = shaped.filter(|value| !is_wordlike(value) && !shapes::is_path(value));
        for value in assigned.chain(shaped) {
            self.add(value);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        for value in &other.values {
            self.add(value);
        }
    }

    /// How many values are known. None is ever forgotten.
    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// Whether no value is known.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Returns whether the value was added.
    pub(super) fn add(&mut self, value: &str) -> bool {
        // A part of the mask itself would make masking twice differ from masking once.
        let is_mask = value.contains(MASK) || MASK.contains(value);
        let is_new = value.len() >= SHORTEST_VALUE
            && !is_mask
            && self.values.len() < MOST_VALUES
            && !self.values.iter().any(|known| known == value);
        self.values.extend(is_new.then(|| value.into()));
        is_new
    }

    /// Masks what a command printed.
    pub fn mask(&self, output: &str) -> String {
        self.mask_from(output, 0)
    }

    pub fn mask_command(&self, line: &str) -> String {
        self.replace(line, 0, TextKind::Command)
    }

    /// A text that is a JSON object or array stays one.
    pub fn mask_prose(&self, text: &str) -> String {
        let mask = |text: &str| self.replace(text, 0, TextKind::Prose);
        json_text::masked(text, &mask).unwrap_or_else(|| mask(text))
    }

    /// [`Self::mask_prose`], which leaves most texts as they are, without a copy of those.
    pub fn mask_prose_in_place(&self, text: &mut String) {
        if json_text::may_be_json(text) || !self.find(text, TextKind::Prose).is_empty() {
            *text = self.mask_prose(text);
        }
    }

    /// The known values that stand in a text with JSON's escapes in them.
    pub(super) fn escaped_in(&self, text: &str) -> impl Iterator<Item = &str> {
        let values = self.values.iter().map(String::as_str);
        values.filter(|value| json_text::escaped(value).is_some_and(|it| text.contains(&it)))
    }

    /// Masks only the known values, and no shapes.
    pub fn mask_known(&self, text: &str) -> String {
        hide(text, 0, self.known_in(text).collect())
    }

    /// Where the known values stand in a command or a sentence.
    pub(super) fn known_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let values = self.values.iter().filter(|value| !is_plain_word(value));
        values.flat_map(move |value| occurrences(text, value))
    }

    /// Masks a command's words, so that they stay the same command as its masked line.
    pub fn mask_words(&self, words: &[String]) -> Vec<String> {
        let variables =
            words.iter().take_while(|word| *word == "env" || word.contains('=')).count();
        let mask_word = |(index, word): (usize, &String)| {
            let before = words[..index].last().map_or("", String::as_str);
            // A value that a line has in quotes ends only where its word does.
            let (name, value) = word.split_at(word.find('=').map_or(0, |at| at + 1));
            let is_value = index < variables || word.starts_with("--") || !word.contains(' ');
            let hides = |name: &str, value: &str| {
                let whole = self.mask_command(&format!("{name}'{value}'"));
                !value.starts_with('$') && whole.strip_prefix(name) == Some(MASK)
            };
            if before.starts_with("--") && hides(&format!("{before} "), word) {
                MASK.into()
            } else if is_value && !name.is_empty() && hides(name, value) {
                format!("{name}{MASK}")
            } else {
                // Read after the words before it, which may be `--password` or `curl -u`.
                let context = words[index.saturating_sub(CONTEXT_WORDS)..index].join(" ");
                let line = format!("{} {context} {word}", words[0]);
                self.replace(&line, line.len() - word.len(), TextKind::Command)
            }
        };
        words.iter().enumerate().map(mask_word).collect()
    }

    /// Masks and returns the output from `start` on. What comes before is only searched.
    pub(super) fn mask_from(&self, output: &str, start: usize) -> String {
        self.replace(output, start, TextKind::Output)
    }

    fn replace(&self, text: &str, start: usize, kind: TextKind) -> String {
        hide(text, start, self.find(text, kind))
    }

    fn find(&self, text: &str, kind: TextKind) -> Vec<Range<usize>> {
        let values =
            self.values.iter().filter(|value| kind == TextKind::Output || !is_plain_word(value));
        let shaped = shapes::find(text).into_iter();
        let shaped = shaped.filter(|found| kind != TextKind::Prose || !is_next_word(text, found));
        let known = values.flat_map(|value| occurrences(text, value));
        known.chain(shaped.map(|found| found.range)).collect()
    }
}

fn is_plain_word(value: &str) -> bool {
    value.len() < 12 && value.bytes().all(|b| b.is_ascii_lowercase())
}

/// Returns the text from `start` on, with a mask in place of each range.
fn hide(text: &str, start: usize, mut found: Vec<Range<usize>>) -> String {
    found.sort_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::new(), start);
    for secret in found {
        if secret.end <= done {
            continue;
        }
        if secret.start > done || masked.is_empty() {
            masked.push_str(&text[done..secret.start.max(done)]);
            masked.push_str(MASK);
        }
        done = secret.end;
    }
    masked + &text[done..]
}

/// Where a value stands in a text: whole, in a JSON string, or cut short before a `…`.
fn occurrences(text: &str, value: &str) -> impl Iterator<Item = Range<usize>> {
    // Twice, for a tool's input that has JSON in a string.
    let spellings = std::iter::successors(json_text::escaped(value), |it| json_text::escaped(it));
    let escaped = spellings.take(2).flat_map(move |it| {
        text.match_indices(&it).map(|(at, _)| at..at + it.len()).collect::<Vec<_>>()
    });
    let whole = text.match_indices(value).map(move |(at, _)| at..at + value.len());
    let cut = text.match_indices('…').filter_map(move |(end, _)| {
        let starts = (SHORTEST_VALUE..value.len()).rev().filter_map(|length| value.get(..length));
        starts.filter(|start| text[..end].ends_with(start)).map(|it| end - it.len()..end).next()
    });
    whole.chain(escaped).chain(cut)
}

/// Whether it is only the word that follows "password:" or "--token" in a sentence. Between
/// backticks, it is part of a command.
fn is_next_word(text: &str, Found { range, by_context }: &Found) -> bool {
    let (before, value) = (&text[..range.start], &text[range.clone()]);
    let is_in_code = || before.rsplit('\n').next().unwrap_or("").matches('`').count() % 2 == 1;
    *by_context
        && before.ends_with(' ')
        && !value.starts_with(['\'', '"'])
        && is_wordlike(value)
        && !is_in_code()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_masked_by_its_name_and_a_setting_is_not() {
        for (line, expected) in [
            ("GITHUB_TOKEN=abcdef make test", "GITHUB_TOKEN=[masked] make test"),
            ("DB_PASS='a b;c d' make", "DB_PASS=[masked] make"),
            ("(DEPLOY_KEY=k3y,k3y|tee)", "(DEPLOY_KEY=[masked]|tee)"),
            ("SECRET_KEY_BASE=0f0f0f0f rake", "SECRET_KEY_BASE=[masked] rake"),
        ] {
            assert_eq!((mask(line), mask(expected)), (expected.into(), expected.into()));
        }
        let settings = "SORT_KEY=created_at TOKEN_LIMIT=100000 SSH_KEY=~/.ssh/id1 GH_PAT=$GH_PAT t";
        assert_eq!(mask(settings), settings);
    }

    #[test]
    fn a_sentence_about_secrets_stays_whole() {
        for text in [
            "Add a --password flag, and Bearer authentication.",
            "The token: expired ones are refused",
            "+    token = request.read_token()",
        ] {
            assert_eq!(mask_prose(text), text);
        }
        assert_eq!(
            mask_prose("Use password: hunter22 in `login --password swordfish`."),
            "Use password: [masked] in `login --password [masked]`."
        );
    }

    #[test]
    fn a_commands_secret_is_masked_where_it_stands_alone_or_is_cut_short() {
        let mut secrets = Secrets::default();
        secrets.learn("API_TOKEN=k3y-0123456789 grep 'token: String' src");
        assert_eq!(
            secrets.mask_prose("String k3y-0123456789, k3y-0123…"),
            "String [masked], [masked]…"
        );
    }

    #[test]
    fn a_text_that_is_json_is_masked_string_by_string_and_stays_json() {
        let mut env = Environment::default();
        env.set("A_TOKEN", "wh\"ole-0123");
        env.set("PIN_SECRET", "80417263");
        let text = serde_json::json!({
            "id": "wh\"ole-0123", "log": "ok\nDB_PASS='a b;c d' make", "n": [1, 80417263],
            "password": "hunter22", "run": "TOKEN=k3y-0123456789",
        });
        assert_eq!(
            Secrets::of(&env).mask_prose(&text.to_string()),
            r#"{"id":"[masked]","log":"ok\nDB_PASS=[masked] make","n":[1,"[masked]"],"password":"[masked]","run":"TOKEN=[masked]"}"#
        );
        let harmless = r#"{ "tokens": 183200, "key": "name", "ok": true }"#;
        assert_eq!(mask_prose(harmless), harmless);
    }

    #[test]
    fn ordinary_output_is_left_alone() {
        for text in [
            "test token::parses_numbers ... ok",
            "tests/test_secret.py::test_password PASSED",
            "disk-usage-report-for-every-worktree",
            "https://example.com:8080/a@b",
            "curl --token $TOKEN PASSWORD=\"$PASSWORD\"",
            "assert token == expected",
            "find . -name mysql -print",
            "docker run --name mysql -h db -p3306:3306 mysql",
            "mysql -u root -p app",
            "cargo test login -p auth-service",
            "git config set user.name somebody",
            "git clone https://somebody@example.com/a?key=name",
            "cd /; PWD=/usr/local make",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn a_command_keeps_a_plain_word_that_happens_to_be_a_password() {
        let mut env = Environment::default();
        env.set("POSTGRES_PASSWORD", "postgres");
        env.set("MYSQL_PWD", "s3cret!");
        let words =
            ["test", "--features", "postgres", "-ps3cret!", "--token", "abc"].map(String::from);
        let masked = Secrets::of(&env).mask_words(&words).join(" ");
        assert_eq!(masked, "test --features postgres -p[masked] --token [masked]");
    }

    #[test]
    fn only_variables_with_secret_names_are_masked() {
        let mut env = Environment::default();
        env.set("PGPASSWORD", "abcdefgh");
        env.set("deploy_key", "efghijkl\r\nsecond line");
        env.set("USE_AUTH", "true");
        for name in ["PWD", "SSH_AUTH_SOCK", "TOKEN_FILE", "KEYBOARD", "GIT_AUTHOR_NAME"] {
            env.set(name, "harmless");
        }
        let masked = Secrets::of(&env).mask("abcdefghijkl, second line, true, harmless");
        assert_eq!(masked, "[masked], [masked], true, harmless");
    }
}
