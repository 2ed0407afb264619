//! Masking a Task's event: before it is written, and when one that was stored unmasked is read.

use super::Event;
use crate::evidence::Secrets;

impl Event {
    /// Masks the event's texts, and adds the secrets in its command to `secrets`.
    pub fn mask(&mut self, secrets: &mut Secrets) {
        let texts = match self {
            Self::CheckSet { command, proof, refutation } => {
                secrets.learn(command);
                *command = secrets.mask_command(command);
                *refutation = refutation.as_deref().map(|text| secrets.mask_prose(text));
                let Some(proof) = proof else { return };
                [proof.reason.as_mut(), proof.test_changes.as_mut().map(|it| &mut it.patch)]
            }
            Self::EvidenceRecorded { observed, .. } => {
                let (words, tail) = (&mut observed.invocation.command, &mut observed.outcome.tail);
                words.iter().chain([&words.join(" ")]).for_each(|text| secrets.learn(text));
                (*words, *tail) = (secrets.mask_words(words), secrets.mask(tail));
                return;
            }
            Self::Opened { title, goal, .. } => [Some(title), goal.as_mut()],
            Self::Stated { text, rationale, .. } => [Some(text), rationale.as_mut()],
            Self::SessionEnded { reason, .. } => [reason.as_mut(), None],
            Self::Closed { reason: text, .. }
            | Self::SessionNoted { reason: text, .. }
            | Self::Withdrawn { reason: text, .. }
            | Self::Committed { subject: text, .. }
            | Self::Guided { text, .. } => [Some(text), None],
            Self::Completed { .. }
            | Self::Reopened { .. }
            | Self::SessionBegan { .. }
            | Self::SessionMoved { .. }
            | Self::Heartbeat { .. }
            | Self::CheckpointCreated { .. }
            | Self::Superseded { .. }
            | Self::Reaffirmed { .. } => return,
        };
        texts.into_iter().flatten().for_each(|text| secrets.mask_prose_in_place(text));
    }
}
