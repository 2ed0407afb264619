//! direnv, whose approval of a file is of its path and its content together.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::tool::Tool;

pub const FILE: &str = ".envrc";

pub fn files(listed: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    listed.iter().filter(|path| path.ends_with(FILE)).cloned().collect()
}

#[derive(Clone)]
pub struct Direnv<'a>(pub Tool<'a>);

impl Direnv<'_> {
    pub fn is_allowed(&self, file: &Path) -> bool {
        // From 2.33 on it is a number.
        self.status(file, "allowed").is_some_and(|said| said == "true" || said == "0")
    }

    /// Returns the file in which direnv keeps the approval.
    pub fn allow(&self, file: &Path) -> Option<PathBuf> {
        self.0.run(file.parent()?, &["allow".as_ref()], &[])?;
        self.status(file, "allowPath").map(PathBuf::from)
    }

    fn status(&self, file: &Path, key: &str) -> Option<String> {
        let status = self.0.run(file.parent()?, &["status".as_ref()], &[])?;
        let start = format!("Found RC {key} ");
        status.lines().find_map(|line| line.strip_prefix(&start)).map(Into::into)
    }
}
