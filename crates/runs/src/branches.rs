//! Naming a run's branch, and telling runs' branches from the person's.

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::project::Project;
use baton_core::run::Spec;
use baton_core::text;
use baton_ledger::Ledger;
use baton_workspace::Workspace;

use crate::folder::FolderLock;
use crate::{RunReader, Runs};

/// The names of a project's runs' branches.
pub struct RunBranches(Vec<String>);

impl RunBranches {
    /// A run is recorded before its branch is made, so this knows each one that was listed before.
    pub fn read(ledger: &Ledger, project: &Project) -> Result<Self, Failure> {
        Ok(Self(ledger.run_branches(&project.key)?))
    }

    /// The default names count also where they are of another home's runs.
    pub fn contains(&self, name: &str) -> bool {
        name.starts_with("loopkeep/") || name.starts_with("loopkeep-run_") || self.is_recorded(name)
    }

    pub(crate) fn is_recorded(&self, name: &str) -> bool {
        self.0.iter().any(|known| known == name)
    }
}

impl RunReader {
    pub fn run_branches(&self, project: &Project) -> Result<RunBranches, Failure> {
        RunBranches::read(&self.ledger, project)
    }
}

impl Runs {
    /// Gives a run that is about to start its place: a plain folder to itself, or else a branch that
    /// nobody has, as near to the name in `spec` as can be. The lock lasts until it is listed so.
    pub(crate) fn claim_place(
        &mut self,
        spec: &mut Spec,
        here: &Workspace,
    ) -> Result<FolderLock, Failure> {
        let (id, unique) = (spec.id, spec.unique_name());
        let Some(worktree) = &mut spec.worktree else {
            return self.claim_folder(&spec.project, Some(id));
        };
        let wanted = worktree.branch.clone();
        let is_own = wanted.contains(&id.to_string());
        // Another run may want the same name at this moment.
        let lock = if is_own { FolderLock::default() } else { self.lock_places()? };
        let recorded = self.run_branches(&spec.project)?;
        for name in candidates(&wanted, id, &unique) {
            if !recorded.is_recorded(&name) && here.is_branch_name_free(&name)? {
                if name != wanted && !is_own {
                    self.frontend.say(&format!("{wanted} is taken, so its branch is {name}."));
                }
                worktree.branch = name;
                return Ok(lock);
            }
        }
        Err(Failure::new(format!("no branch can be named `{}`", text::one_line(&wanted)))
            .hint("change the `branch_template`"))
    }
}

/// Run numbers repeat across homes, so `unique` has a hash too. Git can't have a branch and a folder
/// of branches with one name, so hyphens may have to take the place of slashes.
fn candidates(wanted: &str, id: RunId, unique: &str) -> Vec<String> {
    let id = id.to_string();
    let endings = match wanted.contains(&id) {
        true => vec![String::new(), unique.replacen(&id, "", 1)],
        false => vec![String::new(), format!("-{id}"), format!("-{unique}")],
    };
    let names = [wanted.to_owned(), wanted.replace('/', "-")];
    names.iter().flat_map(|name| endings.iter().map(move |end| format!("{name}{end}"))).collect()
}
