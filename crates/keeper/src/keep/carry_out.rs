//! Running a call that touches the floor, after the person has approved it.
//!
//! The sandbox would refuse it, so the keeper does it outside: once, and exactly as it was shown.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use baton_core::call::{Action, ToolCall};
use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::run::CallId;
use baton_core::run::machine::{AskId, Input};
use baton_process::Limit;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::arrivals::Post;
use super::chore::Chore;
use super::site::Site;

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// How much of the end of a command's output the agent gets, in bytes.
const OUTPUT_LIMIT: u64 = 16 << 10;

/// The calls whose result the loop has yet to take in. A cancelled one still sends it.
#[derive(Default)]
pub struct Carried(BTreeMap<AskId, Option<Chore>>);

impl Carried {
    pub fn is_busy(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn begin(&mut self, ask: AskId, id: CallId, call: ToolCall, site: &Site, post: &Post) {
        let env = site.marked_env();
        let chore = Chore::begin(post, move |cancelled| {
            let result = env.and_then(|env| carry_out(&call, &env, cancelled));
            let (ok, output) = result.unwrap_or_else(|failure| (false, failure.to_string()));
            Input::CarriedOut { ask, call: id, ok, output }
        });
        self.0.insert(ask, Some(chore));
    }

    pub fn finish(&mut self, ask: AskId) {
        self.0.remove(&ask);
    }

    /// Returns when none of their processes is left.
    pub fn cancel(&mut self) {
        self.0.values_mut().for_each(|chore| *chore = None);
    }
}

fn carry_out(
    call: &ToolCall,
    env: &Environment,
    cancelled: &Limit,
) -> Result<(bool, String), Failure> {
    let (path, content) = match &call.action {
        Action::Shell { command } => {
            return shell(command, &call.cwd, env, cancelled).context("could not run the command");
        }
        Action::Write { path, content } => (call.cwd.join(path), content.clone()),
        Action::Edit { path, old, new, all } => {
            let path = call.cwd.join(path);
            let content = edited(&path, old, new, *all)?;
            (path, content)
        }
        Action::Read { .. } | Action::Modify { .. } | Action::Other { .. } => {
            return Err(Failure::new(format!("Baton can't carry out a call of {}", call.tool))
                .hint("use Write, Edit or Bash"));
        }
    };
    let failed = format!("could not write {}", path.display());
    path.parent().map(std::fs::create_dir_all).transpose().context(&failed)?;
    std::fs::write(&path, content).context(&failed)?;
    Ok((true, format!("Wrote {}.", path.display())))
}

fn edited(path: &Path, old: &str, new: &str, all: bool) -> Result<String, Failure> {
    let content =
        std::fs::read_to_string(path).context(format_args!("could not read {}", path.display()))?;
    // The engine shows a file with CRLF as if it had LF, and writes its edits that way.
    let line_end = if content.contains("\r\n") && !old.contains('\r') { "\r\n" } else { "\n" };
    let (old, new) = (old.replace('\n', line_end), new.replace('\n', line_end));
    match content.matches(&old).count() {
        1 => Ok(content.replace(&old, &new)),
        2.. if all && !old.is_empty() => Ok(content.replace(&old, &new)),
        found => {
            Err(Failure::new(format!("the text to replace is in {} {found} times", path.display())))
        }
    }
}

fn shell(
    line: &str,
    cwd: &Path,
    env: &Environment,
    cancelled: &Limit,
) -> io::Result<(bool, String)> {
    let mut output = tempfile::tempfile()?;
    let mut child = Command::new("bash")
        .args(["-c", "--", line])
        .current_dir(cwd)
        .env_clear()
        .envs(&env.0)
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?)
        .process_group(0)
        .spawn()?;
    let (pid, began) = (Pid::from_child(&child), Instant::now());
    // Not reaped until its group is ended, so that the number can't have passed to another process.
    let look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    while waitid(WaitId::Pid(pid), look)?.is_none()
        && cancelled.check().is_ok()
        && began.elapsed() < TIME_LIMIT
    {
        std::thread::sleep(Duration::from_millis(10));
    }
    kill_process_group(pid, Signal::KILL)?;
    let status = child.wait()?;

    let length = output.seek(SeekFrom::End(0))?;
    output.seek(SeekFrom::Start(length.saturating_sub(OUTPUT_LIMIT)))?;
    let mut tail = Vec::new();
    output.take(OUTPUT_LIMIT).read_to_end(&mut tail)?;
    Ok((status.success(), format!("{}({status})", String::from_utf8_lossy(&tail))))
}
