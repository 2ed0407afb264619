//! The passwords, tokens and keys in a file's text.

use std::collections::BTreeSet;

use baton_core::evidence::mask;

/// A shorter value is too likely to be in other text by chance.
const SHORTEST: usize = 8;

/// How the name of a setting ends, in lower case, if its value is a secret wherever it stands.
const SECRET_NAMES: &str = "password passwd passphrase secret token apikey api_key api-key \
                            secret_key secretkey secret_key_base access_key private_key _auth";
/// The same, in a file that is known to be a credential.
const LIKELY_NAMES: &str = "key pass pwd pat auth salt credentials";
const PLACEHOLDERS: &str = "example change your dummy fake placeholder sample xxxx";

/// The words that have the form of some service's token.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
    words.filter(|word| {
        word.len() >= 20 && (word.starts_with("AGE-SECRET-KEY-1") || mask(word) != *word)
    })
}

/// The values that are set as a password or the like, and the passwords in other hosts' addresses.
pub fn passwords(text: &str) -> impl Iterator<Item = &str> {
    assigned(text, SECRET_NAMES).chain(in_addresses(text))
}

/// The values by which a credential with this text is known when it turns up in another file.
pub fn of_credential(text: &str) -> BTreeSet<String> {
    // The first line of a key is the same for all of its type.
    let keys = text.split("PRIVATE KEY").skip(1).step_by(2).filter_map(|key| {
        let lines = key.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
        // After `\n` in a JSON string, a line starts with the `n`.
        let lines: Vec<_> = lines.filter(|line| line.len() >= 60).map(|line| &line[1..]).collect();
        lines.get(2).or(lines.last()).copied()
    });
    let alone = Some(text.trim()).filter(|value| looks_real(value) && !value.contains('='));
    let named = passwords(text).chain(assigned(text, LIKELY_NAMES));
    tokens(text).chain(named).chain(keys).chain(alone).map(Into::into).collect()
}

fn assigned<'t>(text: &'t str, names: &'static str) -> impl Iterator<Item = &'t str> {
    let around = [' ', '\t', '"', '\''];
    text.match_indices(['=', ':']).filter_map(move |(at, _)| {
        let name = text[..at].trim_end_matches(around).as_bytes();
        let is_secret = names.split_whitespace().any(|end| {
            name[name.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes())
        });
        let rest = is_secret.then(|| text[at + 1..].trim_start_matches(around))?;
        let value = rest.split(|c: char| c.is_whitespace() || "\"',;".contains(c)).next()?;
        looks_real(value).then_some(value)
    })
}

fn in_addresses(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).filter_map(|rest| {
        let authority = rest.split(|c: char| c.is_whitespace() || "/\"'".contains(c)).next()?;
        let (login, host) = authority.rsplit_once('@')?;
        let is_remote = host.contains('.') && !host.starts_with("127.");
        Some(login.split_once(':')?.1).filter(|password| is_remote && looks_real(password))
    })
}

/// Whether a value is no word, version, path, variable or placeholder.
fn looks_real(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
        || value.len() >= 20 && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let lower = value.to_lowercase();
    value.len() >= SHORTEST
        && is_mixed
        && !value.starts_with(['$', '%', '/', '.', '~', '^', '='])
        && !value.contains(|c: char| c.is_whitespace() || "<>{([".contains(c))
        && !value.contains("://")
        && !PLACEHOLDERS.split(' ').any(|word| lower.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_known_by_its_secrets_and_not_by_its_other_settings() {
        let lines = ["A", "B", "C", "D"].map(|letter| letter.repeat(64));
        let key = format!("-----BEGIN PRIV{}\n{}\n", "ATE KEY-----", lines.join("\n"));
        for (text, expected) in [
            ("HOST=db1.internal\r\nexport DB_PASS='hunter2abc'\r\n", Some("hunter2abc")),
            ("{\"clientSecret\":\"a1b2c3d4e5\",\"id\":\"z9y8x7w6\"}", Some("a1b2c3d4e5")),
            ("URL=postgres://me:s3cretpw@db.internal/app", Some("s3cretpw")),
            ("0f1e2d3c4b5a\n", Some("0f1e2d3c4b5a")),
            (&key, Some(&lines[2][1..])),
            ("URL=postgres://me:s3cretpw@localhost/app", None),
            ("PASSWORD=postgres\nTOKEN=${TOKEN_1}\nKEY=./tls/1.key\nSECRET=change-me-123", None),
            ("PASSWORD=\nHOST=db1.internal", None),
        ] {
            assert_eq!(Vec::from_iter(of_credential(text)), Vec::from_iter(expected), "{text}");
        }
    }
}
