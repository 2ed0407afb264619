//! Keeping the person's untracked credentials out of a landing, unless they ask for one.

use std::path::Path;

use baton_core::failure::Failure;
use baton_core::text::shell_word;
use baton_workspace::{Landing, Workspace};

use super::paths::list_paths;
use super::request::{Land, LandStrategy};
use super::work::Work;
use crate::Runs;
use crate::origin::kept_out_of;

/// Adds the credentials that the person asks for to the landing, and refuses it if it has others.
/// Returns the files that stay out.
pub(super) fn settle_credentials(
    land: &Land,
    landing: &mut Landing,
    work: &Work,
    here: &Workspace,
) -> Result<Vec<String>, Failure> {
    let (name, worktree) = (work.name(), work.worktree());
    let mut kept = kept_out_of(&work.runs);
    let is_merge = land.strategy == LandStrategy::Merge;
    let in_files = here.kept_out_in_landing(landing, &kept, checkout(work, here))?;
    let in_history =
        here.kept_out_in_history(&landing.onto, &work.commit, &kept, checkout(work, here))?;

    let mut asked = land.credentials.clone();
    if let Some(unknown) = asked
        .iter()
        .find(|path| ![&kept, &in_files, &in_history].iter().any(|it| it.contains(path)))
    {
        let hint = match &kept[..] {
            [] => "leave out `--commit-credential`".into(),
            kept => format!("name one of these, from the project's top: {}", list_paths(kept)),
        };
        return Err(Failure::new(format!("{name} keeps out no file called {unknown}")).hint(hint));
    }
    let unasked = |paths: Vec<String>| -> Vec<_> {
        paths.into_iter().filter(|path| !asked.contains(path)).collect()
    };
    let (in_files, in_history) = (unasked(in_files), unasked(in_history));
    let refusal = |place: &str, paths: &[String], way_out: String| {
        let (files, first) = (list_paths(paths), shell_word(&paths[0]));
        Failure::new(format!(
            "nothing has changed, because a credential from your checkout is in {place}: {files}"
        ))
        .hint(format!("{way_out}; `--commit-credential {first}` lands it too"))
    };
    if !in_files.is_empty() {
        let way_out = format!("remove it from the branch of {name}, then land with `--squash`");
        return Err(refusal(&format!("the files of {name}"), &in_files, way_out));
    }
    if is_merge && !in_history.is_empty() {
        let way_out = "`--squash` lands the work without those commits".into();
        return Err(refusal(&format!("the commits of {name}"), &in_history, way_out));
    }

    asked.retain(|path| kept.contains(path));
    let source = worktree.as_ref().unwrap_or(here);
    if let Some(gone) = asked.iter().find(|path| !source.top().join(path).exists()) {
        return Err(Failure::new(format!("{gone} is no longer in {}", source.top().display()))
            .hint("put it there, or leave out `--commit-credential`"));
    }
    source.add_to_landing(landing, &asked)?;
    kept.retain(|path| !asked.contains(path) && !here.is_tracked(Path::new(path)).unwrap_or(false));
    Ok(kept)
}

/// The working copy that the credentials came from.
pub(super) fn checkout<'a>(work: &'a Work, here: &'a Workspace) -> &'a Path {
    let first = work.runs.last().and_then(|run| run.spec.worktree.as_ref());
    first.map_or(here.top(), |worktree| &worktree.checkout)
}

impl Runs {
    pub(super) fn warn_about_credentials(
        &mut self,
        kept: &[String],
        work: &Work,
        here: &Workspace,
    ) {
        let Some(worktree) = work.worktree() else { return };
        let mut edited = worktree.edited_kept_out(checkout(work, here));
        edited.retain(|path| kept.contains(path));
        if !edited.is_empty() {
            self.frontend.warn(&format!(
                "the run's edits to these credentials do not land, and stay in {}: {}",
                worktree.top().display(),
                list_paths(&edited)
            ));
        }
    }
}
