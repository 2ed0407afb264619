//! The table that lists every run's open items, and numbers them.

use baton_core::evidence::Secrets;
use baton_core::ids::RunId;
use baton_core::run::{ItemId, ItemKind, Run};
use jiff::Timestamp;
use rusqlite::{Transaction, params};

use super::{Ledger, streams};
use crate::Error;

/// An item as `lk inbox --json` prints it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct InboxRow {
    pub seq: u32,
    pub run: RunId,
    #[serde(skip)]
    pub item: ItemId,
    #[serde(skip)]
    pub open: bool,
    pub opened: Timestamp,
    pub kind: ItemKind,
    pub summary: String,
}

impl InboxRow {
    pub fn masked(self, secrets: &Secrets) -> Self {
        let summary = match self.kind {
            ItemKind::Approval => secrets.mask_command(&self.summary),
            ItemKind::Question | ItemKind::Note => secrets.mask_prose(&self.summary),
        };
        Self { summary, ..self }
    }
}

impl Ledger {
    /// The open items of every project, oldest first.
    pub fn inbox(&self) -> Result<Vec<InboxRow>, Error> {
        let mut rows = self.inbox_rows("INDEXED BY inbox_open WHERE open", [])?;
        rows.sort_by_key(|row| row.seq);
        Ok(rows)
    }

    /// An item, open or not.
    pub fn inbox_item(&self, seq: u32) -> Result<Option<InboxRow>, Error> {
        Ok(self.inbox_rows("WHERE seq = ?1", [seq])?.pop())
    }

    pub fn inbox_item_of(&self, run: RunId, item: ItemId) -> Result<Option<InboxRow>, Error> {
        Ok(self.inbox_rows("WHERE run = ?1 AND item = ?2", (run.0, item.0.cast_signed()))?.pop())
    }

    fn inbox_rows(
        &self,
        which: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<InboxRow>, Error> {
        let mut select = self.connection.prepare_cached(&format!(
            "SELECT seq, run, item, open, opened_ms, kind, summary FROM inbox {which}"
        ))?;
        let mut rows = select.query(values)?;
        let mut items = Vec::new();
        while let Some(row) = rows.next()? {
            items.push(InboxRow {
                seq: row.get(0)?,
                run: RunId(row.get(1)?),
                item: ItemId(row.get::<_, i64>(2)?.cast_unsigned()),
                open: row.get(3)?,
                opened: streams::time(row.get(4)?),
                kind: serde_json::from_value(row.get::<_, String>(5)?.into())?,
                summary: row.get(6)?,
            });
        }
        Ok(items)
    }
}

/// Makes the run's open rows exactly its open items.
pub(super) fn update_listing(
    transaction: &Transaction<'_>,
    run: &Run,
    time: Timestamp,
) -> Result<(), Error> {
    let open: Vec<ItemId> = run.inbox.answerable().map(|(id, _)| id).collect();
    transaction
        .prepare_cached(
            "UPDATE inbox SET open = 0
             WHERE open AND run = ?1 AND item NOT IN (SELECT value FROM json_each(?2))",
        )?
        .execute(params![run.spec.id.0, serde_json::to_string(&open)?])?;
    let mut upsert = transaction.prepare_cached(
        "INSERT INTO inbox (run, item, open, opened_ms, kind, summary) VALUES (?1, ?2, 1, ?3, ?4, ?5)
         ON CONFLICT (run, item) DO UPDATE SET open = 1, summary = ?5 WHERE NOT open OR summary != ?5",
    )?;
    for (id, item) in run.inbox.answerable() {
        let (id, time) = (id.0.cast_signed(), time.as_millisecond());
        upsert.execute(params![
            run.spec.id.0,
            id,
            time,
            item.kind().to_string(),
            run.marked.mask_known(&item.summary())
        ])?;
    }
    Ok(())
}
