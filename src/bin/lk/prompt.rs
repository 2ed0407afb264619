//! The value of `-p`, where `-` stands for standard input.

use std::io::{IsTerminal, Read};

use baton::output;
use baton_core::failure::{Context, Failure};
use baton_core::run::PROMPT_LIMIT;

/// Reading stops here, so that an endless pipe fails. CRLF can double the size of a prompt.
const READ_LIMIT: usize = 2 * PROMPT_LIMIT + 16;

pub fn resolve(argument: Option<String>) -> Result<Option<String>, Failure> {
    if argument.as_deref() != Some("-") {
        return Ok(argument);
    }
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        output::progress("Type the prompt, then Ctrl-D on a line of its own.");
    }
    read(stdin).map(Some)
}

fn read(input: impl Read) -> Result<String, Failure> {
    let refuse = |problem: &str, hint: &str| {
        Failure::new(format!("the prompt on standard input is {problem}")).hint(hint)
    };
    let mut bytes = Vec::new();
    let result = input.take(READ_LIMIT as u64).read_to_end(&mut bytes);
    let too_large = || {
        refuse(&format!("over {PROMPT_LIMIT} bytes"), "put the long part in a file, and name that")
    };
    if result.context("could not read the prompt from standard input")? == READ_LIMIT {
        return Err(too_large());
    }
    // UTF-16 without a byte-order mark passes for UTF-8 with a NUL in every other byte.
    let Some(text) = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
        return Err(refuse("not UTF-8 text", "convert it, as with `iconv -t UTF-8`"));
    };
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    // A slash command counts only at the very start. The first line keeps its indentation.
    let lines: Vec<_> = text.trim_end().lines().skip_while(|line| line.trim().is_empty()).collect();
    match lines.join("\n") {
        prompt if prompt.is_empty() => {
            Err(refuse("empty", "pipe it in, as with `-p - < FILE`, or write `-p PROMPT`"))
        }
        prompt if prompt.len() > PROMPT_LIMIT => Err(too_large()),
        prompt => Ok(prompt),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_crlf_and_blank_lines_read_like_clean_text() {
        let prompt = read("\u{feff}\r\n \r\n/ship é\r\n\r\n  now\r\n\r\n".as_bytes()).unwrap();
        assert_eq!(prompt, "/ship é\n\n  now");
        let longest = "a".repeat(PROMPT_LIMIT);
        assert_eq!(read(format!("\u{feff}{longest}\r\n").as_bytes()).unwrap(), longest);
    }

    #[test]
    fn what_is_no_prompt_is_refused_with_its_cause() {
        let large = "a".repeat(PROMPT_LIMIT + 1);
        for (input, cause) in [
            (&b""[..], "empty"),
            (b"\xef\xbb\xbf \r\n", "empty"),
            (b"caf\xe9", "not UTF-8"),
            (b"\xff\xfeh\0i\0", "not UTF-8"),
            (b"h\0i\0", "not UTF-8"),
            (large.as_bytes(), "over 100000 bytes"),
        ] {
            assert!(read(input).unwrap_err().message.contains(cause), "{cause}");
        }
        assert!(read(std::io::repeat(b'y')).unwrap_err().message.contains("over"));
    }
}
