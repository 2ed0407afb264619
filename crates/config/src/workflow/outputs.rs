//! A workflow's `safe-outputs`: what Baton does on a forge when a run of it completes.

use baton_core::run::PullRequestOptions;

use crate::Error;
use crate::yaml::{Node, same_key};

pub(super) const CREATE_PULL_REQUEST: &str = "create-pull-request";

/// Reads a map of outputs, a list of their names, or one name.
pub(super) fn read(
    node: Node<'_>,
    warnings: &mut Vec<String>,
) -> Result<Option<PullRequestOptions>, Error> {
    let mut named = Vec::new();
    for item in node.one_or_more()? {
        match item.is_text() {
            true => named.push((item.text()?, item, None)),
            false => named
                .extend(item.entries()?.into_iter().map(|(name, it)| (name, it, it.non_empty()))),
        }
    }
    let mut found = None;
    for (name, node, options) in named {
        if same_key(CREATE_PULL_REQUEST, name.trim()) {
            found = pull_request(options, warnings)?;
        } else {
            warnings.push(node.unsupported_warning(name, &[CREATE_PULL_REQUEST]));
        }
    }
    Ok(found)
}

fn pull_request(
    options: Option<Node<'_>>,
    warnings: &mut Vec<String>,
) -> Result<Option<PullRequestOptions>, Error> {
    let Some(options) = options else { return Ok(Some(PullRequestOptions::default())) };
    if options.is_text() {
        return Ok(options.flag()?.then(PullRequestOptions::default));
    }
    let [base, prefix, draft, follow] =
        options.known_fields(["base-branch", "title-prefix", "draft", "follow"], warnings)?;
    let flag = |node: Option<Node<'_>>| node.map_or(Ok(false), Node::flag);
    Ok(Some(PullRequestOptions {
        base: base.map(Node::trimmed).transpose()?,
        title_prefix: prefix.map(Node::text).transpose()?.map(str::to_owned),
        draft: flag(draft)?,
        follow: flag(follow)?,
        ..PullRequestOptions::default()
    }))
}
