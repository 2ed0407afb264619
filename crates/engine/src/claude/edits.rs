//! What Claude Code's `Write` and `Edit` do to a file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use baton_core::call::{Action, ToolCall};
use baton_core::failure::{Context, Failure};

use crate::traits::FileEdit;

/// The most of a file that is read, in bytes.
const READ_LIMIT: u64 = 16 << 20;

pub fn of(call: &ToolCall) -> Result<FileEdit, Failure> {
    match &call.action {
        Action::Write { path, content } => {
            let path = call.cwd.join(path);
            let before = String::from_utf8_lossy(&read(&path).unwrap_or_default()).into_owned();
            Ok(FileEdit { path, before, after: content.clone(), removes: false })
        }
        Action::Edit { path, old, new, all } => edit(&call.cwd.join(path), old, new, *all),
        _ => Err(Failure::new(format!("Baton can't carry out a call of {}", call.tool))
            .hint("use Write, Edit or Bash")),
    }
}

/// Reads the start of a regular file. A missing file is empty.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path.is_file() {
        File::open(path)?.take(READ_LIMIT).read_to_end(&mut bytes)?;
    } else if path.try_exists()? {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(bytes)
}

fn edit(path: &Path, old: &str, new: &str, all: bool) -> Result<FileEdit, Failure> {
    let failed = format!("could not read {}", path.display());
    let bytes = read(path).context(&failed)?;
    if bytes.len() as u64 == READ_LIMIT {
        return Err(
            Failure::new(format!("{} is too large to edit", path.display())).hint("use Bash")
        );
    }
    let before = String::from_utf8(bytes).context(&failed)?;
    // The engine shows a file with CRLF as if it had LF, and writes its edits that way.
    let line_end = if before.contains("\r\n") && !old.contains('\r') { "\r\n" } else { "\n" };
    let (old, new) = (old.replace('\n', line_end), new.replace('\n', line_end));
    let found = before.matches(&old).count();
    if found == 1 || (found > 1 && all && !old.is_empty()) {
        let after = before.replace(&old, &new);
        return Ok(FileEdit { path: path.to_owned(), before, after, removes: false });
    }
    Err(Failure::new(format!("the text to replace is in {} {found} times", path.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(content: &[u8], old: &str, new: &str, all: bool) -> Option<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        edit(file.path(), old, new, all).ok().map(|edit| edit.after)
    }

    #[test]
    fn an_edit_needs_one_match_unless_it_replaces_all_and_keeps_crlf() {
        assert_eq!(edited(b"a\r\nb\r\n", "a\nb", "c\nd", false).unwrap(), "c\r\nd\r\n");
        assert_eq!(edited(b"a a", "a", "b", true).unwrap(), "b b");
        assert_eq!(edited(b"a a", "a", "b", false), None);
        assert_eq!(edited(b"a", "x", "b", true), None);
        assert_eq!(edited(b"a", "", "b", true), None);
    }

    #[test]
    fn a_file_that_cannot_be_read_exactly_is_not_edited() {
        assert_eq!(edited(b"a\xff", "a", "b", false), None);
        let large = [b"a".as_slice(), &vec![b' '; READ_LIMIT as usize]].concat();
        assert_eq!(edited(&large, "a", "b", false), None);
    }
}
