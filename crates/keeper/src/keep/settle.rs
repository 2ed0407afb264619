//! The outside part of a change of hands: the checkpoint commit, and the account of a take-over.
//!
//! The engine is gone by now, unless its pane stays open. All of this can be repeated after a crash.

use baton_core::content::ContentId;
use baton_core::failure::Failure;
use baton_core::run::machine::Settlement;
use baton_core::run::notes::{PersonsChanges, TakeoverReport};
use baton_core::run::{
    Baseline, Change, End, Ending, Message, Phase, Run, Saved, Update, Worktree, commit_message,
};
use baton_core::task::quote;
use baton_core::text;
use baton_tasks::run_bridge::{self, FactStatus};
use baton_workspace::{Checkpoint, CheckpointRequest, Merge};

use super::clerk::Errand;
use super::log;
use super::site::Site;
use crate::os::process;
use crate::saving::Saver;

/// A hand-back in the middle of a merge would give the agent conflict markers for finished work.
pub fn check_finished(site: &Site) -> Result<(), Failure> {
    let (id, workdir) = (site.spec.id, &site.spec.workdir);
    let Some(obstacle) = busy(site).map_or_else(|| off_branch(site), |busy| Ok(Some(busy)))? else {
        return Ok(());
    };
    Err(Failure::new(format!(
        "{id} can't be handed back yet: {} in {}",
        obstacle.message,
        workdir.display()
    ))
    .hint(format!("{}; then `lk hand-back {id}`", obstacle.hint.unwrap_or_default())))
}

/// A checkpoint commit would take a lock from a git that is alive, as one that waits for its editor.
fn busy(site: &Site) -> Option<Failure> {
    let locked = site.workspace().is_ok_and(|workspace| workspace.index_is_locked());
    (locked && process::works_in("git", &site.spec.workdir))
        .then(|| Failure::new("a git command is still running").hint("let it finish"))
}

/// What keeps the workdir's files from going on the run's branch.
fn off_branch(site: &Site) -> Result<Option<Failure>, Failure> {
    let made = site.spec.workdir.join(".git").exists();
    let Some(Worktree { branch, .. }) = site.spec.worktree.as_ref().filter(|_| made) else {
        return Ok(None);
    };
    let workspace = site.workspace()?;
    if let Some(unfinished) = workspace.unfinished()? {
        return Ok(Some(Failure::new(unfinished.to_string()).hint(unfinished.advice())));
    }
    let stuck = workspace.branch()?.as_ref() != Some(branch) && !workspace.can_return(branch)?;
    Ok(stuck.then(|| {
        Failure::new(format!("git has left {branch} for a commit that can't go on it"))
            .hint(format!("run `git switch {branch}` there, and merge what should stay"))
    }))
}

pub fn settle(run: &Run, change: &Change, site: &Site) -> Result<Settlement, Failure> {
    let mut settlement =
        Settlement { forgotten: forgotten(run, site).unwrap_or_default(), ..Settlement::default() };
    match change {
        Change::HandBack { .. } => check_finished(site).and_then(|()| site.ensure_workdir(run))?,
        Change::TakeOver | Change::Update(_) => site.ensure_workdir(run)?,
        Change::Check | Change::End(End { state: Ending::Completed, .. }) if run.work.merging => {
            let files =
                text::clip(&site.workspace()?.conclude_merge()?.join(", "), 300).into_owned();
            settlement.off_branch =
                (!files.is_empty()).then(|| format!("conflicts are left in {files}"));
        }
        _ => {}
    }
    // The person waits for both.
    let main = (*change == Change::TakeOver).then(|| checkout(site)).flatten();
    let main = std::thread::spawn(move || content(main));
    let checkpoint = save(run, change, site, &mut settlement)?;
    if let Change::Update(update) = change {
        merge(update, site, &mut settlement)?;
    } else if *change == Change::TakeOver {
        settlement.baseline = Baseline {
            commit: checkpoint.map(|checkpoint| checkpoint.commit),
            unsaved: false,
            checkout: main.join().ok().flatten(),
            stale: stale_facts(run, site).map(|fact| fact.number).collect(),
        };
    } else if let Some(baseline) = &run.work.takeover {
        let work =
            checkpoint.map(|checkpoint| work(baseline, checkpoint, site)).transpose()?.flatten();
        let stale = stale_facts(run, site).filter(|fact| !baseline.stale.contains(&fact.number));
        let line = |fact: FactStatus| {
            let (number, words) = (fact.number, quote(&text::clip(&fact.text, 200)));
            format!("#{number} {words}; check again with `memprove run -- {}`", fact.command)
        };
        let idle = work.as_ref().is_some_and(|work| work.files.is_empty());
        if idle && baseline.checkout.is_some() && content(checkout(site)) != baseline.checkout {
            settlement.warnings.push(format!(
                "You changed nothing in the run's workdir, {}, but the main checkout, {}, changed \
                 during the take-over. The agent does not see that. `lk take-over {}` lets you \
                 bring it across.",
                run.spec.workdir.display(),
                run.spec.project.root.display(),
                run.spec.id
            ));
        }
        settlement.account = TakeoverReport { work, stale: stale.map(line).collect() };
    }
    Ok(settlement)
}

