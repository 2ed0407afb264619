//! Why work did not land, and what to do about it.

use baton_core::failure::Failure;
use baton_workspace::{Obstacle, UndoCause};

use super::paths::list_paths;
use super::work::Work;

pub(super) fn refusal(obstacle: Obstacle, work: &Work) -> Failure {
    let name = work.name();
    let nothing = |why: &str| Failure::new(format!("nothing has changed, because {why}"));
    match obstacle {
        Obstacle::Conflicts(files) => {
            let hint = match (&work.run, work.task_number()) {
                (None, Some(task)) => format!(
                    "`lk run --task {task}` continues it here; `lk update` on that run then has \
                     the agent resolve this"
                ),
                _ => format!("`lk update {name}` has the agent resolve this; then land it again"),
            };
            nothing(&format!("{name} conflicts with this branch in {}", list_paths(&files)))
                .hint(hint)
        }
        Obstacle::WouldOverwrite(files) => nothing(&format!(
            "{name} would overwrite what you have not committed: {}",
            list_paths(&files)
        ))
        .hint("commit it, move it away or `git stash -u` it; then land again"),
        Obstacle::Staged(files) => nothing(&format!(
            "what you have staged would go into the commit: {}",
            list_paths(&files)
        ))
        .hint("commit it, or unstage it with `git restore --staged :/`; then land again"),
        Obstacle::Undone { cause, edits, taken } => {
            let Failure { message, causes, hint, .. } = explain(cause, work);
            let mut hint = hint.unwrap_or_default();
            if let Some(edits) = edits {
                let edits = edits.short();
                hint += &format!(
                    ". Edits made to the files meanwhile are in the commit {edits}: `git show {edits}`"
                );
            }
            let failure = match &taken[..] {
                [] => nothing(&message),
                taken => Failure::new(format!(
                    "{name} has not landed, because {message}. Meanwhile you staged, committed or \
                     checked out files that the landing had written, so these were not put back: {}",
                    list_paths(taken)
                )),
            };
            Failure { causes, ..failure.hint(hint) }
        }
        Obstacle::Dropped(commit) => Failure::new(format!(
            "{name} has not landed: its commit, {}, was made, but a hook or another git command \
             has taken it off the branch",
            commit.short()
        ))
        .hint("`git status` and `git reflog` show what happened; then land again"),
    }
}

fn explain(cause: UndoCause, work: &Work) -> Failure {
    let happened = match cause {
        UndoCause::Refused(said) => {
            let fix = match (&work.run, work.task_number()) {
                (None, Some(task)) => format!("lk run --task {task} -p TEXT"),
                _ => format!("lk resume {} -p TEXT", work.name()),
            };
            let mut failure = Failure::new("git or one of your hooks refused the commit");
            failure.causes.extend(Some(said).filter(|said| !said.is_empty()));
            return failure.hint(format!(
                "fix what it reports, then land again: `{fix}` has the agent fix the files, and \
                 `--message TEXT` gives the commit another message"
            ));
        }
        UndoCause::BranchMoved(commit) => format!("the branch moved to {}", commit.short()),
        UndoCause::Switched(Some(branch)) => format!("the checkout was switched to {branch}"),
        UndoCause::Switched(None) => "HEAD was detached".into(),
        UndoCause::Unfinished(unfinished) => format!("the checkout got {unfinished}"),
        UndoCause::FilesChanged(files) => format!("{} got reverted or staged", list_paths(&files)),
    };
    Failure::new(format!("{happened} during the landing"))
        .hint("land again, and leave the checkout alone until that is done")
}
