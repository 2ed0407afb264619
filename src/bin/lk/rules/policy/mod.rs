//! `lk policy`: judges an example call with the same gate that a run would have.

mod explain;
mod query;
mod test;

use std::path::PathBuf;

use baton_config::Home;
use baton_core::failure::Failure;
use baton_workspace::Workspace;

use query::Query;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show a call's level, and the rules that lead to it
    Explain(Query),
    /// Exit 1 unless a call has the expected level
    Test(test::Args),
}

pub fn run(
    command: Command,
    home: &Home,
    workspace: &Workspace,
    cwd: PathBuf,
) -> Result<(), Failure> {
    let judge = |query: &Query| query.judge(home, workspace, cwd);
    match command {
        Command::Explain(query) => explain::print(&judge(&query)?, query.json),
        Command::Test(args) => test::run(&judge(&args.query)?, &args),
    }
}
