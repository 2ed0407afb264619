//! Testing a landing's merged result before the branch moves.

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId};
use baton_core::run::{CommitCheck, CommitToCheck, Goal, ProofLevel, Run};
use baton_core::text;
use baton_workspace::Workspace;

use super::plan::Plan;
use super::request::PassedCheck;
use super::series::Series;
use crate::{Runs, worktrees};

/// How many of the last lines of a failed check's output are shown.
const OUTPUT_LINES: usize = 30;

/// One check line that the merged result has to pass.
struct DueCheck {
    /// Whose keeper runs it: the last of `runs`. Unmasked, so that lines can be compared.
    run: Run,
    /// The runs that have this check, in the order of their landing.
    runs: Vec<RunId>,
    tests_from: Option<CommitId>,
}

impl Runs {
    /// Runs the work's own check on `merged`, then those of the runs that landed before it.
    pub(super) fn check_merged(
        &mut self,
        plan: &Plan,
        merged: &CommitId,
        series: &Series,
        here: &Workspace,
    ) -> Result<Vec<PassedCheck>, Failure> {
        refuse_check_of_another_machine(plan)?;
        let due = self.due_checks(plan, series)?;
        due.into_iter().rev().map(|due| self.pass(due, plan, merged, series, here)).collect()
    }

    /// An earlier run's tests count as they were once it had landed, and the work's own as the
    /// branch has them.
    fn due_checks(&self, plan: &Plan, series: &Series) -> Result<Vec<DueCheck>, Failure> {
        let own = plan.work.run.as_ref().map(|run| (run.spec.id, plan.landing.onto.clone()));
        let mut due: Vec<DueCheck> = Vec::new();
        for (id, tests_from) in series.landed.iter().chain(&own) {
            let run = self.read(*id)?;
            let Some(goal) = &run.goal else { continue };
            let same = due.iter().position(|other| has_same_check(&other.run, &run));
            let mut runs = same.map(|same| due.remove(same).runs).unwrap_or_default();
            // Its proof says already that it needs its own tests. That excuses no other run's.
            let is_excused = runs.is_empty() && is_own(plan, *id) && needs_own_tests(goal);
            runs.push(*id);
            due.push(DueCheck { tests_from: (!is_excused).then(|| tests_from.clone()), run, runs });
        }
        Ok(due)
    }

    fn pass(
        &mut self,
        due: DueCheck,
        plan: &Plan,
        merged: &CommitId,
        series: &Series,
        here: &Workspace,
    ) -> Result<PassedCheck, Failure> {
        let (id, name) = (due.run.spec.id, plan.work.name());
        let command = self.masked_run(id)?.goal.map(|goal| goal.command).unwrap_or_default();
        let check = format!("the check of {id}, `{}`,", text::gist(&command, 200));
        let skipped = due.runs == [id] && is_own(plan, id) && is_confirmed(&due.run, merged, here)?;
        let mut tests_passed = None;
        if !skipped {
            self.frontend.say(&format!("Running {check} on the result of merging {name}."));
            let commit =
                CommitToCheck { commit: merged.clone(), tests_from: due.tests_from.clone() };
            let result = self.check_commit_until(id, commit, &series.interrupted);
            series.stop_if_interrupted()?;
            let result = result.map_err(|failure| not_run(&check, failure))?;
            if let Some(why) = &result.failure {
                let message = format!(
                    "nothing has changed, because {check} fails on the result of merging {name}: {why}"
                );
                let hint = advice(&due, &result, plan, series);
                return Err(Failure {
                    causes: output_end(&result),
                    ..Failure::new(message).hint(hint)
                });
            }
            tests_passed = result.tests_passed;
        }
        Ok(PassedCheck { runs: due.runs, command, tests_passed, skipped, current: true })
    }
}

fn refuse_check_of_another_machine(plan: &Plan) -> Result<(), Failure> {
    let task = plan.task.as_ref().filter(|task| task.checked_by_run && plan.work.run.is_none());
    let Some(number) = task.map(|task| task.number) else { return Ok(()) };
    Err(Failure::new(format!(
        "nothing has changed, because the check of Task {number} belongs to a run on another machine"
    ))
    .hint(format!("`lk run --task {number}` continues it here; or land it without `--check`")))
}

fn is_own(plan: &Plan, id: RunId) -> bool {
    plan.work.run.as_ref().is_some_and(|run| run.spec.id == id)
}

/// The options count too, since they decide what a pass is.
fn has_same_check(one: &Run, other: &Run) -> bool {
    let check = |run: &Run| {
        let options = run.spec.check.clone();
        let command = run.goal.as_ref().map(|goal| goal.command.clone());
        (command, options.protect, options.unprotect, options.junit)
    };
    check(one) == check(other)
}

fn needs_own_tests(goal: &Goal) -> bool {
    let level = goal.proof.as_ref().map(|proof| proof.level);
    matches!(level, Some(ProofLevel::TestsChanged | ProofLevel::Accepted))
}

/// Whether the run has a confirmed proof of exactly these files.
fn is_confirmed(run: &Run, merged: &CommitId, here: &Workspace) -> Result<bool, Failure> {
    let proof = run.goal.as_ref().and_then(|goal| goal.proof.as_ref());
    match proof.filter(|it| it.level == ProofLevel::Confirmed).and_then(|it| it.commit.as_ref()) {
        Some(proved) if here.has_commit(proved)? => {
            Ok(here.tree_of(proved)? == here.tree_of(merged)?)
        }
        _ => Ok(false),
    }
}

fn not_run(check: &str, mut failure: Failure) -> Failure {
    let message = format!("nothing has changed, because {check} could not run");
    failure.causes.insert(0, std::mem::replace(&mut failure.message, message));
    failure.hint.get_or_insert_with(|| "land again, or leave out `--check`".into());
    failure
}

fn output_end(result: &CommitCheck) -> Vec<String> {
    let lines: Vec<_> = result.output.trim_end().lines().collect();
    let end = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n    ");
    (!end.is_empty()).then(|| format!("its output ends:\n    {end}")).into_iter().collect()
}

fn advice(due: &DueCheck, result: &CommitCheck, plan: &Plan, series: &Series) -> String {
    let (id, name) = (due.run.spec.id, plan.work.name());
    let own_goal = plan.work.run.as_ref().and_then(|run| run.goal.as_ref());
    // Only the runs that are named have their checks run.
    let earlier: String = series.landed.iter().map(|(run, _)| format!("{run} ")).collect();
    let again = match plan.work.run {
        Some(_) => format!("then `lk land {earlier}{name} --check`"),
        None => "then land it again".into(),
    };
    let mut steps = vec![match &plan.work.run {
        Some(_) if is_own(plan, id) => format!(
            "`lk update {name}` merges this branch into the run and checks it again; {again}"
        ),
        _ => format!(
            "`lk update {name}` merges this branch into the run, and `lk resume {name} -p TEXT` has \
             the agent fix it; {again}"
        ),
    }];
    if due.tests_from.is_some() && own_goal.is_some_and(needs_own_tests) {
        steps.push(format!(
            "If its changes to the tests are right, `lk land {name} --check` alone goes by them"
        ));
    }
    if !result.lent.is_empty() {
        steps.push(format!(
            "The copy used {} from the worktree of {id}; with a `setup`, it installs its own",
            result.lent.join(", ")
        ));
    } else if worktrees::worktree(&due.run.spec).is_none() {
        steps.push(format!(
            "The worktree of {id} is gone, so the copy had only the dependencies that a `setup` installs"
        ));
    }
    steps.join(". ")
}
