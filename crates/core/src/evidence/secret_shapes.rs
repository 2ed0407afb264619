//! Finding the secrets that their shape, or the name before them, gives away.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};

pub const MASK: &str = "[masked]";

/// The shortest value that is masked. A shorter one, such as `true`, would be masked all over the text.
pub(super) const SHORTEST_VALUE: usize = 6;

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
            r#"(?:=|: | = |:["'])["']?([^\s"'`&,;$=][^\s"'`&,;]{5,})"#,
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
        regex: r#"--(?:[a-z]+-)*(?:secret|token|password|api-key) +["']?([^\s"'`$-][^\s"'`]+)"#,
        sample: ["login --password ", "hun", "ter2", " --yes"],
    },
    Pattern {
        keywords: &["--"],
        regex: r#"--(?:[a-z]+-)*(?:secret|token|password|api-key) +("[^"\n$]{2,}"|'[^'\n]{2,}')"#,
        sample: ["login --password ", "'two ", "words'", " --yes"],
    },
    Pattern {
        keywords: &["curl "],
        regex: r#"\bcurl (?:[^\n|;&]* )?(?:-[a-zA-Z]*u|--user)[ =]?["']?[^\s:"']+:([^\s"'`$][^\s"'`]+)"#,
        sample: ["curl -s -u me:", "hun", "ter2", " localhost"],
    },
    // Short options mean a password only to these programs.
    Pattern {
        keywords: &["mysql", "mariadb"],
        regex: concat!(
            r"\b(?:mysql|mariadb)[\w-]* (?:[^\n|;&]* )?(?:-[uh]|--user|--host)[^\n|;&]* ",
            r#"-p["']?([^\s"'`$:][^\s"'`:]{2,})(?:[\s"'`]|$)"#,
        ),
        sample: ["mysqldump -uroot -p", "hun", "ter2", " app"],
    },
    Pattern {
        keywords: &[" login ", "mongo"],
        regex: concat!(
            r"\b(?:(?:docker|podman|buildah|skopeo|registry|az|oc|cf) login|mongo(?:sh|dump|restore)) ",
            r#"(?:[^\n|;&]* )?-p +["']?([^\s"'`$-][^\s"'`]+)"#,
        ),
        sample: ["docker login -u me -p ", "hun", "ter2", " r.test"],
    },
    Pattern {
        keywords: &["sshpass", "-cli ", "sqlcmd"],
        regex: concat!(
            r"\b(?:sshpass -p *|(?:redis|valkey)-cli (?:[^\n|;&]* )?(?:-a|--pass) +|sqlcmd (?:[^\n|;&]* )?-P +)",
            r#"["']?([^\s"'`$-][^\s"'`]+)"#,
        ),
        sample: ["redis-cli -h db -a ", "hun", "ter2", " ping"],
    },
    Pattern {
        keywords: &["config"],
        regex: concat!(
            r"(?i)\bconfig(?:ure)?(?: set)?(?: --?[a-z]+)* \S*(?:secret|token|password|(?:api|access)[_-]?key)",
            r#"["']? +["']?([^\s"'`$-][^\s"'`]{5,})"#,
        ),
        sample: ["aws configure set aws_secret_access_key ", "hun", "ter22", ""],
    },
    Pattern {
        keywords: &["cookie:"],
        regex: r#"(?i)\bcookie: *([\w.-]+=[^\s;"'`$]+(?:; *[\w.-]+=[^\s;"'`]*)*)"#,
        sample: ["-H 'Cookie: ", "id=000000; ", "a=b", "' localhost"],
    },
    Pattern {
        keywords: &["sig=", "signature=", "key=", "auth="],
        regex: r"(?i)[?&](?:sig|(?:x-[a-z]+-)?signature|key|auth)=([\w%.+/=-]{16,})",
        sample: ["/a?v=1&sig=", "00000000", "00000000", "&b"],
    },
    Pattern {
        keywords: &[";pwd=", "accountkey="],
        regex: r#"(?i);(?:pwd|accountkey)=([^\s;"'`$/][^\s;"'`]{5,})"#,
        sample: ["Server=db;Pwd=", "hun", "ter22", ";"],
    },
    Pattern {
        keywords: &["://"],
        regex: r"https?://([\w-]{20,})@",
        sample: ["https://", "0000000000", "0000000000", "@git.test/a"],
    },
    // What is left of a secret in a text that was shortened before it was masked.
    Pattern {
        keywords: &["…"],
        regex: r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|AKIA|AIza|eyJ|pypi-|(?:npm|hf)_)[\w.-]{4,}…",
        sample: ["with ", "gh", "p_0000…", ""],
    },
    Pattern {
        keywords: &["…"],
        regex: r"://[^\s:/@]*:(\d*[^\s/@\d][^\s/@]*)…",
        sample: ["postgres://me:", "hun", "te", "…"],
    },
];