fn save(
    run: &Run,
    change: &Change,
    site: &Site,
    settlement: &mut Settlement,
) -> Result<Option<Checkpoint>, Failure> {
    let made = run.spec.workdir.join(".git").exists();
    settlement.vanished =
        !made && run.spec.worktree.is_some() && run.has_begun() && run.status.phase == Phase::Live;
    let Some(worktree) = run.spec.worktree.as_ref().filter(|_| made) else { return Ok(None) };
    busy(site).map_or(Ok(()), Err)?;
    let keep_ref = format!("refs/baton/kept/{}", worktree.branch);
    let request = CheckpointRequest {
        branch: worktree.branch.clone(),
        message: commit_message(run, change),
        keep_ref: keep_ref.clone(),
    };
    let (checkpoint, subject) = site.saver(&run.spec.workdir)?.checkpoint(request)?;
    if let Some(off_branch) = checkpoint.aside.then(|| off_branch(site)).transpose()?.flatten() {
        let workdir = run.spec.workdir.display();
        settlement.warnings.push(format!("The files of {workdir} are saved under {keep_ref}, and not on the run's branch: {off_branch}"));
        settlement.off_branch.get_or_insert(off_branch.to_string());
    }
    if !checkpoint.left_out.is_empty() {
        settlement.warnings.push(format!(
            "Left out of the checkpoint commit, and only in {}: {}",
            run.spec.workdir.display(),
            text::clip(&checkpoint.left_out.join(", "), 1_000)
        ));
    }
    settlement.saved = Some(Saved { commit: checkpoint.commit.clone(), subject });
    Ok(Some(checkpoint))
}

fn merge(update: &Update, site: &Site, settlement: &mut Settlement) -> Result<(), Failure> {
    let subject = format!("loopkeep: merge {} into {}", text::gist(&update.name, 80), site.spec.id);
    match site.workspace()?.merge(&update.commit, &update.bases, &subject)? {
        Merge::UpToDate => {}
        Merge::Done(commit) => settlement.merge = Some(Saved { commit, subject }),
        Merge::Conflicts(files) => settlement.conflicts = files,
    }
    Ok(())
}

fn work(
    baseline: &Baseline,
    checkpoint: Checkpoint,
    site: &Site,
) -> Result<Option<PersonsChanges>, Failure> {
    let Some(from) = &baseline.commit else { return Ok(None) };
    let to = &checkpoint.commit;
    let delta = site.workspace()?.delta(from, to, 6_000)?;
    Ok(Some(PersonsChanges {
        files: delta.files,
        commits: delta.commits.iter().map(|c| format!("{} {}", c.id.short(), c.subject)).collect(),
        patch: delta.patch,
        whole: delta.cut.then(|| format!("git diff {} {}", from.short(), to.short())),
        switched_from: checkpoint.switched_from,
    }))
}

/// These only add to what is said, so a failure does not stop the work from changing hands.
fn forgotten(run: &Run, site: &Site) -> Option<Vec<Message>> {
    let was_killed = run.conversation.engine.is_none() && !run.messages.recently_read.is_empty();
    let (conversation, claude) =
        (run.conversation.id.filter(|_| was_killed)?, site.claude().map_err(log).ok()?);
    // One that can't be resumed gives way to a fresh one, which gets the Pack.
    claude
        .can_resume(conversation)
        .then(|| claude.forgotten(conversation, &run.messages.recently_read))
}

fn checkout(site: &Site) -> Option<Saver> {
    site.spec.worktree.as_ref().and_then(|_| site.saver(&site.spec.project.root).map_err(log).ok())
}

fn content(checkout: Option<Saver>) -> Option<ContentId> {
    checkout?.snapshot().map_err(log).ok()
}

fn stale_facts(run: &Run, site: &Site) -> impl Iterator<Item = FactStatus> + use<> {
    let facts = Errand::new(run, site).and_then(|errand| {
        errand.with_store(|store, workspace| run_bridge::facts(store, workspace, run.spec.task))
    });
    facts.map_err(log).unwrap_or_default().into_iter().filter(|fact| fact.stale)
}
