//! The projects that the app offers, which has no current folder.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use baton_core::failure::{Context, Failure};
use baton_core::record::Digest;
use baton_ledger::RunFilter;
use baton_workspace::Workspace;

use crate::workflows::WorkflowInfo;
use crate::{RunReader, Runs};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownProject {
    /// A short id that is safe in a URL.
    pub key: String,
    pub name: String,
    pub root: PathBuf,
}

impl KnownProject {
    pub fn at(root: &Path) -> Self {
        let key = format!("{:.8}", Digest::of(&*root.to_string_lossy()));
        let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned();
        Self { key, name, root: root.to_owned() }
    }
}

impl RunReader {
    /// The projects whose folders exist: those with a run, the latest first, then the remembered ones.
    pub fn known_projects(&self) -> Result<Vec<KnownProject>, Failure> {
        let runs = self.summaries(RunFilter::All)?.into_iter();
        let links = fs::read_dir(self.remembered()).into_iter().flatten().flatten();
        let remembered: BTreeSet<_> = links.flat_map(|link| fs::read_link(link.path())).collect();
        let mut seen = BTreeSet::new();
        let roots = runs.map(|run| run.project).chain(remembered);
        let roots = roots.filter(|root| seen.insert(root.clone()) && root.is_dir());
        Ok(roots.map(|root| KnownProject::at(&root)).collect())
    }

    pub fn known_project(&self, key: &str) -> Result<KnownProject, Failure> {
        self.known_projects()?.into_iter().find(|known| known.key == key).ok_or_else(|| {
            Failure::new("that project is not known here, or its folder is gone")
                .hint("`lk app` in a repository adds it")
        })
    }

    pub fn workflows_of(&self, known: &KnownProject) -> Result<Vec<WorkflowInfo>, Failure> {
        self.workflows(Workspace::containing(&known.root)?.project(), &mut Vec::new())
    }

    fn remembered(&self) -> PathBuf {
        self.home.state.join("known")
    }
}

impl Runs {
    /// Makes the repository around the command known before its first run. Any folder is a plain
    /// project, so those wait for a run.
    pub fn remember_project(&self) -> Result<(), Failure> {
        let here = self.here()?;
        let known = KnownProject::at(&here.project().root);
        let link = self.remembered().join(&known.key);
        if !here.project().is_git() || link.is_symlink() {
            return Ok(());
        }
        fs::create_dir_all(self.remembered())
            .and_then(|()| symlink(&known.root, &link))
            .context(format_args!("could not create {}", link.display()))
    }
}
