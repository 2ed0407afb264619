//! The versions of a run's files that a confirmation compares: the person's, the run's, and mixes.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use baton_checks::{Content, FolderUse, Plan, Rules, Tree};
use baton_config::Config;
use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::{PersonsEdit, Run};
use baton_workspace::{TreeFiles, Workspace, set_file};

use super::command::CheckJob;

/// The largest file that is read in order to find out what decides a check.
const READ_LIMIT: u64 = 1 << 20;

/// The files as the person last had them: the run's base, with their take-overs and updates.
pub struct PersonsFiles {
    pub tree: String,
    files: TreeFiles,
    /// The paths that they changed in a take-over.
    edited: BTreeSet<PathBuf>,
}

impl PersonsFiles {
    /// Takes a commit's files for the person's.
    pub fn of(commit: &CommitId, here: &Workspace) -> Result<Self, Failure> {
        let files = here.files_of(&commit.0)?;
        Ok(Self { tree: commit.0.clone(), files, edited: BTreeSet::new() })
    }

    pub fn read(run: &Run, here: &Workspace) -> Result<Self, Failure> {
        let base =
            run.work.persons_base.as_ref().ok_or_else(|| Failure::new("the run has no base"))?;
        let (mut files, mut edited) = (here.files_of(&base.0)?, BTreeSet::new());
        let edits = run.work.persons_edits();
        // A run's base may hold an earlier run's work, which is the person's only once they land it.
        let mut persons_commit = base;
        for edit in &edits {
            match edit {
                PersonsEdit::TakeOver { from, to } => {
                    edited.extend(here.apply_changes(&mut files, from, to)?);
                }
                PersonsEdit::Update { to, .. } => {
                    let from = std::mem::replace(&mut persons_commit, to);
                    let parted = here.merge_base(from, to)?;
                    here.apply_changes(&mut files, parted.as_ref().unwrap_or(from), to)?;
                }
            }
        }
        let tree = if edits.is_empty() { base.0.clone() } else { here.store_tree(&files)? };
        Ok(Self { tree, files, edited })
    }

    /// Which of the changes in `commit` decide the check, and that commit's files.
    pub fn plan_against(
        &self,
        job: &CheckJob<'_>,
        commit: &CommitId,
    ) -> Result<(Plan, TreeFiles), Failure> {
        self.plan(job.run, &job.goal.command, &job.settings.config, &commit.0, &job.workdir)
    }

    fn plan(
        &self,
        run: &Run,
        check: &str,
        config: &Config,
        tree: &str,
        here: &Workspace,
    ) -> Result<(Plan, TreeFiles), Failure> {
        let (files, options) = (here.files_of(tree)?, &run.spec.check);
        let theirs = GitTree::new(here, &self.tree, &self.files);
        let ours = GitTree::new(here, tree, &files);
        let protect = [&config.protect[..], &options.protect].concat();
        let unprotect = [&config.unprotect[..], &options.unprotect].concat();
        let rules = Rules { check, protect: &protect, unprotect: &unprotect };
        let plan = baton_checks::plan(&rules, &theirs, &ours, &changed(&self.files, &files));
        theirs.finish().and(ours.finish())?;
        Ok((plan, files))
    }
}

/// The files of `tree` that a confirmation would replace with the person's version, in whole or in
/// part.
pub fn deciding_files(
    run: &Run,
    config: &Config,
    tree: &str,
    here: &Workspace,
) -> Result<BTreeSet<String>, Failure> {
    let Some(goal) = &run.goal else { return Ok(BTreeSet::new()) };
    let (plan, _) = PersonsFiles::read(run, here)?.plan(run, &goal.command, config, tree, here)?;
    Ok(plan.persons_tests.into_keys().collect())
}

