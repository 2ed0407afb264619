//! The agent socket: all that a run's processes can ask of its keeper.
//!
//! It has no approve, trust, finish or hand-back. Those are on the control socket, which the
//! sandbox hides.

use std::io::{self, BufReader};
use std::path::PathBuf;

use baton_core::failure::Failure;
use baton_core::run::wire::RunTool;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::channel;

/// Tells a process that it is inside a run, and where that run's keeper listens.
pub const SOCKET_VARIABLE: &str = "BATON_AGENT_SOCKET";

/// Each connection carries one request, and gets one `Result<_, Failure>`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// A hook's input, as the engine wrote it. The answer is what the hook prints.
    Hook(String),
    /// The status line's input. The answer is the line.
    Status(String),
    /// The answer is the tool's result.
    Tool(RunTool),
    Tasks(Box<baton_tasks::Request>),
}

/// The way to the keeper of the run that this process is inside.
pub struct AgentClient {
    socket: PathBuf,
}

impl AgentClient {
    /// `None` outside a run.
    pub fn find() -> Option<Self> {
        std::env::var_os(SOCKET_VARIABLE).map(|socket| Self { socket: socket.into() })
    }

    /// Waits for as long as the keeper holds the request.
    pub fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        let exchange = || {
            let stream = baton_platform::socket::connect(&self.socket)?;
            channel::send(&stream, request)?;
            channel::receive(&mut BufReader::new(stream))?
                .ok_or(io::ErrorKind::UnexpectedEof.into())
        };
        exchange().unwrap_or_else(|error: io::Error| {
            if error.kind() == io::ErrorKind::PermissionDenied {
                return Err(Failure::caused("this command may not reach its run's keeper", &error).hint(
                    baton_engine::of_this_run().hints().socket_blocked,
                ));
            }
            let run = self.socket.ancestors().nth(2).and_then(|folder| folder.file_name());
            let run = run.unwrap_or_default().display();
            Err(Failure::caused(format!("the keeper of {run} does not answer"), &error).hint(format!(
                "the person can bring it back with `lk resume {run}`, or `lk show {run}` in a take-over"
            )))
        })
    }
}
