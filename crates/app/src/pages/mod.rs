//! One file for each screen, which gathers what its template shows.

mod changes;
pub mod checks;
mod conversation;
mod diff;
mod diff_file;
pub mod frame;
pub mod inbox;
mod landing;
mod proof;
pub mod report;
pub mod run;
pub mod runs;
mod status;
pub mod tasks;
mod timeline;
