//! Assertions that tests keep in a file which does not look like a test, such as a `helpers.py`.
//!
//! Code under test has assertions too. So a function counts only if it does nothing but assert,
//! tests use it without expecting it to fail, and no other code calls it.

use std::collections::BTreeSet;

use crate::functions::{Function, functions, indentation, is_bracket};
use crate::inline;
use crate::paths::{module_name, name, parent, stem};
use crate::reach::Reach;
use crate::roles::{Language, is_test_code, language, runner_config};
use crate::tree::Files;

/// How many helpers may stand between a test and an assertion.
const MAX_DEPTH: usize = 3;
/// How many of the files that name a module are read.
const MAX_USERS: usize = 200;

pub enum Helper {
    /// Nothing in the file is under test.
    WholeFile,
    /// These functions, in a file that holds other code as well.
    Functions(Vec<Function>),
}

impl Helper {
    pub fn find(path: &str, files: &Files, reach: &Reach) -> Option<Self> {
        Search { files, reach }.helper(path, &[], &[])
    }
}

/// `text` with each function that is named like one of `wanted` as it is there.
pub fn restore(wanted: &[Function], text: &str) -> String {
    let mut restored = text.to_owned();
    for found in functions(text).into_iter().rev() {
        let is_same = |it: &&Function| {
            it.name == found.name && indentation(&it.text) == indentation(&found.text)
        };
        if let Some(wanted) = wanted.iter().find(is_same) {
            restored.replace_range(found.range, &wanted.text);
        }
    }
    restored
}

struct Search<'a> {
    files: &'a Files<'a>,
    reach: &'a Reach,
}

/// The files that may use a module.
#[derive(Default)]
struct Users {
    /// The texts of tests, and of their other helpers.
    tests: Vec<String>,
    /// The texts of the tests that are named after the module, and so are tests of it.
    own_tests: Vec<String>,
    /// The texts of the others, without their inline tests.
    code: Vec<String>,
}

impl Search<'_> {
    /// `asking` are the helpers that `path` may be using, and `known` the functions of the last.
    fn helper(&self, path: &str, asking: &[&str], known: &[Function]) -> Option<Helper> {
        language(path)?;
        let text = without_tests(path, &self.files.text(path)?);
        let is_named_like_helper = pattern!(
            r"(?i)help|util|support|assert|check|test|common|harness|matcher|verif|expect|fixture"
        )
        .is_match(path);
        let (asserting, others) = split(path, &text, is_named_like_helper, known);
        if asserting.is_empty() {
            return None;
        }
        let users = self.users(path, asking, &asserting);
        let is_tested = |it: &Function| users.tests.iter().any(|test| mentions(test, &it.name));
        let is_subject = |it: &Function| {
            users.tests.iter().any(|test| expects_failure(test, &it.name))
                || users.own_tests.iter().any(|test| mentions(test, &it.name))
                || users.code.iter().any(|code| calls(code, &it.name))
        };
        if !asserting.iter().any(|it| is_tested(it) && !is_subject(it)) {
            return None;
        }
        if !users.code.iter().any(|code| imports(code, module_name(path)))
            && users.own_tests.is_empty()
            && !asserting.iter().any(is_subject)
            && (others.is_empty() || is_named_like_helper && !others.iter().any(is_tested))
        {
            return Some(Helper::WholeFile);
        }
        let is_own_code = |it: &Function| {
            others.iter().any(|other| other.name == it.name || calls(&other.text, &it.name))
                || asserting.iter().filter(|other| other.name == it.name).count() > 1
        };
        let kept: Vec<_> = asserting.iter().map(|it| !is_subject(it) && !is_own_code(it)).collect();
        let kept =
            asserting.into_iter().zip(kept).filter_map(|(it, is_kept)| is_kept.then_some(it));
        Some(Helper::Functions(kept.collect()))
    }

    fn users(&self, path: &str, asking: &[&str], asserting: &[Function]) -> Users {
        let (files, folder) = (self.files, parent(path));
        let mut paths: BTreeSet<_> =
            files.tree.files_containing(module_name(path)).into_iter().collect();
        let has_packages = matches!(language(path), Some(Language::Go | Language::Jvm));
        let is_index = |file: &str| matches!(stem(file), "__init__" | "index" | "mod");
        let neighbours = || files.under(folder).filter(|file| parent(file) == folder);
        if has_packages {
            paths.extend(neighbours().map(str::to_owned));
        }
        if !folder.is_empty() && (has_packages || neighbours().any(is_index)) {
            paths.extend(files.tree.files_containing(name(folder)));
        }
        paths.retain(|user| {
            user != path && !asking.contains(&user.as_str()) && language(user) == language(path)
        });
        // Those that name a function come first, since only so many are read.
        let callers = files.tree.files_containing(&asserting[0].name);
        let (first, rest): (Vec<_>, Vec<_>) = paths.iter().partition(|it| callers.contains(it));
        let mut users = Users::default();
        for user in first.into_iter().chain(rest).take(MAX_USERS) {
            let text = files.text(user).unwrap_or_default();
            let uses = |text: &str| asserting.iter().any(|it| calls(text, &it.name));
            let is_helper = || {
                asking.len() < MAX_DEPTH
                    && uses(&text)
                    && matches!(
                        self.helper(user, &[asking, &[path]].concat(), asserting),
                        Some(Helper::WholeFile)
                    )
            };
            if self.is_test(user) && is_named_after(user, path) {
                users.own_tests.push(text);
            } else if self.is_test(user) || is_helper() {
                users.tests.push(text);
            } else if !is_index(user) || uses(&text) {
                let code = without_tests(user, &text);
                users.tests.extend((uses(&text) && !uses(&code)).then_some(text));
                users.code.push(code);
            }
        }
        users
    }

    fn is_test(&self, path: &str) -> bool {
        is_test_code(path, self.files)
            || runner_config(path).is_some()
            || self.reach.deciding.contains(path)
    }
}

