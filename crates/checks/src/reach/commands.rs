//! Reads the commands of a script one by one.

use super::walker::{Place, Walker, known_path, operands, option_values};
use crate::paths::{is_in, join, name, parent};
use crate::roles::{is_named_like_expectation, language};
use crate::shell::{self, Command, Step, UNKNOWN};
use crate::tools::{self, Tool};

const MAX_DEPTH: usize = 12;
const MAX_COMMANDS: usize = 5000;
const MAX_WORD: usize = 4096;
const KEYWORDS: &str = "if then elif else fi while until do done esac ! { } export local readonly";
const INTERPRETERS: &str = "python node ruby perl php lua tsx ts-node Rscript";

impl Walker<'_> {
    pub fn script(&mut self, text: &str, place: &mut Place) {
        if place.depth > MAX_DEPTH {
            return;
        }
        place.depth += 1;
        let steps = shell::parse(text);
        let mut outer_folders = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            match step {
                Step::EnterSubshell => outer_folders.push(place.folder.clone()),
                Step::LeaveSubshell => place.folder = outer_folders.pop().unwrap_or_default(),
                Step::Command(_) if self.commands_read > MAX_COMMANDS => {
                    self.reach.runs_unknown = true
                }
                Step::Command(command) => {
                    self.commands_read += 1;
                    let only_shows = matches!(steps.get(index + 1), Some(Step::Command(next)) if is_in(&next.words[0], "tee tail head cat") && !next.is_piped);
                    let is_saved = command.writes.iter().any(|file| !file.ends_with("log"));
                    place.is_observed =
                        command.is_captured || command.is_piped && !only_shows || is_saved;
                    place.is_followed = index + 1 < steps.len();
                    self.simple_command(command, place);
                }
            }
        }
        place.depth -= 1;
    }

    fn simple_command(&mut self, command: &Command, place: &mut Place) {
        let mut words = Vec::new();
        for word in &command.words {
            let value = expand(word, place);
            if words.is_empty() && is_in(word, KEYWORDS) {
                continue;
            } else if words.is_empty() && pattern!(r"^\w+=").is_match(word) {
                let (variable, value) = value.split_once('=').unwrap_or_default();
                place.variables.insert(variable.into(), value.into());
            } else if word.starts_with('$') {
                words.extend(value.split_whitespace().map(str::to_owned));
            } else {
                words.push(value);
            }
        }
        for file in &command.writes {
            self.make_file(&expand(file, place), place);
        }
        // What a program is fed belongs to the test, as much as what it should answer.
        if place.is_observed
            && words.first().is_some_and(|program| tools::tool(program, &[]).is_none())
        {
            for file in &command.reads {
                let inputs = self.resolve(&expand(file, place), place);
                self.reach
                    .deciding
                    .extend(inputs.into_iter().filter(|path| language(path).is_none()));
            }
        }
        self.command(&words, place);
    }

    pub fn command(&mut self, words: &[String], place: &mut Place) {
        let Some((first, args)) = words.split_first() else { return };
        let program = match name(first) {
            "gradlew" => "gradle",
            "mvnw" => "mvn",
            "gmake" => "make",
            program if pattern!(r"^(python|pypy)[\d.]*$").is_match(program) => "python",
            program => program,
        };
        self.note_words(program, args, place);
        if first.contains('/') {
            if let Some(folder) = known_path(first, place).filter(|_| !first.starts_with(UNKNOWN)) {
                self.reach.needed_folders.insert(parent(&folder).to_owned());
            }
            let is_wrapper = is_in(program, "gradle mvn rspec rake rails");
            if is_wrapper {
                self.reach.deciding.extend(self.resolve(first, place));
            } else if self.script_file(first, args, None, place) {
                return;
            }
        }
        if let Some(inner) = tools::wrapped(program, args) {
            return self.command(inner, place);
        }
        let tool = tools::tool(program, args);
        match program {
            "for" if args.len() > 2 => {
                _ = place.variables.insert(args[0].clone(), args[2..].join(" "))
            }
            "for" | "case" | "function" => {}
            "cd" | "pushd" => {
                let entered = operands(args, "").first().and_then(|word| self.enter(word, place));
                place.folder = entered.unwrap_or_else(|| place.folder.clone());
            }
            "sh" | "bash" | "dash" | "zsh" | "." | "source" => self.shell(program, args, place),
            "make" | "just" => self.make(program, args, place),
            "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "lerna" | "npm-run-all" | "run-s"
            | "run-p"
                if tool.is_none() =>
            {
                self.package_manager(program, args, place);
            }
            "diff" | "cmp" => self.comparison(args, place),
            "mkdir" => operands(args, "-m").iter().for_each(|word| self.make_folder(word, place)),
            "find" => {
                let inner = args
                    .iter()
                    .position(|arg| arg == "-exec")
                    .map_or(&[][..], |at| &args[at + 1..]);
                self.command(inner, place);
            }
            _ if tool == Some(Tool::TestRunner) => self.test_runner(program, args, place),
            _ if is_in(program, INTERPRETERS) => self.interpreter(program, args, place),
            _ => {
                self.reach.runs_unknown |= tool.is_none();
                self.checks_met += usize::from(
                    tool == Some(Tool::Analyser)
                        && !is_in(program, tools::COMPILERS)
                        && !is_in(program, "cmake cargo go dotnet"),
                );
            }
        }
    }

    /// Notes the tools, files and folders that a command names, whatever it does with them.
    fn note_words(&mut self, program: &str, args: &[String], place: &Place) {
        self.reach.words.insert(program.to_owned());
        if place.is_observed {
            self.observed.insert(program.to_owned());
        }
        for arg in args {
            let value = arg.rsplit('=').next().unwrap_or(arg);
            self.reach.named.extend(self.resolve(value, place));
        }
        let tool = tools::tool(program, args);
        if tool == Some(Tool::Utility) {
            let expected = args.iter().flat_map(|arg| self.resolve(arg, place));
            let expected: Vec<_> = expected
                .filter(|path| program == "cat" && is_named_like_expectation(path))
                .collect();
            return self.reach.deciding.extend(expected);
        }
        self.reach.words.extend(args.iter().cloned());
        let (needs, makes) = match program {
            "cmake" => ("--build --install", "-B"),
            "ctest" => ("--test-dir", "--output-dir"),
            "ninja" | "meson" => ("-C", "--builddir"),
            "javac" => ("--source-path", "-d"),
            _ => ("--test-dir", "--outDir --outdir --out-dir --target-dir"),
        };
        for word in option_values(args, needs) {
            self.enter(word, place);
        }
        let is_creator = is_in(program, "venv virtualenv")
            || is_in(program, "meson uv") && args.first().is_some_and(|it| is_in(it, "setup venv"));
        let created = operands(args, "").last().copied().filter(|_| is_creator);
        for word in option_values(args, makes)
            .into_iter()
            .chain(created)
            .chain(tools::default_output(program).iter().copied())
        {
            self.make_folder(word, place);
        }
        for word in option_values(args, "-o") {
            self.make_file(word, place);
        }
        if tool.is_some() {
            let options =
                "--config --config-file --rcfile --settings --require --import --setupFiles";
            for word in option_values(args, options).into_iter().chain(
                option_values(args, "-c")
                    .into_iter()
                    .filter(|_| is_in(program, "pytest jest vitest eslint")),
            ) {
                let files = self.resolve(word, place).into_iter();
                self.reach
                    .deciding
                    .extend(files.filter(|path| {
                        !is_in(name(path), "pyproject.toml setup.cfg package.json")
                    }));
            }
        }
    }

    fn shell(&mut self, program: &str, args: &[String], place: &mut Place) {
        let has_flag = |flag| {
            args.iter()
                .take_while(|arg| arg.starts_with('-'))
                .any(|arg| !arg.starts_with("--") && arg.contains(flag))
        };
        let Some(at) = args.iter().position(|arg| !arg.starts_with('-') && arg != "pipefail")
        else {
            return;
        };
        if has_flag('c') {
            self.script(&args[at], &mut place.clone());
        } else if !has_flag('n') {
            if let Some(folder) = known_path(&args[at], place) {
                self.reach.needed_folders.insert(parent(&folder).to_owned());
            }
            self.script_file(&args[at], &args[at + 1..], Some(program), place);
        }
    }

    fn interpreter(&mut self, program: &str, args: &[String], place: &mut Place) {
        let options = "-W -X -r -I --require --import --loader";
        let operand = operands(args, options).first().copied().unwrap_or_default();
        let at = args.iter().position(|arg| arg == operand).unwrap_or_default();
        for word in option_values(&args[..at], "--require --import -r") {
            self.reach.deciding.extend(self.resolve(word, place));
        }
        match at.checked_sub(1).map(|before| args[before].as_str()) {
            Some("-m") if program == "python" => {
                let module = operand.replace('.', "/");
                let is_tool = tools::tool(operand, &[]).is_some_and(|tool| tool != Tool::Utility)
                    || is_in(operand, "coverage venv pip");
                if is_tool {
                    let shadows = [format!("{module}.py"), module];
                    self.reach
                        .shadowing
                        .extend(shadows.iter().filter_map(|path| join(&place.folder, path)));
                    self.command(&args[at..], place);
                } else if !self.script_file(
                    &format!("{module}.py"),
                    &args[at + 1..],
                    Some(program),
                    place,
                ) {
                    self.reach.runs_unknown = true;
                }
            }
            Some("-c" | "-e") => self.mention(operand),
            Some("--run") => self.package_manager("npm", &["run".into(), operand.into()], place),
            _ => {
                self.reach.runs_unknown |= !self.script_file(
                    operand,
                    args.get(at + 1..).unwrap_or_default(),
                    Some(program),
                    place,
                )
            }
        }
    }

    fn test_runner(&mut self, program: &str, args: &[String], place: &Place) {
        self.checks_met += 1;
        if is_in(program, "tox nox rake") {
            let configs =
                ["tox.ini", "noxfile.py", "Rakefile"].map(|file| join(&place.folder, file));
            for text in configs
                .iter()
                .flatten()
                .filter_map(|path| self.person.text(path))
                .collect::<Vec<_>>()
            {
                self.mention(&text);
            }
        }
        let not_selecting = "--cov --ignore --deselect --skip --tb --reporter --features --junitxml --format --test-dir -c -m -n -o -p -C -W";
        let mut words = operands(args, not_selecting);
        // A bare word after any other long option is more likely its value than a test's name.
        let may_precede_name =
            "-- --test --lib --workspace --all --release --quiet --verbose --offline --locked";
        let is_value = |word: &str| {
            args.windows(2).any(|pair| {
                pair[1] == word
                    && pair[0].starts_with("--")
                    && !pair[0].contains('=')
                    && !is_in(&pair[0], may_precede_name)
            })
        };
        words.retain(|word| word.contains(['/', '.']) || !is_value(word));
        words.extend(option_values(
            args,
            "-Dtest= -run= --filter --tests --test-name-pattern --grep",
        ));
        words.retain(|word| {
            program == "pytest"
                || !is_in(word, "test t run nextest discover verify check clean build")
        });
        for word in &words {
            for path in self.resolve(word.split("::").next().unwrap_or(word), place) {
                let is_document = program == "doctest" && language(&path).is_none();
                if is_document
                    || self
                        .person
                        .text(&path)
                        .is_some_and(|text| self.asserts_on_other_files(&path, &text))
                {
                    self.reach.deciding.insert(path);
                }
            }
        }
        self.reach
            .selections
            .push((place.folder.clone(), words.into_iter().map(str::to_owned).collect()));
    }

    /// Of the two sides of a `diff`, the one that the check doesn't write is what it expects.
    fn comparison(&mut self, args: &[String], place: &Place) {
        self.checks_met += 1;
        let sides = operands(args, "").into_iter().map(|word| self.resolve(word, place));
        let mut sides: Vec<_> =
            sides.filter(|paths| paths.iter().any(|path| !self.written.contains(path))).collect();
        let named =
            sides.iter().position(|paths| paths.iter().any(|path| is_named_like_expectation(path)));
        let expected = named.map(|index| sides.remove(index)).or_else(|| sides.pop());
        self.reach.deciding.extend(expected.into_iter().flatten());
    }
}

fn expand(word: &str, place: &Place) -> String {
    let value = |found: &regex::Captures| {
        let variable = found.get(1).or(found.get(3)).map_or("", |it| it.as_str());
        let modifier = found.get(2).map_or("", |it| it.as_str());
        let value = place.variables.get(variable).filter(|value| value.len() < MAX_WORD);
        match (value, modifier.strip_prefix(":-"), modifier.strip_prefix('%')) {
            (Some(value), _, Some(suffix)) => {
                value.strip_suffix(suffix).map_or(UNKNOWN.into(), str::to_owned)
            }
            (Some(value), _, _) => value.clone(),
            (None, Some(fallback), _) => fallback.to_owned(),
            (None, ..) if variable == "PWD" => ".".into(),
            (None, ..) => UNKNOWN.into(),
        }
    };
    pattern!(r"\$\{(\w+)([^}]*)\}|\$(\w+|[@*])").replace_all(word, value).into_owned()
}
