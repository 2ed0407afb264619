//! The patterns of `--protect` and `--unprotect`, which read like lines of a `.gitignore`.

use globset::{GlobBuilder, GlobMatcher};

use crate::paths::ancestors;

/// Says why a pattern can't be used, if it can't.
pub fn check_glob(glob: &str) -> Result<(), String> {
    compile(glob).map(drop)
}

fn compile(glob: &str) -> Result<GlobMatcher, String> {
    let trimmed = glob.trim_end_matches('/');
    let relative = trimmed.trim_start_matches("./").trim_start_matches('/');
    if relative.trim().is_empty() {
        return Err(format!("the pattern `{glob}` names no file"));
    }
    if relative.starts_with('!') {
        return Err(format!(
            "the pattern `{glob}` starts with `!`: use --unprotect to leave files out"
        ));
    }
    if relative.split('/').any(|part| part == "..") {
        return Err(format!("the pattern `{glob}` leads out of the project"));
    }
    let whole = match relative {
        "." => "**".to_owned(),
        _ if trimmed.contains('/') => relative.to_owned(),
        _ => format!("**/{relative}"),
    };
    exact(&whole).map_err(|error| format!("the pattern `{glob}` is not valid: {}", error.kind()))
}

/// A pattern for whole paths, as a shell reads it.
pub(crate) fn exact(glob: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(glob).literal_separator(true).build()?.compile_matcher())
}

pub(crate) struct Globs(Vec<GlobMatcher>);

impl Globs {
    /// Leaves out the patterns that [`check_glob`] refuses.
    pub fn new(globs: &[String]) -> Self {
        Self(globs.iter().filter_map(|glob| compile(glob).ok()).collect())
    }

    pub fn matches(&self, path: &str) -> bool {
        let mut candidates = std::iter::once(path).chain(ancestors(path));
        candidates.any(|path| self.0.iter().any(|glob| glob.is_match(path)))
    }
}
