//! A team's ledger: Task streams on a PostgreSQL server.

mod certificate;
mod client;
mod clones;
mod connection;
mod endpoint;
mod parameters;
mod tasks;
mod tls;
mod url;
mod user_files;
mod verifier;

use tokio_postgres::error::SqlState;

use self::client::RetryingClient;
use crate::Error;

pub use clones::KnownClone;
pub use url::Url;

/// Each entry takes a database from the format of its index to the next. Released ones never change.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];

const FORMAT: u32 = MIGRATIONS.len() as u32;

pub struct Server {
    client: RetryingClient,
}

impl Server {
    /// Connects, and creates or migrates the schema `baton` as needed.
    pub fn open(url: &Url) -> Result<Self, Error> {
        let mut server = Self { client: RetryingClient::open(url)? };
        let mut found = server.format()?;
        if found < FORMAT {
            server.client.script(&migration())?;
            found = server.format()?;
        }
        if found > FORMAT {
            let server = server.client.url().to_string();
            return Err(Error::NewerServer { server, found, known: FORMAT });
        }
        Ok(server)
    }

    fn format(&mut self) -> Result<u32, Error> {
        match self.client.query_one("SELECT version FROM baton.format", &[]) {
            Ok(row) => Ok(row.try_get::<_, i32>(0)?.cast_unsigned()),
            Err(Error::Refused { code: Some(SqlState::UNDEFINED_TABLE), .. }) => Ok(0),
            Err(error) => Err(error),
        }
    }
}

/// One transaction, which looks at the format only once it holds the lock.
fn migration() -> String {
    let steps = MIGRATIONS.iter().zip(1..).map(|(script, version)| {
        format!(
            "IF (SELECT version FROM baton.format) < {version} THEN
                 {script}
                 UPDATE baton.format SET version = {version};
             END IF;"
        )
    });
    format!(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
         SELECT pg_advisory_xact_lock(hashtext('baton'), 0);
         DO $migration$ BEGIN
             -- IF NOT EXISTS would need the right to create it even where it exists.
             IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'baton') THEN
                 CREATE SCHEMA baton;
             END IF;
             CREATE TABLE IF NOT EXISTS baton.format AS SELECT 0 AS version;
             {}
         END $migration$",
        steps.collect::<String>()
    )
}
