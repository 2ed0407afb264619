//! The aliases in the person's and the repository's git config.

use std::path::{Path, PathBuf};

use crate::shell::walker::Walker;

/// How many config files are read, with those that they include.
const MAX_FILES: usize = 32;

impl Walker<'_, '_> {
    /// Returns every definition of an alias, since which one counts may depend on a condition.
    pub(super) fn git_aliases(&mut self, name: &str) -> Vec<String> {
        let run = self.run;
        let config = run.env.get("XDG_CONFIG_HOME").map_or(run.home.join(".config"), PathBuf::from);
        let mut files =
            vec!["/etc/gitconfig".into(), config.join("git/config"), run.home.join(".gitconfig")];
        files.extend(run.env.get("GIT_CONFIG_GLOBAL").map(PathBuf::from));
        files.extend(run.git_dir.as_ref().map(|folder| folder.join("config")));
        let (mut found, mut next) = (Vec::new(), 0);
        while let Some(file) = files.get(next).filter(|_| next < MAX_FILES).cloned() {
            next += 1;
            for (section, key, value) in settings(&self.paths.read(&file).unwrap_or_default()) {
                if section == "alias" && key.eq_ignore_ascii_case(name) {
                    found.push(value);
                } else if section.starts_with("include") && key.eq_ignore_ascii_case("path") {
                    files.push(match value.strip_prefix("~/") {
                        Some(rest) => run.home.join(rest),
                        None => file.parent().unwrap_or(Path::new("/")).join(value),
                    });
                }
            }
        }
        found
    }
}

/// Returns each setting's section in lower case, its key and its value.
fn settings(text: &str) -> Vec<(String, String, String)> {
    let (mut section, mut settings) = (String::new(), Vec::new());
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace("\\\n", "");
    for mut line in text.lines().map(str::trim) {
        if let Some((name, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            (section, line) = (name.trim().to_lowercase(), rest);
        }
        if let Some((key, value)) = line.split_once('=') {
            settings.push((section.clone(), key.trim().to_owned(), unquote(value)));
        }
    }
    settings
}

fn unquote(written: &str) -> String {
    let (mut value, mut is_quoted, mut letters) = (String::new(), false, written.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => value.extend(letters.next().map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                other => other,
            })),
            _ => value.push(letter),
        }
    }
    value.trim().to_owned()
}
