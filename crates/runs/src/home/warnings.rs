//! What the person should know about work that has landed.

use baton_core::run::State;
use baton_core::text;
use baton_workspace::{CommitLine, Landing};

use super::refusals::some;
use super::work::Work;
use crate::Runs;

impl Runs {
    pub(super) fn point_out_older(&mut self, commits: &[CommitLine], work: &Work) {
        if commits.is_empty() {
            return;
        }
        let line = |commit: &CommitLine| {
            format!("{} {}", commit.id.short(), text::gist(&commit.subject, 60))
        };
        self.audience.warn(&format!(
            "this also brings {} that {} started from and HEAD lacked: {}",
            text::count(commits.len(), "commit"),
            work.name(),
            some(&commits.iter().map(line).collect::<Vec<_>>())
        ));
    }

    pub(super) fn point_out(&mut self, landing: &Landing, work: &Work) {
        if let Some(run) = work.run.as_ref().filter(|run| run.state() != State::Completed) {
            self.audience.warn(&format!("{} ended as {}, not completed", run.spec.id, run.state()));
        }
        let mut rules = landing.files();
        rules.retain(|path| path.split('/').next().is_some_and(|top| top == ".loopkeep"));
        if !rules.is_empty() {
            self.audience.warn(&format!(
                "this changes the rules that later runs work under: {}. Read the change; `lk trust` \
                 shows what would relax them",
                some(&rules)
            ));
        }
        let submodules = landing.submodules();
        if !submodules.is_empty() {
            self.audience.warn(&format!(
                "this moves a submodule: {}. `git submodule update --init --recursive` checks it \
                 out; push its new commits before you push this",
                some(&submodules)
            ));
        }
    }
}
