//! `memprove pack` and `memprove resume`

use std::process::ExitCode;

use baton_core::failure::Failure;
use baton_core::ids::SessionId;
use baton_core::task::NumberRanges;
use baton_core::task::pack::{DEFAULT_BUDGET, Selection};
use baton_tasks::{Data, Operation, PackQuery, Response};

use crate::common::Common;
use crate::send::send;

#[derive(clap::Args)]
pub struct Args {
    /// The Pack's most characters. The next action and the open Sessions are shown whatever it is
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    /// Only the statements that hold all of these words, in full
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    query: Option<String>,
    /// Only these statements, in full, also if they no longer stand
    #[arg(long, value_name = "3,5-7")]
    claims: Option<NumberRanges>,
    /// The Session that dispatched you [default: MEMPROVE_PARENT_SESSION]
    #[arg(long, value_name = "ID")]
    parent_session: Option<SessionId>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct ResumeArgs {
    /// Print the Pack, which is also what happens without this
    #[arg(long)]
    pack: bool,
    #[command(flatten)]
    args: Args,
}

impl Args {
    fn ask(&self) -> Result<Response, Failure> {
        let selection = Selection { query: self.query.clone(), claims: self.claims.clone() };
        let query = PackQuery { budget: Some(self.budget), selection, with_data: self.common.json };
        let mut request = self.common.request(Operation::Pack(query))?;
        request.caller.given.parent = self.parent_session.or(request.caller.given.parent);
        send(request)
    }
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    args.common.print(&args.ask()?)
}

pub fn resume(ResumeArgs { args, .. }: ResumeArgs) -> Result<ExitCode, Failure> {
    let mut response = args.ask()?;
    if let Data::Pack(view) = &response.data {
        response.text.clone_from(&view.pack);
    }
    args.common.print(&response)
}
