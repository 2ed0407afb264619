//! Why work did not land, and what to do about it.

use baton_core::failure::Failure;
use baton_workspace::Obstacle;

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
        Obstacle::Refused { said, edits } => {
            let fix = match (&work.run, work.task_number()) {
                (None, Some(task)) => format!("lk run --task {task} -p TEXT"),
                _ => format!("lk resume {name} -p TEXT"),
            };
            let mut hint = format!(
                "fix what it reports, then land again: `{fix}` has the agent fix the files, and \
                 `--message TEXT` gives the commit another message"
            );
            if let Some(edits) = edits {
                let edits = edits.short();
                hint += &format!(". Edits made to the files meanwhile are in the commit {edits}");
            }
            let mut failure = nothing("git or one of your hooks refused the commit").hint(hint);
            failure.causes.extend(Some(said).filter(|said| !said.is_empty()));
            failure
        }
    }
}