/// The trees that a confirmation runs the check on, beside the commit's own.
pub struct Versions {
    pub person: String,
    /// The run's code under the person's tests. `None` if that is the commit.
    pub persons_tests: Option<String>,
    /// The person's code under the run's tests. `None` if that is the commit.
    pub old_code: Option<String>,
    /// The changed files that the person has protected, or edited in a take-over.
    pub protected: Vec<String>,
    pub new_tests: usize,
    pub folders: FolderUse,
}

impl Versions {
    pub fn between(
        job: &CheckJob<'_>,
        person: PersonsFiles,
        commit: &CommitId,
    ) -> Result<Self, Failure> {
        let CheckJob { goal, workdir, .. } = job;
        let (plan, files) = person.plan_against(job, commit)?;
        let theirs = GitTree::new(workdir, &person.tree, &person.files);
        let folders = baton_checks::folder_use(&goal.command, &theirs);
        theirs.finish()?;

        let mix = |overrides: &BTreeMap<String, Content>| -> Result<_, Failure> {
            let mut mixed = files.clone();
            for (path, content) in overrides {
                let (path, original) = (Path::new(path), person.files.get(Path::new(path)));
                let file = match (content, files.get(path).or(original)) {
                    (Content::Merged(bytes), Some(like)) => {
                        Some(workdir.store_entry(bytes.clone(), like)?)
                    }
                    _ => original.cloned(),
                };
                set_file(&mut mixed, path, file);
            }
            Ok((mixed != files).then(|| workdir.store_tree(&mixed)).transpose()?)
        };
        let was_edited = |path: &&String| person.edited.contains(Path::new(path));
        let edited = plan.persons_tests.keys().filter(was_edited).cloned();
        Ok(Self {
            persons_tests: mix(&plan.persons_tests)?,
            old_code: mix(&plan.old_code)?,
            protected: plan.protected.iter().cloned().chain(edited).collect(),
            new_tests: plan.new_tests.len(),
            folders,
            person: person.tree.clone(),
        })
    }
}

/// Whether something that `setup` depends on differs between two commits.
pub fn affects_setup(
    setup: &str,
    from: &CommitId,
    to: &CommitId,
    here: &Workspace,
) -> Result<bool, Failure> {
    let (before, after) = (here.files_of(&from.0)?, here.files_of(&to.0)?);
    let tree = GitTree::new(here, &to.0, &after);
    let depends = baton_checks::setup_depends_on(setup, &tree, &changed(&before, &after));
    tree.finish().map(|()| depends)
}

fn changed(one: &TreeFiles, other: &TreeFiles) -> Vec<String> {
    let paths: BTreeSet<&PathBuf> = one.keys().chain(other.keys()).collect();
    let changed = paths.into_iter().filter(|path| one.get(*path) != other.get(*path));
    changed.map(|path| path.to_string_lossy().into_owned()).collect()
}

struct GitTree<'a> {
    workspace: &'a Workspace,
    id: &'a str,
    files: &'a TreeFiles,
    paths: BTreeSet<String>,
    /// A file that could not be read must not pass for one that is absent.
    error: RefCell<Option<baton_workspace::Error>>,
}

impl<'a> GitTree<'a> {
    fn new(workspace: &'a Workspace, id: &'a str, files: &'a TreeFiles) -> Self {
        let paths = files.keys().map(|path| path.to_string_lossy().into_owned()).collect();
        Self { workspace, id, files, paths, error: RefCell::default() }
    }

    fn note<T: Default>(&self, result: baton_workspace::Result<T>) -> T {
        result.map_err(|error| self.error.replace(Some(error))).unwrap_or_default()
    }

    fn finish(self) -> Result<(), Failure> {
        self.error.into_inner().map_or(Ok(()), |error| Err(error.into()))
    }
}

impl Tree for GitTree<'_> {
    fn paths(&self) -> &BTreeSet<String> {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.note(self.workspace.read_entry(self.files.get(Path::new(path))?, READ_LIMIT))
    }

    fn files_containing(&self, text: &str) -> Vec<String> {
        self.note(self.workspace.files_containing(self.id, text))
    }
}
