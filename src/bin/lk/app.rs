//! `lk app`

use std::process::{ExitCode, Stdio};

use baton::output;
use baton_app::Access;
use baton_config::Home;
use baton_core::failure::Failure;
use baton_triggers::daemon;

use crate::console;

/// Open the web app: the inbox, runs and Tasks of all your projects
///
/// Starts the daemon if it is not running. The app listens on 127.0.0.1 only.
#[derive(clap::Args)]
pub struct Args {
    /// Print the address instead. Whoever has it can decide for you
    #[arg(long)]
    print_url: bool,
}

pub fn run(Args { print_url }: Args) -> Result<ExitCode, Failure> {
    if let Err(failure) = console::open()?.remember_project() {
        output::warn(&format!("the app will not list this project: {failure}"));
    }
    let home = Home::locate()?;
    daemon::ensure(&home, &baton::here::environment())?;
    if let Some(failure) = daemon::status(&home)?.and_then(|status| status.app_failure) {
        return Err(failure.hint("`lk daemon stop`, then `lk app`, tries again"));
    }
    let access = Access::read(&home)?;
    if print_url {
        output::line(access.url());
        return Ok(ExitCode::SUCCESS);
    }
    let by_hand = "`lk app --print-url` gives an address to paste into a browser";
    let mut open = baton_platform::desktop::browser(&access.write_redirect_page(&home)?);
    let failed = format!("could not run {}", open.get_program().display());
    open.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    baton_platform::spawn_detached(&mut open)
        .map_err(|error| Failure::caused(failed, &error).hint(by_hand))?;
    output::progress(format_args!("Opening the app. If no page appears, {by_hand}."));
    Ok(ExitCode::SUCCESS)
}
