//! Which files decide a check, and what they were as the person last had them.
#![allow(dead_code)]

use std::collections::{BTreeMap, BTreeSet};

mod inline;

/// The files of one commit.
pub trait Tree {
    fn paths(&self) -> &BTreeSet<String>;
    /// A file's bytes, or `None` if it is absent or over 1 MiB.
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    fn files_containing(&self, text: &str) -> Vec<String>;
}

pub struct Rules<'a> {
    pub check: &'a str,
    pub protect: &'a [String],
    pub unprotect: &'a [String],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Persons,
    Merged(Vec<u8>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub persons_tests: BTreeMap<String, Content>,
    pub protected: Vec<String>,
    pub old_code: BTreeMap<String, Content>,
    pub new_tests: Vec<String>,
}

pub fn plan(_rules: &Rules, _person: &dyn Tree, _run: &dyn Tree, _changed: &[String]) -> Plan {
    Plan::default()
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FolderUse {
    pub needed: Vec<String>,
    pub made: Vec<String>,
}

pub fn folder_use(_check: &str, _tree: &dyn Tree) -> FolderUse {
    FolderUse::default()
}

pub fn setup_depends_on(_setup: &str, _tree: &dyn Tree, _changed: &[String]) -> bool {
    true
}

pub fn check_glob(_glob: &str) -> Result<(), String> {
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IgnoredKind {
    Cache,
    BuildOutput,
    Dependencies,
    Other,
}

pub fn ignored_kind(_path: &str) -> IgnoredKind {
    IgnoredKind::Other
}