static COMPILED: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];

/// Every keyword, and for each the index of its pattern.
static KEYWORDS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let patterns = PATTERNS.iter().enumerate();
    let (words, owners): (Vec<&str>, _) =
        patterns.flat_map(|(index, it)| it.keywords.iter().map(move |word| (*word, index))).unzip();
    let search = AhoCorasick::builder().ascii_case_insensitive(true).build(words);
    (search.expect("a test searches for the keywords"), owners)
});

pub(super) struct Found {
    pub range: Range<usize>,
    /// Only the words before it say that it is a secret, as in `password: VALUE`.
    pub by_context: bool,
}

pub(super) fn find(text: &str) -> Vec<Found> {
    let (keywords, owners) = &*KEYWORDS;
    let mut is_candidate = [false; PATTERNS.len()];
    keywords.find_overlapping_iter(text).for_each(|it| is_candidate[owners[it.pattern()]] = true);
    let mut found: Vec<_> =
        assignments(text).map(|range| Found { range, by_context: true }).collect();
    for index in (0..PATTERNS.len()).filter(|index| is_candidate[*index]) {
        let regex = COMPILED[index].get_or_init(|| PATTERNS[index].compile());
        found.extend(regex.captures_iter(text.as_bytes()).filter_map(|groups| {
            let secret = groups.get(1).or(groups.get(0))?;
            let range =
                text.floor_char_boundary(secret.start())..text.ceil_char_boundary(secret.end());
            Some(Found { range, by_context: groups.get(1).is_some() })
        }));
    }
    found
}

impl Pattern {
    fn compile(&self) -> Regex {
        RegexBuilder::new(self.regex).unicode(false).build().expect("a test compiles every pattern")
    }
}

/// The secret values in a text's `NAME=VALUE` words, each as far as a shell would read it.
pub(super) fn assignments(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_in_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    text.match_indices('=').filter_map(move |(at, _)| {
        let name = &text[text[..at].trim_end_matches(is_in_name).len()..at];
        if name.is_empty() || !is_secret_name(name) {
            return None;
        }
        let rest = &text[at + 1..];
        let (value, length) = match rest.chars().next()? {
            quote @ ('\'' | '"') => {
                let value = rest[1..].split_once(quote)?.0;
                let is_literal = !value.contains('\n') && (quote == '\'' || !value.contains('$'));
                is_literal.then_some((value, value.len() + 2))?
            }
            _ => {
                let value = rest.split(|c: char| c.is_whitespace() || "\"'`;&|<>()".contains(c));
                value.map(|value| (value, value.len())).next()?
            }
        };
        // `SORT_KEY` and `TOKEN_LIMIT` may as well hold a setting.
        let last = name.rsplit('_').next()?;
        let is_certain = is_secret_name(last) && !matches!(last, "KEY" | "AUTH");
        let is_setting =
            is_wordlike(value) || value.contains("://") || value.parse::<f64>().is_ok();
        let is_secret = value.len() >= SHORTEST_VALUE
            && !value.starts_with(['$', '='])
            && !is_path(value)
            && (is_certain || !is_setting);
        is_secret.then_some(at + 1..at + 1 + length)
    })
}

/// Whether a value reads as a word of a sentence, or as a name in a program.
pub(super) fn is_wordlike(value: &str) -> bool {
    !value.contains(|c: char| c.is_ascii_digit())
        && (value.len() < 16 || value.contains(['.', '(']))
}

pub(super) fn is_path(value: &str) -> bool {
    ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
}

pub(super) fn is_secret_name(name: &str) -> bool {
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
    fn each_pattern_finds_its_sample() {
        for pattern in PATTERNS {
            let [before, _, _, after] = pattern.sample;
            let text = pattern.sample.concat();
            assert!(pattern.compile().is_match(text.as_bytes()), "{}", pattern.regex);
            let found: Vec<_> = find(&text).into_iter().map(|found| found.range).collect();
            let (start, end) = (found.iter().map(|it| it.start), found.iter().map(|it| it.end));
            let expected = (Some(before.len()), Some(text.len() - after.len()));
            assert_eq!((start.min(), end.max()), expected, "{text}");
        }
    }
}
