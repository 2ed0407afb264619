//! Compares the reader with bash itself, on generated lines that only start recording stubs.

mod generate;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use generate::{Generator, STUBS, TOOLS};

use crate::paths::{EmptyDisk, Resolver};
use crate::run::RunInfo;
use crate::step::{Step, StepKind};
use crate::words::UNKNOWN;

/// Ends each word of a call, in a stub's record and in the texts that are compared.
const END: &str = "\u{1f}";

/// A scratch folder whose `bin` is the whole `PATH`.
struct Scratch {
    folder: tempfile::TempDir,
    run: RunInfo,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [bin, calls, work] = ["bin", "calls", "work"].map(|name| folder.path().join(name));
        [&bin, &calls, &work].into_iter().for_each(|path| fs::create_dir(path).unwrap());
        let record = format!(
            "#!/bin/sh\nprintf '%s\\037' \"${{0##*/}}\" \"$@\" > '{}'/$$\n",
            calls.display()
        );
        for stub in STUBS {
            fs::write(bin.join(stub), &record).unwrap();
            fs::set_permissions(bin.join(stub), fs::Permissions::from_mode(0o755)).unwrap();
        }
        for tool in TOOLS {
            let path = std::env::var_os("PATH").unwrap();
            let real = std::env::split_paths(&path)
                .map(|folder| folder.join(tool))
                .find(|file| file.exists());
            symlink(real.unwrap_or_else(|| panic!("{tool} is not on PATH")), bin.join(tool))
                .unwrap();
        }
        let mut run = RunInfo { workdir: work.clone(), home: work, ..RunInfo::default() };
        run.env.set("y", "inherited");
        Self { folder, run }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Returns the calls that the stubs got from bash.
    fn bash(&self, line: &str) -> Vec<String> {
        // The pipe of its output stays open until all that the line started has ended.
        Command::new(self.path("bin/bash"))
            .args(["--norc", "-c", line])
            .env_clear()
            .envs([
                ("PATH", self.path("bin")),
                ("HOME", self.path("work")),
                ("y", "inherited".into()),
            ])
            .current_dir(self.path("work"))
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let take =
            |file: &Path| (fs::read_to_string(file).unwrap(), fs::remove_file(file).unwrap()).0;
        fs::read_dir(self.path("calls"))
            .unwrap()
            .map(|entry| take(&entry.unwrap().path()))
            .collect()
    }

    fn read(&self, line: &str) -> Vec<Step> {
        super::analyse(line, &self.run.workdir, &self.run, &mut Resolver::new(&EmptyDisk))
    }
}

fn call_of(step: &Step) -> String {
    step.words.iter().map(|word| format!("{word}{END}")).collect()
}

/// The reader may lose an empty argument next to a word break, which names no file and no verb.
fn without_empty_words(call: &str) -> String {
    call.split(END).filter(|word| !word.is_empty()).map(|word| format!("{word}{END}")).collect()
}

/// Whether a call is what was read, where unknown text stands for any number of words.
fn fits(call: &str, read: &str) -> bool {
    let mut rest = call;
    read.contains(UNKNOWN)
        && read.split(UNKNOWN).enumerate().all(|(index, known)| {
            let known = known.trim_matches('\u{1f}');
            let found = rest.find(known).filter(|at| index > 0 || *at == 0);
            found.map(|at| rest = &rest[at + known.len()..]).is_some()
        })
}

fn cases(usual: u64) -> u64 {
    std::env::var("BATON_BASH_CASES").map_or(usual, |cases| cases.parse().unwrap())
}

#[test]
fn a_command_without_variables_is_read_exactly_as_bash_reads_it() {
    let scratch = Scratch::new();
    let mut wrong = Vec::new();
    for seed in 0..cases(100) {
        let line = Generator::new(seed).literal_command();
        let read: Vec<_> = scratch.read(&line).iter().map(call_of).collect();
        let ran = scratch.bash(&line);
        if read != ran {
            wrong.push(format!("{line}\n  bash: {ran:?}\n  read: {read:?}"));
        }
    }
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn the_reader_sees_each_call_that_bash_makes_or_says_that_it_cannot() {
    let scratch = Scratch::new();
    let (mut calls, mut exact, mut missed) = (0, 0, Vec::new());
    for seed in 0..cases(300) {
        let line = Generator::new(seed).line();
        let steps = scratch.read(&line);
        let declines = steps.iter().any(|step| matches!(step.kind, StepKind::Unreadable(_)));
        let programs = steps.iter().filter(|step| step.kind == StepKind::Program);
        let read: Vec<_> = programs.map(|step| without_empty_words(&call_of(step))).collect();
        for call in scratch.bash(&line).iter().map(|call| without_empty_words(call)) {
            calls += 1;
            if read.contains(&call) {
                exact += 1;
            } else if !declines && !read.iter().any(|read| fits(&call, read)) {
                missed.push(format!("{line}\n  missed: {call:?}"));
            }
        }
    }
    println!("of {calls} calls, {exact} were read exactly and {} were missed", missed.len());
    missed.sort_by_key(String::len);
    assert!(missed.is_empty(), "{}", missed[..missed.len().min(12)].join("\n"));
    // Declining every line would miss nothing.
    assert!(calls >= cases(300) && exact * 2 >= calls);
}
