//! What following a command line has found so far, and where its words lead.

use std::collections::{BTreeMap, BTreeSet};

use crate::glob;
use crate::make::Usage;
use crate::paths::{join, parent};
use crate::shell::UNKNOWN;
use crate::tree::Files;

/// All that a command line reaches.
#[derive(Default)]
pub struct Reach {
    /// Files that decide the result as a whole: scripts, plug-ins and what is compared with.
    pub deciding: BTreeSet<String>,
    /// Paths where a new file would take the place of something that the check runs.
    pub shadowing: BTreeSet<String>,
    /// Every file and folder that a command names.
    pub named: BTreeSet<String>,
    /// The scripts that run, for each `package.json`.
    pub package_scripts: BTreeMap<String, BTreeSet<String>>,
    pub makefiles: BTreeMap<String, Usage>,
    /// The programs' names, and other words that may name a tool.
    pub words: BTreeSet<String>,
    /// For each command that starts a test runner, its folder and the words that may select tests.
    pub selections: Vec<(String, Vec<String>)>,
    /// Whether it starts a program that can't be followed, and which may run any test.
    pub runs_unknown: bool,
    /// Whether it runs a script or target that only the run has.
    pub runs_new_script: bool,
    pub needed_folders: BTreeSet<String>,
    pub made_folders: BTreeSet<String>,
}

impl Reach {
    pub fn may_run_tests(&self) -> bool {
        self.runs_unknown || self.runs_new_script || !self.selections.is_empty()
    }

    /// Whether it runs one of these tools, which are written with spaces between them.
    pub fn uses(&self, tools: &str) -> bool {
        tools.split(' ').any(|tool| self.words.contains(tool))
    }
}

/// Where a command stands.
#[derive(Clone, Default)]
pub struct Place {
    pub folder: String,
    /// The script that holds the command, or nothing for the check's own line.
    pub script: String,
    pub variables: BTreeMap<String, String>,
    /// Whether something looks at the command's output, which makes the command the check's subject.
    pub is_observed: bool,
    /// Whether another command follows in the same script.
    pub is_followed: bool,
    pub depth: usize,
}

pub struct Walker<'a> {
    pub person: &'a Files<'a>,
    pub run: &'a Files<'a>,
    pub reach: Reach,
    /// Scripts that decide the check unless they turn out to be its subject, with their functions.
    pub undecided: BTreeMap<String, Vec<String>>,
    /// The scripts and functions whose output is looked at.
    pub observed: BTreeSet<String>,
    pub written: BTreeSet<String>,
    /// How many test runners, linters and comparisons have been met.
    pub checks_met: usize,
    /// How many commands have been read. There is a limit, so that scripts which call each other end.
    pub commands_read: usize,
}

impl<'a> Walker<'a> {
    pub fn new(person: &'a Files<'a>, run: &'a Files<'a>) -> Self {
        let (reach, undecided, observed, written) = Default::default();
        Self { person, run, reach, undecided, observed, written, checks_met: 0, commands_read: 0 }
    }

    /// The person's files and folders that a word may name.
    pub fn resolve(&self, word: &str, place: &Place) -> Vec<String> {
        // An unknown start is most often the script's own folder, or the root.
        let word =
            word.strip_prefix(UNKNOWN).and_then(|rest| rest.strip_prefix('/')).unwrap_or(word);
        if word.chars().all(|c| c == UNKNOWN || c == '*') {
            return Vec::new();
        }
        let in_folder = |folder: &str| {
            let path = join(folder, word)?;
            if !path.contains(['*', '?', UNKNOWN]) {
                return self.person.has_file_or_folder(&path).then(|| vec![path]);
            }
            let anywhere = if word.starts_with(UNKNOWN) { "**/" } else { "" };
            let path = pattern!("[\u{1}]+").replace_all(&path, "*");
            let glob = glob::exact(&format!("{anywhere}{path}")).ok()?;
            let found: Vec<_> =
                self.person.paths().filter(|path| glob.is_match(path)).map(str::to_owned).collect();
            (!found.is_empty()).then_some(found)
        };
        [&place.folder, parent(&place.script), ""]
            .into_iter()
            .find_map(in_folder)
            .unwrap_or_default()
    }

    /// Notes that a folder has to be there, and returns its path.
    pub fn enter(&mut self, word: &str, place: &Place) -> Option<String> {
        if let Some(rest) = word.strip_prefix(UNKNOWN) {
            let beside_script = join(parent(&place.script), rest.trim_start_matches('/'))?;
            return self.person.has_file_or_folder(&beside_script).then_some(beside_script);
        }
        let folder = known_path(word, place)?;
        self.reach.needed_folders.insert(folder.clone());
        Some(folder)
    }

    pub fn make_folder(&mut self, word: &str, place: &Place) {
        self.reach.made_folders.extend(known_path(word, place));
    }

    pub fn make_file(&mut self, word: &str, place: &Place) {
        if let Some(path) = known_path(word, place) {
            self.reach.made_folders.insert(parent(&path).to_owned());
            self.written.insert(path);
        }
    }

    /// Notes the words of a file that can't be followed, since any of them may be a tool that it runs.
    pub fn mention(&mut self, text: &str) {
        self.reach.runs_unknown = true;
        self.reach
            .words
            .extend(pattern!(r"[\w-]+").find_iter(text).map(|word| word.as_str().to_owned()));
    }
}

pub fn known_path(word: &str, place: &Place) -> Option<String> {
    join(&place.folder, word).filter(|path| !path.contains([UNKNOWN, '*', '%']))
}

/// The values of these options, whether written `-C x` or `--directory=x`.
pub fn option_values<'a>(args: &'a [String], options: &str) -> Vec<&'a str> {
    let value = |(index, arg): (usize, &'a String)| {
        options.split(' ').find_map(|option| match arg.strip_prefix(option)? {
            "" => args.get(index + 1).map(String::as_str),
            rest if option.starts_with("--") => rest.strip_prefix('='),
            rest => Some(rest),
        })
    };
    args.iter().enumerate().filter_map(value).collect()
}

/// The arguments that are neither options nor the values of `options`.
pub fn operands<'a>(args: &'a [String], options: &str) -> Vec<&'a str> {
    let is_value =
        |index: usize| index > 0 && options.split(' ').any(|option| option == args[index - 1]);
    let is_operand = |index: &usize| !args[*index].starts_with('-') && !is_value(*index);
    (0..args.len()).filter(is_operand).map(|index| args[index].as_str()).collect()
}
