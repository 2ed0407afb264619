//! The steps of a tool call: the commands that it would run and the files that it would access.

use std::path::{Path, PathBuf};

use baton_core::text;

use crate::paths::{MAX_PATH, Resolver, normalize};
use crate::words::UNKNOWN;

/// One simple command of a shell line, or the whole call of any other tool.
#[derive(Debug)]
pub(crate) struct Step {
    pub kind: StepKind,
    /// The program's base name, then its arguments without git's global options.
    pub words: Vec<String>,
    /// The original words if they differ from `words`, and otherwise empty.
    pub written: Vec<String>,
    pub accesses: Vec<FileAccess>,
    /// The program is named by its path, as a project's own are.
    pub is_script: bool,
    /// The step is a git command that acts on nothing which the person's checkout shares.
    pub is_own_git_state: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
    /// A tool that neither runs a shell line nor reads or changes a named file.
    Tool,
    /// A step whose only effects are its file accesses.
    Files,
    /// A program that may do anything.
    Program,
    /// A command that only starts another. Its first `own` words are its own, not the other's.
    Wrapper { own: usize },
    /// A command's redirections. The words are that command's.
    Redirection,
    /// Code in another language. The words are its tokens, if it can start a program.
    Code,
    /// A marker that some path or command of the line is only partly known.
    PartlyUnknown,
    /// Shell text that can't be analysed, and the reason. The words are its tokens.
    Unreadable(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// The path is passed to a program that may or may not write to it.
    Mention,
    Write,
    /// Files with unknown names are added to the folder, as when an archive is extracted.
    AddFiles,
    /// The path is changed or replaced, along with everything under it.
    WriteTree,
    /// The path and everything under it is removed. A final symbolic link is not followed.
    Remove,
}

impl Access {
    pub fn changes(self) -> bool {
        !matches!(self, Self::Read | Self::Mention)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileAccess {
    pub access: Access,
    /// The path that is accessed, or `None` if it is only known when the line runs.
    pub path: Option<ResolvedPath>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ResolvedPath {
    pub real: PathBuf,
    pub written: PathBuf,
}

impl FileAccess {
    pub fn at(access: Access, path: &Path, paths: &mut Resolver<'_>) -> Self {
        let resolved =
            (path.as_os_str().len() <= MAX_PATH && !paths.exhausted()).then(|| ResolvedPath {
                real: match access {
                    Access::Remove => paths.resolve_parent(path),
                    _ => paths.resolve(path),
                },
                written: normalize(path),
            });
        Self { access, path: resolved }
    }
}

impl Step {
    pub fn new(kind: StepKind, words: Vec<String>, accesses: Vec<FileAccess>) -> Self {
        Self {
            kind,
            words,
            written: Vec::new(),
            accesses,
            is_script: false,
            is_own_git_state: false,
        }
    }

    /// Sets the normalised words that rules match, and keeps the original ones too.
    pub fn with_words(self, words: Vec<String>) -> Self {
        Self { written: self.words, words, ..self }
    }

    /// Returns a short description of the step, for an explanation.
    pub fn subject(&self) -> String {
        match self.kind {
            StepKind::Code => "inline code".to_owned(),
            StepKind::PartlyUnknown => "the line".to_owned(),
            StepKind::Redirection => "a redirection".to_owned(),
            _ => {
                let words: Vec<_> =
                    self.words.iter().take(12).map(|word| text::clip(word, 60)).collect();
                text::gist(&words.join(" ").replace(UNKNOWN, "…"), 60)
            }
        }
    }
}
