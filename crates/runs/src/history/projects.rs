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

    /// The one at `root`, under the name that it has in `all`.
    pub fn find(all: &[Self], root: &Path) -> Self {
        all.iter().find(|known| known.root == root).cloned().unwrap_or_else(|| Self::at(root))
    }

    /// Named by the shortest end of its path that no other of `roots` has.
    fn among(root: &Path, roots: &[PathBuf]) -> Self {
        let parts: Vec<_> = root.components().collect();
        let mut ends = (0..parts.len()).rev().map(|from| PathBuf::from_iter(&parts[from..]));
        let end = ends.find(|end| roots.iter().all(|it| it == root || !it.ends_with(end)));
        Self { name: end.as_deref().unwrap_or(root).to_string_lossy().into(), ..Self::at(root) }
    }
}

impl RunReader {
    /// The projects whose folders exist.
    pub fn known_projects(&self) -> Result<Vec<KnownProject>, Failure> {
        Ok(self.all_projects()?.into_iter().filter(|known| known.root.is_dir()).collect())
    }

    /// Those with a run, the latest first, then the remembered ones. No two have the same name.
    pub fn all_projects(&self) -> Result<Vec<KnownProject>, Failure> {
        let runs = self.summaries(RunFilter::All)?.into_iter();
        let links = fs::read_dir(self.remembered()).into_iter().flatten().flatten();
        let remembered: BTreeSet<_> = links.flat_map(|link| fs::read_link(link.path())).collect();
        let mut seen = BTreeSet::new();
        let roots = runs.map(|run| run.project).chain(remembered);
        let roots: Vec<_> = roots.filter(|root| seen.insert(root.clone())).collect();
        Ok(roots.iter().map(|root| KnownProject::among(root, &roots)).collect())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_as_much_of_the_path_as_tells_it_from_the_others() {
        let roots = ["/a/x/api", "/b/x/api", "/b/y/api", "/api", "/b/web"].map(PathBuf::from);
        let names = roots.each_ref().map(|root| KnownProject::among(root, &roots).name);
        assert_eq!(names, ["a/x/api", "b/x/api", "y/api", "/api", "web"]);
    }
}
