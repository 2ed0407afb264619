//! The folders of installed packages that a copy borrows from the worktree when there is no `setup`.

use std::fs::Metadata;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use baton_core::failure::Failure;
use baton_process::Limit;
use baton_workspace::Workspace;

/// The ignored folders that a package manager has filled.
pub fn dependency_folders(workspace: &Workspace) -> Result<Vec<PathBuf>, Failure> {
    let marks =
        ["pyvenv.cfg", "conda-meta", "autoload.php", "modules.txt", "bundle", "Manifest.lock"];
    let is_dependencies = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let full = workspace.top().join(folder);
        matches!(
            &*name,
            "node_modules" | "bower_components" | ".yarn" | ".bundle" | "__pypackages__"
        ) || name.starts_with(".pnp.")
            || name == "deps" && full.with_file_name("mix.exs").exists()
            || name == "bundle" && full.join("ruby").exists()
            || marks.iter().any(|mark| full.join(mark).exists())
    };
    // A virtual environment may ignore its own files, and then git lists those and not the folder.
    let ignored = workspace.ignored()?;
    let mut folders: Vec<PathBuf> = Vec::new();
    for path in &ignored {
        let path = if path.ends_with("pyvenv.cfg") { path.parent().unwrap_or(path) } else { path };
        let path: PathBuf = path.components().collect();
        let is_known = folders.iter().any(|folder| path.starts_with(folder));
        if !is_known && path.file_name().is_some() && is_dependencies(&path) {
            folders.push(path);
        }
    }
    Ok(folders)
}

/// Hard links, so that it is quick, and relative symbolic links lead to the copy's own files.
/// The files and symbolic links are added to `files`.
pub fn link_tree(
    from: &Path,
    to: &Path,
    files: &mut Vec<(PathBuf, Metadata)>,
    limit: &Limit,
) -> io::Result<()> {
    let about = from.symlink_metadata()?;
    let kind = about.file_type();
    if kind.is_symlink() {
        files.push((from.to_owned(), about));
        return symlink(fs::read_link(from)?, to);
    }
    if kind.is_file() {
        files.push((from.to_owned(), about));
        // The system refuses a link to another user's file.
        return fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop));
    }
    if kind.is_dir() {
        limit.check().map_err(io::Error::other)?;
        fs::create_dir(to)?;
        for entry in from.read_dir()? {
            let name = entry?.file_name();
            link_tree(&from.join(&name), &to.join(&name), files, limit)?;
        }
    }
    Ok(())
}
