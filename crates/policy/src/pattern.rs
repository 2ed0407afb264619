//! The globs in a rule's `paths`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use crate::paths::{Paths, tidy};
use crate::rule::Fit;
use crate::site::Site;
use crate::step::{Access, Place};

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.kind())]
pub struct PatternError(#[from] globset::Error);

/// A glob, split where its first wildcard is. What matches a folder matches all that is in it.
#[derive(Clone, Debug)]
pub struct PathPattern {
    fixed: PathBuf,
    rest: Option<GlobSet>,
}

impl PathPattern {
    pub fn new(text: &str) -> Result<Self, PatternError> {
        let text = text.strip_prefix("$HOME/").map_or(text.to_owned(), |rest| format!("~/{rest}"));
        let anywhere = !text.contains('/') && !matches!(text.as_str(), "." | ".." | "~");
        let text = if anywhere { format!("**/{text}") } else { text };
        let text = text
            .trim_end_matches("**")
            .strip_suffix('/')
            .map_or(text.as_str(), |folder| if folder.is_empty() { "/" } else { folder });
        let Some(wild) = text.find(['*', '?', '[', '{', '\\']) else {
            return Ok(Self { fixed: text.into(), rest: None });
        };
        let (fixed, rest) = text.split_at(text[..wild].rfind('/').map_or(0, |slash| slash + 1));
        let glob = GlobBuilder::new(rest).literal_separator(true).build()?;
        Ok(Self { fixed: fixed.into(), rest: Some(GlobSet::new([glob])?) })
    }

    /// Finds the folders that the pattern starts from, once for a whole call.
    pub(crate) fn anchor(&self, site: &Site, paths: &mut Paths<'_>) -> Anchored<'_> {
        let in_home = self.fixed.strip_prefix("~").map(|rest| site.home.join(rest));
        let relative = in_home.is_err() && self.fixed.is_relative();
        let spelled = tidy(&in_home.unwrap_or_else(|_| site.workdir.join(&self.fixed)));
        let real = paths.resolve(&spelled);
        // An agent can turn a folder of its workdir into a link, which must not widen a rule.
        let (base, alias) = if relative { (spelled, real) } else { (real, spelled) };
        Anchored { pattern: self, base, alias }
    }
}

pub(crate) struct Anchored<'a> {
    pattern: &'a PathPattern,
    base: PathBuf,
    alias: PathBuf,
}

impl Anchored<'_> {
    pub fn fit(&self, access: Access, place: &Place) -> Fit {
        if self.covers(&self.base, &place.real) {
            return Fit::Exact;
        }
        let by_link = (self.base != self.alias || place.real != place.spelled)
            && [&self.base, &self.alias]
                .iter()
                .any(|base| self.covers(base, &place.real) || self.covers(base, &place.spelled));
        let unanchored = self.pattern.fixed.as_os_str().is_empty();
        let elsewhere = unanchored
            && !place.real.starts_with(&self.base)
            && place.real.file_name().is_some_and(|name| self.covers(Path::new(""), name.as_ref()));
        let above =
            matches!(access, Access::Tree | Access::Remove) && self.base.starts_with(&place.real);
        if by_link || elsewhere || above { Fit::Loose } else { Fit::No }
    }

    fn covers(&self, base: &Path, path: &Path) -> bool {
        let Ok(inner) = path.strip_prefix(base) else { return false };
        self.pattern
            .rest
            .as_ref()
            .is_none_or(|glob| inner.ancestors().any(|path| glob.is_match(path)))
    }
}
