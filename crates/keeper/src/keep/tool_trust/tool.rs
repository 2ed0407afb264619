//! Asking one of the person's tools a short question.

use std::ffi::OsStr;
use std::io::{self, Seek};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use baton_process::Limit;
use baton_workspace::Runner;

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Tool<'a> {
    pub program: String,
    pub runner: &'a dyn Runner,
    pub limit: &'a Limit,
}

impl Tool<'_> {
    /// What it prints in `folder`. `None` if it fails.
    pub fn run(&self, folder: &Path, args: &[&OsStr], env: &[(&str, &OsStr)]) -> Option<String> {
        let (folder, mut output) = (folder.canonicalize().ok()?, tempfile::tempfile().ok()?);
        let mut command = self.runner.command(&self.program);
        command.args(args).current_dir(&folder).env("PWD", &folder).envs(env.iter().copied());
        command.stdin(Stdio::null()).stdout(output.try_clone().ok()?).stderr(Stdio::null());
        let (finished, ()) =
            baton_process::run(command, &self.limit.at_most(TIMEOUT), |_| ()).ok()?;
        output.rewind().ok().filter(|()| finished.status.success())?;
        io::read_to_string(output).ok()
    }
}
