//! Deciding what a run's processes are kept from.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use baton_config::{Gate, Home, POLICY, RunFiles};
use baton_core::launch::{Environment, SandboxSpec};
use baton_core::project::Project;

use super::paths::{hold_place, is_beyond_the_user, route};

/// The most names that are searched for links under the protected folders.
const MOST_NAMES: usize = 20_000;

pub struct Plan<'a> {
    pub home: &'a Home,
    pub project: &'a Project,
    pub workdir: &'a Path,
    pub files: &'a RunFiles,
    /// What the floor covers. One that is missing is taken for a folder.
    pub protected: &'a [PathBuf],
    pub env: &'a Environment,
}

/// The walls of one run. Creates an empty placeholder for a protected path that needs one.
pub fn spec(plan: &Plan<'_>) -> io::Result<SandboxSpec> {
    let mut walls = SandboxSpec {
        read_only: vec![plan.home.state.clone()],
        hidden: vec![plan.home.state.clone()],
        visible: vec![plan.files.agent_folder()],
        ..SandboxSpec::default()
    };
    walls.hidden.extend(crate::pane::sockets(plan.env));

    // The folder too: a mount on the file alone would vanish when an editor replaces it.
    let secret = Gate::secret(plan.home);
    let policy = plan.home.config.join(POLICY);
    walls.visible.extend(Some(policy).filter(|file| !secret.is_empty() && file.is_file()));
    walls.hidden.extend(secret);

    // `git clean` or a change of branch removes `.loopkeep/`, and a mount on it too. A mount on the
    // whole checkout stays. It can't be had where the agent works, or keeps its own files.
    let root = route(&plan.project.root).end;
    let holds = |path: &Path| route(path).end.starts_with(&root);
    let is_whole = route(plan.workdir).end != root && !holds(&plan.home.user);
    if is_whole {
        walls.read_only.push(root.clone());
        walls.writable.push(plan.workdir.to_owned());
        walls.writable.extend(plan.project.git_dir.clone());
        let temporary = plan.env.get("TMPDIR").map(PathBuf::from);
        walls.writable.extend(temporary.filter(|path| path.is_dir() && holds(path)));
    }

    let state = route(&plan.home.state).end;
    let outside_state = |path: &&PathBuf| !route(path).end.starts_with(&state);
    let protected: Vec<PathBuf> = plan.protected.iter().filter(outside_state).cloned().collect();
    let links = links_under(&protected)?;
    let needs_place = |path: &&PathBuf| !(path.exists() || is_whole && holds(path));
    for folder in protected.iter().filter(needs_place) {
        excuse(folder, hold_place(&route(folder).end, 0o777))?;
    }
    for link in links.iter().filter(needs_place) {
        excuse(link, hold_place_for_link(link))?;
    }
    walls.read_only.extend(protected);
    walls.read_only.extend(links);
    Ok(walls)
}

/// What the user can't create needs no wall. Any other failure names its path.
fn excuse(path: &Path, result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if !is_beyond_the_user(&error) => {
            Err(io::Error::new(error.kind(), format!("{}: {error}", path.display())))
        }
        _ => Ok(()),
    }
}

/// A link such as `policy.yaml` that leads nowhere gets an empty file, which reads as no file does.
fn hold_place_for_link(link: &Path) -> io::Result<()> {
    let end = route(link).end;
    match end.parent() {
        Some(folder) if link.extension().is_some() => {
            hold_place(folder, 0o777)?;
            File::options().create(true).append(true).open(&end).map(drop)
        }
        _ => hold_place(&end, 0o777),
    }
}

/// The links in `folders`, and in the folders that those lead to. What they lead to is read as
/// policy or config, so it needs the same protection.
fn links_under(folders: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let mut links = Vec::new();
    let mut seen = BTreeSet::new();
    let mut pending = folders.to_vec();
    let mut names = 0;
    while let Some(folder) = pending.pop() {
        let folder = route(&folder).end;
        if !seen.insert(folder.clone()) {
            continue;
        }
        for entry in fs::read_dir(&folder).into_iter().flatten() {
            let entry = entry?;
            names += 1;
            if names > MOST_NAMES {
                let folder = folder.display();
                return Err(io::Error::other(format!(
                    "the protected folders hold over {MOST_NAMES} files, counting {folder}"
                )));
            }
            // Hidden names are nobody's policy: `.git`, or an editor's lock, which is a dead link.
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if entry.file_type()?.is_symlink() {
                links.push(entry.path());
            }
            pending.extend(Some(entry.path()).filter(|path| path.is_dir()));
        }
    }
    links.sort();
    Ok(links)
}
