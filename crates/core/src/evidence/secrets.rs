//! Masking what looks like a secret before it is recorded. Some secrets may be missed.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::launch::Environment;

pub const MASK: &str = "[masked]";

/// The shortest value that is masked. A shorter one, such as `true`, would be masked all over the text.
const SHORTEST_VALUE: usize = 6;

struct Pattern {
    /// Lower-case text of which a match holds at least one. Most texts need no pattern compiled.
    keywords: &'static [&'static str],
    /// The regex's first group is the secret; without a group, the whole match is.
    regex: &'static str,
    /// Text before, the secret in two halves so that no scanner takes it for real, and text after.
    #[cfg_attr(not(test), expect(dead_code))]
    sample: [&'static str; 4],
}

const PATTERNS: &[Pattern] = &[
    Pattern {
        keywords: &["private key"],
        regex: r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?-----END [A-Z ]*-----",
        sample: ["", "-----BEGIN RSA PRIV", "ATE KEY-----\n> QUJD\n-----END RSA KEY-----", "\nok"],
    },
    Pattern {
        keywords: &["private key"],
        regex: r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+",
        sample: ["", "-----BEGIN PRIV", "ATE KEY-----\nQUJDQUJDQUJDQUJDQUJD", "\ncut short"],
    },
    Pattern {
        keywords: &["akia", "asia"],
        regex: r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        sample: ["id ", "AK", "IA0000000000000000", "."],
    },
    Pattern {
        keywords: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"],
        regex: r"(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}",
        sample: ["'", "gh", "p_000000000000000000000000000000000000", "'"],
    },
    Pattern {
        keywords: &["sk-", "k_live_", "k_test_"],
        regex: r"\b(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,})",
        sample: ["key ", "sk", "-ant-api03-00000000000000000000", " used"],
    },
    Pattern {
        keywords: &["xox", "hooks.slack.com"],
        regex: r"\bxox[a-z]-[\w-]{10,}|hooks\.slack\.com/services/[\w/]+",
        sample: ["", "xo", "xb-0000000000-0000000000", ""],
    },
    Pattern {
        keywords: &["aiza"],
        regex: r"\bAIza[\w-]{35}",
        sample: ["?k=", "AI", "za00000000000000000000000000000000000", "&q"],
    },
    Pattern {
        keywords: &["npm_", "hf_", "pypi-"],
        regex: r"\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-[\w-]{50,})",
        sample: ["", "np", "m_000000000000000000000000000000000000", ""],
    },
    Pattern {
        keywords: &["eyj"],
        regex: r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
        sample: ["jwt ", "ey", "J00000000.eyJ00000000.0000", ""],
    },
    Pattern {
        keywords: &["://"],
        regex: r"://[^\s:/@]*:([^\s/]+)@",
        sample: ["postgres://me:", "p@", "ss", "@db/app"],
    },
    Pattern {
        keywords: &["authorization", "bearer"],
        regex: r#"(?i)(?:authorization["']?[:=] *["']?(?:basic|token)|\bbearer) +([\w.~+/=-]{12,})"#,
        sample: ["-H 'Authorization: Bearer ", "000000", "000000", "'"],
    },
    Pattern {
        keywords: &["secret", "token", "passw", "key"],
        regex: concat!(
            r#"(?i)(?:secret|token|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)["']?"#,
            r#"(?:=|: | = |:["'])["']?([^\s"'&,;$=][^\s"'&,;]{5,})"#,
        ),
        sample: ["DB_PASSWORD=", "hun", "ter22", " make"],
    },
    Pattern {
        keywords: &["secret", "token", "passw", "key"],
        regex: r#"(?i)(?:secret|token|passw(?:or)?d|api[_-]?key)["']?(?:=|: | = )("[^"\n$]{6,}"|'[^'\n]{6,}')"#,
        sample: ["password = ", "'two ", "words'", ""],
    },
    Pattern {
        keywords: &["--"],
        regex: r#"--(?:[a-z]+-)*(?:secret|token|password|api-key) +["']?([^\s"'$-][^\s"']+)"#,
        sample: ["login --password ", "hun", "ter2", " --yes"],
    },
];

