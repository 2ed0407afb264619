//! What makes the agent's own commands run the checkout's code in place of the run's, and its cure.
//!
//! A check is redirected. The agent is not, since it may have to read the checkout.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use baton_core::launch::Environment;
use baton_core::text;

use super::context::RunContext;
use super::inherited::editable_install;

/// The virtual environment that the proposed `setup` makes.
const VENV: &str = ".venv";

/// Something installed that leads to `target`, in `checkout`.
struct Import {
    kind: Kind,
    source: PathBuf,
    checkout: PathBuf,
    target: PathBuf,
}

#[derive(PartialEq)]
enum Kind {
    /// In a Python that the run has on its `PATH`.
    Editable,
    /// In the person's active virtual environment, which the run goes without.
    Dropped,
    /// In a virtual environment that is copied into the worktree.
    Copied,
    Link,
}

pub struct CheckoutImports<'a> {
    pub context: &'a RunContext,
    /// The person's environment.
    pub persons_env: &'a Environment,
    pub runs_env: &'a Environment,
}

impl CheckoutImports<'_> {
    /// The virtual environment in `folder` that takes the place of a Python which leads to the checkout.
    pub fn replacement_python(&self, folder: &Path) -> Option<PathBuf> {
        let venv = folder.join(VENV);
        let is_own = || self.editable(Kind::Copied, &venv).is_none();
        let is_needed = || self.in_environment().any(|import| import.kind != Kind::Link);
        (venv.join("pyvenv.cfg").is_file() && is_own() && is_needed()).then_some(venv)
    }

    /// `packages` are the worktree's folders of installed packages, or those that it will get copies of.
    pub fn warning(&self, packages: &[PathBuf], has_setup: bool) -> Option<String> {
        let is_cured = has_setup && self.replacement_python(&self.context.spec.workdir).is_some();
        let copied = packages.iter().filter_map(|folder| self.editable(Kind::Copied, folder));
        // The copy of a relative link leads to the worktree's own files.
        let is_absolute = |link: &PathBuf| link.read_link().is_ok_and(|it| it.is_absolute());
        let links = packages.iter().flat_map(|folder| node_packages(folder));
        let links = links.filter(is_absolute).filter_map(|link| self.link(link));
        let around = self.in_environment().filter(|it| !is_cured || it.kind == Kind::Link);
        let import = copied.chain(links).chain(around).next()?;
        let (source, target) = (import.source.display(), import.target.display());
        let wrong = "so the agent's own commands would run your checkout's code and not the run's";
        let cause = match import.kind {
            Kind::Editable | Kind::Copied => {
                format!("an editable install in {source} leads to {target}, {wrong}")
            }
            Kind::Dropped => format!(
                "an editable install in {source} leads to {target}, so the agent has to do without \
                 that environment"
            ),
            Kind::Link => format!("the link {source} leads to {target}, {wrong}"),
        };
        let place = if has_setup { "add this to `setup` in" } else { "put this line in" };
        Some(text::one_line(&match cure(&import, packages) {
            Some(line) => format!(
                "{cause}; to cure that, {place} .loopkeep/config.yaml and run `lk trust`: `setup: {line}`"
            ),
            None => format!("{cause}; tell the agent to run the worktree's own file"),
        }).into_owned())
    }

    fn in_environment(&self) -> impl Iterator<Item = Import> {
        let paths = |name| self.runs_env.get(name).into_iter().flat_map(std::env::split_paths);
        let user_site = self.runs_env.get("PYTHONUSERBASE").map(PathBuf::from);
        let user_site = user_site.unwrap_or_else(|| self.context.home.user.join(".local"));
        let pythons = paths("PATH").flat_map(|bin| pythons_of(&bin)).chain([user_site]);
        let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| self.persons_env.get(name));
        // pipx and `uv tool` link a program from an environment of its own.
        let mut folders = HashMap::new();
        let programs = paths("PATH").flat_map(|bin| links_in(&bin)).filter_map(move |link| {
            let end = end_of(&link, &mut folders)?;
            let venv = end.ancestors().nth(2).filter(|it| it.join("pyvenv.cfg").exists());
            venv.and_then(|venv| self.editable(Kind::Editable, venv))
                .or_else(|| self.link_to(link, end))
        });
        let modules = paths("NODE_PATH").flat_map(|folder| node_packages(&folder));
        (pythons.filter_map(|python| self.editable(Kind::Editable, &python)))
            .chain(active.into_iter().filter_map(|it| self.editable(Kind::Dropped, it?.as_ref())))
            .chain(programs)
            .chain(modules.filter_map(|link| self.link(link)))
    }

    fn editable(&self, kind: Kind, python: &Path) -> Option<Import> {
        let (checkout, target) =
            self.context.checkouts().find_map(|it| Some((it, editable_install(python, it)?)))?;
        Some(Import { kind, source: python.to_owned(), checkout: checkout.clone(), target })
    }

    fn link(&self, source: PathBuf) -> Option<Import> {
        let target = source.canonicalize().ok()?;
        self.link_to(source, target)
    }

    fn link_to(&self, source: PathBuf, target: PathBuf) -> Option<Import> {
        let checkout = self.context.checkouts().find(|it| target.starts_with(it))?.clone();
        Some(Import { kind: Kind::Link, source, checkout, target })
    }
}

