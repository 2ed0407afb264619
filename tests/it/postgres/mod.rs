//! One Task ledger on PostgreSQL.

mod connecting;
mod like_psql;
mod outage;
mod password;
mod projects;
mod proxy;
mod support;
mod takeover;
