//! Questions to git.

use std::path::Path;
use std::process::{Command, Stdio};

use baton_core::failure::{Context, Failure};
use baton_core::text;

/// The answer's lines or, after `-z`, its fields.
pub fn ask(folder: &Path, args: &[&str]) -> Result<Vec<String>, Failure> {
    let mut git = Command::new("git");
    // The daemon may have been started from a hook, whose variables name another repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        git.env_remove(name);
    }
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_OPTIONAL_LOCKS", "0");
    git.args(["-c", "core.fsmonitor=false"]).args(args).current_dir(folder).stdin(Stdio::null());
    let output = git.output().context(format_args!("could not run git in {}", folder.display()))?;
    if !output.status.success() {
        let said = text::gist(&String::from_utf8_lossy(&output.stderr), 200);
        return Err(Failure::new(format!("git {} failed: {said}", args[0])));
    }
    let end = if args.contains(&"-z") { '\0' } else { '\n' };
    Ok(String::from_utf8_lossy(&output.stdout).split_terminator(end).map(str::to_owned).collect())
}
