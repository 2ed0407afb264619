//! Looks a command up in the table, along with the commands that it starts.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::command::Command;
use super::row::Row;
use super::rule::{BuiltInRule, DEPLOY, DESTRUCTIVE, PUBLISH, UNREADABLE, ask};
use super::{everyday, runners, table, tasks};
use crate::words::{base_name, in_list};

const UNKNOWN_VERB: BuiltInRule = ask(UNREADABLE, "its subcommand is only known when it runs");
const DESTROYING: &str = "delete destroy purge drop wipe terminate teardown truncate revoke nuke";
/// How many runners in a row are looked through.
const MAX_DEPTH: usize = 4;
/// How many words after a program count as its arguments, in text that can't be analysed.
const MAX_ARGUMENTS: usize = 6;

static BY_PROGRAM: LazyLock<HashMap<&str, Vec<&Row>>> = LazyLock::new(|| {
    let mut map: HashMap<_, Vec<_>> = HashMap::new();
    for row in table::rows() {
        row.programs
            .split_ascii_whitespace()
            .for_each(|name| map.entry(name).or_default().push(row));
    }
    map
});

/// Returns the built-in rule that makes a command ask first, if there is one.
/// `is_script` says that the program was named by its path, as a project's own are.
pub(super) fn rule(words: &[String], is_script: bool) -> Option<BuiltInRule> {
    let (program, args) = words.split_first()?;
    rule_at(program, args, is_script, 0)
}

/// Returns the rule for a wrapper's own words. What it starts is a step of its own.
pub(super) fn wrapper_rule(words: &[String]) -> Option<BuiltInRule> {
    let (program, args) = words.split_first()?;
    matching_row(&Command::new(program, args)).filter(|_| !only_explains(args)).map(|row| row.rule)
}

fn only_explains(args: &[String]) -> bool {
    matches!(args, [only] if in_list(only, "--version -version -V --help"))
}

fn rule_at(program: &str, args: &[String], is_script: bool, depth: usize) -> Option<BuiltInRule> {
    if only_explains(args) {
        return None;
    }
    let name = runners::program_name(program);
    let mut command = Command::new(&name, args);
    if let Some(row) = matching_row(&command) {
        return Some(row.rule);
    }
    let started = runners::direct(&command);
    let is_known = BY_PROGRAM.contains_key(&*name)
        || everyday::is_development_tool(&name)
        || !started.is_empty();
    let inner = |&at: &usize| {
        // A task's name has been judged as that, and cargo's own subcommands are no programs.
        let is_program = BY_PROGRAM.contains_key(&*runners::program_name(&args[at]))
            || args[at].contains(['.', '/']);
        (is_program && depth < MAX_DEPTH)
            .then(|| rule_at(&args[at], &args[at + 1..], true, depth + 1))?
    };
    command.guesses = true;
    (started.iter().find_map(inner))
        .or_else(|| (!is_known).then(|| by_name(&name, args, is_script))?)
        .or_else(|| rule_among(&runners::indirect(&Command::new(&name, args), is_known)))
        .or_else(|| matching_row(&command).map(|_| UNKNOWN_VERB))
}

pub(super) fn matching_row(command: &Command<'_>) -> Option<&'static Row> {
    BY_PROGRAM.get(command.program)?.iter().copied().find(|row| row.matches(command))
}

/// Judges a program that is not known by its own name and by its subcommand's.
fn by_name(program: &str, args: &[String], is_script: bool) -> Option<BuiltInRule> {
    let command = Command::new(program, args);
    let verbs: Vec<_> = command.texts().take(3).flat_map(|text| text.split(':')).collect();
    let is_test = program.contains("test.");
    tasks::rule_for(program).filter(|_| !is_test).or(match verbs.first().copied() {
        _ if runners::only_names(&command) => None,
        Some("deploy") => Some(DEPLOY),
        Some("publish") => Some(PUBLISH),
        // An agent tries out the program that it is writing.
        _ if is_script => None,
        _ => verbs.iter().any(|verb| in_list(verb, DESTROYING)).then_some(DESTRUCTIVE),
    })
}

/// Returns the rule for a command that starts at any of these words, and ends at a `;`.
fn rule_among(words: &[String]) -> Option<BuiltInRule> {
    words.split(|word| word == ";").find_map(|words| {
        (1..words.len()).find_map(|at| {
            let name = runners::program_name(&words[at - 1]);
            let is_program =
                BY_PROGRAM.contains_key(&*name) && !in_list(&name, table::ALSO_COMMON_WORDS);
            is_program
                .then(|| matching_row(&Command::new(&name, &words[at..])))?
                .map(|row| row.rule)
        })
    })
}

/// Returns the rules for any commands found among the tokens of text that can't be analysed.
pub(super) fn rules_within(tokens: &[String]) -> Vec<BuiltInRule> {
    let mut rules = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let program = base_name(token);
        if BY_PROGRAM.contains_key(program) && !in_list(program, table::ALSO_COMMON_WORDS) {
            let args = &tokens[index + 1..tokens.len().min(index + 1 + MAX_ARGUMENTS)];
            let found = matching_row(&Command::new(program, args)).map(|row| row.rule);
            rules.extend(found.filter(|rule| !rules.contains(rule)));
        }
    }
    rules
}
