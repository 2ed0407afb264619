//! The programs in `node_modules/.bin` and in a virtual environment's `bin`.
//!
//! Being newer than the install does not make one edited: the folder may have been copied, its
//! links made again, or `python -m venv` run once more.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

/// How far apart in time the `activate` scripts of one environment are written, at most.
const WRITTEN_TOGETHER: Duration = Duration::from_secs(1);

pub struct Programs<'a> {
    bin: Option<PathBuf>,
    entries: Vec<&'a (PathBuf, Metadata)>,
    /// The files that the links among them lead to.
    targets: HashSet<PathBuf>,
    /// None is as old as the install, so their times show nothing.
    may_be_copied: bool,
}

impl<'a> Programs<'a> {
    pub fn new(folder: &Path, files: &'a [(PathBuf, Metadata)], installed: SystemTime) -> Self {
        let bin = if folder.ends_with("node_modules") {
            Some(folder.join(".bin"))
        } else {
            folder.join("pyvenv.cfg").exists().then(|| folder.join("bin"))
        };
        let entries: Vec<_> =
            files.iter().filter(|(path, _)| path.parent() == bin.as_deref()).collect();
        let is_newer = |about: &Metadata| about.modified().is_ok_and(|at| at > installed);
        Self {
            targets: entries.iter().filter_map(|(path, _)| link_target(path)).collect(),
            may_be_copied: entries.iter().all(|(_, about)| is_newer(about)),
            bin,
            entries,
        }
    }

    pub fn has(&self, path: &Path) -> bool {
        path.parent() == self.bin.as_deref()
    }

    /// Whether a program runs this file of a package, by a link or by pnpm's script.
    pub fn lead_to(&self, path: &Path) -> bool {
        let is_in_bin = path.parent().is_some_and(|folder| folder.ends_with("bin"));
        self.targets.contains(path) || is_in_bin && path.extension().is_none()
    }

    /// For a program that is newer than the install, and whose hash no package lists.
    pub fn is_edited(&self, path: &Path, about: &Metadata) -> bool {
        let target = link_target(path);
        let text = || fs::read_to_string(path).unwrap_or_default();
        if self.bin.as_ref().is_some_and(|bin| bin.ends_with(".bin")) {
            return match target {
                Some(target) => target.exists() && !is_declared(name(path), &target),
                None => !(self.may_be_copied && text().contains("basedir=")),
            };
        }
        match target {
            Some(target) if is_python(&target) => !is_python(path),
            Some(_) if is_python(path) => true,
            None if is_python(path) => text().starts_with("#!"),
            None if is_activate(path) => self.was_written_alone(path, about),
            // `setup.py develop` lists its scripts nowhere.
            _ => !self.may_be_copied && !text().contains("# EASY-INSTALL-"),
        }
    }

    fn was_written_alone(&self, script: &Path, about: &Metadata) -> bool {
        let others = self.entries.iter().filter(|(path, _)| is_activate(path) && path != script);
        let latest = others.filter_map(|(_, about)| about.modified().ok()).max();
        latest.zip(about.modified().ok()).is_some_and(|(others, at)| at > others + WRITTEN_TOGETHER)
    }
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_python(path: &Path) -> bool {
    // Python 3.14 adds a link whose name starts with a pi.
    let starts = ["python", "pypy", "graalpy", "\u{1d70b}thon"];
    let version = starts.iter().find_map(|start| name(path).strip_prefix(start));
    version.is_some_and(|version| version.is_empty() || version.starts_with(char::is_numeric))
}

fn is_activate(path: &Path) -> bool {
    let name = name(path).to_lowercase();
    name.contains("activate") || name == "pydoc.bat"
}

/// Whether a package that holds `target` gives it as its program of this name.
fn is_declared(program: &str, target: &Path) -> bool {
    let declares = |package: &Path| {
        let text = fs::read_to_string(package.join("package.json")).ok()?;
        let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        let is_named = |key: &str| key.rsplit('/').next() == Some(program);
        let file = match &manifest["bin"] {
            Value::Object(all) => all.iter().find(|(key, _)| is_named(key))?.1.as_str()?.into(),
            Value::String(file) if is_named(manifest["name"].as_str()?) => PathBuf::from(file),
            _ => Path::new(manifest["directories"]["bin"].as_str()?).join(program),
        };
        Some(normalized(&package.join(file)) == target)
    };
    target.ancestors().skip(1).any(|package| declares(package) == Some(true))
}

fn link_target(link: &Path) -> Option<PathBuf> {
    Some(normalized(&link.parent()?.join(fs::read_link(link).ok()?)))
}

/// A path without `.` and `..`. No link is followed.
pub fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = normal.pop(),
            part => normal.push(part),
        }
    }
    normal
}
