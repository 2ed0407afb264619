//! Making whatever leads to the person's checkout by its path, such as an editable install, find
//! the code that is being checked.
//!
//! In the sandbox a folder of links covers the checkout. They lead to the code, and to those of
//! the checkout's untracked files that the code has nothing for, such as a virtual environment.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use baton_core::failure::{Context, Failure};
use baton_core::launch::{Cover, SandboxSpec};
use baton_core::run::Spec;
use baton_process::Limit;
use tempfile::TempDir;

use super::dependencies::dependency_folders;
use crate::keep::inherited::has_editable_install;
use crate::keep::settings::Settings;

#[derive(Default)]
pub struct Redirect {
    pub covers: Vec<Cover>,
    _links: Option<TempDir>,
}

impl Redirect {
    pub fn to(code: &Path, settings: &Settings, limit: &Limit) -> Result<Self, Failure> {
        let spec = &settings.context.spec;
        let Some(sandbox) = settings.sandbox_spec(code)?.filter(|_| spec.worktree.is_some()) else {
            return Ok(Self::default());
        };
        let failed = "could not put the run's code in the checkout's place";
        let links = TempDir::with_prefix_in("links-", settings.context.files.agent_folder())
            .context(failed)?;
        let mut covers = Vec::new();
        for (nth, checkout) in
            checkouts(spec).filter(|it| can_cover(it, settings, &sandbox)).enumerate()
        {
            let [with, original] =
                ["with", "original"].map(|name| links.path().join(format!("{name}{nth}")));
            let mut kept = settings.workspace_at(checkout, code, limit)?.untracked()?;
            kept.retain(|path| {
                !path.ends_with("__pycache__") && code.join(path).symlink_metadata().is_err()
            });
            kept.extend([".git", ".loopkeep"].map(PathBuf::from));
            let inside = |path: &&PathBuf| path.starts_with(checkout) && path.is_dir();
            let writable: Vec<PathBuf> = sandbox.writable.iter().filter(inside).cloned().collect();
            // Whatever is mounted inside the cover needs a real folder there.
            let nested = checkouts(spec).filter(|other| *other != checkout);
            let mount_points =
                writable.iter().chain(nested).filter_map(|it| it.strip_prefix(checkout).ok());
            let mount_points = mount_points.map(Path::to_owned).collect();
            let view = View { folder: &with, code, original: &original, kept, mount_points };
            fs::create_dir(&original).and_then(|()| view.fill(Path::new(""))).context(failed)?;
            covers.push(Cover {
                folder: checkout.clone(),
                with,
                original: Some(original),
                writable,
            });
        }
        if code != spec.workdir && spec.workdir.exists() {
            let (folder, with) = (spec.workdir.clone(), code.to_owned());
            covers.push(Cover { folder, with, original: None, writable: Vec::new() });
        }
        Ok(Self { covers, _links: Some(links) })
    }
}

/// The main checkout, and the one that the run was started in if that is another.
fn checkouts(spec: &Spec) -> impl Iterator<Item = &PathBuf> {
    let other = spec.worktree.iter().map(|worktree| &worktree.checkout);
    std::iter::once(&spec.project.root).chain(other.filter(|other| **other != spec.project.root))
}

/// Not a folder that holds the person's home or anything of Baton's.
fn can_cover(checkout: &Path, settings: &Settings, sandbox: &SandboxSpec) -> bool {
    let needed = [&settings.context.home.user, &settings.context.spec.workdir];
    checkout.join(".git").exists()
        && !needed.into_iter().chain(&sandbox.hidden).any(|path| path.starts_with(checkout))
}

struct View<'a> {
    folder: &'a Path,
    code: &'a Path,
    /// Where the sandbox shows the real checkout.
    original: &'a Path,
    /// These two are relative to the top.
    kept: BTreeSet<PathBuf>,
    mount_points: BTreeSet<PathBuf>,
}

impl View<'_> {
    fn fill(&self, path: &Path) -> io::Result<()> {
        let special = self.kept.iter().chain(&self.mount_points);
        let below = special.filter_map(|other| other.strip_prefix(path).ok()?.iter().next());
        let mut names: BTreeSet<_> = below.map(ToOwned::to_owned).collect();
        let here = self.folder.join(path);
        if self.mount_points.contains(path) {
            return fs::create_dir(here);
        } else if names.is_empty() {
            let source = if self.kept.contains(path) { self.original } else { self.code };
            return symlink(source.join(path), here);
        }
        fs::create_dir(here)?;
        names.extend(
            self.code
                .join(path)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.file_name()),
        );
        names.iter().try_for_each(|name| self.fill(&path.join(name)))
    }
}

/// Says what would make the check test the checkout's code, where no sandbox can prevent that.
pub fn warning(check: &str, settings: &Settings, limit: &Limit) -> Result<Option<String>, Failure> {
    let (spec, env) = (&settings.context.spec, settings.engine_env()?);
    let sandbox = settings.sandbox_spec(&spec.workdir)?;
    let is_exposed = |checkout: &&PathBuf| {
        spec.worktree.is_some()
            && sandbox.as_ref().is_none_or(|it| !can_cover(checkout, settings, it))
    };
    for checkout in checkouts(spec).filter(is_exposed) {
        let lent = match spec.workdir.join(".git").exists() {
            true => dependency_folders(&settings.workspace(limit)?)?,
            false => Vec::new(),
        };
        let own: Vec<PathBuf> = lent.iter().map(|folder| spec.workdir.join(folder)).collect();
        let on_path = std::env::split_paths(env.get("PATH").unwrap_or_default());
        let user_site =
            env.get("PYTHONUSERBASE").map_or(settings.context.home.user.join(".local"), Into::into);
        let mut pythons =
            own.iter().cloned().chain([user_site]).chain(on_path.map(|bin| bin.with_file_name("")));
        let mut packages =
            own.iter().flat_map(|folder| folder.read_dir()).flatten().flatten().map(|it| it.path());
        let leads_there = |link: &PathBuf| {
            link.canonicalize()
                .is_ok_and(|end| end.starts_with(checkout) && !end.starts_with(&spec.workdir))
        };
        let cause = (pythons.find(|python| has_editable_install(python, checkout)))
            .map(|python| format!("an editable install in {}", python.display()))
            .or_else(|| {
                packages.find(leads_there).map(|link| format!("the link {}", link.display()))
            })
            .or_else(|| {
                check.contains(&*checkout.to_string_lossy()).then(|| "the check itself".into())
            });
        if let Some(cause) = cause {
            return Ok(Some(format!(
                "{cause} leads to {}, and no sandbox can put the run's code there, so the check may \
                 test your checkout and not the run",
                checkout.display()
            )));
        }
    }
    Ok(None)
}
