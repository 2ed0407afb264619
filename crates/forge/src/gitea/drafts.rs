//! On Gitea, a prefix of its title makes a pull request a draft.

use crate::types::PullRequest;
use crate::wire;

/// Gitea's defaults.
const PREFIXES: [&str; 2] = ["WIP:", "[WIP]"];

pub(super) fn title(text: &str, is_draft: bool) -> String {
    if is_draft { format!("{} {text}", PREFIXES[0]) } else { text.to_owned() }
}

/// `None` if it is no draft's title.
pub(super) fn without_prefix(title: &str) -> Option<&str> {
    PREFIXES.iter().find_map(|prefix| {
        let (start, rest) = title.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then(|| rest.trim_start())
    })
}

pub(super) fn without_draft_prefix(pull: wire::PullRequest) -> PullRequest {
    let mut pull = PullRequest::from(pull);
    if let Some(rest) = without_prefix(&pull.title) {
        (pull.title, pull.is_draft) = (rest.to_owned(), true);
    }
    pull
}
