//! The project and the program that a set-up command is about.

use baton::here::{cwd, environment};
use baton::output;
use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::text::one_line;
use baton_engine::setup::{Changed, Program, SetupTarget};
use baton_workspace::Workspace;

pub fn program() -> Result<Program, Failure> {
    let path = baton_platform::program::path();
    Program::new(path.context("could not find memprove's own path")?)
}

pub fn locate() -> Result<SetupTarget, Failure> {
    let workspace = Workspace::containing(&cwd()?)?;
    let home = Home::locate()?;
    Ok(SetupTarget {
        project: workspace.project().clone(),
        top: workspace.top().to_owned(),
        user_home: home.user,
        state: home.state,
        program: program()?,
        env: environment(),
        dry_run: false,
    })
}

pub fn list(target: &SetupTarget, changed: &[Changed]) {
    for Changed { path, part } in changed {
        output::line(format_args!("  {}: {part}", one_line(&target.show(path))));
    }
}