static COMPILED: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];

/// Masks the known shapes of secrets, as in a command line.
pub fn mask(text: &str) -> String {
    Secrets::default().mask(text)
}

/// The known shapes of secrets, and the values of one environment's secret variables.
#[derive(Default)]
pub struct Secrets {
    values: Vec<String>,
}

impl Secrets {
    pub fn of(env: &Environment) -> Self {
        let secret = env.0.iter().filter(|(name, _)| is_secret_name(&name.to_string_lossy()));
        // Line by line, since output may change the line ends or put something between the lines.
        let lines =
            secret.filter_map(|(_, value)| value.to_str()).flat_map(str::lines).map(str::trim);
        Self { values: lines.filter(|line| line.len() >= SHORTEST_VALUE).map(Into::into).collect() }
    }

    pub fn mask(&self, text: &str) -> String {
        self.mask_from(text, 0)
    }

    /// Masks a command's words. Each is read after the one before, which may be `--password`.
    pub fn mask_words(&self, words: &[String]) -> Vec<String> {
        // With POSTGRES_PASSWORD=postgres, `--features postgres` must stay a command to run again.
        let is_word =
            |value: &&String| value.len() < 12 && value.bytes().all(|b| b.is_ascii_lowercase());
        let secrets =
            Self { values: self.values.iter().filter(|value| !is_word(value)).cloned().collect() };
        let before = std::iter::once("").chain(words.iter().map(String::as_str));
        let masked = |(before, word): (&str, &String)| {
            secrets.mask_from(&format!("{before} {word}"), before.len() + 1)
        };
        before.zip(words).map(masked).collect()
    }

    /// Masks and returns the text from `start` on. What comes before is only searched.
    pub(super) fn mask_from(&self, text: &str, start: usize) -> String {
        let mut found = self.find(text);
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

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let values = self.values.iter().flat_map(|value| text.match_indices(value.as_str()));
        let mut found: Vec<_> = values.map(|(at, value)| at..at + value.len()).collect();
        let lower = text.to_ascii_lowercase();
        for (pattern, compiled) in PATTERNS.iter().zip(COMPILED.iter()) {
            if !pattern.keywords.iter().any(|clue| lower.contains(clue)) {
                continue;
            }
            let matches = compiled.get_or_init(|| pattern.compile()).captures_iter(text.as_bytes());
            let secrets = matches.filter_map(|groups| groups.get(1).or(groups.get(0)));
            found.extend(secrets.map(|secret| {
                text.floor_char_boundary(secret.start())..text.ceil_char_boundary(secret.end())
            }));
        }
        found
    }
}

impl Pattern {
    fn compile(&self) -> Regex {
        RegexBuilder::new(self.regex).unicode(false).build().expect("a test compiles every pattern")
    }
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<_> = name.split(['_', '-']).collect();
    let names_a_place = matches!(words[..], [.., "FILE" | "PATH" | "DIR" | "SOCK"] | ["PWD"]);
    let endings = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY"];
    let secret = |word: &&str| {
        matches!(
            *word,
            "KEY" | "PASS" | "PWD" | "PAT" | "AUTH" | "CREDENTIAL" | "CREDENTIALS" | "SECRETS"
        ) || endings.iter().any(|ending| word.ends_with(ending))
    };
    !names_a_place && !name.starts_with("GIT_CONFIG_KEY") && words.iter().any(secret)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_masks_its_sample() {
        for pattern in PATTERNS {
            let [before, _, _, after] = pattern.sample;
            let text = pattern.sample.concat();
            assert!(pattern.compile().is_match(text.as_bytes()), "{}", pattern.regex);
            assert_eq!(mask(&text), format!("{before}{MASK}{after}"));
        }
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
