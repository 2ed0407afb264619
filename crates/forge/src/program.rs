//! Asking one of the person's programs a question.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use baton_core::launch::Environment;
use baton_process::Limit;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_OUTPUT: u64 = 64 << 10;

/// What the program prints. `None` if it is not installed, fails or takes too long.
pub(crate) fn output_of(name: &str, args: &[&str], env: &Environment) -> Option<String> {
    // From the root, so that a relative entry of PATH finds nothing in a checkout.
    let mut command = Command::new(which::which_in(name, env.get("PATH"), "/").ok()?);
    command.args(args).env_clear().envs(&env.0).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let (finished, output) = baton_process::run(command, &Limit::timeout(TIMEOUT), |child| {
        std::io::read_to_string(child.stdout.take()?.take(MAX_OUTPUT)).ok()
    })
    .ok()?;
    output.filter(|_| finished.status.success() && finished.stopped.is_none())
}
