//! Merges a `CMakeLists.txt`: the person's commands, with the run's changes to what is built.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::build_inputs::BuildInputs;
use crate::paths::is_in;

/// Commands that say what is built, and from what.
const BUILDING: &str = "add_library add_executable add_subdirectory target_sources target_link_libraries \
    target_include_directories target_compile_features target_compile_definitions target_compile_options \
    include_directories link_libraries find_package find_library pkg_check_modules set list file option \
    project cmake_minimum_required install configure_file set_target_properties message \
    fetchcontent_declare fetchcontent_makeavailable include";
const CONDITIONS: &str = "if elseif else endif";

#[derive(Clone, PartialEq)]
struct Command<'a> {
    name: String,
    args: Vec<&'a str>,
}

impl Command<'_> {
    fn first(&self) -> &str {
        self.args.first().copied().unwrap_or_default()
    }

    /// Whether it can change which tests run, or switch their assertions off.
    fn is_about_tests(&self) -> bool {
        let deciding = pattern!(
            r"(?i)(^|[^a-z])c?test|NDEBUG|BUILD_TYPE|EMULATOR|\.cmake|^(WRITE|REMOVE|COPY|-?D?assert.*)$"
        );
        !is_in(&self.name, BUILDING) || self.args.iter().any(|arg| deciding.is_match(arg))
    }
}

pub fn merge(person: &str, run: &str, inputs: &BuildInputs) -> Option<String> {
    let (theirs, runs) = (parse(person)?, parse(run)?);
    let keys = |commands: &[Command]| -> Vec<String> {
        commands.iter().map(|it| format!("{} {}", it.name, it.first())).collect()
    };
    let mut dropped_targets = Vec::new();
    for command in runs.iter().filter(|it| is_in(&it.name, "add_executable add_library")) {
        let is_new = !theirs
            .iter()
            .any(|other| other.name == command.name && other.first() == command.first());
        if is_new
            && (command.is_about_tests() || command.args.iter().any(|arg| inputs.is_removed(arg)))
        {
            dropped_targets.push(command.first());
        }
    }
    let is_dropped = |word: &str| dropped_targets.contains(&word) || inputs.is_removed(word);
    let may_add = |command: &Command| {
        let is_existing_target = !dropped_targets.contains(&command.first());
        let links = is_in(&command.name, "target_link_libraries target_include_directories");
        let adds_sources = command.name == "target_sources"
            && command.args.iter().skip(2).all(|it| inputs.is_input(it));
        (!command.is_about_tests() || is_existing_target && (links || adds_sources))
            && !command.args.iter().any(|arg| is_dropped(arg))
    };

    let mut merged = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &keys(&theirs), &keys(&runs)) {
        let (old, new) = (&theirs[operation.old_range()], &runs[operation.new_range()]);
        if operation.tag() == DiffTag::Equal {
            for (old, new) in old.iter().zip(new) {
                let links = is_in(&old.name, "target_link_libraries target_include_directories");
                let args = match () {
                    () if !old.is_about_tests() && may_add(new) || links && may_add(new) => {
                        new.args.clone()
                    }
                    () if is_in(&old.name, BUILDING) => {
                        inputs.merge(&old.args, &new.args, |word| inputs.is_input(word))
                    }
                    () => old.args.clone(),
                };
                merged.push(Command { name: old.name.clone(), args });
            }
            continue;
        }
        let count = |name: &str| new.iter().filter(|it| it.name == name).count();
        let is_whole_condition = count("if") == count("endif")
            && new.iter().find(|it| is_in(&it.name, CONDITIONS)).is_some_and(|it| it.name == "if");
        merged.extend(
            new.iter()
                .filter(|it| may_add(it) || is_whole_condition && is_in(&it.name, CONDITIONS))
                .cloned(),
        );
        merged.extend(old.iter().filter(|it| it.is_about_tests()).cloned());
    }
    if merged == runs {
        return Some(run.to_owned());
    }
    Some(
        merged
            .iter()
            .map(|command| format!("{}({})\n", command.name, command.args.join(" ")))
            .collect(),
    )
}

fn parse(text: &str) -> Option<Vec<Command<'_>>> {
    let token = pattern!(
        r##"(?s)#\[=*\[.*?\]=*\]|#[^\n]*|\[=*\[.*?\]=*\]|[()]|(?:"(?:\\.|[^"\\])*"|\\.|[^\s()"#])+"##
    );
    let mut tokens = token.find_iter(text).map(|it| it.as_str()).filter(|it| !it.starts_with('#'));
    let mut commands = Vec::new();
    while let Some(name) = tokens.next() {
        (tokens.next()? == "(").then_some(())?;
        let (mut args, mut depth) = (Vec::new(), 0);
        loop {
            match tokens.next()? {
                ")" if depth == 0 => break,
                arg => {
                    depth += i32::from(arg == "(") - i32::from(arg == ")");
                    args.push(arg);
                }
            }
        }
        commands.push(Command { name: name.to_lowercase(), args });
    }
    Some(commands)
}
