//! Merging git-crypt's files by their lines. Git alone sees two binary files, and calls any change
//! on both sides a conflict, without markers.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use baton_core::ids::CommitId;
use tempfile::NamedTempFile;

use crate::git::Git;
use crate::setup::exclude_line;
use crate::{Error, Result, Workspace};

/// A merge driver for each key, and the attributes that choose them. A `merge` attribute of the
/// project's own comes first.
#[derive(Default)]
pub(crate) struct MergeDrivers {
    settings: Vec<String>,
    _attributes: Option<NamedTempFile>,
}

impl MergeDrivers {
    pub fn apply_to(&self, git: Git) -> Git {
        git.settings(&self.settings.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

impl Workspace {
    pub(crate) fn git_crypt_merge_drivers(
        &self,
        ours: &CommitId,
        theirs: &CommitId,
    ) -> Result<MergeDrivers> {
        if !self.has_git_crypt_keys() {
            return Ok(MergeDrivers::default());
        }
        let files = self.git_crypt_filters(&self.paths_between(&ours.0, &theirs.0)?)?;
        // The setting names one file, so this one has to hold the person's own attributes too.
        let mut attributes = self.personal_file("core.attributesFile", "git/attributes")?;
        let (own, mut settings) = (self.own_git_dir()?, Vec::new());
        for name in files.values().collect::<BTreeSet<_>>() {
            let filter =
                |verb| self.git(&["config", &format!("filter.{name}.{verb}")]).line_if_found();
            let (Some(smudge), Some(clean)) = (filter("smudge")?, filter("clean")?) else {
                continue;
            };
            settings.push(format!("merge.baton-{name}.driver={}", driver(&own, &smudge, &clean)));
            for (path, _) in files.iter().filter(|(_, filter)| *filter == name) {
                attributes.extend(format!("\n{} merge=baton-{name}", pattern(path)).bytes());
            }
        }
        let file = NamedTempFile::with_prefix("baton-attributes-")
            .and_then(|file| fs::write(&file, attributes).map(|()| file))
            .map_err(Error::io("write a file in", &std::env::temp_dir()))?;
        settings.push(format!("core.attributesFile={}", file.path().display()));
        Ok(MergeDrivers { settings, _attributes: Some(file) })
    }
}

/// Markers are encrypted with the rest, and show when the file is checked out.
fn driver(git_dir: &Path, smudge: &str, clean: &str) -> String {
    let git_dir = git_dir.to_string_lossy();
    let [git_dir, smudge, clean] =
        [&*baton_core::text::shell_word(&git_dir), smudge, clean].map(|it| it.replace('%', "%%"));
    format!(
        r#"plain=$(mktemp -d) || exit 1
        trap 'rm -r "$plain"' EXIT
        export GIT_DIR={git_dir}
        {smudge} <%A >"$plain/a" && {smudge} <%O >"$plain/o" && {smudge} <%B >"$plain/b" || exit 1
        git merge-file -L ours -L base -L theirs "$plain/a" "$plain/o" "$plain/b"
        conflicts=$?
        {clean} <"$plain/a" >"$plain/new" && cat "$plain/new" >%A && test $conflicts = 0 || exit 1"#
    )
}

/// The quoted pattern that matches only `path`.
fn pattern(path: &Path) -> String {
    let escaped: String = exclude_line(path).iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!("\"{escaped}\"")
}
