//! Kills at chosen and at random moments, and a machine that lets Baton down.

mod campaign;
mod campaign_with_check;
mod crowds;
mod kills;
mod landings;
mod storage;
mod updates;
mod upgrade;
mod worker;
