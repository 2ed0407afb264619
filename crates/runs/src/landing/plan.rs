//! Working out what a landing would bring, and whether it may, before any file or ref changes.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_workspace::{CommitLine, Landing, Workspace};

use super::credentials::settle_credentials;
use super::refusals::refusal;
use super::request::{Expected, Land, LandStrategy, Landed};
use super::series::Series;
use super::task::TaskReport;
use super::work::Work;
use crate::Runs;
use crate::bases::Bases;
use crate::origin::head;

pub(super) struct Plan {
    pub work: Work,
    pub landing: Landing,
    pub bases: Bases,
    /// The work's commits that the branch lacks, and those of them that the run started from.
    pub commits: Vec<CommitLine>,
    pub earlier_commits: Vec<CommitLine>,
    /// The Task as it stands before the landing.
    pub task: Option<TaskReport>,
}

impl Runs {
    /// Also returns the result as far as it is known before the commit.
    pub(super) fn plan_landing(
        &mut self,
        land: &Land,
        series: &Series,
        here: &Workspace,
    ) -> Result<(Plan, Landed), Failure> {
        let work = self.work(land.source, here)?;
        let branch = destination(&land.strategy, here)?;
        let onto = series.simulated_head.clone().map_or_else(|| head(here), Ok)?;
        let bases = Bases::find(&work.runs, &work.commit, &onto, here)?;
        let planned = here.plan_landing(&onto, &work.commit, &bases.all)?;
        let mut landing = planned.map_err(|obstacle| refusal(obstacle, &work))?;
        if let Some(expected) = &land.expected {
            refuse_unexpected(expected, &branch, &onto, &work)?;
        }
        let kept_out = settle_credentials(land, &mut landing, &work, here)?;
        let commits = commits_to_land(&landing, &work, here)?;
        let earlier_commits = self.earlier_commits(&work, &bases, &onto, &commits, here)?;
        let task =
            work.task.as_ref().map(|task| self.open_task(task, here)?.read(&onto)).transpose()?;
        let persons_commits =
            self.persons_commits(&work, &bases, &commits, &earlier_commits, here)?;
        let landed = Landed {
            run: work.run.as_ref().map(|run| run.spec.id),
            branch,
            commit: None,
            files: landing.files(),
            ignored: work.ignored.clone(),
            kept_out,
            persons_commits,
            checks: None,
            proof: None,
            refutation: None,
            check_failure: None,
            task: None,
            description: None,
        };
        if landed.files.is_empty() && land.is_to_new_branch() {
            return Err(Failure::new(format!("HEAD has all the work of {} already", work.name()))
                .hint("switch to the branch that the pull request is to go into"));
        }
        Ok((Plan { work, landing, bases, commits, earlier_commits, task }, landed))
    }
}

impl Plan {
    /// Fails if something in the checkout is in the way. In a dry run the checkout lacks the earlier
    /// landings, so they are taken together with this one.
    pub fn refuse_obstacle(&self, series: &Series, here: &Workspace) -> Result<(), Failure> {
        let mut landing = self.landing.clone();
        if series.simulated_head.is_some() {
            landing = here.landing_from(&head(here)?, &landing)?;
        }
        let handed_over = [&self.bases.all[..], &series.simulated_bases].concat();
        let obstacle = here.obstacle(&landing, &handed_over)?;
        obstacle.map_or(Ok(()), |obstacle| Err(refusal(obstacle, &self.work)))
    }
}

fn refuse_unexpected(
    expected: &Expected,
    branch: &str,
    head: &CommitId,
    work: &Work,
) -> Result<(), Failure> {
    let change = if branch != expected.branch {
        format!("the checkout was switched from {} to {branch}", expected.branch)
    } else if work.commit != expected.work {
        format!("the work of {} has changed", work.name())
    } else if *head != expected.head {
        format!("{branch} has moved to {}", head.short())
    } else {
        return Ok(());
    };
    Err(Failure::new(format!("nothing has landed, because {change} since it was shown"))
        .hint("look at what would land now; then land again"))
}

fn commits_to_land(
    landing: &Landing,
    work: &Work,
    here: &Workspace,
) -> Result<Vec<CommitLine>, Failure> {
    let mut commits = here.commits(&landing.onto, &work.commit)?;
    let is_idle = |base: &CommitId| *base == work.commit && commits.is_empty();
    if work.runs.last().and_then(|first| first.work.base.as_ref()).is_some_and(is_idle)
        && landing.files().is_empty()
    {
        return Err(Failure::new(format!("{} has changed nothing", work.name())));
    }
    if let Some(held) = &landing.held {
        let old = here.commits(&landing.onto, held)?;
        commits.retain(|commit| !old.contains(commit));
    }
    Ok(commits)
}

/// The branch that gets the commit.
fn destination(strategy: &LandStrategy, here: &Workspace) -> Result<String, Failure> {
    if let LandStrategy::Branch(name) = strategy {
        let problem = if !here.is_branch_name(name)? {
            "git takes no such name for a branch"
        } else if here.has_branch(name)? {
            "that branch exists already"
        } else {
            return Ok(name.clone());
        };
        return Err(Failure::new(format!("can't create `{name}`: {problem}"))
            .hint("give `--branch` another name"));
    }
    if let Some(unfinished) = here.unfinished()? {
        return Err(
            Failure::new(format!("this checkout has {unfinished}")).hint(unfinished.advice())
        );
    }
    here.branch()?.ok_or_else(|| {
        Failure::new("HEAD is detached, so there is no branch to land on")
            .hint("`git switch` to one, or make a new one with `--branch NAME`")
    })
}
