//! `lk policy`: judges an example call with the same gate that a run would have.

mod explain;
mod query;
mod test;

use std::path::PathBuf;
use std::process::ExitCode;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_workspace::Workspace;

use query::Query;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show a call's level, and the rules that lead to it
    Explain(Query),
    /// Exit 1 unless a call has the expected level, or else with a code for its level
    ///
    /// Without `--expect`: 0 for auto-approve, 1 for notify, 2 for ask-first, 3 for deny, and 4 if
    /// the call can't be judged.
    Test(test::Args),
}

pub fn run(
    command: Command,
    home: &Home,
    workspace: &Workspace,
    cwd: PathBuf,
) -> Result<ExitCode, Failure> {
    let judge = |query: &Query| query.judge(home, workspace, cwd);
    match command {
        Command::Explain(query) => {
            explain::print(&judge(&query)?, query.json).map(|()| ExitCode::SUCCESS)
        }
        Command::Test(args) => test::run(judge(&args.query), &args),
    }
}
