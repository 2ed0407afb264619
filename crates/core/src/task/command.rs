//! When two commands are the same, however each was handed to its process.

use crate::evidence::MASK;
use crate::text;

const SHELLS: [&str; 2] = ["sh", "bash"];

/// A command without the shell that was only there to start it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Command {
    /// A program and its arguments, after any `NAME=VALUE` words.
    Words(Vec<String>),
    /// A line that needs a shell, for its operators or expansions.
    Line(String),
}

impl Command {
    pub fn of_words(words: &[String]) -> Self {
        match (shell_line(words), words) {
            (Some(line), _) => Self::of_line(line),
            (None, [env, rest @ ..]) if env == "env" && starts_with_variable(rest) => {
                Self::Words(rest.to_vec())
            }
            _ => Self::Words(words.to_vec()),
        }
    }

    pub fn of_line(line: &str) -> Self {
        let line = line.trim();
        split(line).map_or_else(|| Self::Line(line.to_owned()), |words| Self::of_words(&words))
    }
}

pub(super) fn starts_with_variable(words: &[String]) -> bool {
    words.first().is_some_and(|word| word.contains('=') && !word.starts_with('-'))
}

/// The `LINE` of `sh -c LINE`.
pub(super) fn shell_line(words: &[String]) -> Option<&str> {
    let [shell, flag, line] = words else { return None };
    let name = ["/bin/", "/usr/bin/"].iter().find_map(|folder| shell.strip_prefix(folder));
    (SHELLS.contains(&name.unwrap_or(shell)) && flag == "-c").then_some(line)
}

/// Quotes words so that a shell reads them back.
pub(super) fn join(words: &[String]) -> String {
    // Only a first word with `=` would be read as something else.
    let plain = |index, word: &str| {
        index > 0
            && !word.is_empty()
            && text::shell_word(&word.replace('=', "_")).len() == word.len()
    };
    let word = |(index, word): (usize, &String)| {
        if plain(index, word) { word.clone() } else { text::shell_word(word).into_owned() }
    };
    words.iter().enumerate().map(word).collect::<Vec<_>>().join(" ")
}

/// Splits a line into its words. `None` if a shell would do more with it than remove quotes.
fn split(line: &str) -> Option<Vec<String>> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let (literal, after) = rest.split_at(first.len_utf8());
        let (piece, after) = match first {
            ' ' | '\t' => {
                words.extend(word.take());
                rest = after;
                continue;
            }
            '\'' => after.split_once('\'')?,
            '"' => after.split_once('"').filter(|(text, _)| !text.contains(['$', '`', '\\']))?,
            '\\' => after.split_at(after.chars().next().filter(|c| *c != '\n')?.len_utf8()),
            _ if rest.starts_with(MASK) => rest.split_at(MASK.len()),
            _ if "|&;<>()$`*?[{~#!\n".contains(first) => return None,
            _ => (literal, after),
        };
        word.get_or_insert_default().push_str(piece);
        rest = after;
    }
    words.extend(word);
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_same(line: &str, words: &[&str]) -> bool {
        let of = |words: &[&str]| {
            Command::of_words(&words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>())
        };
        of(&["sh", "-c", line]) == of(words)
    }

    #[test]
    fn a_line_and_its_words_are_one_command() {
        assert!(is_same(" pytest  -q\n", &["pytest", "-q"]));
        assert!(is_same(
            r#"t -k "a b" 'é*' c\ d '' -x=1"#,
            &["t", "-k", "a b", "é*", "c d", "", "-x=1"]
        ));
        assert!(is_same("CI=1 npm test", &["env", "CI=1", "npm", "test"]));
        assert!(is_same("make && make test", &["/bin/bash", "-c", "make && make test"]));
        assert!(is_same("sh -c 'a | b'", &["sh", "-c", "a | b"]));
        assert!(is_same("t --token=[masked]", &["t", "--token=[masked]"]));
    }

    #[test]
    fn a_line_and_its_words_are_one_command_after_masking() {
        let secrets = crate::evidence::Secrets::default();
        for line in [
            "GITHUB_TOKEN=abcdef12 make test",
            "DB_PASS='a b;c d' API_TOKEN=\"abc,defgh\" make test",
            "t --password 'two words' --token=abcdef12 -q",
            "t -H 'Authorization: Bearer 000000000000'",
            "curl -s -u me:hunter2 localhost",
            "timeout 5 curl -s -u me:hunter2 localhost",
            "docker exec db mysql -u root -phunter2 app",
            "docker login -u me -p hunter2",
            "sshpass -p hunter2 ssh host",
            "npm config set //r.test/:_authToken hunter22",
            "t -H 'Cookie: id=000000; a=b' localhost",
        ] {
            let env = line.starts_with(char::is_uppercase).then(|| "env".to_owned());
            let words: Vec<_> = env.into_iter().chain(split(line).unwrap()).collect();
            let (line, words) = (secrets.mask_command(line), secrets.mask_words(&words));
            assert!(line.contains(MASK), "{line}");
            assert_eq!(Command::of_line(&line), Command::of_words(&words));
            assert_eq!(secrets.mask_words(&words), words);
        }
    }

    #[test]
    fn what_a_shell_would_act_on_is_no_argument() {
        assert!(!is_same("true || false", &["true", "||", "false"]));
        assert!(!is_same("pytest *.py", &["pytest", "*.py"]));
        assert!(!is_same("echo \"$A\"", &["echo", "$A"]));
        assert!(!is_same("pytest -q", &["pytest -q"]));
        assert!(!is_same("pytest", &["./sh", "-c", "pytest"]));
    }
}
