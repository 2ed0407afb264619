//! The patterns in a rule's `command` and `paths`, and how well they match.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use crate::paths::{Resolver, normalize};
use crate::run::RunInfo;
use crate::step::{Access, ResolvedPath, Step, StepKind};
use crate::words::{UNKNOWN, base_name};

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.kind())]
pub struct PatternError(#[from] globset::Error);

/// How well a rule matches a step. Only an exact match can lower a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// The match depends on text that can't be analysed, so a strict rule asks first.
    Possible,
    /// The rule applies, but does not override the rules after it.
    Loose,
    Exact,
}

/// The words of a rule's `command`.
#[derive(Clone, Debug)]
pub struct CommandPattern(Vec<String>);

impl CommandPattern {
    pub fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }

    pub(crate) fn strength(&self, step: &Step) -> Match {
        let (starts, most) = match step.kind {
            StepKind::Wrapper { own } => (own, Match::Exact),
            StepKind::Redirection => (usize::MAX, Match::Loose),
            StepKind::Code | StepKind::Unreadable(_) => (usize::MAX, Match::Possible),
            _ => (usize::MAX, Match::Exact),
        };
        let matches = [&step.words, &step.written].into_iter().flat_map(|words| {
            (0..words.len().min(starts)).map(|start| self.match_prefix(&words[start..]))
        });
        matches.max().unwrap_or(Match::No).min(most)
    }

    fn match_prefix(&self, words: &[String]) -> Match {
        for (index, wanted) in self.0.iter().enumerate() {
            match words.get(index) {
                Some(word) if word.eq_ignore_ascii_case(wanted) => {}
                Some(word) if index == 0 && is_program(wanted, word) => {}
                Some(word) if index > 0 && could_be(word, wanted) => return Match::Possible,
                _ => return Match::No,
            }
        }
        Match::Exact
    }
}

/// Whether two words name the same program, one with its folder and one without.
fn is_program(wanted: &str, word: &str) -> bool {
    let has_base_name = |long: &str, short: &str| {
        long.len() > short.len()
            && long.as_bytes()[long.len() - short.len() - 1] == b'/'
            && base_name(long).eq_ignore_ascii_case(short)
    };
    has_base_name(wanted, word) || word.starts_with('/') && has_base_name(word, wanted)
}

fn could_be(word: &str, wanted: &str) -> bool {
    word.split_once(UNKNOWN).is_some_and(|(known, _)| {
        wanted.get(..known.len()).is_some_and(|start| start.eq_ignore_ascii_case(known))
    })
}

/// A glob, split at its first wildcard. If it matches a folder, it matches all that is in it.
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

    /// Resolves the folder that the pattern starts from. This is done once for each call.
    pub(crate) fn anchor(&self, run: &RunInfo, paths: &mut Resolver<'_>) -> AnchoredPattern<'_> {
        let in_home = self.fixed.strip_prefix("~").map(|rest| run.home.join(rest));
        let relative = in_home.is_err() && self.fixed.is_relative();
        let written = normalize(&in_home.unwrap_or_else(|_| run.workdir.join(&self.fixed)));
        let real = paths.resolve(&written);
        // An agent can turn a folder of its workdir into a link, which must not widen a rule.
        let (base, alias) = if relative { (written, real) } else { (real, written) };
        AnchoredPattern { pattern: self, base, alias }
    }
}

pub(crate) struct AnchoredPattern<'a> {
    pattern: &'a PathPattern,
    base: PathBuf,
    alias: PathBuf,
}

impl AnchoredPattern<'_> {
    pub fn strength(&self, access: Access, path: &ResolvedPath) -> Match {
        if self.covers(&self.base, &path.real) {
            return Match::Exact;
        }
        let by_link = (self.base != self.alias || path.real != path.written)
            && [&self.base, &self.alias]
                .iter()
                .any(|base| self.covers(base, &path.real) || self.covers(base, &path.written));
        let unanchored = self.pattern.fixed.as_os_str().is_empty();
        let elsewhere = unanchored
            && !path.real.starts_with(&self.base)
            && path.real.file_name().is_some_and(|name| self.covers(Path::new(""), name.as_ref()));
        let above = matches!(access, Access::WriteTree | Access::Remove)
            && self.base.starts_with(&path.real);
        if by_link || elsewhere || above { Match::Loose } else { Match::No }
    }

    fn covers(&self, base: &Path, path: &Path) -> bool {
        let Ok(inner) = path.strip_prefix(base) else { return false };
        self.pattern
            .rest
            .as_ref()
            .is_none_or(|glob| inner.ancestors().any(|path| glob.is_match(path)))
    }
}
