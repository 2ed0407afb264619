//! One row of the table of commands that ask first.

use super::command::{Command, fits};
use super::rule::BuiltInRule;
use super::verbs;

pub(super) enum Condition {
    /// The command has one of these subcommands, written as for [`Command::is`].
    Is(&'static str),
    /// The command is not certain to have one of these subcommands.
    Unless(&'static str),
    /// Some operand is one of these.
    Has(&'static str),
    /// One of these options is given.
    Flag(&'static str),
    /// None of these options is given.
    NoFlag(&'static str),
    /// The command has no verb that only reads, wherever its program puts the verb.
    NotReading,
    /// No option makes it a rehearsal.
    NoDryRun,
    Test(fn(&Command<'_>) -> bool),
}

impl Condition {
    fn holds(&self, command: &Command<'_>) -> bool {
        match *self {
            Self::Is(subcommands) => command.is(subcommands),
            Self::Unless(subcommands) => {
                !command.is(subcommands) || verbs::may_hide_change(command)
            }
            Self::Has(words) => command
                .texts()
                .any(|text| words.split_ascii_whitespace().any(|word| fits(text, word))),
            Self::Flag(options) => command.has(options),
            Self::NoFlag(options) => !command.has(options),
            Self::NotReading => !verbs::only_reads(command),
            Self::NoDryRun => !command.args.iter().take_while(|arg| *arg != "--").any(|arg| {
                matches!(&**arg, "--dry-run" | "--dry-run=client" | "--dry-run=server" | "--dryrun")
            }),
            Self::Test(test) => test(command),
        }
    }
}

pub(super) struct Row {
    pub rule: BuiltInRule,
    pub programs: &'static str,
    conditions: &'static [Condition],
    /// A line that asks because of this row.
    #[cfg_attr(not(test), expect(dead_code))]
    pub example: &'static str,
    /// A line much like the example, which does not ask.
    #[cfg_attr(not(test), expect(dead_code))]
    pub near_miss: &'static str,
}

pub(super) const fn row(
    rule: BuiltInRule,
    programs: &'static str,
    conditions: &'static [Condition],
    example: &'static str,
    near_miss: &'static str,
) -> Row {
    Row { rule, programs, conditions, example, near_miss }
}

impl Row {
    pub fn matches(&self, command: &Command<'_>) -> bool {
        // A script, or a program with no subcommands, may pass `--help` on or ignore it.
        let explains = matches!(command.args, [.., verb, last] if last == "--help" && !verb.starts_with('-'))
            && self.conditions.iter().any(|condition| {
                matches!(condition, Condition::Is(_) | Condition::Unless(_) | Condition::NotReading)
            });
        !explains && self.conditions.iter().all(|condition| condition.holds(command))
    }
}
