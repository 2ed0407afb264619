//! One Task ledger on PostgreSQL.

mod connecting;
mod outage;
mod projects;
mod proxy;
mod support;
mod takeover;
