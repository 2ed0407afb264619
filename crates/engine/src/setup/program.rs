//! The path of a `memprove`, and how a hook's command spells it.

use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use baton_core::text::shell_word;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program(String);

impl Program {
    pub fn new(path: PathBuf) -> Result<Self, Failure> {
        path.into_os_string().into_string().map(Self).map_err(|path| {
            Failure::new(format!(
                "a settings file cannot name {}, which is not UTF-8",
                path.display()
            ))
            .hint("move memprove to another folder")
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.0)
    }

    pub(crate) fn hook_command(&self, verb: &str) -> String {
        format!("{} hook {verb}", shell_word(&self.0))
    }

    /// The program of a [`Self::hook_command`] that this or another `memprove` wrote.
    pub(crate) fn in_hook(&self, command: &str, verb: &str) -> Option<Self> {
        let word = command.strip_suffix(verb)?.strip_suffix(" hook ")?;
        let quoted = word.strip_prefix('\'').and_then(|word| word.strip_suffix('\''));
        let found =
            Self(quoted.map_or_else(|| word.to_owned(), |inner| inner.replace(r"'\''", "'")));
        let is_memprove = found == *self || found.path().ends_with("memprove");
        (is_memprove && found.hook_command(verb) == command).then_some(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_call_of_memprove_is_taken_for_our_hook() {
        let this = Program("/opt/renamed".to_owned());
        let check = |command: &str, expected: Option<&str>| {
            let found = this.in_hook(command, "session-end");
            assert_eq!(found.as_ref().map(Program::as_str), expected, "{command}");
        };
        check("/a/memprove hook session-end", Some("/a/memprove"));
        check("memprove hook session-end", Some("memprove"));
        check("/opt/renamed hook session-end", Some("/opt/renamed"));
        check(r"'/it'\''s é/memprove' hook session-end", Some("/it's é/memprove"));
        check("/a/memprove hook session-start", None);
        check("/a/not-memprove hook session-end", None);
        check("notify && /a/memprove hook session-end", None);
    }
}
