//! Whether git tracks or ignores a file of the main checkout.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use baton_core::failure::{Context, Failure};
use baton_core::text::shell_word;

use super::{Site, file};

/// Git's name for the file that a write to `path` changes, unless that is outside the checkout.
pub fn name(site: &Site, path: &Path) -> Option<PathBuf> {
    site.project.git_dir.as_ref()?;
    file::target(path).strip_prefix(&site.project.root).ok().map(Path::to_owned)
}

pub fn is_tracked(site: &Site, path: &Path) -> Result<bool, Failure> {
    let Some(name) = name(site, path) else { return Ok(false) };
    ask(site, &["--literal-pathspecs", "ls-files", "--error-unmatch"], &name)
}

/// Whether `git add --all` would pick it up.
pub fn is_exposed(site: &Site, path: &Path) -> Result<bool, Failure> {
    let Some(name) = name(site, path) else { return Ok(false) };
    let question =
        ["--literal-pathspecs", "ls-files", "--error-unmatch", "--others", "--exclude-standard"];
    ask(site, &question, &name)
}

pub fn require_untracked(site: &Site, settings: &Path) -> Result<(), Failure> {
    if !is_tracked(site, settings)? {
        return Ok(());
    }
    let name = site.show(&file::target(settings));
    Err(Failure::new(format!("git tracks {name}, which holds one machine's paths; Claude Code ignores the allow rules of a tracked file"))
        .hint(format!("run `git rm --cached {}`, then `memprove hook install`", shell_word(&name))))
}

fn ask(site: &Site, question: &[&str], name: &Path) -> Result<bool, Failure> {
    let output = Command::new("git")
        .env_clear()
        .envs(site.env.0.iter().filter(|(name, _)| !aims_git_elsewhere(name.to_str())))
        .current_dir(&site.project.root)
        .args(["-c", "core.fsmonitor=false"])
        .args(question)
        .arg("--")
        .arg(name)
        .stdin(Stdio::null())
        .output()
        .context("could not run git")?;
    match output.status.code() {
        Some(code @ (0 | 1)) => Ok(code == 0),
        _ => Err(Failure::new(format!(
            "git could not look up {}: {}",
            name.display(),
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    }
}

fn aims_git_elsewhere(variable: Option<&str>) -> bool {
    variable.is_some_and(|name| name.starts_with("GIT_") && !name.starts_with("GIT_CONFIG_"))
}
