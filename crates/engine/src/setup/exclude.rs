//! Keeping files out of git through `info/exclude`, which no commit carries.

use std::path::{Path, PathBuf};

use baton_core::failure::Failure;

use super::edit::Edit;
use super::git;
use super::target::SetupTarget;

/// The comment above each pattern that memprove added.
const MARKER: &str = "# Added by memprove hook install";

pub struct Exclude {
    path: PathBuf,
    patterns: Vec<String>,
    /// Empty for the default engine.
    client: &'static str,
}

impl Exclude {
    /// `None` in a plain folder.
    pub fn of(target: &SetupTarget, files: &[PathBuf]) -> Option<Self> {
        let path = target.project.git_dir.as_ref()?.join("info/exclude");
        let names = files.iter().filter_map(|file| git::name(target, file));
        Some(Self { path, patterns: names.map(|name| pattern(&name)).collect(), client: "" })
    }

    /// Keeps these lines apart from those of the default engine.
    pub fn for_client(self, client: &'static str) -> Self {
        Self { client, ..self }
    }

    fn marker(&self) -> String {
        match self.client {
            "" => MARKER.to_owned(),
            client => format!("{MARKER} --client {client}"),
        }
    }
}

fn pattern(name: &Path) -> String {
    let escape = |c| ['\\', '*', '?', '[', ' '].contains(&c).then_some('\\').into_iter().chain([c]);
    ['/'].into_iter().chain(name.to_string_lossy().chars().flat_map(escape)).collect()
}

impl Edit for Exclude {
    fn path(&self) -> PathBuf {
        self.path.clone()
    }

    fn part(&self) -> &'static str {
        "keeps the files out of git"
    }

    fn label(&self) -> &str {
        self.client
    }

    fn add(&self, text: &str) -> Result<String, Failure> {
        let mut text = text.to_owned();
        for pattern in &self.patterns {
            if !text.lines().any(|line| line == pattern) {
                let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                text += &format!("{gap}{}\n{pattern}\n", self.marker());
            }
        }
        Ok(text)
    }

    fn remove(&self, text: &str, _: Option<&str>) -> Result<String, Failure> {
        let (mut kept, mut lines) = (String::new(), text.split_inclusive('\n').peekable());
        while let Some(line) = lines.next() {
            if line.trim_end() == self.marker() {
                lines.next_if(|pattern| {
                    let is_kind = |kind| pattern.trim_end().ends_with(kind);
                    pattern.starts_with('/')
                        && [".json", ".toml", ".rules"].into_iter().any(is_kind)
                });
            } else {
                kept += line;
            }
        }
        Ok(kept)
    }
}
