//! The ledger against real SQLite and PostgreSQL.

mod task_store;
