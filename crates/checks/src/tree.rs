//! Reading a commit's files.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

/// The files of one commit.
pub trait Tree {
    fn paths(&self) -> &BTreeSet<String>;
    /// A file's bytes, or `None` if it is absent or over 1 MiB.
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    /// The paths of the files that contain this exact text.
    fn files_containing(&self, text: &str) -> Vec<String>;
}

/// A tree as text, with each file read at most once.
pub(crate) struct Files<'a> {
    pub tree: &'a dyn Tree,
    texts: RefCell<HashMap<String, Option<String>>>,
}

impl<'a> Files<'a> {
    pub fn new(tree: &'a dyn Tree) -> Self {
        Self { tree, texts: RefCell::default() }
    }

    pub fn paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.tree.paths().iter().map(String::as_str)
    }

    pub fn has(&self, path: &str) -> bool {
        self.tree.paths().contains(path)
    }

    /// The files in a folder, at any depth. The root is the empty path.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let from = self.tree.paths().range(prefix.clone()..);
        from.map(String::as_str).take_while(move |path| path.starts_with(&prefix))
    }

    pub fn has_file_or_folder(&self, path: &str) -> bool {
        self.has(path) || self.under(path).next().is_some()
    }

    /// A file's text, without a byte order mark or carriage returns.
    pub fn text(&self, path: &str) -> Option<String> {
        let read = || {
            let bytes = self.has(path).then(|| self.tree.read(path))??;
            Some(
                String::from_utf8_lossy(&bytes)
                    .trim_start_matches('\u{feff}')
                    .replace("\r\n", "\n"),
            )
        };
        self.texts.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }

    /// A file's text, which is empty if the file is absent and `None` if it can't be read.
    pub fn text_or_empty(&self, path: &str) -> Option<String> {
        if self.has(path) { self.text(path) } else { Some(String::new()) }
    }
}
