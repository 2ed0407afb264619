//! Reading the patches that Codex's `apply_patch` takes.

use std::path::Path;

use baton_core::call::FileChange;
use baton_core::text;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";

/// The part of a patch that is about one file.
#[derive(Debug)]
pub struct FilePatch<'a> {
    pub path: &'a str,
    pub operation: Operation<'a>,
}

#[derive(Debug)]
pub enum Operation<'a> {
    Add(String),
    Update { moved_to: Option<&'a str>, hunks: Vec<Hunk<'a>> },
    Delete,
}

#[derive(Debug, Default)]
pub struct Hunk<'a> {
    /// A line that comes somewhere before the hunk.
    pub after: Option<&'a str>,
    pub lines: Vec<(Mark, &'a str)>,
    pub ends_file: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Kept,
    Removed,
    Added,
}

impl FilePatch<'_> {
    pub fn change(&self, cwd: &Path) -> FileChange {
        let path = cwd.join(self.path);
        match &self.operation {
            Operation::Add(content) => FileChange::Add { path, content: content.clone() },
            Operation::Delete => FileChange::Delete { path },
            Operation::Update { moved_to, hunks } => {
                let marked = |wanted: Mark| {
                    let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
                    let lines = lines.filter(|(mark, _)| *mark == wanted);
                    lines.flat_map(|(_, line)| [line, "\n"]).collect()
                };
                let (old, new) = (marked(Mark::Removed), marked(Mark::Added));
                FileChange::Update { path, moved_to: moved_to.map(|to| cwd.join(to)), old, new }
            }
        }
    }
}

/// Reads a patch. It fails on any line that it can't place, so that no file goes unseen.
pub fn parse(patch: &str) -> Result<Vec<FilePatch<'_>>, String> {
    let all: Vec<_> = patch.trim().lines().collect();
    let lines = match all.as_slice() {
        [first, rest @ .., last] if first.starts_with("<<") && last.ends_with("EOF") => rest,
        lines => lines,
    };
    let body = match lines {
        [first, body @ .., last] if first.trim() == BEGIN && last.trim() == END => body,
        _ => return Err(format!("it must start with `{BEGIN}` and end with `{END}`")),
    };
    let mut files: Vec<FilePatch<'_>> = Vec::new();
    for &line in body {
        let current = files.last_mut().map(|file| &mut file.operation);
        // In an update, a line that starts with a space is the file's own.
        let is_update = matches!(current, Some(Operation::Update { .. }));
        if let Some(file) = header(if is_update { line.trim_end() } else { line.trim() }) {
            files.push(file);
        } else if !current.is_some_and(|operation| operation.take(line)) {
            return Err(format!("this line does not belong there: {}", text::gist(line, 200)));
        }
    }
    if files.is_empty() { Err("it changes no file".into()) } else { Ok(files) }
}

fn header(line: &str) -> Option<FilePatch<'_>> {
    let (kind, path) = line.strip_prefix("*** ")?.split_once(" File: ")?;
    let operation = match kind {
        "Add" => Operation::Add(String::new()),
        "Update" => Operation::Update { moved_to: None, hunks: Vec::new() },
        "Delete" => Operation::Delete,
        _ => return None,
    };
    Some(FilePatch { path, operation })
}

impl<'a> Operation<'a> {
    /// Adds a line. Returns false if it can't be one of this operation.
    fn take(&mut self, line: &'a str) -> bool {
        let (moved_to, hunks) = match (self, line.strip_prefix('+')) {
            (Self::Update { moved_to, hunks }, _) => (moved_to, hunks),
            (Self::Add(content), Some(added)) => {
                content.extend([added, "\n"]);
                return true;
            }
            _ => return line.trim().is_empty(),
        };
        let trimmed = line.trim_end();
        if let Some(to) = trimmed.strip_prefix("*** Move to: ") {
            return hunks.is_empty() && moved_to.replace(to).is_none();
        }
        if trimmed == "@@" || trimmed.starts_with("@@ ") {
            hunks.push(Hunk { after: trimmed.get(3..), ..Hunk::default() });
            return true;
        }
        if trimmed == "*** End of File" {
            return hunks.last_mut().map(|hunk| hunk.ends_file = true).is_some();
        }
        let marked = match line.split_at_checked(1) {
            Some((" ", rest)) => (Mark::Kept, rest),
            Some(("-", rest)) => (Mark::Removed, rest),
            Some(("+", rest)) => (Mark::Added, rest),
            _ if line.is_empty() => (Mark::Kept, line),
            _ => return false,
        };
        match hunks.last_mut() {
            Some(hunk) if hunk.ends_file => return trimmed.is_empty(),
            Some(hunk) => hunk.lines.push(marked),
            None => hunks.push(Hunk { lines: vec![marked], ..Hunk::default() }),
        }
        true
    }
}

