//! Kills at random moments, and a machine that lets Baton down.

mod campaign;
mod crowds;
mod storage;
mod upgrade;
mod worker;
