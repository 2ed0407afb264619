//! The programs that show a notice, open the browser and keep the machine awake.

use std::path::Path;
use std::process::Command;

use baton_core::launch::Environment;

use crate::Platform;
use crate::program::find_on_path;

/// The texts are its arguments, so that nothing in them is read as AppleScript.
const NOTICE_SCRIPT: [&str; 3] =
    ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

/// Shows a notice with exactly these texts. `None` where there is no program for that.
pub fn notice(title: &str, body: &str, env: &Environment) -> Option<Command> {
    let mut command;
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => {
            // The body is markup, after backslash escapes.
            let body = body.replace('\\', r"\\").replace('&', "&amp;").replace('<', "&lt;");
            command = Command::new(find_on_path("notify-send", env)?);
            command.args(["--app-name=Baton", "--", title, &body]);
        }
        Platform::Portable => {
            command = Command::new(find_on_path("osascript", env)?);
            command.args(NOTICE_SCRIPT.into_iter().flat_map(|line| ["-e", line]));
            command.args(["--", title, body]);
        }
    }
    Some(command)
}

/// Opens the file at an absolute path in the person's browser.
pub fn browser(page: &Path) -> Command {
    let mut command = Command::new(if Platform::is_portable() { "open" } else { "xdg-open" });
    command.arg(page);
    command
}

/// Programs with their options, in the order to try them. Each blocks sleep for as long as the
/// command runs that follows the options.
pub fn sleep_blockers(why: &str) -> Vec<(&'static str, Vec<String>)> {
    let logind = |what: &str| {
        let options =
            [&format!("--what={what}"), "--mode=block", "--who=Baton", &format!("--why={why}")];
        ("systemd-inhibit", options.map(String::from).to_vec())
    };
    // Outside a desktop session, logind may grant only the second.
    let linux = ["sleep:idle", "idle"].into_iter().filter(|_| !Platform::is_portable());
    linux.map(logind).chain([("caffeinate", vec!["-i".to_owned()])]).collect()
}
