//! The projects that a reader can choose from, without standing in one.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use baton_core::failure::{Context, Failure};
use baton_core::record::Digest;
use baton_ledger::RunFilter;
use baton_workspace::Workspace;

use crate::Runs;
use crate::workflows::Listed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Known {
    /// Short, and safe in an address.
    pub key: String,
    pub name: String,
    pub root: PathBuf,
}

impl Known {
    pub fn at(root: &Path) -> Self {
        let key = format!("{:.8}", Digest::of(&*root.to_string_lossy()));
        let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned();
        Self { key, name, root: root.to_owned() }
    }
}

impl Runs {
    /// Those that still exist: with a run, the latest first, and then the remembered ones.
    pub fn known_projects(&self) -> Result<Vec<Known>, Failure> {
        let runs = self.summaries(RunFilter::All)?.into_iter();
        let links = fs::read_dir(self.remembered()).into_iter().flatten().flatten();
        let remembered: BTreeSet<_> = links.flat_map(|link| fs::read_link(link.path())).collect();
        let mut seen = BTreeSet::new();
        let roots = runs.map(|run| run.project).chain(remembered);
        let roots = roots.filter(|root| seen.insert(root.clone()) && root.is_dir());
        Ok(roots.map(|root| Known::at(&root)).collect())
    }

    pub fn known_project(&self, key: &str) -> Result<Known, Failure> {
        self.known_projects()?.into_iter().find(|known| known.key == key).ok_or_else(|| {
            Failure::new("that project is not known here, or its folder is gone")
                .hint("`lk app` in a repository adds it")
        })
    }

    pub fn workflows_of(&mut self, known: &Known) -> Result<Vec<Listed>, Failure> {
        self.workflows(Workspace::containing(&known.root)?.project())
    }

    /// Makes the repository around the command known before its first run. Any folder is a plain
    /// project, so those wait for a run.
    pub fn remember_project(&self) -> Result<(), Failure> {
        let here = self.here()?;
        let known = Known::at(&here.project().root);
        let link = self.remembered().join(&known.key);
        if !here.project().is_git() || link.is_symlink() {
            return Ok(());
        }
        fs::create_dir_all(self.remembered())
            .and_then(|()| symlink(&known.root, &link))
            .context(format_args!("could not create {}", link.display()))
    }

    fn remembered(&self) -> PathBuf {
        self.home.state.join("known")
    }
}
