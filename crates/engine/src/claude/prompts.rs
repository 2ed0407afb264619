//! Who made a prompt in a terminal. The engine's own fire the same hook as the person's.

use std::collections::HashMap;

use baton_core::run::machine::Prompter;

/// The guard's words for a prompt that was typed, here or through Remote Control.
const PERSONS_ORIGINS: [&str; 2] = ["composer", "bridge"];

/// How the engine's own prompts begin. Only these are known where the guard is not loaded.
const ENGINES_OPENINGS: [&str; 2] = ["<task-notification>", "Your claude.ai usage limit"];

pub(super) struct Prompts {
    /// The next prompt is the one that the engine was started with.
    launch_is_next: bool,
    /// The origin of each prompt that the guard has reported and the hook has not, by its text.
    origins: HashMap<String, String>,
}

impl Prompts {
    pub fn new(launch_is_next: bool) -> Self {
        Self { launch_is_next, origins: HashMap::new() }
    }

    pub fn announce(&mut self, text: String, origin: String) {
        self.origins.insert(text, origin);
    }

    /// `source` is the hook's own word for the prompt's maker, which not every release gives.
    pub fn maker(&mut self, text: &str, source: Option<&str>) -> Prompter {
        let origin = self.origins.remove(text);
        if std::mem::take(&mut self.launch_is_next) {
            return Prompter::Launch;
        }
        let is_engines = origin.is_some_and(|origin| !PERSONS_ORIGINS.contains(&origin.as_str()))
            || source.is_some_and(|source| source != "user")
            || ENGINES_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening));
        if is_engines { Prompter::Engine } else { Prompter::Person }
    }
}

/// The `!` or `/` command that a row of the transcript records. These fire no hook. A command that
/// expands to a prompt does, and its row starts with another tag.
pub fn typed_command(row: &str) -> Option<String> {
    if let Some(rest) = row.strip_prefix("<bash-input>") {
        return Some(format!("!{}", rest.strip_suffix("</bash-input>")?));
    }
    let (name, rest) = row.strip_prefix("<command-name>")?.split_once("</command-name>")?;
    let args =
        rest.split_once("<command-args>").and_then(|(_, it)| it.rsplit_once("</command-args>"));
    Some(format!("{name} {}", args.unwrap_or_default().0).trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_the_persons_only_if_nothing_says_otherwise() {
        let reset = "Your claude.ai usage limit has reset. Continue the task.";
        for (text, origin, source, expected) in [
            ("End the run.", Some("composer"), None, Prompter::Person),
            ("End the run.", None, Some("user"), Prompter::Person),
            ("Go on.", Some("auto-continuation"), None, Prompter::Engine),
            ("Go on.", Some("peer"), None, Prompter::Engine),
            ("Go on.", None, Some("system"), Prompter::Engine),
            (reset, None, None, Prompter::Engine),
        ] {
            let mut prompts = Prompts::new(false);
            origin.into_iter().for_each(|origin| prompts.announce(text.into(), origin.into()));
            assert_eq!(prompts.maker(text, source), expected, "{text} {origin:?} {source:?}");
        }
    }
}
