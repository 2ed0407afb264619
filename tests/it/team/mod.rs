//! One Task ledger on PostgreSQL.
