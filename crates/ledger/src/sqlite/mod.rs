//! The embedded ledger: one SQLite file that every command opens for itself.

pub mod firings;
mod inbox;
mod runs;
mod streams;
mod tasks;

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

use crate::Error;

pub use inbox::InboxRow;
pub use runs::{RunFilter, RunRow};

/// Each entry takes a ledger from the format of its index to the next. Released ones never change.
const MIGRATIONS: &[&[&str]] = &[&[
    include_str!("streams.sql"),
    include_str!("tasks.sql"),
    include_str!("runs.sql"),
    include_str!("firings.sql"),
]];

/// The format that this build writes, kept in SQLite's `user_version`.
pub const FORMAT_VERSION: u32 = MIGRATIONS.len() as u32;

/// How long a writer waits for the others.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Ledger {
    connection: Connection,
}

impl Ledger {
    /// Opens the ledger, creating or migrating it as needed. Its folder must exist.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let failed = |source| Error::Open { path: path.to_owned(), source };
        let connection = Connection::open(path).map_err(failed)?;
        connection.busy_timeout(BUSY_TIMEOUT).map_err(failed)?;
        let found = format_version(&connection).map_err(failed)?;
        if found > FORMAT_VERSION {
            return Err(Error::Newer { path: path.to_owned(), found, known: FORMAT_VERSION });
        }
        // In WAL mode anything less can lose an acknowledged commit to a power cut.
        connection.pragma_update(None, "synchronous", "FULL").map_err(failed)?;
        let mut ledger = Self { connection };
        if found < FORMAT_VERSION {
            ledger.migrate().map_err(failed)?;
        }
        Ok(ledger)
    }

    fn migrate(&mut self) -> rusqlite::Result<()> {
        // SQLite does not consult the busy handler when several processes switch to WAL at once.
        let started = Instant::now();
        while let Err(error) = self.connection.pragma_update(None, "journal_mode", "WAL") {
            let busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
            if !busy || started.elapsed() > BUSY_TIMEOUT {
                return Err(error);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let transaction = self.write()?;
        let found = format_version(&transaction)?;
        for script in MIGRATIONS.iter().skip(found as usize).copied().flatten() {
            transaction.execute_batch(script)?;
        }
        transaction.pragma_update(None, "user_version", found.max(FORMAT_VERSION))?;
        transaction.commit()
    }

    /// Waits for a write that is under way. Its file changes before its rows can be read.
    pub fn wait_for_writer(&mut self) -> Result<(), Error> {
        Ok(self.write()?.rollback()?)
    }

    /// Begins a transaction that takes the write lock at once: a reader that upgrades later fails
    /// instead of waiting.
    fn write(&mut self) -> rusqlite::Result<Transaction<'_>> {
        self.connection.transaction_with_behavior(TransactionBehavior::Immediate)
    }
}

fn format_version(connection: &Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}
