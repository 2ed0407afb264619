//! `git: {events: [commit]}`. The mark is the tip of each watched branch.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use baton_config::workflow::Patterns;
use baton_core::failure::Failure;
use baton_core::run::Run;
use baton_core::text;
use baton_ledger::firings::{Fired, Outcome};
use baton_ledger::{RunFilter, RunLog};
use baton_workspace::landed_work;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{Look, git};

/// The branches that Baton makes for runs.
const RUN_BRANCHES: [&str; 2] = ["loopkeep/", "loopkeep-run_"];
/// How many of a project's latest runs a commit is traced to.
const SUSPECTS: u32 = 200;
/// For how long after its last event a run's worktree is asked too, which costs a process.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

type Tips = BTreeMap<String, String>;

pub fn look(look: &mut Look<'_>, branches: Option<&Patterns>) -> Result<bool, Failure> {
    let project = look.project;
    let git_dir =
        project.git_dir.as_ref().ok_or_else(|| Failure::new("it is no git repository"))?;
    for refs in ["refs/heads", "reftable"] {
        watch_tree(look, &git_dir.join(refs))?;
    }
    let format = "--format=%(objectname) %(refname:strip=2)";
    let listed =
        git::ask(&project.root, &["for-each-ref", "--sort=-committerdate", format, "refs/heads"])?;
    let watched = listed.iter().filter_map(|line| line.split_once(' ')).filter(|(_, branch)| {
        !RUN_BRANCHES.iter().any(|prefix| branch.starts_with(prefix))
            && branches.is_none_or(|branches| branches.matches(branch))
    });
    let tips: Tips = watched.clone().map(|(tip, branch)| (branch.into(), tip.into())).collect();
    let Some(before) = look.mark::<Tips>()? else { return look.advance(&tips, Vec::new()) };
    if before == tips {
        return Ok(false);
    }
    // However many branches have moved, the newest commit that may fire stands for them all.
    let mut chosen = None;
    for (tip, branch) in watched.filter(|(tip, _)| !before.values().any(|old| old == tip)) {
        let Some(fired) = new_commit(look, branch, tip, &before)? else { continue };
        if fired.outcome == Outcome::Queued {
            chosen = Some(fired);
            break;
        }
        chosen.get_or_insert(fired);
    }
    look.advance(&tips, Vec::from_iter(chosen))
}

fn watch_tree(look: &mut Look<'_>, folder: &Path) -> Result<(), Failure> {
    if folder.is_dir() {
        look.watch(folder)?;
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                watch_tree(look, &entry.path())?;
            }
        }
    }
    Ok(())
}

/// `None` if a watched branch held the commit already, as after a reset.
fn new_commit(
    look: &Look<'_>,
    branch: &str,
    tip: &str,
    before: &Tips,
) -> Result<Option<Fired>, Failure> {
    let mut args = vec!["rev-list", "-1", "--ignore-missing", "--format=%an%n%s", tip, "--not"];
    args.extend(before.values().map(String::as_str));
    let lines = git::ask(&look.project.root, &args)?;
    if lines.is_empty() {
        return Ok(None);
    }
    let [author, subject] =
        [1, 2].map(|n| text::clip(lines.get(n).map_or("", String::as_str), 500));
    let trigger = json!({
        "type": "git", "event": "commit", "branch": branch, "commit": tip,
        "previous": before.get(branch), "author": author, "subject": subject,
    });
    Ok(Some(look.changed_by(maker(look, &work_in(look, tip)?)?.as_ref(), trigger)))
}

/// The work that a commit of `lk land` stands for, where this clone has it. Any other is itself.
fn work_in(look: &Look<'_>, commit: &str) -> Result<String, Failure> {
    let root = &look.project.root;
    let message = git::ask(root, &["rev-list", "-1", "--format=%B", commit, "--"])?;
    let work = message.iter().rev().find_map(|line| landed_work(line)).map(|work| work.0);
    let is_here =
        |work: &String| git::ask(root, &["cat-file", "-e", &format!("{work}^{{commit}}")]).is_ok();
    Ok(work.filter(is_here).unwrap_or_else(|| commit.into()))
}

/// The run that made a commit: its branch holds it or its worktree was at it, and its base lacks it.
fn maker(look: &Look<'_>, commit: &str) -> Result<Option<Run>, Failure> {
    let root = &look.project.root;
    let format = "--format=%(refname:strip=2)";
    let holders = git::ask(root, &["for-each-ref", "--contains", commit, format, "refs/heads"])?;
    for row in look.ledger.runs(RunFilter::Project(&look.project.key), Some(SUSPECTS))? {
        let run = &row.summary;
        let (Some(branch), Some(base)) = (&run.branch, &run.base) else { continue };
        let is_recent =
            !run.state.has_ended() || Timestamp::now().duration_since(row.updated) < RECENT;
        let was_there = || {
            let visited = git::ask(&run.workdir, &["rev-list", "--walk-reflogs", "HEAD", "--"]);
            visited.is_ok_and(|visited| visited.iter().any(|one| one == commit))
        };
        if holders.contains(branch) || is_recent && was_there() {
            let beyond = ["rev-list", "-1", "--ignore-missing", commit, "--not", &base.0];
            if !git::ask(root, &beyond)?.is_empty() {
                return Ok(Some(RunLog::read(look.ledger, run.id)?));
            }
        }
    }
    Ok(None)
}
