//! Telling the person what a run has taken from them, with the command that restores it.

use std::path::Path;

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::Spec;
use baton_core::text::{self, shell_word};
use baton_workspace::{RefName, Refs, STASH_REF};

use super::record::Loss;

/// More branches and tags than this get one note between them.
const MAX_SINGLE_NOTES: usize = 5;

pub struct Report<'a> {
    pub spec: &'a Spec,
    pub run_branch: Option<&'a RefName>,
    pub now: &'a Refs,
    /// What the names of the refs that hold the losses begin with.
    pub kept_under: String,
}

impl Report<'_> {
    /// Each loss comes with why no ref holds it, if none does.
    pub fn notes(&self, losses: &[(Loss, Option<Failure>)]) -> Vec<String> {
        let is_plain = |(loss, failure): &&(Loss, Option<Failure>)| {
            failure.is_none() && loss.kept_as == format!("{}/{}", self.kept_under, loss.name.full())
        };
        let plain: Vec<&Loss> = losses.iter().filter(is_plain).map(|(loss, _)| loss).collect();
        let are_many = plain.len() > MAX_SINGLE_NOTES;
        let single = losses.iter().filter(|loss| !(are_many && is_plain(loss)));
        let single = single.map(|(loss, failure)| match failure {
            None => format!("{} Until then {} holds it.", self.one(loss), loss.kept_as),
            Some(failure) => format!(
                "{} That only works if git still has it: Baton could not keep it, since {failure}",
                self.one(loss)
            ),
        });
        single.chain(are_many.then(|| self.many(&plain))).collect()
    }

    fn one(&self, loss: &Loss) -> String {
        let (Loss { name, id, .. }, git) = (loss, git_in(&self.spec.project.root));
        if Some(name) == self.run_branch {
            return format!(
                "The run dropped commits that you made on its branch. `{} merge --no-edit {id}` \
                 restores them there, and `{git} branch restored-{} {id}` on a branch of their own.",
                git_in(&self.spec.workdir),
                id.short()
            );
        }
        if matches!(name, RefName::Stash(_)) {
            let message = loss.stash_message.as_deref().unwrap_or("restored").replace('`', "'");
            let message = text::gist(&message, 200);
            let mut command = format!("{git} stash store -m {} {id}", shell_word(&message));
            // Git stores no entry for the commit that the ref is at already.
            if self.now.stash_tip.as_ref() == Some(id) {
                command = format!(
                    "{git} update-ref --create-reflog {STASH_REF} {id}~ && {command} && \
                     {git} reflog delete --rewrite '{STASH_REF}@{{1}}'"
                );
            }
            return format!("The run dropped an entry of your stash. `{command}` restores it.");
        }
        let verb = if self.now.ids.contains_key(name) { "overwrote" } else { "deleted" };
        let command = format!("{git} update-ref {} {id}", shell_word(name.full()));
        format!("The run {verb} your {}. `{command}` restores it.", describe(name))
    }

    fn many(&self, losses: &[&Loss]) -> String {
        let names: Vec<String> = losses.iter().map(|loss| describe(&loss.name)).collect();
        format!(
            "The run deleted or overwrote {} of your refs. `{} fetch --no-tags --update-head-ok . \
             '+{under}/refs/*:refs/*'` restores them all. Until then the refs under {under}/ hold \
             them: {}",
            losses.len(),
            git_in(&self.spec.project.root),
            text::clip(&names.join(", "), 2_000),
            under = self.kept_under,
        )
    }
}

/// For a branch that has moved ahead while the working copy at `top` is on it.
pub fn moved_under(name: &RefName, before: &CommitId, top: &Path) -> String {
    format!(
        "The run added commits to your {}, which is checked out in {}. The files there lack them, \
         so your next commit would undo them. `{} update-ref {} {before}` moves it back.",
        describe(name),
        top.display(),
        git_in(top),
        shell_word(name.full())
    )
}

pub fn git_in(folder: &Path) -> String {
    format!("git -C {}", shell_word(&folder.to_string_lossy()))
}

fn describe(name: &RefName) -> String {
    match (name.branch(), name.tag()) {
        (Some(branch), _) => format!("branch {branch}"),
        (_, Some(tag)) => format!("tag {tag}"),
        _ => format!("ref {}", name.full()),
    }
}
