//! Carrying the person's trust in a file for direnv or mise from the checkout to a run's folder.
//!
//! Both tools trust by path, and so refuse a worktree. What is carried over is bound to the file's
//! content, so the tool itself refuses the file once it has changed.

mod direnv;
mod mise;
mod record;
mod tool;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_core::record::Digest;
use baton_process::Limit;
use baton_workspace::{Runner, Workspace};

use self::direnv::Direnv;
use self::mise::Mise;
use self::record::Record;
pub use self::record::withdraw;
use self::tool::Tool;
use crate::keep::context::RunContext;
use crate::parent_links;

pub struct ToolTrust<'a> {
    pub context: &'a RunContext,
    /// The person's environment.
    pub env: &'a Environment,
    /// Starts the tools in the sandbox.
    pub runner: &'a dyn Runner,
    pub checkout: Workspace,
    pub limit: &'a Limit,
}

impl ToolTrust<'_> {
    /// Whether the checkout has an ignored file of these tools, which a worktree may need a copy of.
    pub fn has_ignored_files(&self) -> Result<bool, Failure> {
        if self.direnv().is_none() && self.mise().is_none() {
            return Ok(false);
        }
        let ignored = self.checkout.ignored()?;
        Ok(!(direnv::files(&ignored).is_empty() && self.mise_files(&ignored).is_empty()))
    }

    /// Has the tools accept in `folder` what the person has trusted, and sets what they need in `env`.
    pub fn carry_to(&self, folder: &Workspace, env: &mut Environment) -> Result<(), Failure> {
        let (direnv, mise) = (self.direnv(), self.mise());
        if direnv.is_none() && mise.is_none() {
            return Ok(());
        }
        let ignored = self.checkout.ignored()?;
        let listed = &ignored | &self.checkout.tracked()?;
        let mut record = Record::read(&self.context.files);
        let before = record.clone();
        let top = self.checkout.top();
        // Notes the checkout's verdicts, and gives those of `folder`'s files that are trusted.
        let mut settle = |files: &BTreeSet<PathBuf>, trusted: &BTreeSet<PathBuf>| {
            let mut is_revoked = false;
            for file in files {
                let Some(digest) = digest(&top.join(file)) else { continue };
                is_revoked |= record.note(file, digest, trusted.contains(file));
            }
            let is_ignored = |file: &&PathBuf| file.ancestors().any(|it| ignored.contains(it));
            folder
                .include(&self.checkout, &trusted.iter().filter(is_ignored).cloned().collect())?;
            let unchanged = record.trusted_in(folder.top(), digest);
            Ok::<_, Failure>((unchanged, is_revoked))
        };

        let mut allowed = Vec::new();
        let mut is_direnv_revoked = false;
        if let Some(direnv) = direnv {
            let mut files = direnv::files(&listed);
            let levels = parent_links::levels(&self.context.home, &self.context.spec).len();
            files.extend((1..=levels).map(|up| Path::new(&"../".repeat(up)).join(direnv::FILE)));
            files.retain(|file| top.join(file).is_file());
            let trusted = files.iter().filter(|file| direnv.is_allowed(&top.join(file)));
            let (unchanged, is_revoked) = settle(&files, &trusted.cloned().collect())?;
            is_direnv_revoked = is_revoked;
            allowed
                .extend(direnv::files(&unchanged).into_iter().map(|file| (direnv.clone(), file)));
        }
        if let Some(mise) = mise {
            let files = self.mise_files(&listed);
            let loaded = mise.loaded(top, &files);
            let trusted = files.iter().filter(|file| loaded.contains(&top.join(file)));
            let (unchanged, is_revoked) = settle(&files, &trusted.cloned().collect())?;
            let own = unchanged.iter().filter(|file| mise::root_of(file).is_some());
            let own: Vec<PathBuf> = own.map(|file| folder.top().join(file)).collect();
            let store = folder.own_git_dir()?.join("baton-mise");
            if is_revoked {
                let _ = fs::remove_dir_all(&store);
            }
            if files.iter().chain(&unchanged).any(|file| mise::needs_trust(file)) {
                let above = loaded.into_iter().filter(|file| !file.starts_with(top));
                mise.trust(&store, own.into_iter().chain(above), env);
            }
        }
        record.withdraw_approvals(|file| is_direnv_revoked || !file.exists());
        for (direnv, file) in allowed {
            let file = folder.top().join(file);
            if let Some(approval) = direnv.allow(&file) {
                record.approvals.insert(approval, file);
            }
        }
        self.limit.check()?;
        if record == before { Ok(()) } else { record.write(&self.context.files) }
    }

    fn mise_files(&self, listed: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        mise::files(self.checkout.top(), listed)
    }

    fn direnv(&self) -> Option<Direnv<'_>> {
        self.tool(baton_engine::find_on_path("direnv", self.env)).map(Direnv)
    }

    fn mise(&self) -> Option<Mise<'_>> {
        // Its installer puts it here, and a shell may then reach it only by a function or a shim.
        let usual = Some(self.context.home.user.join(".local/bin/mise")).filter(|it| it.is_file());
        self.tool(baton_engine::find_on_path("mise", self.env).or(usual)).map(Mise)
    }

    fn tool(&self, program: Option<PathBuf>) -> Option<Tool<'_>> {
        let program = program?.to_str()?.to_owned();
        Some(Tool { program, runner: self.runner, limit: self.limit })
    }
}

fn digest(file: &Path) -> Option<String> {
    fs::read(file.is_file().then_some(file)?).ok().map(|bytes| Digest::of(bytes).to_string())
}
