//! What a patch does to the files that it names.

use std::path::{Path, PathBuf};
use std::{fs, io};

use baton_core::call::{Action, ToolCall};
use baton_core::failure::{Context, Failure};

use super::patch::{self, Hunk, Mark, Operation};
use crate::traits::FileEdit;

/// The largest file that is read, in bytes.
const READ_LIMIT: u64 = 16 << 20;

/// The edits in the order in which to make them. A rename writes one file and removes another.
pub fn of(call: &ToolCall) -> Result<Vec<FileEdit>, Failure> {
    let Action::Patch { text, .. } = &call.action else {
        return Err(Failure::new(format!("Baton can't carry out a call of {}", call.tool))
            .hint("use apply_patch or a command"));
    };
    let mut edits = Edits::default();
    for file in patch::parse(text).map_err(Failure::new)? {
        let path = call.cwd.join(file.path);
        let failed = format!("could not read {}", path.display());
        match file.operation {
            Operation::Add(content) => edits.push(path, Some(content)),
            Operation::Delete => {
                path.symlink_metadata().context(&failed)?;
                edits.push(path, None);
            }
            Operation::Update { moved_to, hunks } => {
                let before = String::from_utf8(edits.read(&path).context(&failed)?);
                let after = apply(&before.context(&failed)?, &hunks).ok_or_else(|| {
                    Failure::new(format!("the lines to replace are not in {}", path.display()))
                })?;
                let target = call.cwd.join(moved_to.unwrap_or(file.path));
                let is_moved = target != path;
                edits.push(target, Some(after));
                if is_moved {
                    edits.push(path, None);
                }
            }
        }
    }
    Ok(edits.0)
}

#[derive(Default)]
struct Edits(Vec<FileEdit>);

impl Edits {
    /// A file as the edits so far leave it.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.0.iter().rfind(|edit| edit.path == path) {
            Some(edit) if edit.removes => Err(io::ErrorKind::NotFound.into()),
            Some(edit) => Ok(edit.after.clone().into_bytes()),
            None if path.metadata().map(|it| it.is_file() && it.len() <= READ_LIMIT)? => {
                fs::read(path)
            }
            None => Err(io::Error::other("it is too large, or not a regular file")),
        }
    }

    fn push(&mut self, path: PathBuf, after: Option<String>) {
        let before = String::from_utf8_lossy(&self.read(&path).unwrap_or_default()).into_owned();
        let (removes, after) = (after.is_none(), after.unwrap_or_default());
        self.0.push(FileEdit { path, before, after, removes });
    }
}

/// Applies hunks in their order. New lines end as the file's first does, and so does the last.
fn apply(before: &str, hunks: &[Hunk<'_>]) -> Option<String> {
    let (mark, before) = before.split_at(if before.starts_with('\u{feff}') { 3 } else { 0 });
    let lines: Vec<_> = before.split_inclusive('\n').collect();
    let line_end = if lines.first().is_some_and(|it| it.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let (mut result, mut appended) = (Vec::new(), Vec::new());
    let (mut copied, mut from) = (0, 0);
    for hunk in hunks {
        if let Some(line) = hunk.after {
            from = find(&lines, &[line], from, false)? + 1;
        }
        let old = |marked: &[(Mark, &'_ str)]| -> Vec<String> {
            let old = marked.iter().filter(|(mark, _)| *mark != Mark::Added);
            old.map(|(_, line)| (*line).to_owned()).collect()
        };
        let mut marked = hunk.lines.as_slice();
        if old(marked).is_empty() {
            appended.extend(marked.iter().map(|(_, line)| *line));
            continue;
        }
        let start = find(&lines, &old(marked), from, hunk.ends_file).or_else(|| {
            // An empty line after a hunk may only set it apart from the next.
            marked = marked.strip_suffix(&[(Mark::Kept, "")])?;
            find(&lines, &old(marked), from, hunk.ends_file)
        })?;
        result.extend(&lines[copied..start]);
        copied = start;
        for &(mark, line) in marked {
            match mark {
                Mark::Kept => result.push(lines[copied]),
                Mark::Added => result.push(line),
                Mark::Removed => {}
            }
            copied += usize::from(mark != Mark::Added);
        }
        from = copied;
    }
    let all = result.iter().chain(&lines[copied..]).chain(&appended);
    let ended = all.flat_map(|&line| [line, if line.ends_with('\n') { "" } else { line_end }]);
    Some([mark].into_iter().chain(ended).collect())
}

/// Where `wanted` first is from line `from` on: exactly, or else but for the space around lines.
fn find(lines: &[&str], wanted: &[impl AsRef<str>], from: usize, at_end: bool) -> Option<usize> {
    let last = lines.len().checked_sub(wanted.len())?;
    let forms: [fn(&str) -> &str; 3] =
        [|line| line.trim_end_matches(['\r', '\n']), str::trim_end, str::trim];
    forms.iter().find_map(|form| {
        (if at_end { last.max(from) } else { from }..=last).find(|&start| {
            lines[start..].iter().zip(wanted).all(|(line, it)| form(line) == form(it.as_ref()))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(before: &str, hunks: &str) -> Option<String> {
        let text = format!("*** Begin Patch\n*** Update File: f\n{hunks}\n*** End Patch");
        match patch::parse(&text).unwrap().remove(0).operation {
            Operation::Update { hunks, .. } => apply(before, &hunks),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn hunks_apply_in_order_and_keep_the_files_line_ends() {
        for (before, hunks, after) in [
            ("\u{feff}a\r\nb\r\n", "-a\n+c", "\u{feff}c\r\nb\r\n"),
            ("x\nf\nx\ny", "@@ f\n-x\n+1\n@@\n y\n+2", "x\nf\n1\ny\n2\n"),
            ("x\nx\n", "-x\n+1\n*** End of File", "x\n1\n"),
            ("  a\nb\n", " a\n-b\n+c\n", "  a\nc\n"),
            ("a\n", "@@\n+z", "a\nz\n"),
        ] {
            assert_eq!(patched(before, hunks).as_deref(), Some(after), "{hunks}");
        }
        assert_eq!(patched("a\nb\n", "-b\n@@\n-a"), None);
    }
}
