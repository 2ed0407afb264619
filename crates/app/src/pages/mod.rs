//! One file for each screen, which gathers what its template shows.

mod conversation;
mod diff;
pub mod frame;
pub mod inbox;
mod proof;
pub mod run;
pub mod runs;
mod status;
pub mod tasks;
mod timeline;
