//! What the person should know about work that has landed.

use baton_core::run::State;
use baton_core::text;
use baton_workspace::{CommitLine, Landing};

use super::paths::list_paths;
use super::request::Landed;
use super::work::Work;
use crate::Runs;

impl Runs {
    pub(super) fn warn_about_hooks(&mut self, changed: &[String], was_checked: bool) {
        let untested = if was_checked { ". What has landed is therefore untested" } else { "" };
        self.frontend.warn(&format!(
            "your hooks changed these files in the commit, so they are not as `lk diff` shows \
             them: {}{untested}",
            list_paths(changed)
        ));
    }

    pub(super) fn warn_about_edited_leftovers(&mut self, edited: &[String], work: &Work) {
        if !edited.is_empty() {
            self.frontend.warn(&format!(
                "{} removed or undid what you handed over in these files, but you have changed them \
                 since, so they stay: {}", work.name(), list_paths(edited)
            ));
        }
    }

    pub(super) fn warn_about_missing_proof(&mut self, landed: &Landed) {
        if let Some(why) = &landed.refutation {
            self.frontend.warn(&format!(
                "this work FAILED its last confirmation, and has no proof: {why}. Read what it \
                 changes before you push it"
            ));
        }
        if let Some(why) = &landed.check_failure {
            self.frontend.warn(&format!(
                "this work has no proof, since its last check failed: {why}. Read what it changes \
                 before you push it"
            ));
        }
    }

    pub(super) fn warn_about_earlier_commits(&mut self, commits: &[CommitLine], work: &Work) {
        if commits.is_empty() {
            return;
        }
        let line = |commit: &CommitLine| {
            format!("{} {}", commit.id.short(), text::gist(&commit.subject, 60))
        };
        self.frontend.warn(&format!(
            "this also brings {} that {} started from and HEAD lacked: {}",
            text::count(commits.len(), "commit"),
            work.name(),
            list_paths(&commits.iter().map(line).collect::<Vec<_>>())
        ));
    }

    pub(super) fn warn_about_changes(&mut self, landing: &Landing, work: &Work) {
        if let Some(run) = work.run.as_ref().filter(|run| run.state() != State::Completed) {
            self.frontend.warn(&format!("{} ended as {}, not completed", run.spec.id, run.state()));
        }
        let mut rules = landing.files();
        rules.retain(|path| path.split('/').next().is_some_and(|top| top == ".loopkeep"));
        if !rules.is_empty() {
            self.frontend.warn(&format!(
                "this changes the rules that later runs work under: {}. Read the change; `lk trust` \
                 shows what would relax them",
                list_paths(&rules)
            ));
        }
        let submodules = landing.submodules();
        if !submodules.is_empty() {
            self.frontend.warn(&format!(
                "this moves a submodule: {}. `git submodule update --init --recursive` checks it \
                 out; push its new commits before you push this",
                list_paths(&submodules)
            ));
        }
    }
}