/// The patches in a shell line, unless Codex will bring the one that it has to the gate itself.
pub fn inside(command: &str) -> impl Iterator<Item = &str> {
    let is_unseen = is_applied_unseen(command);
    command.match_indices(BEGIN).filter(move |_| is_unseen).filter_map(|(start, _)| {
        let length = command[start..].find(&format!("\n{END}"))? + 1 + END.len();
        Some(&command[start..start + length])
    })
}

/// Whether a shell line starts Codex's program for patches, in a way that Codex brings to no hook.
pub fn is_applied_unseen(command: &str) -> bool {
    const PROGRAMS: [&str; 2] = ["apply_patch", "applypatch"];
    let starts_it = |part: &str| {
        let mut words = part.split([' ', '\t', '<']).map(|it| it.trim_start_matches(['(', '{']));
        let program = words.find(|word| !["", "do", "then", "else", "command"].contains(word));
        program.is_some_and(|program| PROGRAMS.contains(&program))
    };
    let has_patch = command.contains(BEGIN) && PROGRAMS.iter().any(|it| command.contains(it));
    !is_only_a_patch(command) && (has_patch || command.split([';', '&', '|', '\n']).any(starts_it))
}

/// Whether a line is `apply_patch <<'WORD'`, perhaps after one `cd`, with its here-document.
fn is_only_a_patch(command: &str) -> bool {
    let mut lines = command.trim().lines();
    let words: Vec<_> = lines.next().unwrap_or_default().split_whitespace().collect();
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
    let redirection = match words[..] {
        ["apply_patch", redirection] => redirection,
        ["cd", folder, "&&", "apply_patch", redirection] if is_plain(folder) => redirection,
        _ => return false,
    };
    let word = redirection.strip_prefix("<<").map(|word| word.trim_matches(['\'', '"']));
    word.is_some_and(|word| is_plain(word) && lines.any(|line| line == word))
        && lines.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(body: &str) -> Result<Vec<String>, String> {
        let patch = format!("{BEGIN}\n{body}\n{END}\n");
        let changes: Vec<_> = parse(&patch)?.iter().map(|it| it.change("/w".as_ref())).collect();
        Ok(changes.iter().flat_map(FileChange::paths).map(|it| it.display().to_string()).collect())
    }

    #[test]
    fn every_path_is_found_and_no_content_is_taken_for_one() {
        let body = "*** Add File: a b\r\n+*** Delete File: no\n  *** Delete File: /c \n\
                    *** Update File: d\n*** Move to: ../e\n@@ f\n *** Add File: no\n-x\n\n+y";
        assert_eq!(paths(body).unwrap(), ["/w/a b", "/c", "/w/d", "/w/../e"]);
    }

    #[test]
    fn a_line_that_cannot_be_placed_fails_the_patch() {
        for body in ["", "+x", "*** Copy File: a", "*** Update File: a\n-x\n*** Move to: b"] {
            assert!(paths(body).is_err(), "{body}");
        }
        assert!(parse("*** Delete File: a").is_err());
    }

    #[test]
    fn the_program_is_told_from_a_mention_of_it() {
        for line in ["apply_patch<p", "cat p | applypatch", "for p in *; do apply_patch < $p; done"]
        {
            assert!(is_applied_unseen(line), "{line}");
        }
        for line in
            ["git grep apply_patch", "python3 apply_patch.py", "grep -c '*** Begin Patch' a"]
        {
            assert!(!is_applied_unseen(line), "{line}");
        }
    }

    #[test]
    fn a_patch_in_a_longer_command_is_found() {
        let alone = format!("apply_patch <<'P'\n{BEGIN}\n*** Delete File: a\n{END}\nP");
        assert_eq!(inside(&alone).count(), 0);
        assert_eq!(inside(&format!("cd src && {alone}\n")).count(), 0);
        assert_eq!(inside(&format!("true; {alone}")).count(), 1);
        assert_eq!(inside(&format!("{alone}\n{alone}")).count(), 2);
    }
}
