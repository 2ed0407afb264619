//! The Task ledger.
