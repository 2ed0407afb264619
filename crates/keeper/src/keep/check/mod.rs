//! The jobs that run the check of `--until`: in the workdir, and on a fresh copy of a commit.
//!
//! All of it runs in the sandbox, since the agent may have written the check.

mod command;
mod commit;
mod confirm;
mod copy;
mod dependencies;
mod edited_dependency;
mod edited_program;
mod redirect;
mod versions;
mod workdir;

use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::run::machine::CheckResult;
use baton_core::run::{CheckStep, Run};
use baton_process::Limit;

use self::command::CheckJob;
pub use self::commit::check as check_commit;
pub use self::copy::remove_all as remove_copies;
pub use self::dependencies::dependency_folders;
pub use self::redirect::warning as checkout_warning;
pub use self::versions::{affects_setup, deciding_files};
use super::settings::Settings;

pub fn run(
    step: CheckStep,
    settings: &Arc<Settings>,
    run: &Run,
    limit: &Limit,
) -> Result<CheckResult, Failure> {
    let goal = run.goal.as_ref().ok_or_else(|| Failure::new("the run has no check"))?;
    settings.ensure_workdir(run, limit)?;
    let job = CheckJob { settings, run, goal, limit, workdir: settings.workspace(limit)? };
    Ok(match step {
        CheckStep::Workdir => CheckResult::Checked(workdir::check(&job)?),
        CheckStep::Confirm => CheckResult::Confirmed(confirm::confirm(&job)?),
        CheckStep::Baseline => CheckResult::Baseline(confirm::baseline(&job)?),
    })
}
