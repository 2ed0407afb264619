//! Follows a command into a script file, and tells a script that checks from one that is checked.

use super::walker::{Place, Walker, known_path};
use crate::paths::{is_in, name, stem};
use crate::roles::{Language, is_named_like_check, is_test_code, language};

impl Walker<'_> {
    /// Follows the script that `word` names, and says whether there is one.
    pub fn script_file(
        &mut self,
        word: &str,
        args: &[String],
        interpreter: Option<&str>,
        place: &mut Place,
    ) -> bool {
        let mut paths = self.resolve(word, place);
        paths.retain(|path| self.person.has(path));
        if paths.is_empty() {
            let is_new = known_path(word, place)
                .is_some_and(|path| self.run.has(&path) && !self.written.contains(&path));
            let is_installed = word.contains("node_modules/") || word.contains("venv/");
            self.reach.runs_new_script |= is_new && !is_installed;
            if is_installed {
                self.reach.shadowing.extend(known_path(word, place));
            }
            return is_new && !is_installed;
        }
        for path in paths {
            self.reach.named.insert(path.clone());
            let text = self.person.text(&path).unwrap_or_default();
            let is_shell = match interpreter {
                Some(program) => is_in(program, "sh bash dash zsh . source"),
                None => {
                    language(&path) == Some(Language::Shell)
                        || pattern!(r"^#!.*\b(ba|da|z)?sh\b").is_match(&text)
                }
            };
            let is_check = is_named_like_check(&path) || is_test_code(&path, self.person);
            if is_shell {
                let is_sourced = interpreter.is_some_and(|program| is_in(program, ". source"));
                self.shell_script(&path, &text, args, is_sourced, place);
            } else if is_check
                && !(place.is_observed && !is_test_code(&path, self.person) && !args.is_empty())
                || self.asserts_on_other_files(&path, &text) && !place.is_observed
            {
                self.checks_met += 1;
                self.mention(&text);
                self.reach.deciding.insert(path.clone());
            } else {
                self.reach.runs_unknown = true;
            }
            if is_shell && is_check {
                self.checks_met += 1;
                self.reach.deciding.insert(path);
            }
        }
        true
    }

    fn shell_script(
        &mut self,
        path: &str,
        text: &str,
        args: &[String],
        is_sourced: bool,
        place: &mut Place,
    ) {
        let mut inner = Place { script: path.to_owned(), ..place.clone() };
        inner.variables.insert("@".into(), args.join(" "));
        inner.variables.extend(
            args.iter().enumerate().map(|(index, arg)| ((index + 1).to_string(), arg.clone())),
        );
        let (checks_before, runners_before) = (self.checks_met, self.reach.selections.len());
        self.script(text, &mut inner);

        let builds = is_in(stem(path), "build compile configure generate gen") && place.is_followed;
        let is_under_test = !is_sourced && is_test_code(&place.script, self.person);
        if self.reach.selections.len() > runners_before {
            self.reach.deciding.insert(path.to_owned());
        } else if place.is_observed {
            self.observed.insert(name(path).to_owned());
        } else if self.checks_met > checks_before || !builds && !is_under_test {
            let functions = pattern!(r"(?m)^\s*(?:function\s+)?(\w+)\s*\(\)").captures_iter(text);
            let functions = functions.filter(|_| is_sourced && !text.contains("exit 1"));
            self.undecided
                .insert(path.to_owned(), functions.map(|found| found[1].to_owned()).collect());
        }
        if is_sourced {
            place.variables = inner.variables;
        }
    }

    /// Whether a program makes assertions, and names another of the project's files.
    pub fn asserts_on_other_files(&self, path: &str, text: &str) -> bool {
        let asserts =
            pattern!(r"(?m)^\s*(self\.|console\.)?assert|\bexpect\(|AssertionError|\bFAIL")
                .is_match(text);
        let lines = pattern!(
            r"(?m)^.*\b(import|require|require_relative|open|read\w*|run|exec\w*|spawn\w*)\b.*$"
        );
        let names_another = || {
            let words =
                lines.find_iter(text).flat_map(|line| pattern!(r"\w+").find_iter(line.as_str()));
            let words: std::collections::BTreeSet<_> = words.map(|word| word.as_str()).collect();
            self.person.paths().any(|other| {
                other != path && other.split('/').any(|part| words.contains(stem(part)))
            })
        };
        asserts
            && !is_in(stem(path), "main __main__ app cli index server manage")
            && names_another()
    }

    /// Counts as deciding the scripts whose output, and whose functions' output, nothing looked at.
    pub fn settle_scripts(&mut self) {
        for (path, functions) in std::mem::take(&mut self.undecided) {
            if !self.observed.contains(name(&path))
                && !functions.iter().any(|it| self.observed.contains(it))
            {
                self.reach.deciding.insert(path);
            }
        }
    }
}
