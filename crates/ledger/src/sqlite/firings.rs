//! What the triggers of workflows have done.

use std::path::{Path, PathBuf};

use baton_core::ids::RunId;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Ledger, streams};
use crate::Error;

/// How many of a workflow's firings are kept.
const KEPT: u32 = 1000;

/// One trigger of one workflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub project: PathBuf,
    pub workflow: String,
    pub trigger: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    Queued,
    /// This is recorded before the run is asked for, so that a crash in between can't ask twice.
    Starting,
    /// Its run exists, and waits for the person's approval or, after that, for room.
    Held {
        run: RunId,
    },
    Started {
        run: RunId,
    },
    Skipped {
        reason: String,
    },
    Failed {
        reason: String,
    },
}

impl Outcome {
    fn is_open(&self) -> bool {
        matches!(self, Self::Queued | Self::Starting | Self::Held { .. })
    }

    pub fn skipped(reason: impl ToString) -> Self {
        Self::Skipped { reason: reason.to_string() }
    }

    pub fn run(&self) -> Option<RunId> {
        if let Self::Held { run } | Self::Started { run } = self { Some(*run) } else { None }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Queued => f.write_str("queued"),
            Self::Starting => f.write_str("starting"),
            Self::Held { run } => write!(f, "held as {run}"),
            Self::Started { run } => write!(f, "started {run}"),
            Self::Skipped { reason } => write!(f, "skipped: {reason}"),
            Self::Failed { reason } => write!(f, "failed: {reason}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fired {
    /// What `{{ trigger }}` stands for.
    pub trigger: Value,
    /// How many runs led to it.
    pub depth: u32,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Firing {
    pub number: u32,
    pub project: PathBuf,
    pub workflow: String,
    pub time: Timestamp,
    #[serde(flatten)]
    pub fired: Fired,
}

impl Ledger {
    /// Reads how far a trigger has got. Returns `None` for a new trigger, or one whose mark another
    /// release wrote.
    pub fn mark<T: DeserializeOwned>(&self, source: &Source) -> Result<Option<T>, Error> {
        let select =
            "SELECT mark FROM trigger_marks WHERE project = ?1 AND workflow = ?2 AND source = ?3";
        let key = params![source.project.to_string_lossy(), source.workflow, source.trigger];
        let mark: Option<String> =
            self.connection.query_row(select, key, |row| row.get(0)).optional()?;
        Ok(mark.and_then(|mark| serde_json::from_str(&mark).ok()))
    }

    /// Moves a trigger's mark and records what fired on the way, both or neither.
    pub fn advance(
        &mut self,
        source: &Source,
        mark: &impl Serialize,
        fired: &[Fired],
    ) -> Result<(), Error> {
        let (project, workflow) = (source.project.to_string_lossy(), &source.workflow);
        let transaction = self.write()?;
        transaction.execute(
            "INSERT OR REPLACE INTO trigger_marks VALUES (?1, ?2, ?3, ?4)",
            params![project, workflow, source.trigger, serde_json::to_string(mark)?],
        )?;
        for fired in fired {
            insert(&transaction, &source.project, workflow, fired)?;
        }
        Ok(transaction.commit()?)
    }

    /// Records a firing that no mark stands behind, and returns its number.
    pub fn add_firing(
        &mut self,
        project: &Path,
        workflow: &str,
        fired: &Fired,
    ) -> Result<u32, Error> {
        let transaction = self.write()?;
        let number = insert(&transaction, project, workflow, fired)?;
        transaction.commit()?;
        Ok(number)
    }

    /// Closes `earlier`, and stores the trigger of `later`, which now stands for it too: both or
    /// neither.
    pub fn merge_firings(
        &mut self,
        earlier: u32,
        outcome: &Outcome,
        later: &Firing,
    ) -> Result<(), Error> {
        let transaction = self.write()?;
        set_outcome(&transaction, earlier, outcome)?;
        transaction.execute(
            "UPDATE firings SET cause = ?2 WHERE number = ?1",
            params![later.number, later.fired.trigger.to_string()],
        )?;
        Ok(transaction.commit()?)
    }

    /// Forgets the marks of one project's workflow, or of all.
    pub fn forget_marks(&mut self, of: Option<(&Path, &str)>) -> Result<(), Error> {
        let (project, workflow) = of.map(|(root, name)| (root.to_string_lossy(), name)).unzip();
        self.connection.execute(
            "DELETE FROM trigger_marks WHERE ?1 IS NULL OR (project = ?1 AND workflow = ?2)",
            params![project, workflow],
        )?;
        Ok(())
    }

    /// Forgets the other triggers, so that one which comes back has missed nothing.
    pub fn keep_marks(&mut self, sources: &[Source]) -> Result<(), Error> {
        let keys: Vec<_> = sources
            .iter()
            .map(|s| (s.project.to_string_lossy(), &s.workflow, &s.trigger))
            .collect();
        self.connection.execute(
            "DELETE FROM trigger_marks WHERE (project, workflow, source) NOT IN (
               SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(?1))",
            [serde_json::to_string(&keys)?],
        )?;
        Ok(())
    }

    pub fn set_firing_outcome(&mut self, firing: u32, outcome: &Outcome) -> Result<(), Error> {
        set_outcome(&self.connection, firing, outcome)
    }

    pub fn firing(&self, number: u32) -> Result<Option<Firing>, Error> {
        Ok(self.select_firings("number = ?1", [number])?.pop())
    }

    /// Lists the firings that are queued, held or starting, the oldest first.
    pub fn open_firings(&self) -> Result<Vec<Firing>, Error> {
        self.select_firings("open ORDER BY number", [])
    }

    /// Lists a workflow's firings, newest first.
    pub fn firings(
        &self,
        project: &Path,
        workflow: &str,
        limit: u32,
    ) -> Result<Vec<Firing>, Error> {
        self.select_firings(
            "project = ?1 AND workflow = ?2 ORDER BY number DESC LIMIT ?3",
            params![project.to_string_lossy(), workflow, limit],
        )
    }

    fn select_firings(&self, which: &str, values: impl Params) -> Result<Vec<Firing>, Error> {
        let mut select = self.connection.prepare_cached(&format!(
            "SELECT number, project, workflow, time_ms, cause, depth, outcome
             FROM firings WHERE {which}"
        ))?;
        let (mut rows, mut firings) = (select.query(values)?, Vec::new());
        while let Some(row) = rows.next()? {
            firings.push(Firing {
                number: row.get(0)?,
                project: row.get::<_, String>(1)?.into(),
                workflow: row.get(2)?,
                time: streams::time(row.get(3)?),
                fired: Fired {
                    trigger: serde_json::from_str(&row.get::<_, String>(4)?)?,
                    depth: row.get(5)?,
                    outcome: serde_json::from_str(&row.get::<_, String>(6)?)?,
                },
            });
        }
        Ok(firings)
    }
}

fn insert(
    connection: &Connection,
    project: &Path,
    workflow: &str,
    fired: &Fired,
) -> Result<u32, Error> {
    let (project, Fired { trigger, depth, outcome }) = (project.to_string_lossy(), fired);
    let number = connection.query_row(
        "INSERT INTO firings VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7) RETURNING number",
        params![
            project,
            workflow,
            Timestamp::now().as_millisecond(),
            trigger.to_string(),
            depth,
            outcome.is_open(),
            serde_json::to_string(outcome)?
        ],
        |row| row.get(0),
    )?;
    connection.execute(
        "DELETE FROM firings WHERE NOT open AND number IN (
           SELECT number FROM firings WHERE project = ?1 AND workflow = ?2
           ORDER BY number DESC LIMIT -1 OFFSET ?3)",
        params![project, workflow, KEPT],
    )?;
    Ok(number)
}

fn set_outcome(connection: &Connection, firing: u32, outcome: &Outcome) -> Result<(), Error> {
    connection.execute(
        "UPDATE firings SET open = ?2, outcome = ?3 WHERE number = ?1",
        params![firing, outcome.is_open(), serde_json::to_string(outcome)?],
    )?;
    Ok(())
}
