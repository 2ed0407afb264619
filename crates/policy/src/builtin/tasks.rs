//! Judges a task or a script by its name, which is all that the gate sees of it.

use super::command::Command;
use super::rule::{BuiltInRule, CLOUD, DATABASE, DEPLOY, PUBLISH};
use crate::words::{UNKNOWN, in_list};

/// All the runners. Those that are not in `OF_MANY` take one task, and give it the other operands.
pub(super) const RUNNERS: &str = "make gmake just task rake gradle gradlew mvn mvnw sbt ant mage \
    invoke inv fab grunt gulp turbo nx moon ninja run-s run-p npm-run-all fastlane earthly npm pnpm \
    yarn bun deno lerna rush composer mix poe pdm hatch pipenv rye pixi mise cargo tox nox bazel \
    bazelisk rails artisan console ace lein cmake meson";
/// Runners whose every operand is a task.
const OF_MANY: &str = "make gmake just task rake gradle gradlew mvn mvnw sbt ant mage invoke inv fab \
    grunt gulp turbo nx moon ninja run-s run-p npm-run-all fastlane earthly";
/// Subcommands that only lead up to a task's name.
const LEADING: &str = "workspace * run, workspace *, workspaces foreach run, workspaces foreach|run, \
    recursive run, run|run-script|rum|urn|task|make|xtask|recursive";

const CHECKING: &str = "test tests lint check verify validate";
const STORES: &str =
    "db database ecto schema migrate migration migrations prisma doctrine flyway liquibase";
const ERASING: &str = "drop reset wipe flush purge truncate rollback fresh refresh nuke destroy push \
    down undo revert redo restore clean clear load replant recreate delete prod production";

/// Splits a name such as `db:reset` or `publishToSonatype` into words in lower case.
pub(super) fn pieces(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars().take(200) {
        if !c.is_alphanumeric() || c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        after_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Returns the rule for a task or a script of this name, if it asks first.
pub(super) fn rule_for(name: &str) -> Option<BuiltInRule> {
    let pieces = pieces(name);
    pieces.split(|piece| piece == "and").find_map(|pieces| {
        let has = |list| pieces.iter().any(|piece| in_list(piece, list));
        let (first, last) = (pieces.first()?, pieces.last()?);
        // In `build:release` and `assembleRelease` the word names a kind of build.
        let releases = has("release")
            && in_list(first, "release semantic do make create cut ci npm gh github prod version")
            && !has("build notes");
        if in_list(first, CHECKING) || has("local dry dryrun") || in_list(last, "check lint spec") {
            None
        } else if has(STORES) && has(ERASING) && !has("test") || has("dropdb resetdb") {
            Some(DATABASE)
        } else if has("deploy redeploy undeploy") {
            Some(DEPLOY)
        } else if releases || has("publish unpublish") || has("push upload") && !has("pre test") {
            Some(PUBLISH)
        } else if in_list(first, "ship promote rollout rollback") {
            Some(DEPLOY)
        } else {
            let applies = has("tf terraform infra k8s helm") && has("apply up upgrade")
                || pieces == ["apply"];
            (applies || has("destroy provision")).then_some(CLOUD)
        }
    })
}

/// Returns the names of the tasks that a command runs, or `None` if its program is no task runner.
pub(super) fn names<'a>(command: &Command<'a>) -> Option<Vec<&'a str>> {
    let mut names: Vec<_> =
        if in_list(command.program, OF_MANY) || command.program == "mix" && command.is("do") {
            command.texts().filter(|text| !text.contains('=')).collect()
        } else if command.program == "cmake" {
            command.values("-t --target").collect()
        } else if command.program == "meson" {
            command.after("compile").unwrap_or_default().iter().map(|target| target.text).collect()
        } else if in_list(command.program, RUNNERS) {
            let operands = command.after(LEADING).unwrap_or(&command.operands);
            let values = operands.iter().take_while(|operand| operand.may_be_value).count();
            // The operands of `cargo run` and `cargo --locked test` are the project's own words.
            let is_task = command.program != "cargo" || command.is("make|xtask");
            let taken = operands.iter().take(if is_task { values + 1 } else { 0 });
            taken.map(|operand| operand.text).collect()
        } else {
            return None;
        };
    if command.program == "nx" {
        names.extend(command.values("--targets"));
    }
    // In `:deploy-service:test` all but the last part name a project.
    let is_path = |name: &str| in_list(command.program, "gradle gradlew") || name.starts_with("//");
    let own_part =
        |name: &'a str| name.rsplit(':').next().filter(|_| is_path(name)).unwrap_or(name);
    Some(names.into_iter().map(own_part).filter(|name| !name.contains('/')).collect())
}

fn runs(command: &Command<'_>, rule: BuiltInRule) -> bool {
    let only_prints = in_list(command.program, "make gmake just") && command.has("-n --dry-run");
    let names = names(command).filter(|_| !only_prints).unwrap_or_default();
    // `mix release` builds a release on this machine.
    let names = if command.program == "mix" && command.is("release") { Vec::new() } else { names };
    command.guesses && names.first().is_some_and(|name| name.starts_with(UNKNOWN))
        || names.iter().any(|name| rule_for(name) == Some(rule))
}

pub(super) fn deploys(command: &Command<'_>) -> bool {
    runs(command, DEPLOY)
}

pub(super) fn publishes(command: &Command<'_>) -> bool {
    // These have a `publish` of their own, with a row that knows its options.
    let is_own = in_list(command.program, "npm pnpm yarn bun deno lerna rush hatch pdm rye");
    runs(command, PUBLISH) && !(is_own && command.is("publish"))
}

pub(super) fn erases_data(command: &Command<'_>) -> bool {
    runs(command, DATABASE)
}

pub(super) fn changes_infrastructure(command: &Command<'_>) -> bool {
    // `rails destroy` removes generated files.
    runs(command, CLOUD) && command.program != "rails"
}