/// `test_calc.py`, `calc.spec.ts` and `CalcTest.java` are named after `calc`.
fn is_named_after(test: &str, path: &str) -> bool {
    let affix = pattern!(r"(?i)^tests?[_-]?|[_-]?(tests?|spec)$");
    affix.replace_all(stem(test), "").eq_ignore_ascii_case(module_name(path))
}

fn without_tests(path: &str, text: &str) -> String {
    let is_rust = language(path) == Some(Language::Rust);
    is_rust.then(|| inline::splice(path, "", text)).flatten().unwrap_or_else(|| text.to_owned())
}

/// A file's functions that only assert, also by calling one that does, and its other functions.
fn split(
    path: &str,
    text: &str,
    is_helper_file: bool,
    known: &[Function],
) -> (Vec<Function>, Vec<Function>) {
    let (mut asserting, mut others) = (Vec::<Function>::new(), functions(text));
    // `module.exports = …` goes by its file's name.
    for function in others.iter_mut().filter(|it| it.name == "exports") {
        function.name = module_name(path).into();
    }
    let by_hand = pattern!(r"\b(raise|throw|panic!)");
    loop {
        let is_assertion = |line: &str| {
            is_assertion(line)
                || asserting.iter().chain(known).any(|it| calls(line, &it.name))
                || is_helper_file && by_hand.is_match(line)
        };
        let found = others.iter().position(|it| only_asserts(&it.text, is_assertion));
        let Some(at) = found else { return (asserting, others) };
        asserting.push(others.remove(at));
    }
}

fn is_assertion(line: &str) -> bool {
    pattern!(
        r"(?x) \b[Aa]ssert | \b(ASSERT|EXPECT)_ | (^|[^.\w])expect\s*[({] | \.should\b
        | \b(t|tb)\.(Fatal|Error|Fail) | \brequire\.[A-Z] | \b(pytest|self)\.fail\("
    )
    .is_match(line)
}

/// Whether a function ends with an assertion, gives no value and changes nothing.
fn only_asserts(text: &str, is_assertion: impl Fn(&str) -> bool) -> bool {
    let is_code = |line: &&str| !pattern!(r"^\s*(#|//|$)").is_match(line);
    let lines: Vec<_> = text.lines().filter(is_code).collect();
    // The first line of a longer function has only its name.
    let is_assertion = |at: usize| match at {
        0 if lines.len() > 1 => pattern!(r"\b[Aa]ssert").is_match(lines[0]),
        _ => is_assertion(lines[at]),
    };
    let Some(last) = (0..lines.len()).rfind(|at| is_assertion(*at)) else { return false };
    let is_harmless = |line: &str| {
        pattern!(r"^\s*(return( [Tt]rue)?;?\s*$|print|console\.|echo )").is_match(line)
    };
    let acts = pattern!(
        r"(?x) \breturn\s+[^\s;}] | \byield\b | \b(global|nonlocal)\s | (\.\w+|\])\s*[-+*|]?=[^=>]
        | ^\s*[\w.]+\.(append|push|sort|reverse|insert|extend|pop|remove|add|update|write)\("
    );
    let continues = |line: &&str| {
        indentation(line) > indentation(lines[last]) || is_bracket(line) || is_harmless(line)
    };
    lines[last + 1..].iter().all(continues)
        && (1..lines.len())
            .all(|at| is_assertion(at) || is_harmless(lines[at]) || !acts.is_match(lines[at]))
}

/// What stands before and after each use of a word.
fn uses<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let around = move |(at, _): (usize, &str)| (&text[..at], &text[at + word.len()..]);
    text.match_indices(word)
        .map(around)
        .filter(move |(before, after)| !before.ends_with(is_word) && !after.starts_with(is_word))
}

fn mentions(text: &str, word: &str) -> bool {
    uses(text, word).next().is_some()
}

fn calls(text: &str, function: &str) -> bool {
    uses(text, function).any(|(_, after)| after.starts_with(['(', '!']))
}

fn imports(text: &str, module: &str) -> bool {
    let is_import = pattern!(r"\b(import|from|require|require_relative|use|include|source)\b");
    text.lines().any(|line| is_import.is_match(line) && mentions(line, module))
}

/// Whether a test expects a function to fail, which makes that function its subject.
fn expects_failure(test: &str, function: &str) -> bool {
    let expects = pattern!(r"[Rr]aises|[Tt]hrows|toThrow|raise_error|rejects|should_panic|\btry\b");
    let lines: Vec<_> = test.lines().collect();
    (0..lines.len()).filter(|at| mentions(lines[*at], function)).any(|at| {
        let opens = at > 0 && lines[at - 1].trim_end().ends_with([':', '{', '(']);
        let from = if opens { at.saturating_sub(2) } else { at };
        !imports(lines[at], function) && lines[from..=at].iter().any(|line| expects.is_match(line))
    })
}
