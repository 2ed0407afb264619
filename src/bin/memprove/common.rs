//! The options that the Task commands share, and printing an answer.

use std::process::ExitCode;

use baton::output;
use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_core::task::SessionRef;
use baton_tasks::{Data, Operation, Request, Response};

use crate::caller::{self, Invocation};
use crate::send::send;

#[derive(clap::Args)]
pub struct Common {
    /// The Task [default: MEMPROVE_TASK, else yours, else this worktree's only open one]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub task: Option<TaskNumber>,
    /// Your name [default: MEMPROVE_AGENT_NAME]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    agent_name: Option<String>,
    /// Your Session, where a subagent and its parent share a client
    #[arg(long, value_name = "K|ID", help_heading = HEADING)]
    session: Option<SessionRef>,
    /// Print the result as JSON
    #[arg(long, help_heading = HEADING)]
    pub json: bool,
}

const HEADING: &str = "Common options";

impl Common {
    pub fn request(&self, operation: Operation) -> Result<Request, Failure> {
        let mut request = caller::request(Invocation::Shell, self.task, operation)?;
        request.caller.declared_name.clone_from(&self.agent_name);
        request.caller.session = self.session;
        Ok(request)
    }

    pub fn ask(&self, operation: Operation) -> Result<Response, Failure> {
        send(self.request(operation)?)
    }

    /// Asks, and prints the answer.
    pub fn run(&self, operation: Operation) -> Result<ExitCode, Failure> {
        self.print(&self.ask(operation)?)
    }

    pub fn print(&self, response: &Response) -> Result<ExitCode, Failure> {
        match &response.data {
            _ if !self.json => output::line(&response.text),
            Data::Begun(data) => output::json(data)?,
            Data::Recorded(data) => output::json(data)?,
            Data::Stated(data) => output::json(data)?,
            Data::Ended(data) => output::json(data)?,
            Data::Task(data) => output::json(data)?,
            Data::Pack(data) => output::json(data)?,
            Data::Evidence(data) => output::json(data)?,
            Data::Tasks(data) => output::json(data)?,
            Data::Verified(data) => output::json(data)?,
            Data::Imported(data) => output::json(data)?,
            Data::None | Data::Prepared { .. } | Data::KnownHashes(_) | Data::Exported { .. } => {
                output::json(&response.text)?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
