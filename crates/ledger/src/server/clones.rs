//! Which project each clone that wrote to the server was taken to be.

use baton_core::project::ProjectKey;
use tokio_postgres::types::Type;

use super::Server;
use crate::Error;

/// A clone that has written to the server. An empty field is unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownClone {
    /// The clone's remote, or else its path and machine.
    pub address: String,
    /// The last part of its remote.
    pub repository: String,
    /// Its first commit.
    pub root: String,
    pub project: ProjectKey,
}

impl Server {
    /// Lists the clones with this address, oldest first.
    pub fn clones_at(&mut self, address: &str) -> Result<Vec<KnownClone>, Error> {
        self.clones("address", address)
    }

    /// Lists the clones with this first commit, oldest first.
    pub fn clones_from(&mut self, root: &str) -> Result<Vec<KnownClone>, Error> {
        self.clones("root", root)
    }

    fn clones(&mut self, column: &str, value: &str) -> Result<Vec<KnownClone>, Error> {
        let sql = format!(
            "SELECT address, repository, root, project FROM baton.clones
             WHERE {column} = $1 AND $1 <> '' ORDER BY added"
        );
        let rows = self.client.query(&sql, &[(&value, Type::TEXT)])?;
        let known = rows.iter().map(|row| {
            Ok(KnownClone {
                address: row.try_get(0)?,
                repository: row.try_get(1)?,
                root: row.try_get(2)?,
                project: ProjectKey(row.try_get(3)?),
            })
        });
        known.collect()
    }

    pub fn add_clone(&mut self, clone: &KnownClone) -> Result<(), Error> {
        let KnownClone { address, repository, root, project } = clone;
        let values = [address, repository, root, &project.0].map(|value| (value as _, Type::TEXT));
        let sql = "INSERT INTO baton.clones VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        self.client.query(sql, &values).map(drop)
    }
}
