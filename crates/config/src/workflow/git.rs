//! The `git` trigger.

use std::fmt;

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::{Patterns, Problems};
use crate::Error;
use crate::yaml::{Node, same_key};

const BRANCH_CREATED: &str = "branch-created";
const EVENTS: [(&str, GitEvent); 2] =
    [("commit", GitEvent::Commit), (BRANCH_CREATED, GitEvent::BranchCreated)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GitEvent {
    Commit,
    BranchCreated,
}

#[derive(Clone, Debug)]
pub struct GitTrigger {
    pub event: GitEvent,
    /// `None` for every branch.
    pub branches: Option<Patterns>,
    author_not: Vec<(String, GlobMatcher)>,
}

impl GitTrigger {
    /// Returns one trigger for each of the entry's events that is supported.
    pub(super) fn read(entry: Node<'_>, problems: &mut Problems) -> Result<Vec<Self>, Error> {
        let [events, branch, plural, author_not, ..] = problems.limits(
            Some(entry),
            ["events", "branch", "branches", "author_not", "if", "coalesce"],
        )?;
        let mut wanted = Vec::from_iter(events.is_none().then_some(GitEvent::Commit));
        for node in events.map_or(Ok(Vec::new()), Node::one_or_more)? {
            let word = node.text()?;
            match EVENTS.iter().find(|(name, _)| same_key(name, word)) {
                Some((_, event)) => wanted.push(*event),
                None => {
                    problems.warnings.push(node.unsupported_warning(word, &EVENTS.map(|e| e.0)))
                }
            }
        }
        let plural = problems.limit(plural, |node| match branch {
            Some(_) => Err(node.invalid("`branch` is given too", "keep one of them")),
            None => Patterns::read(node),
        });
        let branches = branch.map(Patterns::read).transpose()?.or(plural);
        let author_not = problems.limit(author_not, authors).unwrap_or_default();
        let events = EVENTS.into_iter().map(|(_, event)| event).filter(|it| wanted.contains(it));
        Ok(events
            .map(|event| Self { event, branches: branches.clone(), author_not: author_not.clone() })
            .collect())
    }

    pub fn excludes(&self, name: &str, email: &str) -> bool {
        let spellings = [name.to_owned(), email.to_owned(), format!("{name} <{email}>")];
        let is_named =
            |glob: &GlobMatcher| spellings.iter().any(|it| glob.is_match(it.to_lowercase()));
        self.author_not.iter().any(|(_, glob)| is_named(glob))
    }

    pub(super) fn added_feature(&self) -> Option<&'static str> {
        (self.event == GitEvent::BranchCreated).then_some(BRANCH_CREATED)
    }
}

impl fmt::Display for GitTrigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "git {}", self.added_feature().unwrap_or("commit"))?;
        self.branches.iter().try_for_each(|branches| write!(f, " on {branches}"))?;
        let authors: Vec<_> = self.author_not.iter().map(|(author, _)| author.as_str()).collect();
        if authors.is_empty() { Ok(()) } else { write!(f, " not by {}", authors.join(", ")) }
    }
}

/// Only `*` is special in an author, since a bot's name has brackets.
fn authors(node: Node<'_>) -> Result<Vec<(String, GlobMatcher)>, Error> {
    let matcher = |author: String| {
        let parts: Vec<_> = author.to_lowercase().split('*').map(globset::escape).collect();
        let glob = GlobBuilder::new(&parts.join("*")).backslash_escape(false).build();
        let glob = glob.map_err(|error| node.invalid(error.kind(), "write a name or an email"))?;
        Ok((author, glob.compile_matcher()))
    };
    // A comma may be part of a name, or stand for a list that lacks its brackets.
    let mut authors = node.texts()?;
    let parts = authors.iter().filter(|it| it.contains(',')).flat_map(|it| it.split(','));
    authors.extend(
        parts.map(|part| part.trim().to_owned()).filter(|it| !it.is_empty()).collect::<Vec<_>>(),
    );
    authors.into_iter().map(matcher).collect()
}
