//! What a call would do, in the terms that the floor and the rules judge.

use std::path::{Path, PathBuf};

use baton_core::call::{Action, ToolCall};
use baton_core::text;

use crate::paths::{MAX_PATH, Paths, tidy};
use crate::site::Site;
use crate::{shell, tool};

/// Stands in a word for text that is only known when the line runs. No real argument holds it.
pub(crate) const HOLE: char = '\0';

/// One simple command, or the whole call of another tool.
#[derive(Debug)]
pub(crate) struct Step {
    pub kind: Kind,
    /// The program without its folder, then its arguments less git's global options.
    pub words: Vec<String>,
    /// The words as they were given, where that differs.
    pub spelled: Vec<String>,
    pub touches: Vec<Touch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A tool that is neither a shell nor about a file.
    Tool,
    /// Does no more than its touches say.
    Files,
    /// A program that may do anything.
    Program,
    /// Only starts another step. The first `own` words are not that step's.
    Wrapper { own: usize },
    /// A command's redirections. The words are that command's.
    Redirection,
    /// Code in another language. The words are its tokens, if it can start a program.
    Code,
    /// Says that some path or command of the line was only known in part.
    Guess,
    /// Shell that could be anything. The words are its tokens.
    Unreadable(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Handed to something that may or may not write there.
    Name,
    Write,
    /// A folder that gets files whose names are not known, as from an archive.
    Fill,
    /// Changed or replaced with all that is under it.
    Tree,
    /// As `Tree`, but a link at the end is not followed.
    Remove,
}

impl Access {
    pub fn changes(self) -> bool {
        !matches!(self, Self::Read | Self::Name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Touch {
    pub access: Access,
    /// `None` where it could be anywhere.
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub real: PathBuf,
    pub spelled: PathBuf,
}

impl Touch {
    pub fn at(access: Access, path: &Path, paths: &mut Paths<'_>) -> Self {
        let place = (path.as_os_str().len() <= MAX_PATH && !paths.is_spent()).then(|| Place {
            real: match access {
                Access::Remove => paths.resolve_parent(path),
                _ => paths.resolve(path),
            },
            spelled: tidy(path),
        });
        Self { access, place }
    }
}

impl Step {
    pub fn new(kind: Kind, words: Vec<String>, touches: Vec<Touch>) -> Self {
        Self { kind, words, spelled: Vec::new(), touches }
    }

    /// The same step under the words that rules go by. Those that it had become its spelling.
    pub fn reworded(self, words: Vec<String>) -> Self {
        Self { spelled: self.words, words, ..self }
    }

    /// A few words that stand for the step in an explanation.
    pub fn subject(&self) -> String {
        match self.kind {
            Kind::Code => "inline code".to_owned(),
            Kind::Guess => "the line".to_owned(),
            Kind::Redirection => "a redirection".to_owned(),
            _ => {
                let words: Vec<_> =
                    self.words.iter().take(12).map(|word| text::clip(word, 60)).collect();
                text::gist(&words.join(" ").replace(HOLE, "…"), 60)
            }
        }
    }
}

/// Breaks a call into steps. There is always at least one.
pub(crate) fn steps(call: &ToolCall, site: &Site, paths: &mut Paths<'_>) -> Vec<Step> {
    let cwd = site.workdir.join(&call.cwd);
    let (access, path) = match &call.action {
        Action::Shell { command } => return shell::analyse(command, &cwd, site, paths),
        Action::Other { input, .. } => {
            let touches = match tool::may_write(&call.tool) {
                true => shell::mentions(input, &cwd, site, paths),
                false => Vec::new(),
            };
            return vec![Step::new(Kind::Tool, Vec::new(), touches)];
        }
        Action::Read { path } => (Access::Read, path),
        Action::Write { path, .. } | Action::Edit { path, .. } | Action::Modify { path, .. } => {
            (Access::Write, path)
        }
    };
    let path = path.strip_prefix("~").map_or_else(|_| cwd.join(path), |rest| site.home.join(rest));
    // An engine may drop `link/..` as text before the kernel sees it, so both readings count.
    let mut touches = vec![Touch::at(access, &path, paths), Touch::at(access, &tidy(&path), paths)];
    touches.dedup();
    vec![Step::new(Kind::Files, Vec::new(), touches)]
}

/// Whether `word` is in a list of words that white space separates.
pub(crate) fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub(crate) fn base_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}
