//! The globs with which a trigger names files and branches.

use std::fmt;
use std::path::Path;

use baton_core::text;
use globset::{GlobBuilder, GlobMatcher};

use crate::Error;
use crate::yaml::Node;

/// Globs, in which only `**` crosses a slash.
#[derive(Clone, Debug)]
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
            let built = GlobBuilder::new(&glob).literal_separator(true).build();
            Ok(built.map_err(|error| invalid(error.kind()))?.compile_matcher())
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

impl fmt::Display for Patterns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.globs().collect::<Vec<_>>().join(" "))
    }
}
