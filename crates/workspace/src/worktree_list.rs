//! The project's working copies, as git lists them.

use std::path::PathBuf;

use crate::{Result, Workspace, git};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct ListedWorktree {
    pub top: PathBuf,
    /// The full name of the branch that it is on.
    pub branch: Option<String>,
}

impl Workspace {
    pub(crate) fn list_worktrees(&self) -> Result<Vec<ListedWorktree>> {
        Ok(parse(&self.git(&["worktree", "list", "--porcelain"]).bytes()?))
    }
}

/// Git before 2.36 has no `-z` here, so a path goes on until the line that always follows one.
fn parse(list: &[u8]) -> Vec<ListedWorktree> {
    let follows_path = |line: &&[u8]| {
        let is_id = |id: &[u8]| id.len() >= 40 && id.iter().all(u8::is_ascii_hexdigit);
        *line == b"bare" || line.strip_prefix(b"HEAD ").is_some_and(is_id)
    };
    let (mut lines, mut worktrees) = (list.split(|&byte| byte == b'\n'), Vec::new());
    while let Some(line) = lines.next() {
        if let Some(start) = line.strip_prefix(b"worktree ") {
            let rest = lines.by_ref().take_while(|line| !follows_path(line));
            let top = std::iter::once(start).chain(rest).collect::<Vec<_>>().join(&b'\n');
            worktrees.push(ListedWorktree { top: git::path(&top).into(), branch: None });
        } else if let (Some(branch), Some(last)) =
            (line.strip_prefix(b"branch "), worktrees.last_mut())
        {
            last.branch = Some(git::text(branch));
        }
    }
    worktrees
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_may_have_line_breaks() {
        let head = format!("HEAD {}", "0".repeat(40));
        let list = format!(
            "worktree /a.git\nbare\n\nworktree /b\n\nbranch c\n{head}\nbranch refs/heads/x\n\n\
             worktree /d\n{head}\ndetached\nlocked\n\n"
        );
        let expected =
            [("/a.git", None), ("/b\n\nbranch c", Some("refs/heads/x")), ("/d", None)].map(
                |(top, branch)| ListedWorktree { top: top.into(), branch: branch.map(Into::into) },
            );
        assert_eq!(parse(list.as_bytes()), expected);
    }
}
