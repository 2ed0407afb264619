//! A policy file's `policies`: a level with a timeout, under a name that its rules can use.

use baton_core::call::{Level, OnTimeout, Timeout};
use baton_core::text;

use crate::Error;
use crate::duration::parse_duration;
use crate::yaml::{Node, same_key, section, suggest};

const ON_TIMEOUT: [(&str, OnTimeout); 2] = [("abort", OnTimeout::Abort), ("deny", OnTimeout::Deny)];

/// What a rule or a default gives to a call.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub level: Level,
    pub timeout: Option<Timeout>,
}

/// A name counts only in its own file, so that no file changes what another's rules mean.
pub(crate) struct NamedPolicies<'a>(Vec<(&'a str, Outcome)>);

impl<'a> NamedPolicies<'a> {
    pub fn read(node: Option<Node<'a>>, warnings: &mut Vec<String>) -> Result<Self, Error> {
        let mut all = Self(Vec::new());
        for (name, node) in node.map_or(Ok(Vec::new()), Node::entries)? {
            let [level, timeout] = section(Some(node), ["level", "timeout"])?;
            let level = read_level(level.ok_or_else(|| no_level(node, "policy"))?)?;
            if let Some(node) = timeout.filter(|_| level != Level::AskFirst) {
                let origin = node.origin();
                warnings.push(format!("{origin}: a timeout settles only calls that ask first"));
            }
            if all.find(name).is_some() {
                return Err(node.invalid("another policy has this name", "keep one of them"));
            }
            let timeout = timeout.map(read_timeout).transpose()?;
            let timeout = timeout.filter(|_| level >= Level::AskFirst);
            all.0.push((name, Outcome { level, timeout }));
        }
        Ok(all)
    }

    fn find(&self, name: &str) -> Option<Outcome> {
        self.0.iter().find(|(known, _)| same_key(known, name)).map(|(_, outcome)| *outcome)
    }

    /// Reads the `level` or the `policy` of a rule or of `defaults`.
    pub fn outcome(
        &self,
        level: Option<Node<'_>>,
        policy: Option<Node<'_>>,
    ) -> Result<Option<Outcome>, Error> {
        match (level, policy) {
            (Some(_), Some(policy)) => {
                Err(policy.invalid("both level and policy are given", "keep one of them"))
            }
            (Some(level), None) => Ok(Some(Outcome { level: read_level(level)?, timeout: None })),
            (None, Some(policy)) => self.named_by(policy).map(Some),
            (None, None) => Ok(None),
        }
    }

    fn named_by(&self, node: Node<'_>) -> Result<Outcome, Error> {
        let name = node.text()?;
        self.find(name).ok_or_else(|| {
            let names: Vec<_> = self.0.iter().map(|(name, _)| *name).collect();
            let fix = match names[..] {
                [] => "define it under policies: in this file".to_owned(),
                _ => suggest(name, &names),
            };
            node.invalid(format!("this file has no policy `{}`", text::gist(name, 40)), fix)
        })
    }
}

pub(crate) fn no_level(node: Node<'_>, owner: &str) -> Error {
    let fix = "add level: with auto-approve, notify, ask-first or deny";
    node.invalid(format_args!("this {owner} has no level"), fix)
}

fn read_level(node: Node<'_>) -> Result<Level, Error> {
    node.choice(&Level::ALL.map(|level| (level.name(), level)))
}

fn read_timeout(node: Node<'_>) -> Result<Timeout, Error> {
    const EXAMPLE: &str = "write it like timeout: { after: 72h, then: deny }";
    let [Some(after), Some(then)] = section(Some(node), ["after", "then"])? else {
        return Err(node.invalid("a timeout needs both after and then", EXAMPLE));
    };
    let length = parse_duration(after.text()?).map_err(|error| after.invalid(error, EXAMPLE))?;
    if length.is_zero() {
        return Err(after.invalid("nobody can answer in no time", "use level: deny instead"));
    }
    let after_ms = length.as_millis().try_into().unwrap_or(u64::MAX);
    Ok(Timeout { after_ms, then: then.choice(&ON_TIMEOUT)? })
}
