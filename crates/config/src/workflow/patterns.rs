//! The globs with which a trigger names files and branches.

use std::fmt;
use std::path::Path;

use baton_core::text;
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::yaml::Node;

/// Globs, in which only `**` crosses a slash.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Vec<String>", try_from = "Vec<String>")]
pub struct Patterns(Vec<GlobMatcher>);

impl Patterns {
    pub(super) fn read(node: Node<'_>) -> Result<Self, Error> {
        let pattern = |node: Node<'_>| {
            let glob = node.text()?.trim().trim_start_matches("./");
            let invalid = |why: &dyn fmt::Display| {
                let problem = format!("`{}` can't be watched: {why}", text::gist(glob, 60));
                node.invalid(problem, "write a pattern within the project, like \"src/**/*.rs\"")
            };
            if glob.starts_with(['/', '~']) || glob.split('/').any(|step| step == "..") {
                return Err(invalid(&"it leaves the project"));
            } else if glob.starts_with('!') {
                return Err(invalid(&"a pattern can't exclude"));
            }
            let glob = match glob {
                "" | "." => "**".to_owned(),
                folder if folder.ends_with('/') => format!("{folder}**"),
                _ => glob.to_owned(),
            };
            compile(&glob).map_err(|error| invalid(error.kind()))
        };
        node.one_or_more()?.into_iter().map(pattern).collect::<Result<_, _>>().map(Self)
    }

    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        self.0.iter().any(|glob| glob.is_match(&path))
    }

    pub fn globs(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|matcher| matcher.glob().glob())
    }
}

fn compile(glob: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(glob).literal_separator(true).build()?.compile_matcher())
}

impl From<Patterns> for Vec<String> {
    fn from(patterns: Patterns) -> Self {
        patterns.globs().map(str::to_owned).collect()
    }
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = globset::Error;

    fn try_from(globs: Vec<String>) -> Result<Self, Self::Error> {
        globs.iter().map(|glob| compile(glob)).collect::<Result<_, _>>().map(Self)
    }
}

impl PartialEq for Patterns {
    fn eq(&self, other: &Self) -> bool {
        self.globs().eq(other.globs())
    }
}

impl fmt::Display for Patterns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.globs().collect::<Vec<_>>().join(" "))
    }
}
