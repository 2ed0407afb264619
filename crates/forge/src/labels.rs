//! Putting existing labels on an issue. Left to themselves, GitHub would create a label that is
//! missing, and Gitea would drop it without a word.

use baton_core::forge::{IssueNumber, RepoName};
use serde::{Deserialize, Serialize};
use ureq::http::Method;

use crate::error::Result;
use crate::http::{Client, repo_path};
use crate::routes::issue_route;

#[derive(Deserialize)]
pub(crate) struct Label {
    pub id: u64,
    pub name: String,
}

#[derive(Serialize)]
struct AddLabels<'a, K> {
    labels: Vec<&'a K>,
}

pub(crate) fn of_repository(client: &Client, repo: &RepoName) -> Result<Vec<Label>> {
    client.get_list(&format!("{}/labels", repo_path(repo)), &format!("repository {repo}"))
}

/// `key` is what the forge takes for a label.
pub(crate) fn add<K: Serialize>(
    client: &Client,
    repo: &RepoName,
    number: IssueNumber,
    names: &[String],
    known: &[Label],
    key: impl Fn(&Label) -> &K,
) -> Result<()> {
    let action = format!("label {repo}#{number}");
    let find = |name: &String| {
        // Gitea can have two labels that differ only in letter case.
        let exact = known.iter().find(|label| label.name == *name);
        let similar = || known.iter().find(|label| label.name.eq_ignore_ascii_case(name));
        exact.or_else(similar).map(&key).ok_or_else(|| {
            client.refused(&action, format_args!("{repo} has no label `{name}`; create it there"))
        })
    };
    let labels = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    if labels.is_empty() {
        return Ok(());
    }
    let (path, what) = issue_route(repo, number);
    let reply = client.write(Method::POST, &format!("{path}/labels"), &AddLabels { labels })?;
    client.accepted(&reply, &action, &what)
}
