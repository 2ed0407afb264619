//! The status line under a conversation in a terminal.

use std::time::Duration;

use baton_core::evidence::mask_prose;
use baton_core::run::machine::Machine;
use baton_core::run::{Holder, ItemKind, Phase};
use baton_core::text;

use super::journal::Journal;

pub fn line(machine: &Machine, now: Duration, journal: &Journal) -> String {
    let run = machine.run();
    let id = run.spec.id;
    let mut parts = vec![id.to_string()];
    parts.extend(
        (run.spec.name != id.to_string()).then(|| text::one_line(&run.spec.name).into_owned()),
    );
    let waiting = run.inbox.answerable().find(|(_, item)| item.blocks());
    let row = waiting.and_then(|(item, _)| journal.ledger.inbox_item_of(id, item).ok().flatten());
    parts.push(match (run.status.phase, row) {
        (Phase::Live, Some(row)) if row.kind == ItemKind::Question => {
            format!("waiting for you: lk answer {} TEXT", row.seq)
        }
        (Phase::Live, Some(row)) => format!("waiting for you: lk inbox {}", row.seq),
        (Phase::Live, None) if run.conversation.turn == Holder::Agent => "agent's turn".into(),
        (Phase::Live, None) => "your turn".into(),
        (Phase::TakenOver, _) => "taken over · /exit to hand back".into(),
        _ if run.status.released => format!("{}, not supervised", run.state()),
        _ => format!("{} · lk resume {id}", run.state()),
    });
    if run.status.phase == Phase::Live {
        let left = run.budget.describe_left(&machine.usage_at(now));
        parts.push(left.map_or("no budget".into(), |left| format!("{left} left")));
    }
    mask_prose(&parts.join(" · "))
}
