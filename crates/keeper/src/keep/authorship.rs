//! Dividing a workdir's changes between the agent and the person, and listing the commits of each.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::{CommitKind, Commits, Holder, Run, Saved, Snapshot};
use baton_workspace::Workspace;

use super::log::log;

/// Whose the changes are, up to the next checkpoint commit.
pub struct Division {
    /// The last commit of each holder before that one, oldest first.
    pub committed: Vec<(Holder, CommitId)>,
    /// Whose that commit is.
    pub rest: Holder,
}

impl Division {
    pub fn all_by(holder: Holder) -> Self {
        Self { committed: Vec::new(), rest: holder }
    }

    /// The commits since the run's last, up to `checkpoint`.
    pub fn commits(self, checkpoint: Saved, run: &Run, workspace: &Workspace) -> Vec<Commits> {
        let mut from = run.work.last_commit.clone();
        let ends = self.committed.into_iter().map(|(by, commit)| {
            let subject = workspace.subject(&commit).map_err(log).unwrap_or_default();
            (by, Saved { commit, subject })
        });
        let list = |(by, last): (Holder, Saved)| {
            let from = from.replace(last.commit.clone());
            let earlier = from.map(|from| commits_between(&from, &last.commit, workspace));
            Commits { by, last, earlier: earlier.unwrap_or_default() }
        };
        ends.chain([(self.rest, checkpoint)]).map(list).collect()
    }
}

/// The list only adds to what is shown, so a failure leaves it empty.
fn commits_between(from: &CommitId, to: &CommitId, workspace: &Workspace) -> Vec<Saved> {
    if from == to {
        return Vec::new();
    }
    let lines = workspace.first_parent_commits(from, to).map_err(log).unwrap_or_default();
    let earlier = lines.into_iter().filter(|line| line.id != *to);
    earlier.map(|line| Saved { commit: line.id, subject: line.subject }).collect()
}

/// Whether the workdir is on the run's branch, with no merge or rebase under way.
pub fn is_on_branch(run: &Run, workspace: &Workspace) -> Result<bool, Failure> {
    let Some(worktree) = &run.spec.worktree else { return Ok(false) };
    Ok(workspace.top().join(".git").exists()
        && !workspace.has_lost_link()
        && workspace.branch()?.as_ref() == Some(&worktree.branch)
        && workspace.unfinished()?.is_none())
}

pub fn snapshot(run: &Run, workspace: &Workspace) -> Result<Option<Snapshot>, Failure> {
    if !is_on_branch(run, workspace)? {
        return Ok(None);
    }
    let tree = Some(workspace.working_tree()?);
    Ok(workspace.head()?.map(|head| Snapshot { head, tree }))
}

/// `None` unless the person has changed the workdir since the run `left` it. What the agent had left
/// uncommitted then gets a commit of its own, with `agents_message`.
pub fn divide(
    left: &Snapshot,
    agents_message: &str,
    run: &Run,
    workspace: &Workspace,
) -> Result<Option<Division>, Failure> {
    let Some((worktree, head)) = run.spec.worktree.as_ref().zip(workspace.head()?) else {
        return Ok(None);
    };
    let committed_tree = workspace.tree_of(&left.head)?;
    let tree = left.tree.as_ref().unwrap_or(&committed_tree);
    if head == left.head && workspace.working_tree()? == *tree {
        return Ok(None);
    }
    let agents = if *tree == committed_tree {
        left.head.clone()
    } else if !is_on_branch(run, workspace)? {
        return Ok(None);
    } else if head == left.head {
        workspace.commit_tree_on(&worktree.branch, &head, tree, agents_message)?
    } else if let Some(first) = workspace.first_parent_commits(&left.head, &head)?.first()
        && first.kind == Some(CommitKind::Checkpoint)
        && workspace.tree_of(&first.id)? == *tree
    {
        // A job made this commit, and was stopped before it could report that.
        first.id.clone()
    } else {
        // The person has committed beside the agent's uncommitted work, so the rest may hold some.
        let committed = vec![(Holder::Agent, left.head.clone()), (Holder::Person, head)];
        return Ok(Some(Division { committed, rest: Holder::Agent }));
    };
    Ok(Some(Division { committed: vec![(Holder::Agent, agents)], rest: Holder::Person }))
}
