//! Pull requests, which follow the branches of the real repositories.

use serde_json::{Value, json};

use super::data::{Data, Outcome, Pull, RepoCall};
use super::wire::Reply;

fn refusal(message: &str) -> Reply {
    Reply::invalid(json!({ "resource": "PullRequest", "code": "custom", "message": message }))
}

fn invalid_field(field: &str) -> Reply {
    Reply::invalid(json!({ "resource": "PullRequest", "code": "invalid", "field": field }))
}

impl Data {
    pub(super) fn create_pull(&mut self, at: &RepoCall<'_>) -> Outcome {
        let repo = &self.repos[at.repo];
        let (head, base) = (at.call.text("head"), at.call.text("base"));
        let (owner, branch) = head.split_once(':').unwrap_or((&repo.owner, head));
        let head_repo = match at.call.text("head_repo").split_once('/') {
            Some((owner, name)) => self.find_repo(owner, name),
            None if owner.eq_ignore_ascii_case(&repo.owner) => Some(at.repo),
            None => self.repos.iter().position(|fork| {
                fork.parent == Some(at.repo) && fork.owner.eq_ignore_ascii_case(owner)
            }),
        };
        let head_repo = head_repo.ok_or_else(|| invalid_field("head"))?;
        let base_commit = repo.git.branch(base).ok_or_else(|| invalid_field("base"))?;
        let head_commit =
            repo.git.fetch_head(&self.repos[head_repo].git, branch, repo.issues.len() + 1);
        let head_commit = head_commit.ok_or_else(|| invalid_field("head"))?;
        let open = repo.issues.iter().filter(|issue| !issue.is_closed);
        let mut open = open.filter_map(|issue| issue.pull.as_ref());
        if open
            .any(|pull| pull.head_repo == head_repo && pull.branch == branch && pull.base == base)
        {
            return Err(refusal(&format!("A pull request already exists for {owner}:{branch}.")));
        }
        if repo.git.contains(&base_commit, &head_commit) {
            return Err(refusal(&format!("No commits between {base} and {branch}")));
        }
        let is_draft = at.call.body["draft"] == true;
        if is_draft && self.refuses_drafts {
            return Err(refusal("Draft pull requests are not supported in this repository."));
        }
        let (base, branch) = (base.to_owned(), branch.to_owned());
        let number = self.add_issue(at);
        self.repos[at.repo].issues[number - 1].pull =
            Some(Pull { base, head_repo, branch, is_draft, ..Pull::default() });
        self.follow_branches();
        Ok(Reply::new(201, self.full_pull(at.repo, number)))
    }

    /// Brings each open pull request up to date with its two branches.
    pub(super) fn follow_branches(&mut self) {
        let now = self.now();
        let gits: Vec<_> = self.repos.iter().map(|repo| repo.git.clone()).collect();
        for (repo, git) in self.repos.iter_mut().zip(&gits) {
            for (issue, number) in repo.issues.iter_mut().zip(1..) {
                let Some(pull) = issue.pull.as_mut().filter(|_| !issue.is_closed) else { continue };
                let head = git.fetch_head(&gits[pull.head_repo], &pull.branch, number);
                let Some((head, base)) = head.zip(git.branch(&pull.base)) else {
                    issue.is_closed = true;
                    continue;
                };
                if (&head, &base) == (&pull.head_commit, &pull.base_commit) {
                    continue;
                }
                for comment in &mut pull.line_comments {
                    let path = comment["path"].as_str().unwrap_or_default();
                    if git.hunks(&pull.head_commit, &head, path).is_some() {
                        // That is how GitHub marks a comment as outdated.
                        comment.as_object_mut().map(|comment| comment.remove("line"));
                    }
                }
                if head != pull.head_commit {
                    issue.updated_at = now;
                }
                pull.merge_commit = git.merge(&base, &head, false);
                (pull.head_commit, pull.base_commit) = (head, base);
            }
        }
    }

    pub(super) fn get_pull(&mut self, at: &RepoCall<'_>) -> Outcome {
        self.pull(at)?;
        Ok(Reply::new(200, self.full_pull(at.repo, at.issue_number())))
    }

    pub(super) fn list_pulls(&self, at: &RepoCall<'_>) -> Outcome {
        let state = at.call.parameter("state").unwrap_or("open");
        // GitHub ignores a `head` without an owner.
        let head = at.call.parameter("head").and_then(|head| head.split_once(':'));
        let issues = self.repos[at.repo].issues.iter().zip(1..);
        let mut pulls: Vec<Value> = issues
            .filter(|(issue, _)| state == "all" || state == issue.state())
            .filter_map(|(issue, number)| Some((issue.pull.as_ref()?, number)))
            .filter(|(pull, _)| {
                head.is_none_or(|(owner, branch)| {
                    pull.branch == branch
                        && self.repos[pull.head_repo].owner.eq_ignore_ascii_case(owner)
                })
            })
            .map(|(pull, number)| self.short_pull(at.repo, number, pull))
            .collect();
        if at.call.parameter("direction") != Some("asc") {
            pulls.reverse();
        }
        Ok(Reply::new(200, pulls.into()))
    }

    pub(super) fn merge_pull(&mut self, at: &RepoCall<'_>) -> Outcome {
        self.require_push(at, "Must have push access to merge.")?;
        let git = self.repos[at.repo].git.clone();
        let is_closed = self.issue(at)?.is_closed;
        let pull = self.pull(at)?;
        let is_squash = at.call.text("merge_method") == "squash";
        let commit = git.merge(&pull.base_commit, &pull.head_commit, is_squash);
        let commit = commit.filter(|_| !is_closed && !pull.is_draft);
        let commit = commit.ok_or_else(|| Reply::error(405, "Pull Request is not mergeable"))?;
        git.set_branch(&pull.base, &commit);
        (pull.is_merged, pull.merge_commit) = (true, Some(commit.clone()));
        self.issue(at)?.is_closed = true;
        for name in ["merged", "closed"] {
            self.add_event(at, json!({ "event": name }))?;
        }
        self.record_pushes(at.repo, at.user);
        Ok(Reply::new(200, json!({ "sha": commit, "merged": true })))
    }

    pub(super) fn short_pull(&self, repo: usize, number: usize, pull: &Pull) -> Value {
        let side = |repo: usize, branch: &str, commit: &str| {
            let label = format!("{}:{branch}", self.repos[repo].owner);
            json!({ "label": label, "ref": branch, "sha": commit, "repo": self.short_repo(repo) })
        };
        let mut reply = self.issue_fields(repo, number);
        reply["base"] = side(repo, &pull.base, &pull.base_commit);
        reply["head"] = side(pull.head_repo, &pull.branch, &pull.head_commit);
        reply["requested_reviewers"] = json!(pull.reviewers);
        reply["draft"] = pull.is_draft.into();
        reply["merge_commit_sha"] = json!(pull.merge_commit);
        reply["merged_at"] = json!(pull.is_merged.then_some("2011-01-26T19:01:12Z"));
        reply
    }

    fn full_pull(&self, repo: usize, number: usize) -> Value {
        let issue = &self.repos[repo].issues[number - 1];
        let pull = issue.pull.as_ref().expect("the caller has found the pull request");
        let mut reply = self.short_pull(repo, number, pull);
        reply["merged"] = pull.is_merged.into();
        reply["mergeable"] = json!((!issue.is_closed).then_some(pull.merge_commit.is_some()));
        reply
    }
}
