//! Choosing a new pull request's repositories, base and branch.

use baton_core::failure::Failure;
use baton_core::run::{PullRequestOptions, PullRequestTarget};
use baton_workspace::RemoteBranch;

use super::error::{Attempt, PullRequestError};
use super::state::Connected;
use crate::forge::{ForgeRemote, Repositories};

const BRANCHES: &str = "baton";
/// The most characters of a title that go into a branch's name.
const SLUG_LIMIT: usize = 48;
/// How many numbered forms of a name are tried.
const NAMES_TRIED: u32 = 50;

impl Connected<'_> {
    pub fn choose_target(
        &self,
        options: &PullRequestOptions,
        title: &str,
    ) -> Attempt<PullRequestTarget> {
        let named = options
            .base
            .as_deref()
            .map(|base| self.here.remote_branch(base))
            .transpose()?
            .flatten();
        let Repositories { base, head, push_remote } =
            self.forge.repositories(named.as_ref().map(|it| &*it.remote))?;
        let has_base = |remote: &&ForgeRemote| remote.fetches.repo.is_same(&base.name);
        // A remote goes on working under a repository's old name.
        let renamed = base.name.is_same(&head).then(|| push_remote.clone());
        let mut target = PullRequestTarget {
            host: self.forge.host.clone(),
            base_remote: self
                .forge
                .remotes
                .iter()
                .find(has_base)
                .map(|it| it.git.name.clone())
                .or(renamed),
            push_remote,
            head_repo: head,
            branch: String::new(),
            repo: base.name,
            base: base.default_branch,
        };
        match named.map(|it| it.branch).or(options.base.clone()) {
            Some(base) => target.base = base,
            None => target.base = self.starting_branch(&target)?.unwrap_or(target.base),
        }
        target.branch = self.unused_branch(&target, options, title)?;
        Ok(target)
    }

    /// The branch that the run started from, under the name that the base's repository has for it.
    fn starting_branch(&self, target: &PullRequestTarget) -> Attempt<Option<String>> {
        let Some(from) = self.run.spec.worktree.as_ref().and_then(|it| it.from.clone()) else {
            return Ok(None);
        };
        let tracked = self.here.remote_branch(&from)?.or(self.here.upstream(&from)?);
        let own = self.here.has_branch(&from)?.then_some(from);
        // A branch that was made from origin/main tracks that, also once it is pushed.
        for base in own.into_iter().chain(tracked.map(|it| it.branch)) {
            let source =
                self.base_source(&PullRequestTarget { base: base.clone(), ..target.clone() })?;
            if self.here.remote_tip(&source)?.is_some() {
                return Ok(Some(base));
            }
        }
        Ok(None)
    }

    fn unused_branch(
        &self,
        target: &PullRequestTarget,
        options: &PullRequestOptions,
        title: &str,
    ) -> Attempt<String> {
        let exists = |branch: &str| -> Attempt<bool> {
            let source = RemoteBranch { branch: branch.into(), ..self.branch_source(target)? };
            Ok(self.here.remote_tip(&source)?.is_some())
        };
        let is_used = |branch: &str| -> Attempt<bool> {
            let had = || self.forge.api.pull_requests_from(&target.repo, &target.head_repo, branch);
            Ok(exists(branch)? || !had()?.is_empty())
        };
        let refusal = |problem: String| {
            PullRequestError::Final(Failure::new(problem).hint("give `--branch` another name"))
        };
        if let Some(name) = &options.branch {
            return match () {
                () if !self.here.is_branch_name(name)? => {
                    Err(refusal(format!("git takes no `{name}` for a branch's name")))
                }
                () if is_used(name)? => Err(refusal(format!(
                    "{} has, or had, a branch `{name}` that is not this pull request's",
                    target.head_repo
                ))),
                () => Ok(name.clone()),
            };
        }
        // Git can't have a branch and a folder of branches with one name.
        let joint = if exists(BRANCHES)? { '-' } else { '/' };
        let issue = self.run.spec.issue.as_ref().map(|issue| format!("{} ", issue.number));
        let slug = slug(&(issue.unwrap_or_default() + title)).unwrap_or(self.id().to_string());
        for nth in 1..=NAMES_TRIED {
            let suffix = if nth == 1 { String::new() } else { format!("-{nth}") };
            let name = format!("{BRANCHES}{joint}{slug}{suffix}");
            if !is_used(&name)? {
                return Ok(name);
            }
        }
        // As for a workflow that has the same title every night.
        Ok(format!("{BRANCHES}{joint}{slug}-{}", self.run.spec.unique_name()))
    }

    /// Where the base is fetched from. A fork's clone may have no remote for that repository.
    pub fn base_source(&self, target: &PullRequestTarget) -> Attempt<RemoteBranch> {
        let own = self.push_remote(target)?;
        let beside_own = || {
            let (url, repo) = (&own.git.url, &own.fetches.repo);
            let (before, after) = url.rsplit_once(&repo.to_string())?;
            Some(format!("{before}{}{after}", target.repo))
        };
        let remote = target.base_remote.clone().or_else(beside_own).ok_or_else(|| {
            Failure::new(format!("no git remote leads to {}", target.repo))
                .hint("`git remote add upstream URL` adds one")
        })?;
        Ok(RemoteBranch { remote, branch: target.base.clone() })
    }

    /// Where the pull request's own branch is fetched from.
    pub fn branch_source(&self, target: &PullRequestTarget) -> Attempt<RemoteBranch> {
        let own = self.push_remote(target)?;
        let is_one = own.fetches.repo.is_same(&own.pushes);
        let remote = if is_one { &own.git.name } else { &own.git.push_url };
        Ok(RemoteBranch { remote: remote.clone(), branch: target.branch.clone() })
    }

    fn push_remote(&self, target: &PullRequestTarget) -> Attempt<&ForgeRemote> {
        let name = &target.push_remote;
        let found = self.forge.remotes.iter().find(|remote| remote.git.name == *name);
        Ok(found.ok_or_else(|| {
            Failure::new(format!("the git remote {name} is gone"))
                .hint(format!("`git remote add {name} URL` puts it back"))
        })?)
    }
}

/// The first words of a title, in lower case and with hyphens between them.
fn slug(title: &str) -> Option<String> {
    let title = title.to_lowercase().replace(['\'', '’', '\u{2060}'], "");
    let mut words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug: String = words.next()?.chars().take(SLUG_LIMIT).collect();
    for word in words {
        if slug.chars().count() + word.chars().count() >= SLUG_LIMIT {
            break;
        }
        slug = format!("{slug}-{word}");
    }
    Some(slug)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_has_whole_words_and_nothing_that_git_refuses() {
        assert_eq!(
            slug("12 Fix: don't drop `a..b` ~Größe.lock").unwrap(),
            "12-fix-dont-drop-a-b-größe-lock"
        );
        assert_eq!(slug(&"word ".repeat(30)).unwrap(), ["word"; 9].join("-"));
        assert_eq!(slug("!?"), None);
    }
}
