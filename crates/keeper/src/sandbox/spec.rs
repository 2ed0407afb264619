//! Deciding what a run's processes are kept from.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use baton_config::{Gate, Home, POLICY, RunFiles};
use baton_core::launch::{Environment, SandboxSpec};
use baton_core::project::Project;
use baton_platform::sandbox::paths::{create_placeholder, is_denied, resolve_links};

/// The most names that are searched for links under the protected folders.
const MAX_NAMES: usize = 20_000;

pub struct SpecInputs<'a> {
    pub home: &'a Home,
    pub project: &'a Project,
    pub workdir: &'a Path,
    pub files: &'a RunFiles,
    /// What the floor covers. One that is missing is taken for a folder.
    pub protected: &'a [PathBuf],
    pub env: &'a Environment,
}

/// The sandbox spec of one run. Creates an empty placeholder for a protected path that needs one.
pub fn spec(plan: &SpecInputs<'_>) -> io::Result<SandboxSpec> {
    let mut spec = SandboxSpec {
        read_only: vec![plan.home.state.clone()],
        hidden: vec![plan.home.state.clone()],
        visible: vec![plan.files.agent_folder()],
        ..SandboxSpec::default()
    };
    spec.hidden.extend(crate::pane::sockets(plan.env));

    // The folder too: a mount on the file alone would vanish when an editor replaces it.
    let secret = Gate::secret_paths(plan.home);
    let policy = plan.home.config.join(POLICY);
    spec.visible.extend(Some(policy).filter(|file| !secret.is_empty() && file.is_file()));
    spec.hidden.extend(secret);

    // `git clean` or a change of branch removes `.loopkeep/`, and a mount on it too. A mount on the
    // whole checkout stays. It can't be had where the agent works, or keeps its own files.
    let root = resolve_links(&plan.project.root).end;
    let holds = |path: &Path| resolve_links(path).end.starts_with(&root);
    let is_whole = resolve_links(plan.workdir).end != root && !holds(&plan.home.user);
    if is_whole {
        spec.read_only.push(root.clone());
        spec.writable.push(plan.workdir.to_owned());
        spec.writable.extend(plan.project.git_dir.clone());
        let temporary = plan.env.get("TMPDIR").map(PathBuf::from);
        spec.writable.extend(temporary.filter(|path| path.is_dir() && holds(path)));
    }

    let state = resolve_links(&plan.home.state).end;
    let outside_state = |path: &&PathBuf| !resolve_links(path).end.starts_with(&state);
    let protected: Vec<PathBuf> = plan.protected.iter().filter(outside_state).cloned().collect();
    let links = links_under(&protected)?;
    let needs_placeholder = |path: &&PathBuf| !(path.exists() || is_whole && holds(path));
    for folder in protected.iter().filter(needs_placeholder) {
        ignore_denied(folder, create_placeholder(&resolve_links(folder).end, 0o777))?;
    }
    for link in links.iter().filter(needs_placeholder) {
        ignore_denied(link, create_link_target(link))?;
    }
    spec.read_only.extend(protected);
    spec.read_only.extend(links);
    Ok(spec)
}

/// Makes writable those of an engine's `paths` that lead into the read-only `checkout`. One that
/// leads into anything else that is read-only or hidden stays so.
pub fn allow_writes(spec: &mut SandboxSpec, checkout: &Path, paths: &[PathBuf]) {
    let checkout = resolve_links(checkout).end;
    let restricted = spec.read_only.iter().chain(&spec.hidden).map(|path| resolve_links(path).end);
    let floor: Vec<PathBuf> = restricted.filter(|path| *path != checkout).collect();
    let ends = paths.iter().map(|path| resolve_links(path).end);
    spec.writable.extend(ends.filter(|end| {
        end.starts_with(&checkout) && !floor.iter().any(|path| end.starts_with(path))
    }));
}

/// Ignores the failure to create what the agent can't create either. Any other names its path.
fn ignore_denied(path: &Path, result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if !is_denied(&error) => {
            Err(io::Error::new(error.kind(), format!("{}: {error}", path.display())))
        }
        _ => Ok(()),
    }
}

/// A link such as `policy.yaml` that leads nowhere gets an empty file, which reads as no file does.
fn create_link_target(link: &Path) -> io::Result<()> {
    let end = resolve_links(link).end;
    match end.parent() {
        Some(folder) if link.extension().is_some() => {
            create_placeholder(folder, 0o777)?;
            File::options().create(true).append(true).open(&end).map(drop)
        }
        _ => create_placeholder(&end, 0o777),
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
        let folder = resolve_links(&folder).end;
        if !seen.insert(folder.clone()) {
            continue;
        }
        for entry in fs::read_dir(&folder).into_iter().flatten() {
            let entry = entry?;
            names += 1;
            if names > MAX_NAMES {
                let folder = folder.display();
                return Err(io::Error::other(format!(
                    "the protected folders hold over {MAX_NAMES} files, counting {folder}"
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
