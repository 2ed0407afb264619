//! Reading a stored event, the common kinds without a detour.
//!
//! For an enum that is tagged by a field, serde first copies the whole object. The two kinds that
//! make up most of a long Task are read directly. Any other text takes the general way.

use serde::Deserialize;

use super::{Event, EvidenceNumber, Observation, StatementKind};
use crate::ids::SessionId;

#[derive(Deserialize)]
struct Stated {
    session: SessionId,
    kind: StatementKind,
    text: String,
    #[serde(default)]
    evidence: Vec<EvidenceNumber>,
    rationale: Option<String>,
    while_open: Option<SessionId>,
}

#[derive(Deserialize)]
struct EvidenceRecorded {
    session: SessionId,
    observed: Observation,
}

/// `None` if this build does not know the event.
pub(super) fn event(body: &str) -> Option<Event> {
    if body.starts_with(r#"{"type":"statement.made","#) {
        let Stated { session, kind, text, evidence, rationale, while_open } =
            serde_json::from_str(body).ok()?;
        Some(Event::Stated { session, kind, text, evidence, rationale, while_open })
    } else if body.starts_with(r#"{"type":"evidence.recorded","#) {
        let EvidenceRecorded { session, observed } = serde_json::from_str(body).ok()?;
        Some(Event::EvidenceRecorded { session, observed })
    } else {
        serde_json::from_str(body).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_reads_back_with_and_without_its_optional_fields() {
        let session = SessionId(uuid::Uuid::from_u128(1));
        for is_full in [false, true] {
            let stated = Event::Stated {
                session,
                kind: StatementKind::Fact,
                text: "a \"b\"\n".into(),
                evidence: Vec::from_iter(is_full.then_some(EvidenceNumber(3))),
                rationale: is_full.then(|| "why".into()),
                while_open: is_full.then_some(session),
            };
            assert_eq!(event(&serde_json::to_string(&stated).unwrap()), Some(stated));
        }
        assert_eq!(event(r#"{"type":"statement.made","kind":"new"}"#), None);
    }
}
