//! The job that runs a call which touches the floor, after the person has approved it.
//!
//! The sandbox would refuse it, so the keeper does it outside: once, and exactly as it was shown.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use baton_core::call::{Action, ToolCall};
use baton_core::failure::{Context, Failure};
use baton_core::ids::EngineId;
use baton_core::launch::Environment;
use baton_engine::FileEdit;
use baton_process::Limit;
use rustix::process::{Pid, Signal, kill_process_group};

use super::settings::Settings;

pub const TIMEOUT: Duration = Duration::from_secs(600);
/// How much of the end of a command's output the agent gets, in bytes.
const OUTPUT_LIMIT: u64 = 16 << 10;

/// Whether the call succeeded, and its output.
pub fn run(
    call: &ToolCall,
    engine: EngineId,
    settings: &Settings,
    limit: &Limit,
) -> Result<(bool, String), Failure> {
    if let Action::Shell { command } = &call.action {
        return shell(command, &call.cwd, &settings.marked_env()?, limit)
            .context("could not run the command");
    }
    let mut lines = Vec::new();
    for FileEdit { path, after, removes, .. } in settings.engine(engine).file_edits(call)? {
        if removes {
            std::fs::remove_file(&path)
                .context(format_args!("could not delete {}", path.display()))?;
            lines.push(format!("Deleted {}.", path.display()));
            continue;
        }
        let failed = format!("could not write {}", path.display());
        path.parent().map(std::fs::create_dir_all).transpose().context(&failed)?;
        std::fs::write(&path, after).context(&failed)?;
        lines.push(format!("Wrote {}.", path.display()));
    }
    Ok((true, lines.join("\n")))
}

fn shell(line: &str, cwd: &Path, env: &Environment, limit: &Limit) -> io::Result<(bool, String)> {
    let mut output = tempfile::tempfile()?;
    let mut command = Command::new("bash");
    command.args(["-c", "--", line]).current_dir(cwd).env_clear().envs(&env.0);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let (finished, ()) = baton_process::run(command, limit, |child| {
        // Nothing of it may go on outside the sandbox.
        let group = Pid::from_child(child);
        baton_process::wait_without_reaping(group);
        let _ = kill_process_group(group, Signal::KILL);
    })?;

    let length = output.seek(SeekFrom::End(0))?;
    output.seek(SeekFrom::Start(length.saturating_sub(OUTPUT_LIMIT)))?;
    let mut tail = Vec::new();
    output.take(OUTPUT_LIMIT).read_to_end(&mut tail)?;
    let status = finished.status;
    Ok((status.success(), format!("{}({status})", String::from_utf8_lossy(&tail))))
}
