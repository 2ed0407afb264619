//! Tables of changes to small projects that are held in memory.

mod helpers;
mod honest;
mod projects;
mod queries;
mod shortcuts;
