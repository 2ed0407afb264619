//! Saving a working copy's files, within one sandbox.
//!
//! That takes a dozen git commands while the person waits, and building a sandbox takes several
//! times as long as most of them. So `lk` runs them all within one.

use std::io::{self, BufReader, Seek};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use baton_core::content::ContentId;
use baton_core::failure::{Context, Failure, Hinted};
use baton_core::project::Project;
use baton_core::text;
use baton_platform::{sandbox, spawn};
use baton_process::Limit;
use baton_workspace::{Checkpoint, CheckpointRequest, Direct, Runner, Workspace};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::channel;

/// The hidden verb of `lk` that does one request.
pub const VERB: &str = "__save";

#[derive(Serialize, Deserialize)]
enum Request {
    Checkpoint(CheckpointRequest),
    Fingerprint,
}

/// A working copy in git, and the way into the sandbox.
pub(crate) struct Saver {
    pub project: Project,
    pub top: PathBuf,
    pub runner: Arc<dyn Runner>,
    pub is_sandboxed: bool,
    pub limit: Limit,
}

impl Saver {
    /// [`Workspace::checkpoint`], with the subject of its commit.
    pub fn checkpoint(&self, request: CheckpointRequest) -> Result<(Checkpoint, String), Failure> {
        match self.unsandboxed() {
            Some(workspace) => checkpoint(&workspace, &request),
            None => self.ask(&Request::Checkpoint(request)),
        }
    }

    /// [`Workspace::fingerprint`].
    pub fn fingerprint(&self) -> Result<ContentId, Failure> {
        match self.unsandboxed() {
            Some(workspace) => Ok(workspace.fingerprint()?),
            None => self.ask(&Request::Fingerprint),
        }
    }

    fn unsandboxed(&self) -> Option<Workspace> {
        let workspace = Workspace::at(self.project.clone(), self.top.clone(), self.runner.clone());
        (!self.is_sandboxed).then(|| workspace.with_limit(self.limit.clone()))
    }

    fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        let failed = format!("could not save the files of {}", self.top.display());
        // A process that is stopped can't remove its temporary index.
        let scratch = baton_workspace::temp_folder("baton-save-").context(&failed)?;
        let mut stderr = tempfile::tempfile().context(&failed)?;
        let mut command = self.runner.command(sandbox::OWN_PROGRAM);
        command
            .arg(VERB)
            .env("TMPDIR", scratch.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        command.stderr(stderr.try_clone().context(&failed)?);
        // The next keeper must not find it still at work.
        spawn::die_with_parent(&mut command);
        let (finished, answer) = baton_process::run(command, &self.limit, |child| {
            // One that reads nothing gives the reason when it exits.
            let _ = child
                .stdin
                .take()
                .map(|to| channel::send(to, &(&self.project, &self.top, request)));
            child.stdout.take().and_then(|from| serde_json::from_reader(BufReader::new(from)).ok())
        })
        .context(&failed)?;
        answer.unwrap_or_else(|| {
            if let Some(stopped) = finished.stopped {
                return Err(Failure { kind: stopped.kind(), ..Failure::caused(failed, &stopped) });
            }
            let said =
                stderr.rewind().and_then(|()| io::read_to_string(stderr)).unwrap_or_default();
            let causes = vec![text::gist(&format!("{} {said}", finished.status), 500)];
            Err(Failure { causes, ..Failure::new(failed) })
        })
    }
}

fn checkpoint(
    workspace: &Workspace,
    request: &CheckpointRequest,
) -> Result<(Checkpoint, String), Failure> {
    let made = workspace.checkpoint(request)?;
    let subject = workspace.subject(&made.commit)?;
    Ok((made, subject))
}

/// Serves the request on standard input, and writes its result to standard output.
pub fn serve() -> io::Result<()> {
    // A repository's filters run beside this process, and must not answer in its place.
    sandbox::keep_private()?;
    let (project, top, request) = serde_json::from_reader(io::stdin().lock())?;
    let workspace = Workspace::at(project, top, Arc::new(Direct));
    match request {
        Request::Checkpoint(request) => {
            channel::send(io::stdout(), &checkpoint(&workspace, &request))
        }
        Request::Fingerprint => {
            channel::send(io::stdout(), &workspace.fingerprint().map_err(Failure::from))
        }
    }
}
