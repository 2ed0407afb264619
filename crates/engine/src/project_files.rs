//! Finding an engine's files in a working copy, with what those import, run or link to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_workspace::normalize;

/// One file out of these is of no use, and would make the folder look installed or built.
const GENERATED: [&str; 7] = ["node_modules", ".venv", "venv", "vendor", "target", "build", "dist"];
/// A larger file is data, and neither a script nor instructions.
const MAX_NAMED_BYTES: u64 = 16 << 20;
const MAX_LINKS: usize = 40;

/// How one engine keeps its files in a project.
pub struct Layout {
    /// The names that it looks for, in any folder.
    pub names: &'static [&'static str],
    /// Where it makes working copies of its own.
    pub worktrees: &'static str,
    /// Reads the file at the second path as what the first, its path in the project, says it is.
    pub read: fn(&Path, &Path) -> Named,
}

/// What may be paths in one file.
#[derive(Default)]
pub struct Named {
    /// The files that it includes.
    pub imports: Vec<String>,
    /// The words of the commands that it runs.
    pub words: Vec<String>,
}

/// `config` is the person's own folder, which is not the project's even where it lies in it.
pub fn find(
    layout: &Layout,
    top: &Path,
    subfolder: Option<&Path>,
    listed: &BTreeSet<PathBuf>,
    config: &Path,
) -> BTreeSet<PathBuf> {
    let start = subfolder.unwrap_or(Path::new(""));
    let is_name = |path: &&Path| layout.names.iter().any(|name| path.ends_with(name));
    let named = listed.iter().filter_map(|path| path.ancestors().filter(is_name).last());
    let mut roots: BTreeSet<PathBuf> = named.map(Path::to_owned).collect();
    roots.extend(
        start.ancestors().flat_map(|folder| layout.names.iter().map(|name| folder.join(name))),
    );

    let config = config.canonicalize().unwrap_or_else(|_| config.to_owned());
    let mut search = Search {
        layout,
        top,
        start,
        listed,
        config,
        found: BTreeSet::new(),
        seen: BTreeSet::new(),
    };
    for root in &roots {
        search.visit(root, root.parent().unwrap_or(root));
    }
    search.found
}

struct Search<'a> {
    layout: &'a Layout,
    top: &'a Path,
    start: &'a Path,
    listed: &'a BTreeSet<PathBuf>,
    config: PathBuf,
    found: BTreeSet<PathBuf>,
    seen: BTreeSet<PathBuf>,
}

impl Search<'_> {
    /// Takes a file or a whole folder. `owner` is the folder whose settings led to it.
    fn visit(&mut self, path: &Path, owner: &Path) {
        let Some(real) = self.follow_links(path) else { return };
        let full = self.top.join(&real);
        let is_foreign = path.ends_with(".git")
            || path.ends_with(self.layout.worktrees)
            || full == self.config
            || real.as_os_str().is_empty();
        if is_foreign || !self.seen.insert(real.clone()) {
            return;
        }
        if full.is_dir() {
            for entry in entries(full) {
                self.visit(&path.join(entry.file_name().unwrap_or_default()), owner);
            }
        } else if full.is_file() {
            self.found.insert(real.clone());
            self.read(path, &real, owner);
        }
    }

    /// Takes the links on the way, and returns where they lead if that is in the working copy.
    fn follow_links(&mut self, path: &Path) -> Option<PathBuf> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            path = normalize(&self.top.join(path)).strip_prefix(self.top).ok()?.to_owned();
            let links = path.ancestors().filter(|part| self.top.join(part).is_symlink());
            let Some(link) = links.filter(|link| link.file_name().is_some()).last() else {
                return Some(path);
            };
            self.found.insert(link.to_owned());
            let target = link.with_file_name(self.top.join(link).read_link().ok()?);
            path = target.join(path.strip_prefix(link).ok()?);
        }
        None
    }

    /// Follows what a file names. It is read as what its `path` says, wherever it really is.
    fn read(&mut self, path: &Path, real: &Path, owner: &Path) {
        let Named { imports, words } = (self.layout.read)(path, &self.top.join(real));
        for import in imports {
            for folder in [path.parent(), real.parent(), Some(owner)].into_iter().flatten() {
                self.visit_named(&folder.join(&import), owner);
            }
        }
        for word in words {
            for folder in [owner, self.start] {
                self.visit_script(&normalize(&folder.join(&word)), owner);
            }
        }
    }

    /// Returns whether `path` is a file to take.
    fn visit_named(&mut self, path: &Path, owner: &Path) -> bool {
        let about = self.top.join(path).metadata();
        let is_small = about.is_ok_and(|file| file.is_file() && file.len() <= MAX_NAMED_BYTES);
        if is_small {
            self.visit(path, owner);
        }
        is_small
    }

    /// A script in an ignored folder comes with the files beside it, which it may load.
    fn visit_script(&mut self, path: &Path, owner: &Path) {
        let is_generated = path.iter().any(|part| GENERATED.iter().any(|name| part == *name));
        if is_generated || path.is_absolute() || !self.visit_named(path, owner) {
            return;
        }
        let folder = path.parent().unwrap_or(path);
        if folder.ancestors().any(|part| self.listed.contains(part)) {
            for entry in entries(self.top.join(folder)) {
                self.visit_named(&folder.join(entry.file_name().unwrap_or_default()), owner);
            }
        }
    }
}

/// What may be a path from the project's folder: the whole text, a quoted part or a word.
pub fn path_words(command: &str) -> Vec<String> {
    let unquoted = command.replace(['"', '\''], "");
    let words = unquoted.split(|c: char| c.is_whitespace() || ";&|<>()=`".contains(c));
    let parts = words.chain(command.split(['"', '\''])).filter(|part| !part.is_empty());
    parts.map(str::to_owned).collect()
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
