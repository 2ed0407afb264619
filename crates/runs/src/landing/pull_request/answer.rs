//! The one comment in which a round's answer goes back to the pull request.

use baton_core::ids::CommitId;
use baton_core::run::PullRequestTarget;
use baton_core::task::ProofWords;
use baton_core::text;
use baton_forge::PullRequest;

use super::super::markdown::{plain, quoted};
use super::describe::Judged;
use super::error::Attempt;
use super::state::Connected;
use crate::forge::{COMMENT_MARKER, marker_of};

/// In characters.
const ANSWER_LIMIT: usize = 20_000;

impl Connected<'_> {
    /// Posts the answer to the last round, unless there is none due or the pull request has it.
    pub fn answer(
        &self,
        target: &PullRequestTarget,
        found: &PullRequest,
        tip: &CommitId,
        judged: &Judged,
    ) -> Attempt {
        let (known, api) = (&self.run.pull_request, &self.forge.api);
        let Some(round) = &known.unanswered else { return Ok(()) };
        let marker =
            format!("{COMMENT_MARKER} {} round {} -->", self.run.spec.unique_name(), known.rounds);
        for comment in api.comments(&target.repo, found.number)? {
            // Anybody could copy the marker.
            if marker_of(&comment.body) == Some(&marker)
                && self.may_be_own(target, &comment.author)?
            {
                return Ok(());
            }
        }
        let said =
            self.run.dialogue.latest.prose().map(|said| quoted(&text::clip(&said, ANSWER_LIMIT)));
        let pushed = match known.pushed.len() > known.pushes_before_round {
            true => format!("Pushed {tip}."),
            false => "Nothing was pushed.".into(),
        };
        let proof = judged.proof.as_ref().map_or("There is no proof.".into(), |proof| {
            format!("The proof is {}.", ProofWords::new(proof, "pushed").headline())
        });
        let parts = [
            Some(format!("**Baton, round {}:** {}.", known.rounds, plain(&round.cause))),
            said.map(|said| format!("The agent answers:\n\n{said}")),
            Some(format!("{pushed} {proof}")),
            Some(marker),
        ];
        let comment = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        Ok(api.add_comment(&target.repo, found.number, &comment)?)
    }

    /// Whether the person's token could have written as this user: one who can write to the branch.
    pub fn may_be_own(
        &self,
        target: &PullRequestTarget,
        author: &baton_forge::User,
    ) -> Attempt<bool> {
        let api = &self.forge.api;
        Ok(author.is_bot
            || author.login.eq_ignore_ascii_case(&target.head_repo.owner)
            || api.can_write(&target.head_repo, author)?)
    }
}
