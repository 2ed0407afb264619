//! Kills at chosen and at random moments, and a machine that lets Baton down.

mod campaign;
mod crowds;
mod kills;
mod storage;
mod upgrade;
mod worker;
