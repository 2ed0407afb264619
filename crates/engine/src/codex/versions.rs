//! Finding Codex's program, and the releases of it that Baton accepts.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::text;
use baton_process::Limit;

/// The release that the tests run, and the oldest that is accepted.
pub const TESTED: &str = "0.177.3";
/// The first release that is not. Each start checks the gate, so those in between are let try.
const TOO_NEW: &str = "1.0.0";

const TIMEOUT: Duration = Duration::from_secs(30);

pub fn install_command() -> String {
    format!("npm install -g @openai/codex@{TESTED}")
}

pub fn find_program(env: &Environment) -> Result<PathBuf, Failure> {
    crate::find_on_path("codex", env).ok_or_else(|| {
        Failure::new("Codex is not installed: there is no `codex` on PATH")
            .hint(format!("install it with `{}`", install_command()))
    })
}

/// Runs `codex --version`, and fails unless Baton accepts that release.
pub fn check(program: &Path, env: &Environment) -> Result<String, Failure> {
    let mut command = Command::new(program);
    command.arg("--version").env_clear().envs(&env.0);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let ran = baton_process::run(command, &Limit::timeout(TIMEOUT), |child| {
        let mut printed = Vec::new();
        if let Some((stdout, stderr)) = child.stdout.take().zip(child.stderr.take()) {
            let _ = stdout.chain(stderr).read_to_end(&mut printed);
        }
        String::from_utf8_lossy(&printed).into_owned()
    });
    let version = ran.context(format_args!("could not run {}", program.display()));
    let version = version.and_then(|(finished, printed)| match finished.stopped {
        Some(why) => accept(&why.to_string()),
        None => accept(&printed),
    });
    version.map_err(|failure| failure.hint(format!("run `{}`", install_command())))
}

fn accept(printed: &str) -> Result<String, Failure> {
    let version = printed.strip_prefix("codex-cli ").and_then(|it| it.split_whitespace().next());
    let Some(version) = version.filter(|version| numbers(version).is_some()) else {
        let said = text::gist(printed, 200);
        return Err(Failure::new(format!("`codex --version` gave no version: {said}")));
    };
    if (numbers(TESTED)..numbers(TOO_NEW)).contains(&numbers(version)) {
        return Ok(version.into());
    }
    let fault = if numbers(version) < numbers(TESTED) { "old" } else { "new" };
    Err(Failure::new(format!(
        "Codex {version} is too {fault}: Baton needs {TESTED} or later, before {TOO_NEW}"
    )))
}

fn numbers(version: &str) -> Option<Vec<u32>> {
    version.split(['.', '-', '+']).take(3).map(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::accept;

    #[test]
    fn only_a_release_in_the_range_is_accepted() {
        assert_eq!(accept("codex-cli 0.177.3\nWARNING: x").unwrap(), "0.177.3");
        assert_eq!(accept("codex-cli 0.180.0-alpha.2\n").unwrap(), "0.180.0-alpha.2");
        let refusal = |printed| accept(printed).unwrap_err().to_string();
        assert!(refusal("codex-cli 0.99.9").contains("0.99.9 is too old"));
        assert!(refusal("codex-cli 1.0.0").contains("too new"));
        assert!(refusal("env: node: not found").contains("gave no version: env: node"));
    }
}
