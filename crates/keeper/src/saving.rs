//! Saving a working copy's files, in a process of its own.
//!
//! That takes a dozen git commands while the person waits, and building a sandbox takes several
//! times as long as most of them. So `lk` runs them all within one.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use baton_core::content::ContentId;
use baton_core::failure::{Context, Failure};
use baton_core::project::Project;
use baton_workspace::{Checkpoint, CheckpointRequest, Direct, Runner, Workspace};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::channel;
use crate::os::{privilege, spawn};

/// The hidden verb of `lk` that does one job.
pub const VERB: &str = "__save";

#[derive(Serialize, Deserialize)]
enum Job {
    Checkpoint(CheckpointRequest),
    Snapshot,
}

/// A working copy in git, and the way into the sandbox.
pub(crate) struct Saver {
    pub project: Project,
    pub top: PathBuf,
    pub runner: Box<dyn Runner>,
}

impl Saver {
    /// [`Workspace::checkpoint`], with the subject of its commit.
    pub fn checkpoint(&self, request: CheckpointRequest) -> Result<(Checkpoint, String), Failure> {
        self.ask(&Job::Checkpoint(request))
    }

    /// [`Workspace::snapshot`], of all files.
    pub fn snapshot(&self) -> Result<ContentId, Failure> {
        self.ask(&Job::Snapshot)
    }

    fn ask<T: DeserializeOwned>(&self, job: &Job) -> Result<T, Failure> {
        let failed = format!("could not save the files of {}", self.top.display());
        // This very program, even after an upgrade has replaced its file.
        let mut command = self.runner.command("/proc/self/exe");
        command.arg(VERB).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // The next keeper must not find it still at work.
        spawn::die_with_parent(&mut command);
        let mut child = command.spawn().context(&failed)?;
        // One that reads nothing gives the reason when it exits.
        let _ = child.stdin.take().map(|to| channel::send(to, &(&self.project, &self.top, job)));
        let output = child.wait_with_output().context(&failed)?;
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| {
            Err(Failure { causes: vec![spawn::complaint(&output, 500)], ..Failure::new(failed) })
        })
    }
}

/// Does the job on standard input, and writes its result to standard output.
pub fn serve() -> io::Result<()> {
    // A repository's filters run beside this process, and must not answer in its place.
    privilege::keep_private()?;
    let (project, top, job) = serde_json::from_reader(io::stdin().lock())?;
    let workspace = Workspace::at(project, top, Arc::new(Direct));
    match job {
        Job::Checkpoint(request) => answer(workspace.checkpoint(&request).and_then(|made| {
            let subject = workspace.subject(&made.commit)?;
            Ok((made, subject))
        })),
        Job::Snapshot => answer(workspace.snapshot(&[])),
    }
}

fn answer(result: baton_workspace::Result<impl Serialize>) -> io::Result<()> {
    channel::send(io::stdout(), &result.map_err(Failure::from))
}