/// Where a link leads. A `PATH` can have thousands, into a few `folders` that are resolved once each.
fn end_of(link: &Path, folders: &mut HashMap<PathBuf, Option<PathBuf>>) -> Option<PathBuf> {
    let target = link.parent()?.join(link.read_link().ok()?);
    if !target.symlink_metadata().ok()?.is_file() {
        return target.canonicalize().ok();
    }
    let folder = folders.entry(target.parent()?.to_owned());
    let folder = folder.or_insert_with_key(|folder| folder.canonicalize().ok()).as_ref()?;
    Some(folder.join(target.file_name()?))
}

/// The `setup` line that gives the worktree an install of its own.
fn cure(import: &Import, packages: &[PathBuf]) -> Option<String> {
    let has = |name: &str| import.checkout.join(name).exists();
    if import.kind == Kind::Link {
        let managers = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("package.json", "npm")];
        let (_, manager) = managers.into_iter().find(|(file, _)| has(file))?;
        let modules = packages.iter().find(|folder| import.source.starts_with(folder));
        return modules.map(|_| format!("rm -rf node_modules && {manager} install"));
    }
    let is_project =
        |folder: &&Path| ["pyproject.toml", "setup.py"].iter().any(|it| folder.join(it).exists());
    let project = import.target.ancestors().find(is_project);
    let project = project.and_then(|it| it.strip_prefix(&import.checkout).ok());
    let project = match project.and_then(Path::to_str).unwrap_or_default() {
        "" => ".".into(),
        folder => text::shell_word(&format!("./{folder}")).into_owned(),
    };
    let clear = if import.kind == Kind::Copied { "rm -rf .venv && " } else { "" };
    let install = if has("uv.lock") {
        "uv sync --locked".into()
    } else if has("poetry.lock") {
        "python3 -m venv .venv && POETRY_VIRTUALENVS_IN_PROJECT=true poetry install".into()
    } else {
        let venv = "python3 -m venv --system-site-packages .venv";
        format!("{venv} && .venv/bin/python -m pip install -e {project}")
    };
    let ignores = std::fs::read_to_string(import.checkout.join(".gitignore")).unwrap_or_default();
    let is_ignored =
        has("uv.lock") || ignores.lines().any(|it| it.trim().trim_matches('/') == VENV);
    let ignore = if is_ignored { "" } else { " && echo '*' > .venv/.gitignore" };
    Some(format!("{clear}{install}{ignore}"))
}

/// The Pythons that a folder on `PATH` may start: its own, or those of its version manager.
fn pythons_of(bin: &Path) -> Vec<PathBuf> {
    let Some(prefix) = bin.parent().filter(|_| bin.is_absolute()) else { return Vec::new() };
    if !bin.ends_with("shims") {
        return vec![prefix.to_owned()];
    }
    ["versions", "installs/python"].iter().flat_map(|it| entries(&prefix.join(it))).collect()
}

/// The packages of a `node_modules` that are links, those of a scope too.
fn node_packages(modules: &Path) -> Vec<PathBuf> {
    let is_scope = |it: &PathBuf| it.file_name().is_some_and(|it| it.as_encoded_bytes()[0] == b'@');
    let scopes = entries(modules).into_iter().filter(is_scope);
    scopes.chain([modules.to_owned()]).flat_map(|folder| links_in(&folder)).collect()
}

fn links_in(folder: &Path) -> Vec<PathBuf> {
    let found = folder.read_dir().into_iter().flatten().flatten();
    let links = found.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    links.map(|entry| entry.path()).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
