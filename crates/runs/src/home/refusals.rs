//! Why work did not land, and what to do about it.

use baton_core::failure::Failure;
use baton_core::text;
use baton_workspace::Obstacle;

use super::work::Work;

/// How many paths a message names.
const NAMED: usize = 10;

/// The first few of these paths, on one line.
pub fn some(paths: &[String]) -> String {
    let named: Vec<_> = paths.iter().take(NAMED).map(|path| text::one_line(path)).collect();
    match paths.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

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
            nothing(&format!("{name} conflicts with this branch in {}", some(&files))).hint(hint)
        }
        Obstacle::InTheWay(files) => nothing(&format!(
            "{name} would overwrite what you have not committed: {}",
            some(&files)
        ))
        .hint("commit it, move it away or `git stash -u` it; then land again"),
        Obstacle::Staged(files) => {
            nothing(&format!("what you have staged would go into the commit: {}", some(&files)))
                .hint("commit it, or unstage it with `git restore --staged :/`; then land again")
        }
        Obstacle::Refused { said, edits } => {
            let mend = match (&work.run, work.task_number()) {
                (None, Some(task)) => format!("lk run --task {task} -p TEXT"),
                _ => format!("lk resume {name} -p TEXT"),
            };
            let mut hint = format!(
                "see to what it says, then land again: `{mend}` has the agent mend the files, and \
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
